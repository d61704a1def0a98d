// Long work and its progress bar: reading files, fetching accounts, and reviewing the player's games.
// The last two run in the server, so they go on while this page is closed.

import { byId, capitalised, html, notice, setText } from "../dom.js";
import { askName } from "./names.js";
import { counted, number } from "./parts.js";
import { get, post, reporting, upload } from "./server.js";
import { refresh, state } from "./state.js";

const POLL_MS = 700;

let job = { state: "idle" };
let fetchedFor = ""; // The role to give to the person whose games this page has asked for, once they are known.
let reading = null; // The `text` and the `controller` of the files that are on their way.
let [timer, pace] = [0, null];

const isRunning = () => job.state === "running";

export async function mountWork() {
  byId("start-review").onclick = reporting(review);
  byId("cancel-work").onclick = reporting(async () => (reading ? reading.controller.abort() : follow(await post("job/cancel"))));
  state.addEventListener("change", show);
  await follow(await get("job"));
}

/** Send each file with `send(file, signal)`. A bad file does not stop the others. Resolves to the replies. */
export async function readFiles(files, send, describe) {
  if (reading) throw new Error("other files are still being read; wait for them, or cancel");
  const [controller, replies, lines] = [new AbortController(), [], []];
  notice();
  for (const [index, file] of files.entries()) {
    reading = { controller, text: `Reading ${file.name}${files.length > 1 ? ` (${index + 1} of ${files.length})` : ""}…` };
    show();
    try {
      const reply = await send(file, controller.signal);
      replies.push(reply);
      if (reply.skipped) lines.push(html("p", { class: "error" }, `${file.name}: ${number(reply.skipped)} skipped. ${reply.causes.join("; ")}`));
      for (const note of reply.notes ?? []) lines.push(html("p", { class: "error" }, `${file.name}: ${note}`));
    } catch (error) {
      if (controller.signal.aborted) break;
      lines.push(html("p", { class: "error" }, error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`));
    }
  }
  reading = null;
  const summary = controller.signal.aborted ? "Cancelled. What was read by then is kept." : replies.length && describe(replies);
  byId("outcome").replaceChildren(...(summary ? [html("p", {}, summary)] : []), ...lines);
  show();
  return controller.signal.aborted ? [] : replies;
}

/** Store the games of `files`, and make whoever played them the `role`: "player" or "opponent". */
export async function addGames(files, role) {
  const sum = (replies, key) => replies.reduce((total, reply) => total + reply[key], 0);
  const describe = (replies) => {
    const known = sum(replies, "known");
    return `Added ${counted(sum(replies, "added"), "game")}${known ? `; ${number(known)} ${known === 1 ? "was" : "were"} here already` : ""}.`;
  };
  const replies = await readFiles(files, (file, signal) => upload("import", file, { name: file.name }, signal), describe);
  const name = await ownerOf(replies, sum(replies, "added") + sum(replies, "known"), role);
  await refresh(name ? { [role]: name } : {});
  if (name && role === "player") await review();
}

/** The name that the files have in common; failing that, the user says whose they are. */
async function ownerOf(replies, total, role) {
  const counts = new Map();
  for (const { name, games } of replies.flatMap(({ players }) => players)) counts.set(name, (counts.get(name) ?? 0) + games);
  const ranked = [...counts].map(([name, games]) => ({ name, games })).sort((first, second) => second.games - first.games);
  const common = new Set(replies.map(({ player }) => player).filter(Boolean));
  if (common.size === 1) return [...common][0];
  if (ranked[0]?.games === total && ranked[1]?.games !== total) return ranked[0].name;
  if (role === "player" && counts.has(state.player)) return state.player;
  return ranked.length ? askName(role === "player" ? "Whose games are these?" : "Who is your opponent?", ranked) : "";
}

/** Have the server fetch the games of some accounts, and review them unless `request.review` is false. */
export async function fetchGames(request) {
  await start(request);
  fetchedFor = request.review === false ? "opponent" : "player";
  byId("outcome").replaceChildren();
}

const review = () => start({ player: state.player });

/** A job has its list of games from the start, so one that is running gives way to the new one. */
async function start(request) {
  clearTimeout(timer);
  if (isRunning()) job = await post("job/cancel");
  [pace, fetchedFor] = [null, ""];
  job = { ...(await post("job", request).finally(show)), state: "running", reports: 0 };
  timer = setTimeout(poll, 0);
  show();
}

async function follow(status) {
  const [hasEnded, hasMore] = [isRunning() && status.state !== "running", isRunning() && status.reports > job.reports];
  job = status;
  clearTimeout(timer);
  show();
  if (isRunning()) timer = setTimeout(poll, POLL_MS);
  if (hasEnded) byId("outcome").append(...endingOf(job));
  if (!hasEnded && !hasMore) return;
  const chosen = fetchedFor && job.player ? { [fetchedFor]: job.player } : {};
  fetchedFor = "";
  await refresh(chosen);
}

function endingOf({ state, fetched, done, total, error }) {
  const reviewed = state === "done" ? `Reviewed ${counted(done, "game")}.` : `The review stopped after ${counted(done, "game")}.`;
  const lines = [fetched !== null && !error && `Fetched ${counted(fetched, "new game")}.`, total && reviewed];
  return [...lines.filter(Boolean).map((line) => html("p", {}, line)), ...(error ? [html("p", { class: "error" }, `${capitalised(error)}.`)] : [])];
}

function poll() {
  get("job")
    .then(follow)
    .catch((error) => notice(error.message, poll));
}

function show() {
  const [work, pending] = [byId("work"), byId("pending")];
  const hadFocus = [work, pending].some((part) => part.contains(document.activeElement));
  const { games = 0, reviewed = 0 } = state.players.find(({ name }) => name === state.player) ?? {};
  work.hidden = !reading && !isRunning();
  pending.hidden = !work.hidden || reviewed >= games;
  setText(byId("pending-text"), `${counted(games - reviewed, "game")} of ${number(games)} still to review.`);
  setText(byId("work-text"), reading?.text ?? (isRunning() ? jobText() : ""));
  if (reading || job.fetching || !isRunning()) byId("work-progress").removeAttribute("value");
  else Object.assign(byId("work-progress"), { max: job.total || 1, value: job.done });
  if (hadFocus) byId(!work.hidden ? "cancel-work" : !pending.hidden ? "start-review" : "show-report").focus({ preventScroll: true });
}

function jobText() {
  if (job.fetching) return job.waiting ?? `Fetching the games of ${job.fetching}: ${number(job.fetched)} new so far`;
  return `Reviewing ${job.player}: ${number(job.done)} of ${counted(job.total, "game")}${timeLeft()}`;
}

/** The pace is timed from the first game that is done, since the engine takes a while to start. */
function timeLeft() {
  if (pace?.total !== job.total) pace = null;
  if (job.done) pace ??= { done: job.done, total: job.total, time: performance.now() };
  if (!pace || job.done < pace.done + 5) return "";
  const minutes = ((job.total - job.done) * (performance.now() - pace.time)) / (job.done - pace.done) / 60_000;
  return minutes < 1 ? ", under a minute left" : `, about ${counted(Math.round(minutes), "minute")} left`;
}
