// The player's profile: the names under which they play, and their rating on each scale.

import { byId, html, setText } from "../dom.js";
import { counted } from "./parts.js";
import { get, post, reporting } from "./server.js";
import { refresh, state } from "./state.js";

const SCALES = { lichess: "Lichess", chesscom: "Chess.com", otb: "Over the board" };
const OWN_BOARD = "You"; // The player's name in the games that are played here.

export function mountProfile() {
  byId("edit-profile").onclick = reporting(async () => {
    const profile = await get("profile", { player: state.player });
    setText(byId("profile-message"), "");
    showNames(profile);
    byId("profile-ratings").replaceChildren(...Object.keys(SCALES).map((scale) => ratingField(scale, profile)));
    byId("profile").showModal();
  });
  byId("profile-form").onsubmit = async (event) => {
    event.preventDefault();
    if (await change({ add: byId("profile-name").value.trim() })) byId("profile-name").value = "";
  };
  byId("add-own-board").onclick = () => change({ add: OWN_BOARD });
  byId("close-profile").onclick = () => byId("profile").close();
}

/** Resolves to whether the server took the change. */
async function change(fields) {
  try {
    showNames(await post("profile", { player: state.player, ...fields }));
    setText(byId("profile-message"), "");
    if (!fields.ratings) byId("profile-name").focus();
    await refresh();
    return true;
  } catch (error) {
    setText(byId("profile-message"), error.message);
    return false;
  }
}

function showNames({ name: shownName, names, accounts }) {
  const row = ({ name, games }) => {
    const sites = accounts.filter((account) => account.name.toLowerCase() === name.toLowerCase()).map(({ site }) => SCALES[site]);
    const facts = [...sites, ...(name === OWN_BOARD ? ["Played here"] : []), counted(games, "game")];
    const remove = html("button", { class: "plain", "aria-label": `Separate ${name}, who is someone else`, onclick: () => change({ remove: name }) }, "Separate");
    return html("li", {}, html("span", {}, html("b", {}, name), html("small", {}, facts.join(" · "))), name === shownName ? "" : remove);
  };
  setText(byId("profile-title"), shownName);
  byId("profile-names").replaceChildren(...names.map(row));
  byId("add-own-board").hidden = names.some(({ name }) => name === OWN_BOARD);
  const others = state.players.filter(({ name }) => name !== shownName);
  byId("known-names").replaceChildren(...others.map(({ name }) => html("option", { value: name })));
}

function ratingField(scale, { ratings, stated }) {
  const input = html("input", { type: "number", min: 100, max: 3500, inputmode: "numeric", value: stated[scale] ?? "", placeholder: ratings[scale] ?? "" });
  input.onchange = () => input.reportValidity() && change({ ratings: { [scale]: input.value ? Number(input.value) : null } });
  return html("label", {}, SCALES[scale], input);
}
