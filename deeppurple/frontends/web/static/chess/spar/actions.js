// What a player can do beside moving: resign, offer a draw, go on with a game or ask for a rematch.
// A game that ends is kept.

import { ask } from "../../api.js";
import { byId, confirmed, ignoreSecondClick, notice } from "../../dom.js";
import { setting } from "../../panel.js";
import { keep } from "../records/store.js";
import { ownSeat, YOU } from "../tags.js";
import { begin } from "./new-game.js";
import { fieldsOf } from "./opponents.js";
import { canResume, resume } from "./resume.js";

/** Keep a finished game that is not in the store yet, as when the server was down at its end. */
export function keepFinished(game) {
  if (!game.details.isUnkept) return;
  keep(game).catch((error) => notice(`this game is not kept yet: ${error.message}`, () => keepFinished(game)));
}

export function mountSpar(game) {
  const failing = (action) => () => action().catch((error) => notice(error.message));
  let offeredAt = null; // One draw offer a position.

  async function resign() {
    const { root } = game;
    if (!(await confirmed("Resign this game?", "Resign"))) return;
    if (game.root === root && canResume(game)) await resume(game);
    if (game.root === root && game.isSparring) game.finish(1 - game.seat, "resignation");
  }

  async function offerDraw() {
    offeredAt = game.line.at(-1);
    game.update();
    const { root, setup, moves, seat, settings } = game;
    const { accepts } = await ask("chess/draw-offer", { ...setup, moves, seat: 1 - seat, ...fieldsOf(settings.level) });
    if (game.root !== root || !game.isSparring) return;
    if (accepts) game.finish(null, "agreement");
    else notice("your opponent declines the draw");
  }

  /** Colours swap, unless the game was to practise one side of a position. */
  function rematch() {
    const { seat, start, clock, opening, cameFrom } = game.details;
    const isUsual = !game.setup.fen && !start.length;
    return begin(game, { fen: game.setup.fen, moves: start, opening, clock, cameFrom, seat: isUsual ? 1 - seat : seat });
  }

  function continueGame() {
    ignoreSecondClick();
    return resume(game);
  }

  const actions = { resign, "offer-draw": offerDraw, rematch, continue: continueGame };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = failing(action);
  // Taking one's own side again in an unfinished game is the same as Continue.
  setting("side").onchange = ({ target: { value } }) =>
    canResume(game) && value === String(ownSeat(game.tags)) ? resume(game) : game.set("side", value);
  game.addEventListener("finish", () => keepFinished(game));
  game.addEventListener("change", () => {
    const isUnderWay = game.isSparring && game.line.some(({ notes }) => notes.by === YOU);
    const isPaused = canResume(game);
    byId("spar").hidden = !game.isSparring && !isPaused;
    byId("continue").hidden = !isPaused;
    byId("resign").disabled = !isUnderWay && !isPaused;
    Object.assign(byId("offer-draw"), { hidden: isPaused, disabled: !isUnderWay || offeredAt === game.line.at(-1) });
    byId("rematch").hidden = ![0, 1].includes(game.details.seat);
    setting("side").disabled = game.isTimed && isUnderWay;
  });
}
