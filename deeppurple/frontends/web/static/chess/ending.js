// The end of a game: its result under the moves, and for a moment over the board.

import { byId, setText } from "../dom.js";
import { verdictOf } from "../panel.js";
import { resultOf, SEATS } from "./tags.js";

const BANNER_MS = 2500;
const SCORES = { 0: "1–0", 1: "0–1", null: "½–½" };

/** How the main line ended, whichever position is on show; null if it has not. */
function finalResult({ root, tags }) {
  const { position } = root.line.at(-1);
  return resultOf(tags, position) ?? (position?.result ? { ...position.result, seat: null } : null);
}

export function mountEnding(game) {
  const banner = byId("banner");
  let timer = null;

  game.addEventListener("change", () => {
    const result = finalResult(game);
    byId("ending").hidden = !result;
    banner.hidden ||= !game.result;
    if (!result) return;
    setText(byId("ending-score"), SCORES[result.winner]);
    setText(byId("ending-words"), verdictOf({ ...result, seat: null }, SEATS));
  });
  game.addEventListener("finish", () => {
    setText(banner, verdictOf(finalResult(game), SEATS));
    banner.hidden = false;
    clearTimeout(timer);
    timer = setTimeout(() => (banner.hidden = true), BANNER_MS);
  });
}
