// One net's curves through all its stages, and what they lack. It is redrawn in place, so that a
// chart keeps its focus and its cursor while the log grows.

import { html, setChildren } from "../dom.js";
import { Chart, compact, duration } from "./chart.js";
import { chartsOf, placesOf } from "./metrics.js";

const SLIVER = 0.05; // Of the positions. A user's run that is shorter is shown at first without the stages before it.

export class Curves {
  element = html("div", { class: "curves" });
  summary = "";
  #charts = new Map();
  #notes = html("div", { class: "notes" });
  #own = html("div", { class: "charts" });
  #lent = html("div", { class: "charts" });
  #list = html("ol", { class: "stages" });
  #title = html("summary");
  #details = html("details", {}, this.#title, this.#list, this.#lent);
  #whole = html("input", { type: "checkbox" });
  #switch = html("label", {}, this.#whole, "Show the earlier stages");
  #shown = "";

  constructor(isShipped = false) {
    this.isShipped = isShipped;
    this.element.append(this.#notes, this.#own, html("div", { class: "foot" }, this.#details, this.#switch));
    this.#whole.onchange = () => this.#redraw(JSON.parse(this.#shown));
  }

  get isWide() { return this.#own.children.length > 2; }

  /** `run` is as /api/training gives it. */
  show({ age, ...run }) {
    const [before, now] = [this.#shown, JSON.stringify(run)];
    if (!before) this.#whole.checked = this.isShipped || !run.earlier || run.positions > SLIVER * endToEnd([...run.earlier, run]).at(-1).end;
    this.#shown = now;
    if (now !== before) this.#redraw(run);
  }

  #redraw(run) {
    const stages = run.error ? [] : endToEnd([...run.earlier, run]);
    const isWhole = this.#whole.checked;
    const since = stages.findLastIndex(({ kind }) => kind !== run.kind) + 1;
    const lent = this.#draw(stages.slice(0, since));
    setChildren(this.#own, this.#draw(isWhole ? stages.slice(since) : endToEnd(run.error ? [] : [run])));
    setChildren(this.#lent, lent);
    this.#notes.replaceChildren(...(run.error ? [html("p", { class: "error" }, run.error)] : notesOf(isWhole ? stages : stages.slice(-1))));
    this.#switch.hidden = stages.length - since < 2;
    this.#details.hidden = !stages.some(({ command }) => command);
    const title = since ? `; the first ${since > 1 ? since : "one"} trained a ${stages[0].kind ?? "different"} net, which lent its trunk` : "";
    this.#title.textContent = stages.length > 1 ? `Its ${stages.length} stages${title}` : "Its command";
    this.#list.replaceChildren(...stages.map(rowOf));
    const last = stages.at(-1);
    this.summary = last?.end ? `${compact(last.end)} positions in ${duration(last.before + last.seconds)}` : "No figures yet";
  }

  #draw(stages) {
    const kind = stages[0]?.kind;
    const found = seriesOf(stages);
    return Object.entries(chartsOf(kind)).flatMap(([key, description]) => {
      if (!found[key]) return [];
      const chart = this.#charts.get(`${kind} ${key}`) ?? new Chart(description);
      this.#charts.set(`${kind} ${key}`, chart);
      chart.show(Object.values(found[key]), stages);
      return chart.element;
    });
  }
}

/** A log counts from its own stage's start; `start` and `before` are the positions and seconds until then. */
function endToEnd(stages) {
  let [end, seconds] = [0, 0];
  return stages.map((stage, index) => {
    const [start, before] = [end, seconds];
    [end, seconds] = [end + stage.positions, seconds + stage.seconds];
    return { ...stage, number: index + 1, start, end, before, missing: !stage.curves };
  });
}

/** By chart and label. A line breaks between stages, and where the value was not a number. */
function seriesOf(stages) {
  const charts = {};
  let elo = 0; // Each stage rates the net that it starts from 0, so its gains add to those before it.
  for (const stage of stages) {
    for (const [metric, [key, label, style]] of Object.entries(placesOf(stage))) {
      const [points = [], gaps = []] = [stage.curves?.[metric], stage.gaps?.[metric]];
      if (!points.length && !gaps.length) continue;
      const series = ((charts[key] ??= {})[style] ??= { label, style, lines: [], gaps: [] });
      const lines = [];
      for (const [positions, seconds, value] of points) {
        (lines[gaps.filter((gap) => gap < positions).length] ??= []).push([stage.start + positions, stage.before + seconds, value + (metric === "elo" ? elo : 0)]);
      }
      series.lines.push(...lines.filter(Boolean));
      series.gaps.push(...gaps.map((gap) => stage.start + gap));
    }
    elo += stage.curves?.elo?.at(-1)[2] ?? 0;
  }
  return charts;
}

function notesOf(stages) {
  return stages.flatMap(({ number, start, positions, missing, games, gaps = {}, cut_short }, index) => {
    const gamesBefore = stages[index - 1]?.games;
    const faults = Object.entries(gaps).map(
      ([metric, places]) => `${metric} was not a number (×), first at ${compact(start + places[0])} positions. Training may have diverged.`,
    );
    const remarks = [
      missing && `The log of stage ${number} (${compact(positions)} positions) was not kept or cannot be read, so its curves are missing.`,
      games && gamesBefore && games !== gamesBefore && `Stage ${number} learnt from other games, and was validated on them, so its level is not comparable with earlier stages.`,
      cut_short && "The log's last line is half written, and is left out.",
    ];
    return [...faults.map((text) => html("p", { class: "error" }, text)), ...remarks.filter(Boolean).map((text) => html("p", {}, text))];
  });
}

function rowOf({ number, positions, seconds, command }) {
  return html("li", {}, html("span", {}, `${number}. ${compact(positions)} positions, ${duration(seconds)}`), html("code", {}, command));
}
