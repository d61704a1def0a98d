// The training page: a card of curves for each log, kept up to date.

import { ask } from "../api.js";
import { byId, html, notice } from "../dom.js";
import { chart, compact } from "./chart.js";

const POLL_MS = 2000;
const FRESH_SECONDS = 150;

const LOSS = { format: (value) => value.toFixed(3), tick: String };
const SHARE = { format: (value) => `${(100 * value).toFixed(1)}%`, tick: (value) => `${+(100 * value).toFixed(2)}%` };
const CHESS = [
  { title: "Loss", ...LOSS, curves: { loss: "train", valid_loss: "valid" } },
  { title: "Accuracy", ...SHARE, curves: { accuracy: "train", valid_accuracy: "valid" } },
];
const QUORIDOR = [
  { title: "Loss", ...LOSS, curves: { policy_loss: "policy", value_loss: "value" } },
  { title: "Beats greedy", ...SHARE, curves: { mcts_vs_greedy: "search", net_vs_greedy: "alone" } },
  { title: "Elo", format: (value) => value.toFixed(0), tick: String, curves: { elo: "over the first net" } },
];

function card({ name, curves, error, isFresh }) {
  const charts = (curves.policy_loss ? QUORIDOR : CHESS).flatMap((kind) => {
    const series = Object.entries(kind.curves).map(([column, label]) => ({ label, points: curves[column] }));
    const drawn = series.filter(({ points }) => points);
    return drawn.length ? chart(kind, drawn) : [];
  });
  const [positions, seconds] = Object.values(curves)[0]?.at(-1) ?? [];
  const summary = positions === undefined ? "No figures yet" : `${compact(positions)} positions in ${duration(seconds)}`;
  const heading = html(
    "div",
    { class: "heading" },
    html("h3", {}, name),
    isFresh ? html("span", { class: "fresh" }, "just updated") : "",
    html("span", { class: error ? "error" : "summary" }, error ?? summary),
  );
  return html("article", { class: `card ${curves.policy_loss ? "wide" : ""}` }, heading, html("div", { class: "charts" }, ...charts));
}

function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

let cards = new Map(); // By their content, so that only what has changed is drawn again.

function show(logs) {
  const earlier = cards;
  cards = new Map();
  for (const [id, runs] of Object.entries(logs)) {
    const wanted = runs.map(({ age, ...run }) => {
      run.isFresh = id === "runs" && age < FRESH_SECONDS;
      const key = JSON.stringify(run);
      return cards.set(key, earlier.get(key) ?? card(run)).get(key);
    });
    const { children } = byId(id);
    if (wanted.length !== children.length || wanted.some((one, index) => one !== children[index])) {
      byId(id).replaceChildren(...wanted);
    }
  }
  byId("no-runs").hidden = logs.runs.length > 0;
}

async function poll() {
  try {
    if (!document.hidden) show(await ask("training"));
    notice();
  } catch (error) {
    notice(error.message);
  }
  setTimeout(poll, POLL_MS);
}

poll();
