// The page for Connect Four and for plug-in games.

import { ask } from "../api.js";
import { byId, capitalised, notice } from "../dom.js";
import { Game } from "../game.js";
import { mountPanel, offer, restart, setting, showPlayers } from "../panel.js";
import { Node } from "../tree.js";
import { mountBoard, SEATS } from "./board.js";

const USUAL = "connect4";
const PLAYERS = { mcts: "Hard", net: "Medium", greedy: "Easy", random: "Random" };

let offered = [];
const entryOf = (name) => offered.find((entry) => entry.name === name);
const playersOf = ({ setup }) => entryOf(setup.game)?.players ?? ["greedy"];
const labelOf = (player) => PLAYERS[player] ?? capitalised(player);

class PlainGame extends Game {
  async fetchOptions() { return (await ask("games")).games; }
}

/** Hints and analysis come from the strongest player. */
function engine(game, playing) {
  const players = playersOf(game);
  return { player: playing && players.includes(game.settings.player) ? game.settings.player : players[0] };
}

const game = new PlainGame("games", { player: "greedy", thinking: false }, engine);
game.setup.game ??= USUAL;

function nameOf(seat) {
  if (game.settings.side === "both") return SEATS[seat];
  return `${game.isHuman(seat) ? "You" : `DeepPurple (${labelOf(game.settings.player).toLowerCase()})`} · ${SEATS[seat]}`;
}

function show() {
  const { name, title, hint } = entryOf(game.setup.game) ?? {};
  game.settings.game = name;
  offer(game, "game", offered.map((entry) => entry.name), (value) => entryOf(value).title);
  offer(game, "player", playersOf(game).toReversed(), labelOf);
  document.title = `${title} · DeepPurple`;
  byId("typed").title = `Type ${hint}, then Enter`;
  showPlayers(game, nameOf, () => "");
}

function useOptions(games) {
  offered = games;
  // The game that this tab saved may have been uninstalled since.
  if (!game.position && !entryOf(game.setup.game)?.players) Object.assign(game, { setup: { game: USUAL }, line: [new Node()], cursor: 0 });
}

function changeGame({ target }) {
  const { name, error } = entryOf(target.value);
  game.update(); // The menu names the game on the board until the new one is there.
  if (error) notice(error);
  else restart(game, { game: name });
}

const parse = (text) => game.legal.find((move) => move.toLowerCase() === text.toLowerCase());
game.addEventListener("change", show);
mountPanel(game, { seats: SEATS, parse, newSetup: () => game.setup });
mountBoard(game);
setting("game").onchange = changeGame;
game.start(useOptions);
