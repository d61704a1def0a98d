// White's winning chances through a game, as a slider: click, drag or use the arrow keys to move along it.

import { html, percent, svg } from "../../dom.js";

export class Graph {
  #cursor = html("i", { class: "cursor" });
  #review = null;

  /** `onChoose(ply)` hears of the position that the player points at. */
  constructor(element, onChoose) {
    this.element = element;
    const choose = ({ clientX }) => {
      const { left, width } = element.getBoundingClientRect();
      onChoose(Math.round(Math.max(0, Math.min((clientX - left) / width, 1)) * this.#review.names.length));
    };
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      choose(event);
    };
    element.onpointermove = (event) => void (element.hasPointerCapture(event.pointerId) && choose(event));
  }

  draw(review) {
    const { chances, marks, names } = (this.#review = review);
    const points = chances.map((chance, ply) => `${ply / names.length},${1 - chance}`);
    const dot = (mark, ply) => html("i", { class: `dot ${mark}`, "--x": (ply + 1) / names.length, "--y": 1 - chances[ply + 1] });
    const shapes = [svg("polygon", { points: `0,1 ${points.join(" ")} 1,1` }), svg("path", { d: "M0 .5H1" })];
    const picture = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...shapes);
    this.element.replaceChildren(picture, this.#cursor, ...marks.map((mark, ply) => (mark ? dot(mark, ply) : "")));
    this.element.ariaValueMax = names.length;
  }

  /** Returns the words for that position. */
  point(ply) {
    const { chances, scores, names } = this.#review;
    const score = scores[ply] && ` (${scores[ply].replace("-", "−")})`;
    const words = `${ply ? `After ${names[ply - 1]}` : "At the start"}: White ${percent(chances[ply])}${score}`;
    this.#cursor.style.setProperty("--x", ply / names.length);
    Object.assign(this.element, { ariaValueNow: ply, ariaValueText: words });
    return words;
  }
}
