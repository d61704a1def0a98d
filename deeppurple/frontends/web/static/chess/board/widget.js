// A chess board that any page can hold. It knows no rules: it is told the legal moves.

import { Hand } from "./hand.js";
import { premovesOf } from "./premoves.js";
import { parseMove } from "./squares.js";
import { BoardView } from "./view.js";

export class ChessBoard extends BoardView {
  #legal = [];
  #takesPremoves = false;
  #hand;

  /** The piece moves before `onMove(uci)` is called; `show` puts it back. `onPremove(null)` cancels. */
  constructor(element, { onMove, onPremove } = {}) {
    super(element);
    const move = (uci) => {
      if (this.#takesPremoves) return onPremove(uci);
      this.slide(uci.slice(0, 2), uci.slice(2, 4));
      this.#hand.offer((this.#legal = []));
      onMove?.(uci);
    };
    this.#hand = new Hand(this, move, () => onPremove?.(null));
  }

  /** `position` is as /api/chess/positions gives it, or just `{ fen }`. */
  show(position, { legal = position.legal ?? [], flipped = false, takesPremoves = false, ...marks } = {}) {
    super.show(position, { flipped, ...marks });
    [this.#legal, this.#takesPremoves] = [legal, takesPremoves];
    this.#hand.offer(takesPremoves ? premovesOf(position.fen, this.pieces) : legal);
  }

  /** The one legal move that `text` names, in SAN or UCI. */
  parse(text) {
    return parseMove(text, this.#legal, this.pieces);
  }
}
