// Arrows and circles that the player draws with the right mouse button, or with the D key.
//
// A shape is written as in PGN: a colour's letter and one square for a circle ("Gd4"), or two for
// an arrow ("Re2e4"). A comment holds them as [%csl Gd4] and [%cal Re2e4,Gg1f3].

import { svg } from "../../dom.js";
import { arrow } from "./diagram.js";
import { placeOf } from "./squares.js";

const COMMAND = /\s*\[%c(?:al|sl)\s+([^\]]*)\]/g;
const SHAPE = /[GRBY](?:[a-h][1-8]){1,2}/g;

export const shapesIn = (comment = "") => [...comment.matchAll(COMMAND)].flatMap(([, list]) => list.match(SHAPE) ?? []);

/** The comment with these shapes in place of its own. */
export function withShapes(comment = "", shapes) {
  const command = (name, list) => (list.length ? `[%${name} ${list.join(",")}]` : "");
  const [circles, arrows] = [3, 5].map((length) => shapes.filter((shape) => shape.length === length));
  return `${comment.replace(COMMAND, "")} ${command("csl", circles)}${command("cal", arrows)}`.trim();
}

const colourOf = ({ shiftKey, ctrlKey, altKey, metaKey }) => "GRBY"[Number(shiftKey || ctrlKey) + 2 * Number(altKey || metaKey)];

export class Pen {
  #layer = svg("svg", { class: "layer shapes", viewBox: "0 0 8 8", role: "img" });
  #shapes = [];
  #start = null; // The colour and first square of the shape that is being drawn.

  /** `onChange(shapes)` hears of every stroke and erasure. */
  constructor(board, onChange) {
    Object.assign(this, { board, onChange });
    board.element.append(this.#layer);
    const listen = (type, handler) => board.grid.addEventListener(type, handler.bind(this), { capture: true });
    listen("pointerdown", this.#press);
    listen("pointermove", (event) => this.#start && event.buttons & 2 && this.#draw(board.squareUnder(event)));
    listen("pointerup", (event) => event.button === 2 && this.#finish(board.squareUnder(event)));
    listen("focusin", ({ target }) => this.#start && this.#draw(target.dataset.square));
    listen("keydown", this.#key);
  }

  show(shapes) {
    this.#shapes = shapes;
    this.#draw(null);
  }

  #press(event) {
    const { target, button, pointerType, ctrlKey } = event;
    if (button === 2) {
      this.#start = colourOf(event) + target.dataset.square;
      return target.setPointerCapture(event.pointerId);
    }
    const isIdle = !target.matches(".occupied") && !this.board.grid.querySelector(".selected");
    if (isIdle && pointerType === "mouse" && !ctrlKey && this.#shapes.length) this.onChange([]);
  }

  #key(event) {
    const { square } = event.target.dataset;
    if (event.key === "Escape") this.#finish(null);
    if (event.key.toLowerCase() !== "d" || event.ctrlKey || event.metaKey || event.altKey) return;
    if (this.#start) return this.#finish(square);
    this.#start = colourOf(event) + square;
    this.#draw(square);
  }

  #shapeTo(square) {
    if (!this.#start || !square) return null;
    return this.#start.endsWith(square) ? this.#start : this.#start + square;
  }

  /** Drawing a shape again erases it, or changes its colour. */
  #finish(square) {
    const shape = this.#shapeTo(square);
    this.#start = null;
    if (!shape) return this.#draw(null);
    const others = this.#shapes.filter((other) => other.slice(1) !== shape.slice(1));
    this.onChange(this.#shapes.includes(shape) ? others : [...others, shape]);
  }

  /** Draw the shapes, and the unfinished one as far as `square`. */
  #draw(square) {
    const shapes = [...this.#shapes, this.#shapeTo(square)].filter(Boolean);
    this.#layer.replaceChildren(...shapes.map((shape) => this.#figure(shape)));
    const words = shapes.map((shape) => (shape.length === 3 ? `circle on ${shape.slice(1)}` : `arrow from ${shape.slice(1, 3)} to ${shape.slice(3)}`));
    Object.assign(this.#layer, { ariaLabel: words.join(", "), ariaHidden: !shapes.length });
  }

  #figure(shape) {
    const [kind, squares] = [`ink-${shape[0]}`, shape.slice(1)];
    if (squares.length > 2) return arrow({ move: squares, share: 0.4, kind }, this.board.flipped);
    const [column, row] = placeOf(squares, this.board.flipped);
    return svg("circle", { class: kind, cx: column + 0.5, cy: row + 0.5, r: 0.46 });
  }
}
