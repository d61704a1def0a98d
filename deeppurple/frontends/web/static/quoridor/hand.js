// The player's hand. A wall is always seen before it is built: under the mouse, after a first tap,
// or after H or V. What is built is the wall that is seen, never a neighbour.
//
// A finger is far wider than a groove, and rolls as it lifts. A stray preview costs nothing but a
// stray step does, so only a tap on the middle of a dot steps, and none does while a wall is on preview.

import { byId, isTaken, setText } from "../dom.js";
import { isWall } from "./geometry.js";
import { objection } from "./objections.js";

// How far from the middle of a groove a pointer still aims at it, in grooves' widths.
// The groove itself reaches 0.5, and the middle of a square is 2.5 away.
const GROOVE = 0.5;
const MOUSE_REACH = 1.3;
const FINGER_REACH = 1.5;
const LONGEST_ROLL = 2.5; // A finger that travels no further has tapped the place where it came down.

export class QuoridorHand {
  #wall = null; // The one on preview.
  #isPinned = false; // It stays without a mouse over it.
  #press = null; // The `point` where the pointer went down, the `move` there, and whether it holds the `pawn`.

  constructor(game, board) {
    Object.assign(this, { game, board });
    const listen = (type, handler) => board.grid.addEventListener(type, handler.bind(this));
    // Not clicks: a phone moves those to the nearest button, out of the groove that was touched.
    listen("pointerdown", this.#down);
    listen("pointermove", this.#move);
    listen("pointerup", this.#up);
    listen("pointercancel", this.#drop);
    listen("touchend", (event) => event.cancelable && event.preventDefault());
    listen("pointerleave", ({ pointerType }) => pointerType === "touch" || this.#isPinned || this.reset());
    listen("click", ({ detail, target }) => detail || this.#play(this.#isPinned ? this.#wall : target.dataset.square));
    listen("focusin", ({ target }) => this.#isPinned && this.#pin(this.#wallBy(target, this.#wall[2])));
    document.addEventListener("keydown", (event) => this.#key(event));
    for (const direction of "hv") byId(`aim-${direction}`).onclick = () => this.#aim(direction);
    byId("build").onclick = () => this.#play(this.#wall);
    byId("drop-wall").onclick = () => this.reset();
  }

  get #pawn() { return this.game.position.pawns[this.game.position.turn]; }
  get #hasWalls() { return this.game.legal.length > 0 && this.game.position.walls_left[this.game.position.turn] > 0; }

  reset() {
    if (this.game.position) this.#preview(null, false);
  }

  #preview(wall, isPinned) {
    const isLegal = this.game.legal.includes(wall);
    [this.#wall, this.#isPinned] = [wall, isPinned];
    this.board.showPreview(wall, this.game.position.turn, isLegal);
    this.board.grid.classList.toggle("aiming", isLegal);
    for (const direction of "hv") {
      Object.assign(byId(`aim-${direction}`), { ariaDisabled: !this.#hasWalls, ariaPressed: isPinned && wall[2] === direction });
    }
    byId("build").ariaDisabled = !(isPinned && isLegal);
    [byId("drop-wall").hidden, byId("show-rules").hidden] = [!isPinned, isPinned];
    if (wall && !isLegal) this.#refuse(wall);
    else this.#advise(this.#advice());
  }

  #pin(wall) {
    this.#preview(wall, true);
  }

  #advice() {
    const isTouch = matchMedia("(pointer: coarse)").matches;
    if (this.game.result) return "The game is over.";
    if (!this.game.legal.length) return "";
    if (this.#isPinned && isTouch) return `Tap the wall to build ${this.#wall}, or another groove to move it.`;
    if (this.#isPinned) return `Enter builds ${this.#wall}. The arrow keys move it, and Escape drops it.`;
    if (this.#wall) return `Click to build ${this.#wall}.`;
    const goal = `Race to the ${(this.game.position.turn === 1) === this.game.flipped ? "top" : "bottom"} row`;
    return `${goal}: step to a dot${this.#hasWalls ? `, or ${isTouch ? "tap" : "click"} a groove for a wall` : ""}.`;
  }

  #advise(text, isRefusal = false) {
    setText(byId("advice"), text);
    byId("advice").classList.toggle("error", isRefusal);
  }

  #refuse(move) {
    this.#advise(objection(this.game, move, this.board.geometry.size), true);
  }

  /** The square or the wall that a pointer means. */
  #moveAt(event) {
    const [{ geometry }, point] = [this.board, this.board.pointOf(event)];
    const [square, { wall, distance }] = [geometry.squareNear(...point), geometry.wallNear(...point)];
    if (!square || !this.game.legal.length) return null;
    const isMarked = square === this.#pawn || this.game.legal.includes(square);
    let reach = isMarked ? GROOVE : MOUSE_REACH;
    if (event.pointerType === "touch") {
      if (this.#wall && geometry.isOnWall(this.#wall, point, FINGER_REACH)) return this.#wall;
      reach = !isMarked ? Infinity : this.#hasWalls ? FINGER_REACH : GROOVE;
    }
    return distance > reach ? square : wall;
  }

  #down(event) {
    if (event.button || !event.isPrimary) return;
    const [point, move] = [this.board.pointOf(event), this.#moveAt(event)];
    const isOnPawn = move && !this.#wall && this.board.geometry.squareNear(...point) === this.#pawn;
    this.#press = { point, move, pawn: event.pointerType === "touch" ? isOnPawn : move === this.#pawn };
    if (!this.#press.pawn) return;
    this.reset();
    this.board.grid.setPointerCapture(event.pointerId);
  }

  #isTap(event) {
    const [[x, y], [fromX, fromY]] = [this.board.pointOf(event), this.#press.point];
    return event.pointerType === "touch" && Math.hypot(x - fromX, y - fromY) <= LONGEST_ROLL;
  }

  #move(event) {
    if (this.#press?.pawn) return this.#isTap(event) || this.board.putPawn(this.game.position.turn, this.board.pointOf(event), true);
    if (event.pointerType === "touch" || !this.game.position) return;
    const move = this.#moveAt(event);
    const wall = move && isWall(move) ? move : null;
    if (wall !== this.#wall && (wall || !this.#isPinned)) this.#preview(wall, false);
  }

  #up(event) {
    const [press, isTap] = [this.#press, this.#press && this.#isTap(event)];
    this.#drop();
    if (!press?.move) return;
    if (isTap) return this.#tap(press.move);
    const move = press.pawn ? this.board.geometry.squareNear(...this.board.pointOf(event)) : this.#moveAt(event);
    const isClick = event.pointerType !== "touch" && move === press.move;
    if (move !== this.#pawn && (press.pawn || isClick)) this.#play(move);
  }

  #tap(move) {
    if (isWall(move) && move !== this.#wall) this.#pin(move);
    else if (!isWall(move) && this.#wall) this.reset();
    else if (move !== this.#pawn) this.#play(move);
  }

  #drop() {
    if (this.#press?.pawn) this.board.putPawn(this.game.position.turn, this.board.geometry.centre(this.#pawn));
    this.#press = null;
  }

  #key(event) {
    if (isTaken(event)) return;
    if (event.key === "Escape") this.reset();
    if (["h", "v"].includes(event.key.toLowerCase())) this.#aim(event.key.toLowerCase());
  }

  /** Turn the wall on preview, or show one by the chosen square. Asking twice takes it away. */
  #aim(direction) {
    if (!this.game.legal.length) return;
    if (this.#isPinned && this.#wall[2] === direction) return this.reset();
    const { grid } = this.board;
    const followsWall = this.#isPinned || (this.#wall && !grid.contains(document.activeElement));
    const tile = followsWall ? this.board.tileBy(this.#wall) : grid.querySelector("[tabindex='0']");
    tile.focus({ preventScroll: true });
    this.#pin(this.#wallBy(tile, direction));
  }

  /** At the tile's upper right corner. */
  #wallBy(tile, direction) {
    const { geometry, grid } = this.board;
    const index = [...grid.children].indexOf(tile);
    return geometry.wallAt(index % geometry.size, Math.floor(index / geometry.size) - 1, direction);
  }

  #play(move) {
    if (this.game.legal.includes(move)) this.game.play(move);
    else if (move && this.game.legal.length) this.#refuse(move);
  }
}
