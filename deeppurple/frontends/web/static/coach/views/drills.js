// Practice: today's mixture, or the drills of one theme, of all mistakes, or of a repertoire.

import { byId, capitalised, html, setText } from "../../dom.js";
import { DrillBoard, when } from "../drill.js";
import { counted, number } from "../parts.js";
import { get, latest, reporting, save, upload } from "../server.js";
import { go, refresh, state } from "../state.js";
import { readFiles } from "../work.js";
import { addRepertoires } from "./repertoires.js";

const CHAPTERS = 64; // The most that a Lichess study holds.
const HOUR_MS = 3_600_000;

export function mountDrills() {
  // The query of the routes: a `player`, and a `theme`, a `repertoire` or `all`. With none of those, it is today's practice.
  let deck = {};
  let timer = 0;

  const next = latest(async (signal) => {
    const takesFocus = byId("drill").contains(document.activeElement);
    const isToday = !(deck.theme || deck.repertoire || deck.all);
    const reply = deck.player || deck.repertoire ? await get(isToday ? "practice" : "drill", deck, signal) : { total: 0, parts: [] };
    await board.show(reply.card, { signal, takesFocus, isPlayed: reply.part === "play", theme: reply.theme });
    (isToday ? showPractice : showDeck)(reply, deck);
    byId("no-drill").hidden = Boolean(reply.card);
    if (!reply.card && takesFocus) byId("no-drill").focus();
    clearTimeout(timer);
    const wait = Date.parse(reply.next_due) - Date.now();
    if (!reply.card && wait < HOUR_MS) timer = setTimeout(next, Math.max(wait, 0) + 2000);
  });
  const board = new DrillBoard(next);

  byId("deck").onchange = ({ target }) => go("drills", Object.fromEntries(new URLSearchParams(target.value)));

  return latest(async (signal, place, isNews) => {
    const { player } = state;
    const [{ repertoires }, { themes }] = await Promise.all([get("repertoires", {}, signal), themesOf(player, signal)]);
    const repertoire = repertoires.find(({ id }) => String(id) === place.repertoire) ?? (player ? null : repertoires[0]);
    const chosen = repertoire ? { repertoire: repertoire.id } : place.theme ? { theme: place.theme } : place.all ? { all: 1 } : {};
    showMenu(chosen, themes, repertoires);
    // A review that ends meanwhile does not take away the position on the board.
    if (!board.isEmpty && isNews && JSON.stringify({ player, ...chosen }) === JSON.stringify(deck)) return;
    deck = { player, ...chosen };
    await next();
  });
}

/** A file for this view is a Lichess puzzle file, or else a study, which becomes a repertoire. */
export async function addPractice(files) {
  const puzzles = files.filter(({ name }) => /\.(csv|tsv|epd)\b/i.test(name));
  const studies = files.filter((file) => !puzzles.includes(file));
  if (puzzles.length) {
    const send = (file, signal) => upload("puzzles", startOf(file), { name: file.name }, signal);
    await readFiles(puzzles, send, (replies) => replies.map(({ text }) => text).join(" "));
    await refresh();
  }
  if (studies.length) await addRepertoires(studies);
}

/** Lichess's whole file is far too large to send, and the server reads only its start. */
const startOf = (file) => new File([file.slice(0, 15 << 20)], file.name);

async function themesOf(player, signal) {
  try {
    return player ? await get("themes", { player }, signal) : { themes: [] };
  } catch (error) {
    if (error.status !== 404) throw error;
    return { themes: [] }; // No game has been reviewed yet.
  }
}

function showMenu(chosen, themes, repertoires) {
  const option = (text, fields) => html("option", { value: new URLSearchParams(fields) }, text);
  const group = (label, options) => (options.length ? html("optgroup", { label }, ...options) : "");
  const listed = themes.some(({ name }) => name === chosen.theme) || !chosen.theme ? themes : [{ name: chosen.theme, title: capitalised(chosen.theme) }, ...themes];
  byId("deck").replaceChildren(
    option("Today's practice", {}),
    option("All my mistakes", { all: 1 }),
    group("One repertoire", repertoires.map(({ id, name, side }) => option(`${name} (${capitalised(side)})`, { repertoire: id }))),
    group("One theme, the weakest first", listed.map(({ name, title }) => option(title, { theme: name }))),
  );
  byId("deck").value = new URLSearchParams(chosen);
}

function showPractice({ parts, part, done, total, right, minutes, card }) {
  setText(byId("drills-title"), card ? `Today: ${done + 1} of ${total}, about ${counted(minutes, "minute")} left` : "Today's practice");
  Object.assign(byId("practice-progress"), { hidden: !total, max: total || 1, value: done ?? 0 });
  const entry = ({ name, title, done, total }) => html("li", name === part ? { "aria-current": "step" } : {}, `${title}: ${done} of ${total}`);
  byId("practice-parts").replaceChildren(...parts.map(entry));
  const answered = done - (parts.find(({ name }) => name === "play")?.done ?? 0);
  const over = `That is today's practice. You got ${right} of ${counted(answered, "position")} right at the first try. Come back tomorrow, or choose a theme above.`;
  setText(byId("no-drill"), card ? "" : done ? over : "There is nothing to practise now. Mistakes become drills when games are reviewed.");
  byId("studies").replaceChildren();
}

function showDeck({ total, due, next_due, card }, deck) {
  setText(byId("drills-title"), due ? `${number(due)} to do, of ${counted(total, "position")}` : card ? "A new position" : "Practice");
  byId("practice-progress").hidden = true;
  byId("practice-parts").replaceChildren();
  const none = deck.repertoire ? "This repertoire has no move for your side." : "There is no position here yet. More games, or Lichess's puzzles, will add some.";
  setText(byId("no-drill"), card ? "" : total ? `Nothing is due now. The next one comes back ${when(next_due)}.` : none);
  const parts = Math.ceil(total / CHAPTERS);
  const options = Array.from({ length: parts }, (_, index) => html("option", { value: index + 1 }, `Part ${index + 1} of ${parts}`));
  const menu = html("select", { "aria-label": "Which part to export" }, ...options);
  const onclick = reporting(() => save("study.pgn", { ...deck, part: menu.value }, `drills ${menu.value}.pgn`));
  const button = html("button", { id: "save-study", title: `PGN for a Lichess study, ${CHAPTERS} chapters a part`, onclick }, "Export a study");
  byId("studies").replaceChildren(...(parts > 1 ? [menu] : []), ...(parts ? [button] : []));
}
