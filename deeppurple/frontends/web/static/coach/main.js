// The coach's page: whose games, files coming in, and six views.

import { byId, notice } from "../dom.js";
import { mountAccounts } from "./accounts.js";
import { mountNameMenu } from "./names.js";
import { mountProfile } from "./profile.js";
import { mountSelection } from "./selection.js";
import { reporting, save } from "./server.js";
import { go, place, refresh, state } from "./state.js";
import { addPractice, mountDrills } from "./views/drills.js";
import { mountGames } from "./views/games.js";
import { mountOpponent } from "./views/opponent.js";
import { mountProgress } from "./views/progress.js";
import { addRepertoires, mountRepertoires } from "./views/repertoires.js";
import { mountReport } from "./views/report.js";
import { addGames, mountWork } from "./work.js";

// Each draws its view afresh, given the fields of the address and whether only the store has changed.
const views = {
  report: mountReport(),
  progress: mountProgress(),
  drills: mountDrills(),
  games: mountGames(),
  repertoires: mountRepertoires(),
  opponent: mountOpponent(),
};

// What a file is taken for depends on the view that it is dropped on.
const intakes = {
  report: { input: "game-files", buttons: ["add-games", "choose-files"], take: (files) => addGames(files, "player") },
  drills: { input: "puzzle-files", buttons: ["add-puzzles"], take: addPractice },
  repertoires: { input: "repertoire-files", buttons: ["add-repertoire"], take: addRepertoires },
  opponent: { input: "their-files", buttons: ["add-theirs"], take: (files) => addGames(files, "opponent") },
};

const chosenView = () => (Object.hasOwn(views, place().view) ? place().view : "report");

function show({ type }) {
  const chosen = chosenView();
  byId("whose").hidden = !state.players.length;
  byId("welcome").hidden = Boolean(state.player) || chosen !== "report";
  byId("selection").hidden = !state.player || !["report", "progress"].includes(chosen);
  for (const view of Object.keys(views)) {
    byId(`show-${view}`).ariaPressed = view === chosen;
    byId(`${view}-view`).hidden = view !== chosen;
  }
  views[chosen](place(), type === "change");
}

function listenForFiles() {
  for (const { input, buttons, take } of Object.values(intakes)) {
    for (const id of buttons) byId(id).onclick = () => byId(input).click();
    byId(input).onchange = reporting(({ target }) => {
      const files = [...target.files];
      target.value = ""; // Or the same file could not be chosen again.
      return take(files);
    });
  }
  const highlight = (isOn) => document.body.classList.toggle("dropping", isOn);
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlight(false));
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    reporting((intakes[chosenView()] ?? intakes.report).take)([...event.dataTransfer.files]);
  });
}

for (const view of Object.keys(views)) {
  byId(`show-${view}`).onclick = () => {
    byId("outcome").replaceChildren();
    go(view);
  };
}
byId("export-all").onclick = reporting(() => save("export.zip", {}, "deeppurple coach.zip"));
mountNameMenu("player");
mountNameMenu("opponent");
mountAccounts();
mountProfile();
mountSelection(show);
listenForFiles();
state.addEventListener("change", show);
addEventListener("hashchange", show);
// Back from a game, the browser may bring this page back as it was.
addEventListener("pageshow", reporting(({ persisted }) => persisted && refresh()));

const start = () =>
  mountWork()
    .then(refresh)
    .catch((error) => notice(error.message, start));
start();
