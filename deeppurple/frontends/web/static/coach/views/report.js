// The player's report: where they go wrong more often than players of their rating do.

import { byId, capitalised, html } from "../../dom.js";
import { card, counted, gallery, mistakeFigure, number, quiet, resultsBar, scoreOf } from "../parts.js";
import { reportView } from "../selection.js";
import { get, reporting, save } from "../server.js";
import { addressOf } from "../state.js";

const TABLES = { colour: "Colour", phase: "Phase", clock: "Time left", opening: "Opening" };
const VERDICTS = { worse: "worse than your peers", better: "better than your peers" };
const PAGE = 4;

// On a phone the diagrams stand one above another, so each list starts with one.
const firstShown = () => (matchMedia("(max-width: 540px)").matches ? 1 : PAGE);

export const mountReport = () =>
  reportView(byId("report-view"), (report, query) => [overview(report, query), suggested(report), themes(report, query), repeated(report), tables(report)]);

function overview({ player, about, headline, peers, page }, query) {
  const onclick = reporting(() => save("report.html", query, `review ${player}.html`));
  const finding = (theme) => {
    const isStrength = theme.verdict === "better";
    return html(
      "article",
      { class: "finding" },
      html("h3", {}, html("small", {}, theme.label), theme.title),
      html("p", {}, theme.text),
      isStrength ? "" : html("p", {}, html("b", {}, theme.advice), " ", practiceLink(theme)),
      isStrength ? pagesOf(figuresOf(theme.examples)) : positionsOf(theme, query, theme.examples.slice(0, firstShown())),
    );
  };
  return html(
    "section",
    { class: "card stack" },
    html(
      "div",
      { class: "row filters" },
      html("div", { class: "title" }, html("h2", {}, player), quiet(about)),
      html("a", { class: "button primary", href: addressOf("drills") }, "Today's practice"),
      html("button", { id: "save-report", onclick }, "Save the report"),
    ),
    html("div", {}, html("h3", { id: "headline" }, headline), html("p", {}, peers.text)),
    page.findings.length ? quiet("A red arrow is your mistake, and a green one is a good move. Choose a move under a diagram, or use the arrow keys, to step through it.") : "",
    ...page.findings.map(finding),
  );
}

const practiceLink = ({ name, title }) => html("a", { href: addressOf("drills", { theme: name }), "aria-label": `Practise this: ${title}` }, "Practise this");

const errorsOn = async (theme, query, offset, limit) => (await get("mistakes", { ...query, theme: theme.name, offset, limit })).mistakes;
const figuresOf = (mistakes) => mistakes.map((mistake) => mistakeFigure(mistake));

const pagesOf = (figures) => gallery(figures.length, figures.slice(0, firstShown()), (offset) => figures.slice(offset, offset + PAGE));

function positionsOf(theme, query, first) {
  return gallery(theme.errors, figuresOf(first), reporting(async (offset) => figuresOf(await errorsOn(theme, query, offset, PAGE))));
}

function suggested({ suggested }) {
  if (!suggested.length) return "";
  const row = ({ phase, rating, margin }) => html("li", {}, `${phase === "all" ? "All moves" : capitalised(phase)}: `, html("b", {}, rating), ` ± ${margin}`);
  const about = quiet("This is a rough guess on Lichess's scale. The true rating is within the margin 19 times in 20.");
  return card("The rating that your moves suggest", about, html("ol", {}, ...suggested.map(row)));
}

function themes({ themes, page }, query) {
  if (!themes.length) return "";
  const group = ([name, title]) => {
    const rows = themes.filter(({ group }) => group === name);
    const most = Math.max(...rows.flatMap(({ errors, expected, margin }) => [errors, expected + margin]));
    return rows.length ? [html("h3", {}, title), ...rows.map((theme) => themeRow(theme, most, query))] : [];
  };
  const about = "Your peers are players of your rating, in your own positions. The bar is your errors, and the box is where theirs would usually lie. Open a row to see its positions.";
  return html("section", { class: "card themes" }, html("h2", {}, "Your errors beside your peers'"), quiet(about), ...Object.entries(page.groups).flatMap(group));
}

/** The row's positions are fetched when it is first opened. */
function themeRow(theme, most, query) {
  const { title, errors, expected, margin, verdict, cost } = theme;
  const places = { "--own": errors / most, "--from": Math.max(expected - margin, 0) / most, "--to": (expected + margin) / most };
  const figures = [`You ${number(errors)}, peers ${number(Math.round(expected))}`, VERDICTS[verdict]].filter(Boolean).join(": ");
  const summary = html("summary", {}, html("span", {}, title), html("span", { class: `gap ${verdict}`, ...places }), html("small", { class: verdict }, figures));
  const price = verdict === "unclear" && cost >= 0.5 ? ` If the gap is real, it costs you about ${counted(Math.round(cost), "point")} in 100 games.` : "";
  const row = html("details", { class: "theme" }, summary, html("p", {}, theme.text + price), html("p", {}, html("b", {}, theme.advice), " ", practiceLink(theme)));
  const fill = reporting(async () => row.append(positionsOf(theme, query, await errorsOn(theme, query, 0, firstShown()))));
  row.addEventListener("toggle", fill, { once: true });
  return row;
}

function repeated({ repeated, page }) {
  if (!repeated.length) return card("Wrong more than once", quiet("No position went wrong in two games."));
  const figure = ({ count, mistakes: [first, ...others] }, index) =>
    mistakeFigure(page.repeated[index], `${[first.label, ...others.map(({ san }) => san)].join(" or ")} in ${counted(count, "game")}.`);
  return card("Wrong more than once", pagesOf(repeated.map(figure)));
}

const accuracyOf = ({ accuracy }) => (accuracy === null ? "–" : `${Math.round(accuracy)}%`);

function tables({ tables, overall }) {
  const facts = {
    "Won, drawn, lost": [overall.wins, overall.draws, overall.losses].map(number).join(" / "),
    Score: scoreOf(overall.score),
    Accuracy: accuracyOf(overall),
    "Errors in 100 moves": overall.errors_per_100.toFixed(1),
  };
  const filled = Object.entries(TABLES).filter(([key]) => tables[key].length);
  const worst = Math.max(1, ...filled.flatMap(([key]) => tables[key].map((row) => row.errors_per_100)));
  const columns = [
    ["Games", "", (row) => number(row.games)],
    ["Results", "roomy", resultsBar],
    ["Score", "", (row) => scoreOf(row.score)],
    ["Accuracy", "roomy", accuracyOf],
    ["?!", "roomy", (row) => number(row.inaccuracies)],
    ["?", "roomy", (row) => number(row.mistakes)],
    ["??", "roomy", (row) => number(row.blunders)],
    ["Errors", "", (row) => html("span", { class: "count", "--share": row.errors_per_100 / worst }, row.errors_per_100.toFixed(1))],
  ];
  const heading = (title) => html("tr", {}, html("th", { scope: "col" }, title), ...columns.map(([name, look]) => html("th", { scope: "col", class: look }, name)));
  const line = (row) => html("tr", {}, html("th", { scope: "row" }, capitalised(row.name)), ...columns.map(([, look, cell]) => html("td", { class: look }, cell(row))));
  return html(
    "section",
    { class: "card stack" },
    html("div", {}, html("h2", {}, "Results and errors"), quiet("The marks are inaccuracies (?!), mistakes (?) and blunders (??). Errors are mistakes and blunders in 100 moves.")),
    html("dl", { class: "facts" }, ...Object.entries(facts).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)))),
    ...filled.map(([key, title]) => html("table", {}, html("thead", {}, heading(title)), html("tbody", {}, ...tables[key].map(line)))),
  );
}
