// The Quoridor page.

import { byId, html } from "../dom.js";
import { Game } from "../game.js";
import { mountPanel, offer, setting, showPlayers } from "../panel.js";
import { linesOnShow } from "../thought.js";
import { Board, SEATS } from "./board.js";
import { Hand } from "./hand.js";

const NEED_A_NET = ["mcts", "net"];
const BEST_WITHOUT_A_NET = "alphabeta";

let models = [];
const size = () => game.setup.size ?? 9;

/** What the settings ask for, as far as there is a net for this board. */
function engine({ settings }, playing = true) {
  const names = models.filter((model) => model.size === size()).map(({ name }) => name);
  const player = playing ? settings.player : "mcts";
  if (!names.length) return { names, player: NEED_A_NET.includes(player) ? BEST_WITHOUT_A_NET : player };
  return { names, player, model: names.includes(settings.model) ? settings.model : names[0] };
}

const game = new Game("quoridor", { player: "mcts", size: "9", paths: true }, (...given) => {
  const { player, model } = engine(...given);
  return { player, model };
});
const board = new Board(byId("board"));
const hand = new Hand(game, board);

function showEngine() {
  const { names, player, model } = engine(game);
  offer(game, "model", names.length ? names : [""], (name) => name || `No net for ${size()} × ${size()}`);
  for (const option of setting("player").options) option.disabled = !model && NEED_A_NET.includes(option.value);
  Object.assign(setting("model"), { value: model ?? "", disabled: !NEED_A_NET.includes(player) });
  setting("player").value = player;
}

function nameOf(seat) {
  if (game.settings.side === "both") return SEATS[seat];
  if (game.isHuman(seat)) return "You";
  return NEED_A_NET.includes(engine(game).player) ? "DeepPurple" : setting("player").selectedOptions[0].text;
}

function reserves(seat) {
  const [walls, steps] = [game.position.walls_left[seat], game.position.paths[seat].length];
  const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const rack = html("span", { class: "rack" }, ...Array.from({ length: walls }, () => html("i")));
  return html("span", { class: "reserves" }, rack, `${counted(walls, "wall")} · ${counted(steps, "step")} to go`);
}

function show() {
  board.show(game, size());
  board.showHeat(linesOnShow(game));
  hand.reset();
  showEngine();
  showPlayers(game, nameOf, reserves);
}

const newSetup = () => ({ size: Number(game.settings.size) });
mountPanel(game, { seats: SEATS, parse: (text) => game.legal.find((move) => move === text.toLowerCase()), newSetup });
game.addEventListener("change", show);
game.addEventListener("thought", () => board.showHeat(linesOnShow(game)));
setting("size").addEventListener("change", () => game.moves.length || game.restart(newSetup()));
game.start((options) => (models = options.models));
