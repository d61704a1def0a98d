// The People tab: how the popularity of each candidate move changes with rating, as the human model predicts it.

import { ask } from "../api.js";
import { byId, html, notice, percent, svg } from "../dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [34, 334, 8, 168];
const DELAY_MS = 150; // Stepping quickly through a game asks for nothing.
const COLUMN_STEP = 400; // The ratings between two labels, and between two columns of the table.

export class People {
  #shown = null; // The `node` and `site` that were asked about, and the `moves` once they have come.
  #timer = null;

  /** `onArrows()` hears that the arrows have changed. */
  constructor(game, onArrows) {
    Object.assign(this, { game, onArrows });
    for (const type of ["shown", "hidden"]) byId("people-view").addEventListener(type, () => this.#follow());
    byId("people-site").onchange = () => this.#follow();
    game.addEventListener("change", () => this.#follow());
  }

  /** Each in its curve's colour, and as heavy as its move is ever popular. */
  get arrows() {
    if (byId("people-view").hidden) return null;
    const moves = (this.#shown?.node === this.game.node && this.#shown.moves) || [];
    return moves.map(({ move, shares }, rank) => ({ move, share: Math.max(...shares), kind: `rank-${rank}` }));
  }

  #follow() {
    const [{ node }, site] = [this.game, byId("people-site").value];
    this.onArrows();
    if (byId("people-view").hidden || (this.#shown?.node === node && this.#shown.site === site)) return;
    const wanted = (this.#shown = { node, site });
    const request = { ...this.game.setup, moves: this.game.moves.slice(0, node.ply), site };
    byId("people-view").ariaBusy = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fetch(wanted, request), DELAY_MS);
  }

  async #fetch(wanted, request) {
    try {
      const { ratings, moves } = await ask("chess/popularity", request);
      if (this.#shown !== wanted) return;
      wanted.moves = moves;
      byId("no-people").hidden = moves.length > 0;
      byId("people-chart").replaceChildren(...(moves.length ? chartOf(ratings, moves) : []));
      byId("people-table").replaceChildren(...(moves.length ? this.#rows(wanted.node, ratings, moves) : []));
      byId("people-view").ariaBusy = false;
      this.onArrows();
    } catch (error) {
      this.#shown = null;
      notice(error.message, () => this.#follow());
    }
  }

  #rows(node, ratings, moves) {
    const { game } = this;
    const inColumns = (values) => values.filter((_, index) => ratings[index] % COLUMN_STEP === 0);
    const row = ({ move, name, shares }, rank) => {
      const onclick = () => game.node === node && game.legal.includes(move) && game.play(move);
      const head = html("th", { scope: "row" }, html("button", { class: `rank-${rank}`, title: `Play ${name}`, onclick }, name));
      return html("tr", {}, head, ...inColumns(shares).map((share) => html("td", {}, percent(share))));
    };
    const titles = ["Move", ...inColumns(ratings)].map((title) => html("th", { scope: "col" }, title));
    return [html("tr", {}, ...titles), ...moves.map(row)];
  }
}

function chartOf(ratings, moves) {
  const most = Math.max(...moves.flatMap(({ shares }) => shares));
  const step = most > 0.5 ? 0.25 : 0.1;
  const levels = Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
  const x = (rating) => LEFT + ((RIGHT - LEFT) * (rating - ratings[0])) / (ratings.at(-1) - ratings[0]);
  const y = (share) => BOTTOM - ((BOTTOM - TOP) * share) / levels.at(-1);
  const curve = ({ shares }, rank) => svg("polyline", { class: `rank-${rank}`, points: shares.map((share, index) => [x(ratings[index]), y(share)]).join(" ") });
  return [
    ...levels.map((level) => svg("path", { d: `M${LEFT} ${y(level)}H${RIGHT}` })),
    ...levels.map((level) => svg("text", { class: "level", x: LEFT - 5, y: y(level) + 4 }, percent(level))),
    ...ratings.filter((rating) => rating % COLUMN_STEP === 0).map((rating) => svg("text", { x: x(rating), y: BOTTOM + 16 }, rating)),
    ...moves.map(curve).reverse(),
  ];
}
