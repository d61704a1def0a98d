// The player's hand. A wall is always seen before it is built: under the mouse, after a first
// tap, or after H or V.

import { byId, setText } from "../dom.js";
import { isWall } from "./geometry.js";

const REACH = 1.3; // How far from the middle of a groove a mouse still aims at it.

export class Hand {
  #wall = null; // The one on preview.
  #direction = null; // Chosen by keyboard.
  #isTouch = false;

  constructor(game, board) {
    Object.assign(this, { game, board });
    const listen = (type, handler) => board.grid.addEventListener(type, handler.bind(this));
    listen("pointerdown", ({ pointerType }) => (this.#isTouch = pointerType === "touch"));
    listen("pointermove", this.#hover);
    listen("pointerleave", ({ pointerType }) => pointerType === "touch" || this.reset());
    listen("click", this.#click);
    listen("keydown", this.#key);
    listen("focusin", ({ target }) => this.#aimFrom(target));
  }

  reset() {
    this.#direction = null;
    this.#preview(null);
  }

  #preview(wall, advice = "") {
    const isLegal = this.game.legal.includes(wall);
    this.#wall = wall;
    this.board.showPreview(wall, this.game.position.turn, isLegal);
    this.board.grid.classList.toggle("aiming", isLegal);
    setText(byId("advice"), advice && (isLegal ? `${advice} to build ${wall}` : `${wall} is not allowed`));
  }

  /** The step or the wall that a pointer is on. A finger reaches a groove from anywhere. */
  #moveAt(event, reach) {
    const { legal, position } = this.game;
    if (legal.includes(event.target.dataset.square)) return event.target.dataset.square;
    if (!legal.length || !position.walls_left[position.turn]) return null;
    const { walls, distance } = this.board.geometry.wallsNear(...this.board.pointOf(event));
    if (distance > reach) return null;
    return walls.find((wall) => legal.includes(wall)) ?? walls[0];
  }

  #hover(event) {
    if (event.pointerType === "touch") return;
    const move = this.#moveAt(event, REACH);
    this.#direction = null;
    this.#preview(move && isWall(move) ? move : null);
  }

  #click(event) {
    if (!event.detail) return this.#play(this.#direction ? this.#wall : event.target.dataset.square);
    if (!this.#isTouch) return this.#play(this.#moveAt(event, REACH));
    const move = this.#moveAt(event, Infinity);
    if (!move || !isWall(move)) return this.#play(move);
    const { walls } = this.board.geometry.wallsNear(...this.board.pointOf(event));
    if (walls.includes(this.#wall) && this.game.legal.includes(this.#wall)) this.#play(this.#wall);
    else this.#preview(move, "Tap again");
  }

  #key({ key, target, ctrlKey, metaKey }) {
    if (key === "Escape") this.reset();
    const direction = key.toLowerCase();
    if (!["h", "v"].includes(direction) || ctrlKey || metaKey) return;
    if (direction === this.#direction) return this.reset();
    this.#direction = direction;
    this.#aimFrom(target);
  }

  /** At the tile's upper right corner. */
  #aimFrom(tile) {
    if (!this.#direction) return;
    const [{ geometry, grid }, direction] = [this.board, this.#direction];
    const index = [...grid.children].indexOf(tile);
    this.#preview(geometry.wallAt(index % geometry.size, Math.floor(index / geometry.size) - 1, direction), "Enter");
  }

  #play(move) {
    if (this.game.legal.includes(move)) this.game.play(move);
  }
}
