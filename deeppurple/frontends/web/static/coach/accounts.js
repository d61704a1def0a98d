// Asking for user names on Lichess and Chess.com, whose games the server then fetches.

import { byId, setText } from "../dom.js";
import { get, reporting } from "./server.js";
import { state } from "./state.js";
import { fetchGames } from "./work.js";

const SITES = ["lichess", "chesscom"];

export function mountAccounts() {
  onNames(byId("welcome-accounts"), (names) => fetchGames({ ...names, own_board: true }));
  byId("fetch-games").onclick = reporting(() => askAccounts("player"));
  byId("fetch-theirs").onclick = reporting(() => askAccounts("opponent"));
  byId("cancel-accounts").onclick = () => byId("accounts").close();
}

/** Pass the names to `start` when the form is sent. If they are refused, the form says why. */
function onNames(form, start) {
  const message = form.querySelector(".error");
  setText(message, "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const names = Object.fromEntries(SITES.map((site) => [site, form.elements[site].value.trim()]));
    setText(message, "");
    if (!SITES.some((site) => names[site])) return setText(message, "Type a user name for one of the two sites.");
    await start(names).catch((error) => setText(message, error.message));
  };
}

/** The accounts that are known already are filled in, so that Enter fetches their new games. */
async function askAccounts(role) {
  const [dialog, form, current] = [byId("accounts"), byId("accounts-form"), state[role]];
  const { accounts } = current ? await get("profile", { player: current }) : { accounts: [] };
  for (const site of SITES) {
    const known = accounts.filter((account) => account.site === site);
    form.elements[site].value = known.map(({ name }) => name).join(" ");
  }
  const wordsIn = (text) => text.match(/\S+/g) ?? [];
  const isNew = (name) => !accounts.some((account) => account.name.toLowerCase() === name.toLowerCase());
  const hasNewName = () => SITES.some((site) => wordsIn(form.elements[site].value).some(isNew));
  form.oninput = () => (byId("same-person").hidden = !current || !hasNewName());
  form.oninput();
  form.elements.same.checked = role === "player";
  setText(byId("same-person").querySelector("span"), `This is the same person as ${current}`);
  setText(byId("accounts-title"), role === "player" ? "Fetch games" : "Fetch your opponent's games");
  onNames(form, async (names) => {
    const isSame = form.elements.same.checked || !hasNewName();
    // The names of one request become one person, so the last person's must not go with another's.
    if (!isSame) for (const site of SITES) names[site] = wordsIn(names[site]).filter(isNew).join(" ");
    await fetchGames({ ...names, player: isSame ? current : "", review: role === "player" });
    dialog.close();
  });
  dialog.showModal();
}
