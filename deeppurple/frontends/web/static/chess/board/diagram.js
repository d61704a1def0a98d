// A position as a still picture, and the arrows that it shares with the live board.

import { svg } from "../../dom.js";
import { outline, pictureOf, piecesOf, placeOf, squareAt } from "./squares.js";

const DARK_SQUARES = Array.from({ length: 64 }, (_, index) => [index % 8, index >> 3])
  .filter(([column, row]) => (column + row) % 2)
  .map((place) => `M${place}h1v1h-1z`)
  .join("");

/** The coordinates stand outside the squares. `check` is the square of a king that is in check. */
export function diagram(fen, { flipped = false, arrows = [], label = fen, lastMove, check } = {}) {
  const pieces = [...piecesOf(fen)].map(([square, piece]) => {
    const [x, y] = placeOf(square, flipped);
    return svg("image", { href: pictureOf(piece), x, y, width: 1, height: 1 });
  });
  // Browsers draw tiny text badly, so the letters are set at a normal size and scaled down.
  const coordinates = Array.from({ length: 8 }, (_, index) => {
    const [file, rank] = squareAt(index, index, flipped);
    return [svg("text", { x: 40 * index + 20, y: 335 }, file), svg("text", { x: -9, y: 40 * index + 25 }, rank)];
  });
  const [checkX, checkY] = check ? placeOf(check, flipped) : [];
  return svg(
    "svg",
    { class: "diagram", viewBox: "-0.45 0 8.45 8.5", role: "img", "aria-label": label },
    svg("path", { class: "light", d: "M0 0h8v8H0z" }),
    svg("path", { class: "dark", d: DARK_SQUARES }),
    svg("g", { class: "coordinates", transform: "scale(0.025)" }, ...coordinates.flat()),
    lastMove ? svg("path", { class: "moved", d: outline([lastMove.slice(0, 2), lastMove.slice(2, 4)], flipped) }) : "",
    check ? svg("circle", { class: "checked", cx: checkX + 0.5, cy: checkY + 0.5, r: 0.48 }) : "",
    ...pieces,
    ...arrows.map((line) => arrow(line, flipped)),
  );
}

/** Draw an arrow whose weight shows the move's `share`. Its `kind` may be "good" or "bad". */
export function arrow({ move, share = 1, kind = "" }, flipped) {
  const [[x, y], [toX, toY]] = [move.slice(0, 2), move.slice(2, 4)].map((square) => placeOf(square, flipped));
  const length = Math.hypot(toX - x, toY - y) - 0.06;
  const degrees = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
  const shaft = 0.025 + 0.1 * Math.sqrt(share);
  const [head, neck] = [0.08 + 1.5 * shaft, length - 0.12 - 2.2 * shaft];
  return svg("path", {
    class: `arrow ${kind}`,
    d: `M0.28 ${-shaft}H${neck}V${-head}L${length} 0L${neck} ${head}V${shaft}H0.28z`,
    transform: `translate(${x + 0.5} ${y + 0.5}) rotate(${degrees})`,
    opacity: 0.4 + 0.5 * Math.sqrt(share),
  });
}
