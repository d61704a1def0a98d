// Repertoires, and where the player's games left the chosen one.

import { byId, capitalised, chosen, confirmed, html } from "../../dom.js";
import { counted, figure, gallery, number, quiet, reviewLink } from "../parts.js";
import { get, latest, post, reporting, save, upload } from "../server.js";
import { addressOf, go, refresh, state } from "../state.js";
import { readFiles } from "../work.js";

const PAGE = 4;
const GAMES_NAMED = 3;
const LEAVERS = {
  you: ["You left it", "These are the moves to learn."],
  opponent: ["Your opponent left it", "These are the lines to add."],
  end: ["It ran out", "These games followed a line to its end."],
};

export async function addRepertoires(files) {
  const side = (await chosen(`Which side do you play in ${files.map(({ name }) => name).join(", ")}?`, "White", "Black")).toLowerCase();
  if (!side) return;
  const send = (file, signal) => upload("repertoires", file, { name: file.name.replace(/(\.(pgn|gz|zst|bz2|xz|zip))+$/i, ""), side }, signal);
  const describe = (replies) => replies.map(({ name, positions }) => `Loaded ${name}: ${counted(positions, "position")} to learn.`).join(" ");
  const [first] = await readFiles(files, send, describe);
  if (first) go("repertoires", { repertoire: first.id });
  await refresh();
}

export function mountRepertoires() {
  return latest(async (signal, place) => {
    const { repertoires } = await get("repertoires", { player: state.player }, signal);
    const current = repertoires.find(({ id }) => String(id) === place.repertoire) ?? repertoires[0];
    const hadFocus = byId("repertoires").contains(document.activeElement);
    byId("repertoires").replaceChildren(...repertoires.map((repertoire) => rowOf(repertoire, repertoire === current)));
    if (hadFocus) (byId("repertoires").querySelector("[aria-current]") ?? byId("add-repertoire")).focus();
    byId("departures").hidden = !current;
    if (!current) return;
    const title = html("h2", {}, `Where games left ${current.name}`);
    byId("departures").replaceChildren(title, quiet(state.player ? "Looking through the games…" : "Add your games to see where they left it."));
    if (!state.player) return;
    const found = await get("departures", { id: current.id, player: state.player }, signal);
    byId("departures").replaceChildren(title, ...departuresOf(found, current.side));
  });
}

function rowOf({ id, name, side, positions, due }, isCurrent) {
  const remove = async () => {
    if (!(await confirmed(`Delete ${name}, and its schedule of drills?`, "Delete"))) return;
    await post("repertoires/delete", { id });
    await refresh();
  };
  const link = html(
    "a",
    { href: addressOf("repertoires", { repertoire: id }), ...(isCurrent && { "aria-current": true }) },
    html("b", {}, name),
    html("small", {}, `${capitalised(side)} · ${counted(positions, "position")} · ${number(due)} due`),
  );
  return html(
    "li",
    {},
    link,
    html("a", { class: "button", href: addressOf("drills", { repertoire: id }), "aria-label": `Drill ${name}` }, "Drill"),
    html("button", { class: "plain", "aria-label": `Download ${name}`, onclick: reporting(() => save("repertoire.pgn", { id }, `${name}.pgn`)) }, "PGN"),
    html("button", { class: "plain", "aria-label": `Delete ${name}`, onclick: reporting(remove) }, "✕"),
  );
}

function departuresOf({ total, counts, departures }, side) {
  if (!total) return [quiet(`${state.player} has no game as ${capitalised(side)} that reaches it.`)];
  const shown = departures.length < total ? ` The newest ${number(departures.length)} are shown.` : "";
  const sections = Object.entries(LEAVERS).flatMap(([by, [title, advice]]) => {
    const groups = grouped(departures.filter((departure) => departure.by === by));
    if (!groups.length) return [];
    const figures = (offset, count = 2 * PAGE) => groups.slice(offset, offset + count).map((group) => departureFigure(group, side));
    const count = html("span", { class: "count", "--share": counts[by] / total }, counted(counts[by], "game"));
    const summary = html("summary", {}, html("b", {}, title), count, html("small", {}, advice));
    return html("details", { class: "kind", open: "" }, summary, gallery(groups.length, figures(0, PAGE), figures));
  });
  return [quiet(`${counted(total, "game")} of ${state.player} as ${capitalised(side)}.${shown} The red arrow was played; the repertoire's moves are green.`), ...sections];
}

/** Group the games that left by the same move from the same position, the commonest first. */
function grouped(departures) {
  const groups = new Map();
  for (const departure of departures) {
    const key = `${departure.position} ${departure.by === "end" ? "" : departure.move}`;
    groups.set(key, [...(groups.get(key) ?? []), departure]);
  }
  return [...groups.values()].sort((first, second) => second.length - first.length);
}

function departureFigure(group, side) {
  const [{ fen, by, label, expected, move, moves }] = group;
  const link = ({ game, ply }) => html("li", {}, reviewLink(`${game.white} – ${game.black}, ${game.result}`, game.id, ply));
  const others = group.slice(GAMES_NAMED);
  return figure(
    { fen, side },
    by === "end" ? [] : [...moves.map((expected) => ({ move: expected, kind: "good" })), { move, kind: "bad" }],
    html("p", {}, html("b", {}, by === "end" ? `Move ${fen.split(" ")[5]}` : label), ` in ${counted(group.length, "game")}`),
    by === "end" ? "" : quiet(`The repertoire has ${expected.join(", ")}.`),
    html("ol", {}, ...group.slice(0, GAMES_NAMED).map(link)),
    others.length ? html("details", {}, html("summary", {}, `${number(others.length)} more`), html("ol", {}, ...others.map(link))) : "",
  );
}
