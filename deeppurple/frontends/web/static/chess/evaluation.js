// The evaluation bar beside the board: White's expected score, on White's side of it.

import { byId, percent, setText } from "../dom.js";
import { evaluationOf } from "../thought.js";

const STEADY_DEPTH = 5; // Shallower searches would make the bar jump.

/** The bar has room for three characters, and the end at which they stand gives the sign. */
function shortened(score) {
  const unsigned = score.replace(/[-+−]/, "");
  const pawns = parseFloat(unsigned);
  return Number.isNaN(pawns) ? unsigned : pawns.toFixed(pawns < 9.95 ? 1 : 0);
}

/** In a reviewed game the bar follows the review, so that it agrees with the graph. */
export function mountEvaluation(game, review) {
  const bar = byId("evaluation");

  function enginesEvaluation() {
    const { wdl, score } = evaluationOf(game);
    const isHasty = game.search?.running && (game.node.thought?.depth ?? Infinity) < STEADY_DEPTH;
    return wdl && !isHasty ? { share: wdl[0] + wdl[1] / 2, score } : {};
  }

  function show() {
    const { share, score } = review.evaluation ?? enginesEvaluation();
    bar.hidden = share === undefined && !game.showsThinking;
    if (share === undefined) return; // It stays as it was until the search reports.
    bar.style.setProperty("--share", share);
    bar.classList.toggle("flipped", game.flipped);
    bar.classList.toggle("black-leads", share < 0.5);
    bar.title = `White's expected score is ${percent(share)}${score ? ` (${score})` : ""}`;
    Object.assign(bar, { ariaValueNow: Math.round(100 * share), ariaValueText: bar.title });
    setText(bar.firstElementChild, shortened(score ?? ""));
  }

  for (const type of ["change", "thought"]) game.addEventListener(type, show);
}
