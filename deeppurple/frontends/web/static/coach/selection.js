// The dates and the speed of the games that the Report and Progress views are about.

import { byId, html, setText } from "../dom.js";
import { get, latest } from "./server.js";
import { state } from "./state.js";

const form = byId("selection-form");
const chosen = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));

/** Return the query that asks for the chosen games of the chosen player. */
export const selection = () => ({ player: state.player, ...chosen() });

/** `onChange` is given the event whenever other games are chosen. */
export function mountSelection(onChange) {
  const describe = () => {
    const { since, until, speed } = chosen();
    const games = [speed ?? "all", "games", since && `from ${since}`, until && `to ${until}`].filter(Boolean).join(" ");
    setText(byId("selection-text"), `Showing ${games}. Choose dates or a speed…`);
  };
  form.onchange = (event) => {
    describe();
    onChange(event);
  };
  form.onreset = (event) => setTimeout(form.onchange, 0, event); // The fields are cleared after this event.
  form.onsubmit = (event) => event.preventDefault();
  describe();
}

/** Return a function that fills `view` with `draw(report, query)` for the chosen games. */
export function reportView(view, draw) {
  let shown = "";
  return latest(async (signal) => {
    const query = selection();
    const report = query.player && (await get("report", query, signal).catch(unlessMissing));
    if (report && shown === JSON.stringify([report, query])) return; // What the reader opened stays open.
    shown = JSON.stringify([report, query]);
    const isFiltered = Object.keys(chosen()).length > 0;
    const none = isFiltered ? "No reviewed game has these dates and this speed." : "The report appears here once the games are reviewed.";
    view.replaceChildren(...(report ? draw(report, query) : query.player ? [html("p", { class: "card empty" }, none)] : []));
  });
}

function unlessMissing(error) {
  if (error.status !== 404) throw error;
}
