// The evaluation bar beside the board: White's expected score, on White's side of it.

import { byId, percent, setText } from "../dom.js";
import { evaluationOf } from "../thought.js";

/** The bar has room for three characters, and the end at which they stand gives the sign. */
function shortened(score) {
  const unsigned = score.replace(/[-+−]/, "");
  const pawns = parseFloat(unsigned);
  return Number.isNaN(pawns) ? unsigned : pawns.toFixed(pawns < 9.95 ? 1 : 0);
}

/** `review.evaluation` stands in while the engine has no opinion on show. */
export function mountEvaluation(game, review) {
  const bar = byId("evaluation");

  function show() {
    const { wdl, score: enginesScore } = evaluationOf(game);
    const { share, score } = wdl ? { share: wdl[0] + wdl[1] / 2, score: enginesScore } : (review.evaluation ?? {});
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
