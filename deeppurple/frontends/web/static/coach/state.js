// What the views share. The address's fragment holds the view, so Back and a reload return to it.

import { recall, remember } from "../dom.js";
import { get } from "./server.js";

const FORMAT = 1;
const saved = recall("localStorage", "coach");

/** Fires "change" when the names or the stored games have changed. */
export const state = Object.assign(new EventTarget(), {
  player: "",
  opponent: "",
  players: [], // The people in the menus, each with a `name`, a number of `games`, and how many are `reviewed`.
  ...(saved?.format === FORMAT && { player: saved.player, opponent: saved.opponent }),
});

export async function refresh(changes = {}) {
  Object.assign(state, changes);
  const { players } = await get("players");
  for (const role of ["player", "opponent"]) {
    if (!state[role] || players.some(({ name }) => name === state[role])) continue;
    const profile = await profileOf(state[role]);
    state[role] = profile?.games ? profile.name : "";
    if (state[role] && !players.some(({ name }) => name === profile.name)) players.push(profile);
  }
  state.players = players;
  // An opponent's games are never reviewed, so the user is likeliest the one with most reviews.
  const [likeliest] = players.toSorted((first, second) => second.reviewed - first.reviewed);
  if (!state.player && (likeliest?.reviewed || !state.opponent)) state.player = likeliest?.name ?? "";
  remember("localStorage", "coach", { format: FORMAT, player: state.player, opponent: state.opponent });
  state.dispatchEvent(new Event("change"));
}

/** Find the person behind a name that the menus do not list. Resolves to nothing if there is none. */
const profileOf = (player) =>
  get("profile", { player }).catch((error) => {
    if (!error.status) throw error;
  });

export const place = () => ({ view: "report", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });
export const addressOf = (view, fields) => `#${new URLSearchParams({ view, ...fields })}`;

export function go(view, fields) {
  location.hash = addressOf(view, fields);
}
