// Drawing the chess board: squares, pieces, and the marks laid over them.

import { html, keepFocusOff, rove, svg } from "../dom.js";
import { kindOf, outline, pictureOf, piecesOf, placeOf, seatOf, squareAt } from "./squares.js";

const FAINTEST_ARROW = 0.04;

export class Board {
  flipped = false;
  pieces = new Map(); // Letters, by square.
  #figures = new Map(); // Their images.
  #plane = svg("path", { class: "plane" });
  #arrows = svg("svg", { class: "layer arrows", viewBox: "0 0 8 8", "aria-hidden": true });
  #stage = html("div", { class: "layer" });

  constructor(element) {
    this.element = element;
    const cells = Array.from({ length: 64 }, (_, index) => {
      const shade = (index + (index >> 3)) % 2 ? "dark" : "light";
      return html("button", { class: shade, tabindex: index === 52 ? 0 : -1 });
    });
    this.grid = html("div", { class: "squares" }, ...cells);
    const planes = svg("svg", { class: "layer", viewBox: "0 0 8 8", "aria-hidden": true }, this.#plane);
    element.append(this.grid, planes, this.#stage, this.#arrows);
    rove(this.grid, () => 8);
    keepFocusOff(element);
  }

  show(position, lastMove, flipped) {
    this.flipped = flipped;
    this.#arrange(piecesOf(position.fen));
    [...this.grid.children].forEach((cell, index) => {
      const square = squareAt(index % 8, index >> 3, flipped);
      Object.assign(cell.dataset, { square, rank: index % 8 ? "" : square[1], file: index < 56 ? "" : square[0] });
      cell.classList.toggle("last", lastMove?.slice(0, 2) === square || lastMove?.slice(2, 4) === square);
      cell.classList.toggle("check", position.check && this.pieces.get(square) === "Kk"[position.turn]);
    });
  }

  /** Mark which pieces can move, which one is picked up, and where it can go. */
  showChoices(legal, selected) {
    for (const cell of this.grid.children) {
      const { square } = cell.dataset;
      const piece = this.pieces.get(square);
      const isTarget = legal.some((move) => move.startsWith(selected + square));
      cell.classList.toggle("movable", legal.some((move) => move.startsWith(square)));
      cell.classList.toggle("selected", square === selected);
      cell.classList.toggle("target", isTarget);
      cell.classList.toggle("occupied", Boolean(piece));
      const name = piece && `${["white", "black"][seatOf(piece)]} ${kindOf(piece)}`;
      const words = [square, name, square === selected && "picked up", isTarget && "legal move"];
      cell.ariaLabel = words.filter(Boolean).join(", ");
    }
  }

  showPlane(squares) {
    this.#plane.setAttribute("d", outline(squares, this.flipped));
  }

  showArrows(lines) {
    const shown = lines.filter(({ share }, index) => !index || share >= FAINTEST_ARROW);
    this.#arrows.replaceChildren(...shown.map((line) => this.#arrow(line)).reverse());
  }

  /** Where a pointer is, in squares from the top left. */
  pointOf({ clientX, clientY }) {
    const { left, top, width } = this.grid.getBoundingClientRect();
    return [(8 * (clientX - left)) / width, (8 * (clientY - top)) / width];
  }

  /** Hold the piece of `square` over `point`, or with none, put it back. */
  hold(square, point) {
    const figure = this.#figures.get(square);
    figure?.classList.toggle("held", Boolean(point));
    if (figure) place(figure, point?.map((one) => one - 0.5) ?? placeOf(square, this.flipped));
  }

  /** Move a piece at once, before the server has answered. */
  slide(from, to) {
    const pieces = new Map(this.pieces).set(to, this.pieces.get(from));
    pieces.delete(from);
    this.#arrange(pieces);
  }

  /** Reuse the images, so that a piece glides to its new square. */
  #arrange(pieces) {
    const spare = [...this.#figures].filter(([square]) => pieces.get(square) !== this.pieces.get(square));
    const figures = new Map();
    for (const [square, piece] of pieces) {
      let figure = this.#figures.get(square);
      if (this.pieces.get(square) !== piece) {
        const index = spare.findIndex(([from]) => this.pieces.get(from) === piece);
        figure = index < 0 ? html("img", { class: "piece", src: pictureOf(piece), alt: "" }) : spare.splice(index, 1)[0][1];
      }
      figure.classList.remove("held");
      place(figure, placeOf(square, this.flipped));
      if (!figure.isConnected) this.#stage.append(figure);
      figures.set(square, figure);
    }
    for (const [, figure] of spare) figure.remove();
    [this.pieces, this.#figures] = [pieces, figures];
  }

  #arrow({ move, share }) {
    const [[x, y], [toX, toY]] = [move.slice(0, 2), move.slice(2, 4)].map((one) => placeOf(one, this.flipped));
    const length = Math.hypot(toX - x, toY - y) - 0.06;
    const degrees = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    const shaft = 0.025 + 0.1 * Math.sqrt(share);
    const [head, neck] = [0.08 + 1.5 * shaft, length - 0.12 - 2.2 * shaft];
    return svg("path", {
      d: `M0.28 ${-shaft}H${neck}V${-head}L${length} 0L${neck} ${head}V${shaft}H0.28z`,
      transform: `translate(${x + 0.5} ${y + 0.5}) rotate(${degrees})`,
      opacity: 0.4 + 0.5 * Math.sqrt(share),
    });
  }
}

function place(figure, [column, row]) {
  figure.style.translate = `${100 * column}% ${100 * row}%`;
}
