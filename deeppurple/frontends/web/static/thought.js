// The engine's opinion: the win/draw/loss bar and the best lines, from the first player's side.

import { byId, counted, html, percent, setText } from "./dom.js";

const LINES = 3;

/** The lines to draw on the board. */
export const linesOnShow = (game) => (game.showsThinking && game.node.thought?.lines) || [];

/** The ply whose thought is on show. Until there is an opinion of this position, the last one stays up. */
function plyOfThought(game) {
  const plies = game.showsThinking ? [game.cursor, game.cursor - 1, game.cursor - 2] : [];
  return plies.find((ply) => game.line[ply]?.thought);
}

/** The first player's `wdl` and, if there is one, the best line's `score`, as far as they are on show. */
export function evaluationOf(game) {
  const result = game.position.result && game.result; // A resignation settles nothing on the board.
  if (result) return { wdl: [0, null, 1].map((winner) => Number(winner === result.winner)), score: "" };
  const { thought, position } = game.line[plyOfThought(game)] ?? {};
  if (!thought?.wdl) return {};
  const sign = position.turn ? -1 : 1;
  return { wdl: sign < 0 ? thought.wdl.toReversed() : thought.wdl, score: scoreOf(thought.lines[0] ?? {}, sign) };
}

export function showThought(game, seats) {
  const ply = plyOfThought(game);
  const [thought, turn] = [game.line[ply]?.thought, game.line[ply]?.position.turn];
  const isOld = thought && ply !== game.cursor;
  const source = thought?.rating ? `People rated ${thought.rating}${thought.site === "chesscom" ? " on Chess.com" : ""}` : "Engine";
  setText(byId("thought-title"), isOld ? `${source}, before ${game.line[ply + 1].name}` : source);
  const simulations = game.settings.advanced && thought?.simulations && counted(thought.simulations, "simulation");
  const efforts = [thought?.depth && `depth ${thought.depth}`, simulations];
  setText(byId("effort"), efforts.filter(Boolean).join(" · "));
  byId("thought").classList.toggle("idle", !game.showsThinking);
  byId("thought").ariaBusy = Boolean(game.search?.running);
  showWdl(evaluationOf(game).wdl, seats);
  const empty = game.showsThinking ? "Its best lines appear here as it thinks." : "Its thinking is hidden.";
  const rows = thought?.lines.slice(0, LINES).map((line) => rowOf(line, turn));
  byId("lines").replaceChildren(...(rows ?? [html("li", { class: "empty" }, empty)]));
}

function showWdl(wdl, seats) {
  const names = [seats[0], "Draw", seats[1]];
  const labels = wdl?.map((share, index) => `${names[index]} ${percent(share)}`);
  byId("wdl").ariaLabel = labels?.join(", ") ?? "No estimate of the result";
  [...byId("wdl").children].forEach((part, index) => {
    const share = wdl ? wdl[index] : Number(index === 1);
    part.style.flexGrow = 100 * share;
    part.textContent = !wdl || share < 0.11 ? "" : share < 0.28 ? percent(share) : labels[index];
  });
}

function rowOf(line, turn) {
  const score = scoreOf(line, turn ? -1 : 1);
  return html(
    "li",
    {},
    html("span", { class: "share", "--share": line.share }, percent(line.share)),
    score && html("b", {}, score),
    html("span", { class: "text", title: line.text }, line.text),
  );
}

function scoreOf({ mate, centipawns }, sign) {
  if (mate) return `#${sign * mate}`.replace("-", "−");
  if (typeof centipawns !== "number") return "";
  return `${sign * centipawns < 0 ? "−" : "+"}${(Math.abs(centipawns) / 100).toFixed(2)}`;
}
