// The panel beside either board: status, buttons, settings and the list of moves.

import { byId, html, notice, setText } from "./dom.js";
import { showThought } from "./thought.js";

/** `seats` names the two sides; `parse(text)` gives the legal move that was typed, if any. */
export function mountPanel(game, { seats, parse, newSetup }) {
  const actions = {
    first: () => game.goTo(0),
    back: () => game.goTo(game.cursor - 1),
    forward: () => game.goTo(game.cursor + 1),
    last: () => game.goTo(Infinity),
    undo: () => game.undo(),
    flip: () => game.update({ flipped: !game.flipped }),
    new: () => game.restart(newSetup()),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  listenForKeys(actions);
  listenForTypedMoves(game, parse);
  bindSettings(game);
  const showNews = () => {
    setText(byId("status"), statusOf(game, seats));
    byId("status").classList.toggle("over", Boolean(game.latest.result));
    showAction(game);
    showThought(game, seats);
  };
  game.addEventListener("thought", showNews);
  game.addEventListener("change", () => {
    showNews();
    showMoves(game);
    for (const id of ["first", "back"]) byId(id).ariaDisabled = game.cursor === 0;
    for (const id of ["forward", "last"]) byId(id).ariaDisabled = game.atEnd;
    byId("undo").ariaDisabled = game.undoPly < 0;
  });
}

export const setting = (name) => byId("settings").querySelector(`[name=${name}]`);

/** Fill a menu of the settings. A choice that is no longer on offer gives way to the first. */
export function offer(game, name, values, label = (value) => value) {
  if (!values.includes(game.settings[name])) game.settings[name] = values[0];
  const menu = setting(name);
  if (String([...menu.options].map(({ value }) => value)) !== String(values)) {
    menu.replaceChildren(...values.map((value) => html("option", { value }, label(value))));
  }
}

/** The bars above and below the board. `details(seat)` gives what stands beside the name. */
export function showPlayers(game, nameOf, details) {
  for (const [id, seat] of [["near", Number(game.flipped)], ["far", Number(!game.flipped)]]) {
    const active = game.position.turn === seat && !game.position.result;
    byId(id).className = `player seat-${seat} ${active ? "active" : ""}`;
    byId(id).replaceChildren(html("span", { class: "name" }, nameOf(seat)), details(seat));
  }
}

function listenForKeys(actions) {
  const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last", u: "undo", f: "flip" };
  document.addEventListener("keydown", (event) => {
    const taken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (taken || event.target.closest("#typed, select, dialog") || !keys[event.key]) return;
    event.preventDefault();
    actions[keys[event.key]]();
  });
}

function listenForTypedMoves(game, parse) {
  byId("typed").addEventListener("keydown", ({ key, target }) => {
    const text = target.value.trim();
    if (key !== "Enter" || !text) return;
    const move = parse(text);
    if (move) {
      target.value = "";
      game.play(move);
    } else {
      notice(game.legal.length ? `“${text}” does not name one legal move here` : "it is not your move");
    }
  });
}

function bindSettings(game) {
  for (const input of byId("settings").querySelectorAll("[name]")) {
    const property = input.type === "checkbox" ? "checked" : "value";
    input.onchange = () => game.set(input.name, input[property]);
    game.addEventListener("change", () => (input[property] = game.settings[input.name]));
  }
}

function statusOf(game, seats) {
  const { result, turn, name } = game.latest;
  if (result) {
    const reason = result.reason === "goal" ? "" : ` by ${result.reason}`;
    return (result.winner === null ? "Draw" : `${seats[result.winner]} wins`) + reason;
  }
  if (!game.isHuman(turn)) {
    if (game.paused) return "Paused";
    if (!game.search?.running) return `${seats[turn]} to move`;
    return game.search.waiting ? "Waiting for a free engine…" : `${seats[turn]} is thinking…`;
  }
  if (game.settings.side === "both") return `${seats[game.position.turn]} to move`;
  if (!game.atEnd) return "Looking back";
  return name ? `Your move, after ${name}` : "Your move";
}

function showAction(game) {
  let [text, action] = ["Hint", () => game.hint()];
  if (game.settings.side === "none") {
    [text, action] = [game.paused ? "Resume" : "Pause", () => game.update({ paused: !game.paused })];
  } else if (game.search?.playing) {
    [text, action] = ["Move now", () => game.hurry()];
  }
  setText(byId("action"), text);
  Object.assign(byId("action"), { onclick: action, disabled: Boolean(game.position.result) });
}

let listed = null;

function showMoves(game) {
  const list = byId("moves");
  if (listed !== game.moves) list.replaceChildren(...moveRows(game));
  listed = game.moves;
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const current = list.querySelectorAll("button")[game.cursor - 1];
  current?.setAttribute("aria-current", "step");
  // Not scrollIntoView, which on a phone would scroll the board away.
  const view = list.parentElement;
  view.scrollTop = current ? current.offsetTop - view.clientHeight / 2 : 0;
}

function moveRows(game) {
  const rows = [];
  game.positions.slice(1).forEach(({ name }, ply) => {
    const { number, turn } = game.positions[ply];
    if (!ply || !turn) rows.push(html("li", {}, html("span", {}, number)));
    const attributes = { class: `seat-${turn}`, tabindex: -1, onclick: () => game.goTo(ply + 1) };
    rows.at(-1).append(html("button", attributes, name));
  });
  return rows;
}
