// Drawing the chess board: squares, pieces, and the marks laid over them.

import { html, keepFocusOff, rove, svg } from "../../dom.js";
import { arrow } from "./diagram.js";
import { kindOf, outline, pictureOf, piecesOf, placeOf, seatOf, squareAt } from "./squares.js";

const FAINTEST_ARROW = 0.04;

export class BoardView {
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

  show(position, { lastMove, premove, flipped }) {
    this.flipped = flipped;
    this.#arrange(piecesOf(position.fen));
    [...this.grid.children].forEach((cell, index) => {
      const square = squareAt(index % 8, index >> 3, flipped);
      Object.assign(cell.dataset, { square, rank: index % 8 ? "" : square[1], file: index < 56 ? "" : square[0] });
      cell.classList.toggle("last", touches(lastMove, square));
      cell.classList.toggle("premove", touches(premove, square));
      cell.classList.toggle("check", Boolean(position.check) && this.pieces.get(square) === "Kk"[position.turn]);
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
      const isPremove = cell.classList.contains("premove");
      const words = [square, name, square === selected && "picked up", isTarget && "legal move", isPremove && "premove"];
      cell.ariaLabel = words.filter(Boolean).join(", ");
    }
  }

  showPlane(squares) {
    this.#plane.setAttribute("d", outline(squares, this.flipped));
  }

  showArrows(lines) {
    const shown = lines.filter(({ share = 1 }, index) => !index || share >= FAINTEST_ARROW);
    this.#arrows.replaceChildren(...shown.map((line) => arrow(line, this.flipped)).reverse());
  }

  /** Where a pointer is, in squares from the top left. */
  pointOf({ clientX, clientY }) {
    const { left, top, width } = this.grid.getBoundingClientRect();
    return [(8 * (clientX - left)) / width, (8 * (clientY - top)) / width];
  }

  /** The square under a pointer; null off the board. */
  squareUnder(event) {
    const [column, row] = this.pointOf(event).map(Math.floor);
    return [column, row].every((index) => index >= 0 && index < 8) ? squareAt(column, row, this.flipped) : null;
  }

  /** Hold the piece of `square` over `point`, or with none, put it back. */
  hold(square, point) {
    const figure = this.#figures.get(square);
    figure?.classList.toggle("held", Boolean(point));
    if (figure) place(figure, point?.map((length) => length - 0.5) ?? placeOf(square, this.flipped));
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
}

const touches = (move, square) => move?.slice(0, 2) === square || move?.slice(2, 4) === square;

function place(figure, [column, row]) {
  figure.style.translate = `${100 * column}% ${100 * row}%`;
}
