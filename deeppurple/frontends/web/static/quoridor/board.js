// Drawing the Quoridor board: tiles, pawns, walls, shortest paths and the heat map.

import { html, keepFocusOff, percent, rove, svg } from "../dom.js";
import { Geometry, isWall } from "./geometry.js";

export const SEATS = ["Purple", "Amber"];

const FAINTEST_HEAT = 0.005;
const LABELS = 4;

export class Board {
  geometry = new Geometry(0, false);
  grid = html("div", { class: "tiles" });
  #heat = svg("g", { class: "heat" });
  #paths = svg("g", { class: "paths" });
  #walls = svg("g");
  #pawns = [0, 1].map((seat) => svg("circle", { class: `pawn seat-${seat}`, r: 1.4 }));
  #labels = svg("g", { class: "heat-labels" });
  #preview = svg("g");
  #drawing = svg("svg", { "aria-hidden": true }, this.#heat, this.#paths, this.#walls, ...this.#pawns, this.#labels, this.#preview);

  constructor(element) {
    element.append(this.grid, this.#drawing);
    rove(this.grid, () => this.geometry.size);
    keepFocusOff(element);
  }

  show(game, size) {
    if (size !== this.geometry.size) this.#layTiles(size);
    this.geometry = new Geometry(size, game.flipped);
    this.#drawing.setAttribute("viewBox", `0 0 ${this.geometry.width} ${this.geometry.width}`);
    const { pawns, paths } = game.position;
    const played = game.moves.slice(0, game.cursor);
    this.#showTiles(game.position, game.legal, played.filter(isWall));
    pawns.forEach((square, seat) => this.putPawn(seat, this.geometry.centre(square)));
    const built = (move, ply) => this.#shape(move, `wall seat-${ply % 2} ${ply === played.length - 1 ? "last" : ""}`);
    this.#walls.replaceChildren(...played.flatMap((move, ply) => (isWall(move) ? built(move, ply) : [])));
    const ways = game.settings.paths ? paths.map((path, seat) => this.#way([pawns[seat], ...path], seat)) : [];
    this.#paths.replaceChildren(...ways);
  }

  putPawn(seat, [x, y], isHeld = false) {
    this.#pawns[seat].classList.toggle("held", isHeld);
    this.#pawns[seat].style.translate = `${x}px ${y}px`;
  }

  showHeat(lines) {
    const shown = lines.filter(({ share }) => share >= FAINTEST_HEAT);
    const glow = ({ move, share }) => this.#shape(move, "", { opacity: 0.1 + 0.75 * Math.sqrt(share) });
    this.#heat.replaceChildren(...shown.map(glow));
    const labelled = shown.slice(0, LABELS).filter(({ share }) => share >= 0.05);
    const label = ({ move, share }) => {
      const [x, y] = this.geometry.centre(move);
      return svg("text", { x, y, dy: 0.4 }, percent(share));
    };
    this.#labels.replaceChildren(...labelled.map(label));
  }

  showPreview(wall, seat, isLegal) {
    const look = `preview ${isLegal ? `seat-${seat}` : "illegal"}`;
    this.#preview.replaceChildren(...(wall ? [this.#shape(wall, look)] : []));
  }

  /** The tile whose upper right corner, on the screen, is the middle of `wall`. */
  tileBy(wall) {
    const [x, y] = this.geometry.centre(wall);
    return this.grid.querySelector(`[data-square=${this.geometry.squareNear(x - 1, y + 1)}]`);
  }

  /** Where a pointer is, in the geometry's units. */
  pointOf({ clientX, clientY }) {
    const { left, top, width } = this.grid.getBoundingClientRect();
    return [clientX - left, clientY - top].map((pixels) => (pixels * this.geometry.width) / width);
  }

  #layTiles(size) {
    const home = size * size - (size + 1) / 2;
    const tiles = Array.from({ length: size * size }, (_, index) => html("button", { tabindex: index === home ? 0 : -1 }));
    this.grid.style.setProperty("--size", size);
    this.grid.replaceChildren(...tiles);
  }

  #showTiles({ pawns, turn }, legal, walls) {
    const { size } = this.geometry;
    [...this.grid.children].forEach((tile, index) => {
      const [column, row] = [index % size, Math.floor(index / size)];
      const square = this.geometry.squareAt(column, row);
      const [goalOf, seat] = [[size, 1].indexOf(Number(square[1])), pawns.indexOf(square)];
      Object.assign(tile.dataset, { square, rank: column ? "" : square[1], file: row < size - 1 ? "" : square[0] });
      tile.className = `${goalOf < 0 ? "" : `goal seat-${goalOf}`} ${legal.includes(square) ? "target" : ""}`;
      tile.classList.toggle("movable", seat === turn && legal.length > 0);
      const here = walls.filter((wall) => wall.startsWith(square)).map((wall) => `wall ${wall}`);
      const words = [square, seat >= 0 && `${SEATS[seat]} pawn`, ...here, legal.includes(square) && "legal move"];
      tile.ariaLabel = words.filter(Boolean).join(", ");
    });
  }

  #shape(move, look, more) {
    return svg("rect", { class: look, "data-move": move, rx: 0.45, ...this.geometry.box(move), ...more });
  }

  /** Each seat keeps to its own side of the tiles, so that a shared way shows both. */
  #way(squares, seat) {
    const points = squares.map((square) => this.geometry.centre(square).map((length) => length + (seat ? 0.8 : -0.8)));
    return svg("polyline", { class: `seat-${seat}`, points: points.join(" ") });
  }
}
