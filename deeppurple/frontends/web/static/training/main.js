// The training page: a card of curves for each log, kept up to date.

import { ask } from "../api.js";
import { byId, html, notice, setChildren, setText } from "../dom.js";
import { duration } from "./chart.js";
import { Curves } from "./curves.js";

const POLL_MS = 2000;

const cards = new Map(); // By the run's name.

function newCard(name, isOwn) {
  const [state, summary, curves] = [html("span", { role: "status" }), html("span", { class: "summary" }), new Curves(!isOwn)];
  const heading = html("div", { class: "heading" }, html("h3", {}, name), isOwn ? state : "", summary);
  return { state, summary, curves, element: html("article", { class: "card" }, heading, curves.element) };
}

function cardOf(run, isOwn) {
  if (!cards.has(run.name)) cards.set(run.name, newCard(run.name, isOwn));
  const { state, summary, curves, element } = cards.get(run.name);
  curves.show(run);
  const words = { training: "Training…", finished: "Finished", stopped: `Not finished; no news for ${duration(run.age)}` };
  // The tab's title tells someone who is looking at another tab.
  if (run.state === "finished" && state.matches(".training, .stopped")) document.title = `Finished: ${run.name} · DeepPurple`;
  state.className = `state ${run.state}`;
  setText(state, words[run.state]);
  setText(summary, curves.summary);
  element.classList.toggle("wide", curves.isWide);
  return element;
}

/** The latest comes first, but two runs that take turns to be latest do not swap places. */
function steady(elements, shown) {
  return [...elements.filter((card) => !shown.includes(card)), ...shown.filter((card) => elements.includes(card))];
}

function show(logs) {
  for (const [id, runs] of Object.entries(logs)) {
    const elements = runs.map((run) => cardOf(run, id === "runs"));
    setChildren(byId(id), steady(elements, [...byId(id).children]));
  }
  byId("no-runs").hidden = logs.runs.length > 0;
}

async function poll() {
  try {
    if (!document.hidden || document.querySelector(".state.training")) show(await ask("training"));
    notice();
  } catch (error) {
    notice(error.message);
  }
  setTimeout(poll, POLL_MS);
}

poll();
