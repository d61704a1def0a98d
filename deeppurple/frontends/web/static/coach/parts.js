// Words and pieces of page that several views use.

import { diagram } from "../chess/board/diagram.js";
import { html, percent, setText } from "../dom.js";

export { counted } from "../dom.js";

export const number = (count) => count.toLocaleString("en");
export const scoreOf = (score) => (score === null ? "–" : percent(score));
export const otherSide = (side) => (side === "white" ? "black" : "white");
export const quiet = (...children) => html("p", { class: "quiet" }, ...children);
export const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), ...children);

/** Link to the chess page, which takes a game or a position. Empty fields are left out. */
export function boardLink(text, fields, attributes) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));
  return html("a", { href: `/?${query}`, ...attributes }, text);
}

export const reviewLink = (text, game, ply, attributes) => boardLink(text, { game, ply, review: 1 }, attributes);

/** Link to a game from this position against the human model, which can lead back to its review. */
export const playOutLink = (text, { fen, side, rating, scale, game, ply }) =>
  boardLink(text, { fen, side, rating, site: scale === "chesscom" ? scale : "", review: game, ply });

/** Draw wins, draws and losses as one bar. */
export function resultsBar({ wins, draws, losses }) {
  const parts = [wins, draws, losses].map((count) => html("i", { "--count": count }));
  const label = `${wins} won, ${draws} drawn, ${losses} lost`;
  return html("span", { class: "results", role: "img", "aria-label": label, title: label }, ...parts);
}

/** Draw a position from the seat of `side`, above its caption. */
export function figure({ fen, side }, arrows, ...caption) {
  const status = `${fen.split(" ")[1] === "w" ? "White" : "Black"} to move`;
  const picture = diagram(fen, { flipped: side === "black", arrows, label: `${status}: ${fen}` });
  return html("figure", { class: "position" }, quiet(status), picture, html("figcaption", {}, ...caption));
}

/** Draw a mistake. Choosing a move of either line shows the position after it. */
export function mistakeFigure(mistake, heading = mistake.label) {
  const { side, diagram: { start, lines, found } } = mistake;
  const arrows = lines.map(({ kind, steps }) => ({ kind, move: steps[0].move }));
  const [status, frame] = [html("p", { class: "quiet", "aria-live": "polite" }), html("div")];
  const show = (step) => {
    const marks = { arrows: step === start ? arrows : [], lastMove: step.move, check: step.check };
    setText(status, step.status);
    frame.replaceChildren(diagram(step.fen, { flipped: side === "black", label: `${step.status}: ${step.fen}`, ...marks }));
  };
  show(start);
  const caption = html(
    "figcaption",
    {},
    stepper(start, lines, show),
    html("p", {}, html("b", {}, heading), ` ${mistake.why}`),
    quiet(found),
    html("p", { class: "links" }, reviewLink("See the game", mistake.game, mistake.ply), playOutLink("Play it out", mistake)),
  );
  return html("figure", { class: "position" }, status, frame, caption);
}

/** List the moves of `lines` as one group of radio buttons, so that the arrow keys step through them. */
export function stepper(start, lines, show, chosen = start) {
  const button = (step) => {
    const input = html("input", { type: "radio", name: "step", onchange: () => show(step), ...(step === chosen && { checked: "" }) });
    return html("label", { class: step === start ? "start" : "" }, input, step.label);
  };
  const rows = lines.map(({ title, kind, steps }, index) =>
    html("p", {}, index ? "" : button(start), html("span", { class: kind }, title), ...steps.map(button)),
  );
  return html("form", { class: "steps", "aria-label": "Step through the moves", onsubmit: (event) => event.preventDefault() }, ...rows);
}

/** Show a grid of figures, a few at a time. `fetch(offset)` gives the next ones, of `total` in all. */
export function gallery(total, first, fetch) {
  const grid = html("div", { class: "positions" }, ...first);
  const more = html("button", { class: "more" }, "Show more");
  more.hidden = first.length >= total;
  more.onclick = async () => {
    const shown = grid.children.length;
    const added = await fetch(shown);
    if (!added || grid.children.length !== shown) return;
    grid.append(...added);
    added[0]?.querySelector("input, a")?.focus();
    more.hidden = !added.length || grid.children.length >= total;
  };
  return html("div", {}, grid, more);
}
