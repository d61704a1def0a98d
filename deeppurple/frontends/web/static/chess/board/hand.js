// The player's hand: picking a piece up and putting it down, by mouse, finger or keyboard.

import { capitalised, html, rove } from "../../dom.js";
import { kindOf, pictureOf, placeOf } from "./squares.js";

const CASTLING_BY_ROOK = { e1h1: "g1", e1a1: "c1", e8h8: "g8", e8a8: "c8" };

export class Hand {
  #legal = [];
  #selected = null;
  #drag = null;
  #pressWasDrag = false;
  #picker = null;

  /** `onMove(move)` hears of a finished move, and `onCancel()` of a click or key that makes none. */
  constructor(board, onMove, onCancel) {
    Object.assign(this, { board, onMove, onCancel });
    const listen = (type, handler) => board.grid.addEventListener(type, handler.bind(this));
    listen("pointerdown", this.#press);
    listen("pointermove", this.#carry);
    listen("pointerup", this.#release);
    listen("pointercancel", this.#reset);
    listen("click", this.#click);
    listen("contextmenu", (event) => event.preventDefault());
    document.addEventListener("keydown", ({ key }) => key === "Escape" && board.element.isConnected && this.#cancel());
  }

  /** A piece in the hand stays there if it can still move, as when the opponent's move arrives. */
  offer(legal) {
    const isSame = String(legal) === String(this.#legal);
    this.#legal = legal;
    if (!this.#canLift(this.#selected) || (this.#picker && !isSame)) return this.#reset();
    this.#select(this.#selected);
    this.board.hold(this.#selected, this.#drag?.point);
  }

  #reset() {
    if (this.#picker?.contains(document.activeElement)) this.board.grid.querySelector("[tabindex='0']").focus();
    this.#picker?.remove();
    this.board.hold(this.#selected, null);
    this.#drag = this.#picker = null;
    this.#select(null);
  }

  #cancel() {
    this.#reset();
    this.onCancel();
  }

  #select(square) {
    this.#selected = square;
    this.board.showChoices(this.#legal, square);
  }

  #canLift(square) {
    return this.#legal.some((move) => move.startsWith(square));
  }

  /** More than one for a promotion. A king may castle by going to its rook. */
  #movesTo(square) {
    const isKing = /k/i.test(this.board.pieces.get(this.#selected) ?? "");
    const target = (isKing && CASTLING_BY_ROOK[this.#selected + square]) || square;
    return this.#legal.filter((move) => move.startsWith(this.#selected + target));
  }

  #press(event) {
    const { square } = event.target.dataset;
    if (event.button) return this.#cancel();
    this.#pressWasDrag = this.#canLift(square) && !this.#movesTo(square).length;
    if (!this.#pressWasDrag) return;
    this.#drag = { wasSelected: this.#selected === square };
    event.target.setPointerCapture(event.pointerId);
    this.#select(square);
  }

  #carry(event) {
    if (this.#drag) this.board.hold(this.#selected, (this.#drag.point = this.board.pointOf(event)));
  }

  #release(event) {
    if (!this.#drag) return;
    const square = this.board.squareUnder(event);
    const staysUp = square === this.#selected && !this.#drag.wasSelected;
    this.#drag = null;
    if (staysUp) this.board.hold(square, null);
    else this.#putDown(square);
  }

  #click({ target, detail }) {
    const { square } = target.dataset;
    if (detail && this.#pressWasDrag) return; // A key or a screen reader clicks with no detail.
    const lifts = square !== this.#selected && this.#canLift(square) && !this.#movesTo(square).length;
    if (lifts) this.#select(square);
    else this.#putDown(square);
  }

  #putDown(square) {
    const moves = this.#movesTo(square);
    if (moves.length > 1) this.#askForPiece(moves[0].slice(0, 4));
    else if (moves.length) this.#play(moves[0]);
    else this.#cancel();
  }

  #play(move) {
    this.#reset();
    this.onMove(move);
  }

  #askForPiece(move) {
    const [column, row] = placeOf(move.slice(2), this.board.flipped);
    const choices = [...(move[3] === "1" ? "qnrb" : "QNRB")].map((piece) =>
      html(
        "button",
        { onclick: () => this.#play(move + piece.toLowerCase()) },
        html("img", { src: pictureOf(piece), alt: capitalised(kindOf(piece)) }),
      ),
    );
    const attributes = { class: `promotion ${row ? "from-below" : ""}`, role: "group", "aria-label": "Promote to" };
    const onclick = ({ target }) => target === this.#picker && this.#cancel();
    this.#picker?.remove();
    this.#picker = html("div", { ...attributes, "--column": column, onclick }, ...choices);
    this.board.hold(this.#selected, null);
    this.board.element.append(this.#picker);
    rove(this.#picker, () => 1);
    choices[0].focus({ preventScroll: true });
  }
}
