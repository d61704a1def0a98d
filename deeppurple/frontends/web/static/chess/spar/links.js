// What another page can ask of this one:
//   /?game=ID[&ply=N][&review]                                          a kept game
//   /?fen=FEN&moves=e2e4,e7e5&side=white&rating=1500&likeness=NAME      a position, to play out or analyse
// In the second, &site=chesscom puts the rating on that scale. It may end with &review=ID&ply=N: the review that it came from, and that it leads back to.

import { byId, notice } from "../../dom.js";
import { openKept } from "../records/store.js";
import { begin } from "./new-game.js";
import { levelOf, levels } from "./opponents.js";

export async function followLink(game, review) {
  const query = new URLSearchParams(location.search);
  history.replaceState(null, "", "/"); // Or a reload would start again.
  if (query.has("game")) {
    const isOpen = await openKept(game, query.get("game"), plyIn(query));
    if (isOpen && query.has("review")) review();
  } else if (["fen", "moves", "rating", "likeness"].some((name) => query.get(name))) {
    await begin(game, termsOf(query));
  }
}

export function mountWayBack(game, review) {
  const goBack = async ({ id, ply }) => (await openKept(game, id, ply)) && review();
  byId("back-to-review").onclick = () => goBack(game.details.cameFrom).catch((error) => notice(error.message));
  game.addEventListener("change", () => (byId("back-to-review").hidden = !game.details.cameFrom));
}

const plyIn = (query) => Math.max(0, parseInt(query.get("ply")) || 0);

function termsOf(query) {
  const [rating, likeness] = [query.get("rating"), query.get("likeness")];
  if (likeness && !levels().includes(likeness)) throw new Error(`there is no likeness called ${likeness}`);
  if (rating && !Number(rating)) throw new Error(`${rating} is not a rating`);
  const level = likeness || (rating ? levelOf(Number(rating), query.get("site")) : undefined);
  const side = ["white", "black"].indexOf(query.get("side"));
  const start = { fen: query.get("fen") || undefined, moves: query.get("moves")?.split(",").filter(Boolean) };
  if (query.get("review")) start.cameFrom = { id: query.get("review"), ply: plyIn(query) };
  if (!level) return { ...start, seat: "both", flipped: side === 1 };
  return { ...start, level, seat: side < 0 ? "mover" : side, opponentThinking: false };
}
