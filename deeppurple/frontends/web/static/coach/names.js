// Choosing whose games to look at.

import { byId, html, setText } from "../dom.js";
import { counted } from "./parts.js";
import { get, reporting } from "./server.js";
import { refresh, state } from "./state.js";

const SUGGESTED = 6;

/** Set up the menu with the id `role`, which is "player" or "opponent". */
export function mountNameMenu(role) {
  const menu = byId(role);
  const another = html("option", { value: "" }, "Another name…");
  const show = () => {
    const options = state.players.map(({ name, games }) => html("option", { value: name }, `${name} (${counted(games, "game")})`));
    if (!state[role]) options.unshift(html("option", { value: "" }, "Choose…"));
    menu.replaceChildren(...options, another);
    menu.value = state[role];
  };
  state.addEventListener("change", show);
  menu.onchange = reporting(async () => {
    const name = another.selected ? await askName(`Who is the ${role}?`, []) : menu.value;
    await refresh(name ? { [role]: name } : {});
  });
}

/** Resolves to the name of someone who has games, or to "" for Cancel. */
export function askName(question, suggestions) {
  const dialog = byId("naming");
  const choice = ({ name, games }) =>
    html("button", { type: "button", onclick: () => dialog.close(name) }, html("span", {}, name), html("small", {}, counted(games, "game")));
  setText(byId("naming-title"), question);
  setText(byId("naming-message"), "");
  setText(dialog.querySelector("label"), suggestions.length ? "Or type a name" : "Name, as in the games");
  byId("names").replaceChildren(...suggestions.slice(0, SUGGESTED).map(choice));
  byId("name").value = dialog.returnValue = "";
  byId("cancel-naming").onclick = () => dialog.close("");
  byId("naming-form").onsubmit = (event) => {
    event.preventDefault();
    const player = byId("name").value.trim();
    get("profile", { player }).then(
      ({ name }) => dialog.close(name),
      (error) => setText(byId("naming-message"), error.message),
    );
  };
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
