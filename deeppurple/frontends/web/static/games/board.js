// The plain board: a grid of stones, or else the game's own picture with a button for each move.

import { byId, html, keepFocusOff, percent, rove, setText } from "../dom.js";
import { linesOnShow } from "../thought.js";

export const SEATS = ["Purple", "Amber"];

const FAINTEST_SHARE = 0.05;

export function mountBoard(game) {
  const [grid, picture, others] = ["cells", "picture", "other-moves"].map(byId);
  const columns = () => game.position.cells?.[0].length ?? 0;
  const indexOf = ([row, column]) => row * columns() + column;

  /** The legal move that fills a cell, or in a game of columns, that drops a stone into its column. */
  function moveAt(index) {
    const { targets = {}, by_column } = game.position;
    const fills = (target) => (by_column ? target[1] === index % columns() : indexOf(target) === index);
    return game.legal.find((move) => targets[move] && fills(targets[move]));
  }

  /** Show where a stone would land. */
  function aim(index) {
    const target = game.position.targets?.[moveAt(index)];
    [...grid.children].forEach((cell, place) => cell.classList.toggle("aimed", Boolean(target) && place === indexOf(target)));
  }

  function newCell(_, index) {
    const onclick = () => moveAt(index) && game.play(moveAt(index));
    const onpointerenter = ({ pointerType }) => pointerType === "mouse" && aim(index);
    return html("button", { tabindex: index ? -1 : 0, "data-cell": index, onclick, onpointerenter, onfocus: () => aim(index) }, html("i"));
  }

  function showCells() {
    const { cells = [], targets = {}, turn } = game.position;
    const [stones, before] = [cells.flat(), game.node.parent?.position.targets?.[game.node.move]];
    if (grid.children.length !== stones.length) grid.replaceChildren(...stones.map(newCell));
    grid.className = `cells seat-${turn}`;
    grid.style.setProperty("--columns", columns());
    grid.style.setProperty("--rows", cells.length);
    const likely = linesOnShow(game).filter(({ move, share }) => targets[move] && share >= FAINTEST_SHARE);
    const shares = new Map(likely.map(({ move, share }) => [indexOf(targets[move]), percent(share)]));
    stones.forEach((seat, index) => {
      const [cell, move] = [grid.children[index], moveAt(index)];
      cell.firstChild.className = seat === null ? "" : `stone seat-${seat}`;
      setText(cell.firstChild, shares.get(index) ?? "");
      cell.classList.toggle("last", Boolean(before) && indexOf(before) === index);
      cell.classList.toggle("playable", Boolean(move));
      const place = `row ${cells.length - Math.floor(index / columns())}, column ${(index % columns()) + 1}`;
      cell.ariaLabel = [place, SEATS[seat] ?? "empty", move && `plays ${move}`].filter(Boolean).join(", ");
    });
  }

  function show() {
    const { position, legal } = game;
    [grid.hidden, picture.hidden] = [!position.cells, Boolean(position.cells)];
    setText(picture, position.picture ?? "");
    showCells();
    aim([...grid.children].findIndex((cell) => cell === document.activeElement));
    const unplaced = legal.filter((move) => !position.targets?.[move]);
    others.hidden = !unplaced.length;
    others.replaceChildren(...unplaced.map((move) => html("button", { onclick: () => game.play(move) }, move)));
  }

  rove(grid, columns);
  keepFocusOff(grid);
  grid.onpointerleave = () => aim(-1);
  game.addEventListener("change", show);
  game.addEventListener("thought", showCells);
}
