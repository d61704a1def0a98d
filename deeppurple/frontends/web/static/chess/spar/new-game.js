// Starting a game, and the dialog that asks for its terms.

import { ask } from "../../api.js";
import { byId, capitalised, html, recall, remember, setText } from "../../dom.js";
import { movesOf, Node } from "../../tree.js";
import { mayReplace } from "../records/store.js";
import { showTab } from "../tabs.js";
import { mountPresets } from "./clocks.js";
import { labelOf, levels } from "./opponents.js";

const CHOICES = "spar"; // In local storage: what the dialog was last told.
const REMEMBERED = ["colour", "minutes", "increment"];

export const lastLevel = () => recall("localStorage", CHOICES)?.level;

/** Begin a game after `moves` from `fen`. `seat` may be "mover". Resolves to false if the player would rather not. */
export async function begin(game, terms) {
  const { fen, moves = [], opening, clock, cameFrom, level = game.settings.level, opponentThinking = game.settings.opponentThinking } = terms;
  const { positions } = await ask("chess/positions", { fen, moves, since: moves.length });
  if (positions[0].result && terms.seat !== "both") throw new Error("the game is over in that position");
  if (!(await mayReplace(game))) return false;
  const seat = terms.seat === "mover" ? positions[0].turn : terms.seat;
  const root = new Node();
  root.extend(moves, { given: true });
  const settings = { ...game.settings, side: String(seat), level, opponentThinking };
  const flipped = seat === "both" ? Boolean(terms.flipped) : seat === 1;
  await game.load({ fen, root, details: { clock, opening, cameFrom }, settings, flipped });
  showTab("moves");
  return true;
}

/** Returns the function that opens the dialog, which may be given a FEN to start from. */
export function mountNewGame(game) {
  const [dialog, form] = [byId("new-game"), byId("new-game").querySelector("form")];
  const { level, colour, minutes, increment, start, fen, thinking, coach } = form.elements;
  const showPreset = mountPresets(byId("presets"), form.elements, showChoices);
  let openings = [];

  function showChoices() {
    fen.closest("label").hidden = start.value !== "fen";
    increment.disabled = !Number(minutes.value);
    showPreset();
    setText(byId("new-game-message"), "");
  }

  function startingPoint() {
    const opening = openings[start.value];
    if (opening) return { moves: opening.moves, opening: { name: opening.name, eco: opening.eco } };
    if (start.value === "fen") return { fen: fen.value };
    return start.value === "board" ? { fen: game.setup.fen, moves: movesOf(game.line.slice(0, game.cursor + 1)) } : {};
  }

  form.onchange = showChoices;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const choices = Object.fromEntries(["level", ...REMEMBERED].map((name) => [name, form.elements[name].value]));
    remember("localStorage", CHOICES, choices);
    const seat = colour.value === "random" ? Number(Math.random() < 0.5) : Number(colour.value);
    const clock = Number(minutes.value) ? { initial: 60 * minutes.value, increment: Number(increment.value) } : undefined;
    try {
      if (!(await begin(game, { ...startingPoint(), seat, clock, level: level.value, opponentThinking: thinking.checked }))) return;
      game.set("coach", coach.checked);
      dialog.close();
    } catch (error) {
      setText(byId("new-game-message"), capitalised(error.message));
    }
  };
  byId("cancel-new-game").onclick = () => dialog.close();

  return async (position) => {
    const choices = recall("localStorage", CHOICES) ?? {};
    level.replaceChildren(...levels(game.settings.level).map((value) => html("option", { value }, labelOf(value))));
    level.value = game.settings.level;
    for (const name of REMEMBERED) if (choices[name]) form.elements[name].value = choices[name];
    [thinking.checked, coach.checked] = [game.settings.opponentThinking, game.settings.coach];
    [start.value, fen.value] = position ? ["fen", position] : ["usual", fen.value];
    showChoices();
    dialog.showModal();
    if (openings.length) return;
    ({ openings = [] } = await ask("coach/openings").catch(() => ({}))); // Starting a game will say what is wrong.
    byId("openings").replaceChildren(...openings.map(({ name, eco }, value) => html("option", { value }, `${name} (${eco})`)));
  };
}
