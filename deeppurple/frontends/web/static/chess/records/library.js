// The Games tab: every game of the file that was opened last, and the games that are kept.

import { ask } from "../../api.js";
import { byId, counted, html, notice, setText } from "../../dom.js";
import { showTab } from "../tabs.js";
import { clockName, clockOf, known, localTime, momentOf } from "../tags.js";
import { shelve, unshelve } from "./shelf.js";
import { openKept, openPgn } from "./store.js";

const MAX_MEGABYTES = 16;
const PAGE = 50;

/** Lower case without accents, so that "muller" finds "Müller". */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Returns the function that opens a file. It resolves to false if the player backs out. */
export function mountLibrary(game, review) {
  const search = byId("game-search");
  const failing = (action) => () => action().catch((error) => notice(error.message));
  let file = null; // Its `bytes`, `name`, `games` and `notes`, and the time when it was `opened`.
  let [shownOfFile, kept, request] = [PAGE, [], null];

  async function openFile(chosen) {
    if (chosen.size > MAX_MEGABYTES << 20) throw new Error(`${chosen.name} is larger than ${MAX_MEGABYTES} MB`);
    const bytes = await chosen.arrayBuffer(); // The file may change on disk.
    const content = new Blob([bytes]);
    const { games, skipped, causes, more } = await ask(`chess/list-pgn?name=${encodeURIComponent(chosen.name)}`, content);
    if (games.length === 1 && !skipped) return (await openPgn(game, content)) && showGame();
    const notes = [more && "The file goes on beyond these.", skipped && `${skipped} could not be read: ${causes.join("; ")}`];
    const rows = games.map((row) => ({ ...row, words: plain(Object.values(row).join(" ")) }));
    [search.value, shownOfFile] = ["", PAGE];
    notice();
    await setFile({ bytes, name: chosen.name, games: rows, notes: notes.filter(Boolean).join(" "), opened: Date.now() });
    showTab("games");
    byId("games-view").scrollIntoView({ block: "nearest" }); // On a phone it is below the board.
    return true;
  }

  async function setFile(next) {
    file = next;
    await shelve(file).catch(() => {}); // Without storage, the file is still open until a reload.
    showFile();
  }

  function showFile() {
    byId("file").hidden = !file;
    if (!file) return;
    const wanted = plain(search.value).split(/\s+/);
    const found = file.games.filter(({ words }) => wanted.every((word) => words.includes(word)));
    const some = found.length < file.games.length ? `${found.length.toLocaleString("en")} of ` : "";
    setText(byId("file-title"), `${file.name}: ${some}${counted(file.games.length, "game")}`);
    setText(byId("file-notes"), file.notes);
    byId("pgn-games").replaceChildren(...found.slice(0, shownOfFile).map(fileRow));
    byId("more-of-file").hidden = found.length <= shownOfFile;
  }

  function fileRow(row) {
    const place = `${file.opened} ${row.number}`;
    const open = async () => (await openPgn(game, new Blob([file.bytes]), row.number, { place })) && showGame();
    const ending = /\btime/i.test(row.termination) ? "time" : /by (\w+)/.exec(row.termination)?.[1]; // "Normal" may be a mate.
    const facts = [row.event, known(row.round) && `round ${row.round}`, ...factsOf({ ...row, ending })];
    const button = gameButton(`${row.number}. ${row.white} – ${row.black}`, row.result, facts, failing(open));
    button.ariaCurrent = game.details.place === place ? "true" : null;
    return html("li", {}, button);
  }

  async function showKept(offset = 0) {
    request?.abort();
    const { signal } = (request = new AbortController());
    const query = new URLSearchParams({ search: search.value, offset, limit: PAGE });
    try {
      const { games, total } = await ask(`coach/games?${query}`, undefined, signal);
      kept = [...kept.slice(0, offset), ...games];
      setText(byId("kept-title"), `Your games: ${total.toLocaleString("en")}`);
      byId("kept-games").replaceChildren(...kept.map(keptRow));
      byId("no-games").hidden = Boolean(total || search.value);
      byId("more-kept").hidden = kept.length >= total;
    } catch (error) {
      if (!signal.aborted) notice(error.message, showKept);
    }
  }

  function keptRow(row) {
    const { id, white, black, result, opening } = row;
    const openAnd = (then) => failing(async () => (await openKept(game, id)) && then());
    const button = gameButton(`${white} – ${black}`, result, [...factsOf(row), result === "*" && "unfinished", opening], openAnd(showGame));
    button.ariaCurrent = game.details.id === id ? "true" : null;
    const label = `Review ${white} – ${black}`;
    return html("li", {}, button, html("button", { class: "link", "aria-label": label, onclick: openAnd(review) }, "Review"));
  }

  function showAll() {
    showFile();
    showKept();
  }

  const input = byId("pgn-file");
  const openChosen = async (chosen) => (await openFile(chosen)) && byId("exchange").close();
  const report = (error) => {
    byId("exchange").close(); // It would cover the notice.
    notice(error.message);
  };
  for (const id of ["open-pgn", "open-file"]) byId(id).onclick = () => input.click();
  input.onchange = () => openChosen(input.files[0]).catch(report).finally(() => (input.value = ""));
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.ondrop = (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    openChosen(event.dataTransfer.files[0]).catch(report);
  };
  byId("more-of-file").onclick = () => {
    shownOfFile += 4 * PAGE;
    showFile();
  };
  byId("close-file").onclick = () => setFile(null);
  byId("more-kept").onclick = () => showKept(kept.length);
  search.oninput = showAll;
  byId("games-view").addEventListener("shown", showAll);
  game.addEventListener("kept", () => byId("games-view").hidden || showKept());
  unshelve().then((shelved) => (file ??= shelved)).then(showFile, () => {});
  return openFile;
}

function showGame() {
  showTab("moves");
  scrollTo(0, 0);
  return true;
}

/** When a game was played, at what time control, and how it ended. */
function factsOf({ date, utc_date, time, time_control, ending }) {
  const [moment, clock] = [momentOf(utc_date, time), clockOf(time_control)];
  const how = ending === "time" ? "on time" : ending && `by ${ending}`;
  return [moment ? localTime(moment).slice(0, -3) : date, clock && clockName(clock), how];
}

function gameButton(players, result, facts, onclick) {
  const parts = [html("span", {}, players), html("b", {}, result.replaceAll("1/2", "½")), html("small", {}, facts.filter(known).join(" · "))];
  return html("button", { class: "game", onclick }, ...parts);
}
