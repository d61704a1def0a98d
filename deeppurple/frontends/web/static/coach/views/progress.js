// Progress: the player's rating and errors by month, and whether their drills have helped.

import { byId, html, svg } from "../../dom.js";
import { card, counted, quiet } from "../parts.js";
import { reportView } from "../selection.js";

export const mountProgress = () => reportView(byId("progress-view"), (report) => [months(report), drilled(report)]);

function months({ page }) {
  const about = "A dot is your month, and its bar shows how far luck could have moved it. A ring is your peers: players of the rating that you had then.";
  return html("section", { class: "card stack" }, html("div", {}, html("h2", {}, "Are you improving?"), quiet(about)), html("div", { class: "progress" }, ...page.progress.map(series)));
}

function series({ title, change, text, chart }) {
  const drawing = chart ? [quiet(chart.unit), html("div", { class: "months" }, plot(title, chart)), figures(chart)] : [];
  return html("figure", {}, html("h3", {}, title), html("p", { class: change }, text), ...drawing);
}

/** Every place in `chart` is a percentage of the plot. */
function plot(title, { ticks, months, points }) {
  const line = (look, [x1, y1], [x2, y2]) => svg("line", { class: look, x1: `${x1}%`, y1: `${y1}%`, x2: `${x2}%`, y2: `${y2}%` });
  const dot = (look, x, y, r) => svg("circle", { class: look, cx: `${x}%`, cy: `${y}%`, r });
  const month = ({ x, y, top, bottom, peers, month, text }, index) =>
    svg(
      "g",
      {},
      svg("title", {}, `${month}: ${text}`),
      line("margin", [x, top], [x, bottom]),
      index ? line("own", [points[index - 1].x, points[index - 1].y], [x, y]) : "",
      peers === null ? "" : dot("peers", x, peers, 4),
      dot("", x, y, 3.5),
    );
  return svg(
    "svg",
    { role: "img", "aria-label": `${title}, by month. The figures follow.` },
    ...ticks.flatMap(([y, label]) => [line("rule", [0, y], [100, y]), svg("text", { x: -6, y: `${y}%`, dy: 4, "text-anchor": "end" }, label)]),
    ...months.map(([x, label]) => svg("text", { x: `${x}%`, y: "100%", dy: 18, "text-anchor": "middle" }, label)),
    ...points.map(month),
  );
}

const figures = ({ points }) =>
  html("details", {}, html("summary", {}, "The figures"), html("ol", {}, ...points.map(({ month, text }) => html("li", {}, `${month}: ${text}`))));

function drilled({ trend }) {
  const entry = ({ title, answers, since, change, text }) =>
    html("div", { class: "kind" }, html("h3", {}, title), quiet(`${counted(answers, "position")}, since ${since}`), html("p", { class: change }, text));
  const none = quiet("Once you have practised a theme, this shows whether it goes wrong less often in your later games.");
  return card("Has the practice helped?", ...(trend.drilled.length ? trend.drilled.map(entry) : [none]));
}
