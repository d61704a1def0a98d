// The coach during a game. It looks at each of the player's moves before the opponent answers.
// After a blunder it says why, and offers to take the move back.

import { ask } from "../../api.js";
import { byId, notice, setText } from "../../dom.js";
import { labelOf } from "../../moves.js";
import { fieldsOf } from "./opponents.js";

export class LiveCoach {
  #node = null; // The move that is being judged, or has been found a blunder.
  #blunder = null;

  constructor(game) {
    this.game = game;
    byId("take-back").onclick = () => game.undo();
    byId("play-on").onclick = () => game.pass(this.#node);
    game.addEventListener("change", () => this.#follow());
  }

  /** The reply that punishes the blunder. */
  get arrows() {
    if (!this.#blunder || this.game.node !== this.#node) return null;
    return this.#blunder.refutation.moves.slice(0, 1).map((move) => ({ move, kind: "bad" }));
  }

  #follow() {
    const { game } = this;
    const node = game.awaitsCoach ? game.line.at(-1) : null;
    if (node !== this.#node) {
      [this.#node, this.#blunder] = [node, null];
      if (node) this.#judge(node);
    }
    const hadFocus = byId("coach").contains(document.activeElement);
    byId("coach").hidden = !this.#blunder;
    setText(byId("coach-title"), this.#blunder ? `${labelOf(game, node)} is a blunder` : "");
    setText(byId("coach-why"), this.#blunder?.why ?? "");
    if (hadFocus && !this.#blunder) byId("action").focus({ preventScroll: true });
  }

  /** People choose opponents of about their own strength, so the opponent's rating stands for theirs. */
  async #judge(node) {
    const { game } = this;
    const request = { ...game.setup, moves: game.moves, rating: fieldsOf(game.settings.level).rating };
    const { mistake } = await ask("chess/judge", request).catch((error) => {
      notice(`the coach could not look at ${node.name}: ${error.message}`);
      return {};
    });
    if (this.#node !== node) return;
    if (mistake?.mark !== "blunder") return game.pass(node);
    this.#blunder = mistake;
    game.update({ premove: null });
    byId("coach").scrollIntoView({ block: "nearest" }); // On a phone it may be below the board.
  }
}
