// What the nets see: every plane of Board2Array in miniature, and one of them over the board.

import { ask } from "../api.js";
import { byId, html, notice, rove, svg } from "../dom.js";
import { outline } from "./board/squares.js";

export function mountPlanes(game, board) {
  const [view, grid] = [byId("planes-view"), byId("planes")];
  let [planes, chosen, request] = [[], "legal_targets", null];

  async function fetchPlanes() {
    request?.abort();
    board.showPlane([]);
    if (view.hidden) return;
    const { signal } = (request = new AbortController());
    const fields = { ...game.setup, moves: game.moves.slice(0, game.cursor), planes: byId("plane-set").value };
    try {
      ({ planes } = await ask("chess/planes", fields, signal));
    } catch (error) {
      return signal.aborted || notice(error.message, fetchPlanes);
    }
    if (grid.children.length !== planes.length) grid.replaceChildren(...planes.map(miniature));
    show();
  }

  function miniature({ name }) {
    const choose = () => {
      chosen = name;
      show();
    };
    const picture = svg("svg", { viewBox: "0 0 8 8", "aria-hidden": true }, svg("path"));
    return html("button", { "aria-label": name, title: name, onclick: choose, onfocus: choose }, picture);
  }

  function show() {
    const plane = planes.find(({ name }) => name === chosen) ?? planes[0];
    planes.forEach((other, index) => {
      const button = grid.children[index];
      Object.assign(button, { ariaPressed: other === plane, tabIndex: other === plane ? 0 : -1 });
      button.querySelector("path").setAttribute("d", outline(other.squares, game.flipped));
    });
    byId("plane-meaning").replaceChildren(html("code", {}, plane.name), ` ${plane.meaning}`);
    board.showPlane(plane.squares);
  }

  for (const type of ["shown", "hidden"]) view.addEventListener(type, fetchPlanes);
  rove(grid, () => getComputedStyle(grid).gridTemplateColumns.split(" ").length);
  byId("plane-set").onchange = fetchPlanes;
  game.addEventListener("change", fetchPlanes);
}
