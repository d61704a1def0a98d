// The usual time controls, as buttons in the New game dialog and as a menu under the moves.

import { html } from "../../dom.js";
import { offer, setting } from "../../panel.js";
import { clockName, clockOf, YOU } from "../tags.js";

const NONE = "-"; // As PGN writes it.
const PRESETS = [NONE, "60+0", "180+0", "180+2", "300+0", "300+3", "600+0", "600+5", "900+10", "1800+0"];

const labelOf = (timeControl) => (timeControl === NONE ? "None" : clockName(clockOf(timeControl)));
const timeControlOf = (clock) => (clock?.initial ? `${clock.initial}+${clock.increment}` : NONE);

/** Buttons that set the two menus of a form. Returns the function that marks the one in force. */
export function mountPresets(group, { minutes, increment }, onChange) {
  const choose = ({ target }) => {
    const clock = clockOf(target.value) ?? { initial: 0, increment: 0 };
    [minutes.value, increment.value] = [clock.initial / 60, clock.increment];
    onChange();
  };
  group.replaceChildren(...PRESETS.map((value) => html("button", { type: "button", value, onclick: choose }, labelOf(value))));
  return () => {
    const chosen = timeControlOf({ initial: 60 * minutes.value, increment: increment.value });
    for (const button of group.children) button.ariaPressed = button.value === chosen;
  };
}

/** The clock can be changed until the player has moved. */
export function mountClockMenu(game) {
  const menu = setting("clock");
  menu.onchange = () => {
    game.details.clock = clockOf(menu.value);
    for (const { notes } of game.line) delete notes.clock;
    game.update();
  };
  game.addEventListener("change", () => {
    const current = timeControlOf(game.details.clock);
    offer(game, "clock", [...new Set([...PRESETS, current])], labelOf);
    menu.value = game.settings.clock = current;
    menu.disabled = !game.isSparring || game.line.some(({ notes }) => notes.by === YOU);
  });
}
