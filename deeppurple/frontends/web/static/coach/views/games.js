// The list of stored games. Each is a link to its review.

import { byId, confirmed, html, setText } from "../../dom.js";
import { counted, reviewLink } from "../parts.js";
import { get, latest, post, reporting, save } from "../server.js";
import { addressOf, refresh, state } from "../state.js";

const PAGE = 50;

export function mountGames() {
  const [list, filter, search] = [byId("games"), byId("games-filter"), byId("games-search")];

  const show = latest(async (signal, offset = 0) => {
    const whose = { player: { player: state.player }, spar: { source: "spar" } }[filter.value];
    const { games, total } = await get("games", { ...whose, search: search.value, offset, limit: PAGE }, signal);
    const rows = games.map(rowOf);
    if (!offset) list.replaceChildren();
    list.append(...rows);
    if (offset) rows[0]?.querySelector("a").focus();
    setText(byId("games-title"), counted(total, "game"));
    byId("no-games").hidden = total > 0;
    byId("more-games").hidden = list.children.length >= total;
  });

  filter.onchange = search.oninput = () => {
    history.replaceState(null, "", addressOf("games", { whose: filter.value, search: search.value }));
    show();
  };
  byId("more-games").onclick = () => show(list.children.length);
  return (place) => {
    [filter.value, search.value] = [place.whose ?? "player", place.search ?? ""];
    show();
  };
}

function rowOf(game) {
  const { id, white, black, accuracy } = game;
  const title = `${white} – ${black}`;
  const rated = (name, rating) => [html("b", {}, name), rating ? ` ${rating}` : ""];
  const facts = [game.date.replaceAll(".??", ""), game.opening, game.speed, counted(Math.ceil(game.plies / 2), "move"), game.ending, game.event];
  const shares = accuracy && [accuracy.white, accuracy.black].map((share) => (share === null ? "–" : `${Math.round(share)}%`));
  const link = reviewLink("", id, null, { title: "Review this game" });
  link.append(
    html("span", { class: "players" }, ...rated(white, game.white_elo), " – ", ...rated(black, game.black_elo)),
    html("b", { class: `result ${outcomeOf(game)}` }, game.result.replaceAll("1/2", "½")),
    html("small", {}, facts.filter((fact) => /[^?]/.test(fact)).join(" · ")),
    html("small", { class: "accuracy", title: "Accuracy of White and Black" }, shares ? shares.join(" · ") : "Review"),
  );
  const remove = async () => {
    if (!(await confirmed(`Delete ${title}, with its review and its drills?`, "Delete"))) return;
    await post("delete", { id });
    byId("games-search").focus({ preventScroll: true });
    await refresh();
  };
  const button = (text, label, action) => html("button", { class: "plain", "aria-label": label, title: label, onclick: reporting(action) }, text);
  return html("li", {}, link, button("PGN", `Download ${title}`, () => save("game.pgn", { id }, `${[white, "-", black, game.date].filter((part) => !part.startsWith("??")).join(" ")}.pgn`)), button("✕", `Delete ${title}`, remove));
}

/** `side` is the player's, under whichever of their names. */
function outcomeOf({ side, result }) {
  const winner = { "1-0": "white", "0-1": "black" }[result];
  return !side || !winner ? "" : winner === side ? "won" : "lost";
}
