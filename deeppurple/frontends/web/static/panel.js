// The panel beside every board: status, buttons, settings and the list of moves.

import { byId, confirmed, html, isTaken, notice, setText } from "./dom.js";
import { mountMoves } from "./moves.js";
import { mountSounds } from "./sounds.js";
import { showThought } from "./thought.js";

/**
 * `seats` names the two sides. `parse(text)` gives the legal move that was typed, if any, and
 * `explain(text)` may say why there is none. New game calls `newGame`, or starts from `newSetup()`.
 */
export function mountPanel(game, { seats, parse, explain, newSetup, newGame }) {
  const actions = {
    first: () => game.goTo(0),
    back: () => game.goTo(game.cursor - 1),
    forward: () => game.goTo(game.cursor + 1),
    last: () => game.goTo(Infinity),
    undo: () => game.undo(),
    flip: () => game.update({ flipped: !game.flipped }),
    new: newGame ?? (() => restart(game, newSetup())),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  listenForKeys(game, actions);
  listenForTypedMoves(game, parse, explain);
  mountMoves(game);
  mountSounds(game);
  bindSettings(game);
  const showNews = () => {
    setText(byId("status"), statusOf(game, seats));
    byId("status").classList.toggle("over", Boolean(game.result));
    showAction(game);
    showThought(game, seats);
  };
  game.addEventListener("thought", showNews);
  game.addEventListener("change", () => {
    document.body.classList.toggle("simple", !game.settings.advanced);
    showNews();
    for (const id of ["first", "back"]) byId(id).ariaDisabled = game.cursor === 0;
    for (const id of ["forward", "last"]) byId(id).ariaDisabled = game.atEnd;
    byId("undo").ariaDisabled = game.undoPly < 0;
  });
}

/** Start again from `setup`, asking first if that would end a game. Resolves to whether it did. */
export async function restart(game, setup) {
  const isUnderWay = game.position && game.moves.length > 0 && !game.latest.result;
  if (isUnderWay && !(await confirmed("This game is not finished. Start a new one?", "New game"))) return false;
  game.restart(setup);
  return true;
}

export const setting = (name) => byId("settings").querySelector(`[name=${name}]`);

/** Fill a menu of the settings. A choice that is no longer on offer gives way to the first. */
export function offer(game, name, values, label = (value) => value) {
  if (!values.includes(game.settings[name])) game.settings[name] = values[0];
  const menu = setting(name);
  const shown = [...menu.options].map(({ value, text }) => [value, text]);
  if (JSON.stringify(shown) !== JSON.stringify(values.map((value) => [value, label(value)]))) {
    menu.replaceChildren(...values.map((value) => html("option", { value }, label(value))));
    menu.value = game.settings[name];
  }
}

/** The bars above and below the board. `details(seat)` gives what stands beside the name. */
export function showPlayers(game, nameOf, details) {
  for (const [id, seat] of [["near", Number(game.flipped)], ["far", Number(!game.flipped)]]) {
    const active = game.position.turn === seat && !game.result;
    byId(id).className = `player seat-${seat} ${active ? "active" : ""}`;
    byId(id).replaceChildren(html("span", { class: "name" }, nameOf(seat)), details(seat));
  }
}

function listenForKeys(game, { first, back, forward, last, undo, flip }) {
  const keys = { Home: first, ArrowLeft: back, ArrowRight: forward, End: last, u: undo, f: flip };
  document.addEventListener("keydown", (event) => {
    if (isTaken(event)) return;
    const { siblings } = game.node;
    const variation = siblings[siblings.indexOf(game.node) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    const action = variation ? () => game.visit(variation) : keys[event.key];
    if (action) event.preventDefault();
    action?.();
  });
}

function listenForTypedMoves(game, parse, explain) {
  byId("typed").addEventListener("keydown", ({ key, target }) => {
    const text = target.value.trim();
    if (key !== "Enter" || !text) return;
    const move = parse(text);
    if (move) {
      target.value = "";
      game.play(move);
    } else {
      if (!game.legal.length) return notice(game.result ? "the game is over" : "it is not your move");
      notice(explain?.(text) || `“${text}” does not name one legal move here`);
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
  if (game.result) return verdictOf(game.result, seats);
  if (game.settings.side === "both" || result) return `${seats[game.position.turn]} to move`;
  if (!game.isHuman(turn)) {
    if (game.paused) return "Paused";
    if (game.search?.failed) return "The engine has not answered";
    if (!game.search?.running) return `${seats[turn]} to move`;
    return game.search.waiting ? "Waiting for a free engine…" : `${seats[turn]} is thinking…`;
  }
  if (!game.atEnd) return "Looking back";
  return name ? `Your move, after ${name}` : "Your move";
}

/** `seat` is the player's own, if they have one. */
export function verdictOf({ winner, reason, seat }, seats) {
  const how = ["", "goal", "the rules"].includes(reason ?? "") ? "" : reason === "time" ? " on time" : ` by ${reason}`;
  if (winner === null) return `Draw${how}`;
  return (seat === null ? `${seats[winner]} wins` : seat === winner ? "You win" : "You lose") + how;
}

function showAction(game) {
  let [text, action] = ["Hint", () => game.hint()];
  if (game.settings.side === "none") {
    [text, action] = [game.paused ? "Resume" : "Pause", () => game.update({ paused: !game.paused })];
  } else if (game.search?.failed) {
    [text, action] = ["Try again", () => game.retry()];
  } else if (game.search?.playing) {
    [text, action] = ["Move now", () => game.hurry()];
  }
  setText(byId("action"), text);
  Object.assign(byId("action"), { onclick: action, disabled: !game.position.legal.length });
}
