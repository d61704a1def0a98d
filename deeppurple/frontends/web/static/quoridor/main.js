// The Quoridor page.

import { byId, counted, html } from "../dom.js";
import { Game } from "../game.js";
import { mountPanel, offer, setting, showPlayers } from "../panel.js";
import { linesOnShow } from "../thought.js";
import { Board, SEATS } from "./board.js";
import { QuoridorHand } from "./hand.js";
import { objection } from "./objections.js";
import { mountRules } from "./rules.js";

const NEED_A_NET = ["mcts", "net"];

let offered = { models: [], levels: [] };
const size = () => game.setup.size ?? 9;
const levelOf = (player) => offered.levels.find(({ number }) => player === `level-${number}`)?.number;
const needsNet = (player) => NEED_A_NET.includes(player) || player.startsWith("level-");

/** What the settings ask for, as far as there is a net for this board. */
function engine({ settings }, playing = true) {
  const names = offered.models.filter((model) => model.size === size()).map(({ name }) => name);
  const player = playing ? settings.player : "mcts";
  if (!names.length) return { names, player: needsNet(player) ? standIn(player) : player };
  // The levels were measured with the shipped net, which comes last.
  if (levelOf(player)) return { names, player, model: names.at(-1) };
  return { names, player, model: names.includes(settings.model) ? settings.model : names[0] };
}

const standIn = (player) => (levelOf(player) <= offered.levels.length / 2 ? "greedy" : "alphabeta");

const game = new Game("quoridor", { player: "level-1", size: "9", paths: true }, (...given) => {
  const { player, model } = engine(...given);
  return levelOf(player) ? { level: levelOf(player), model } : { player, model };
});
const board = new Board(byId("board"));
const hand = new QuoridorHand(game, board);

function useOptions(options) {
  offered = options;
  const remarks = { 1: " · easiest", [options.levels.length]: " · hardest" };
  const optionOf = ({ number }) => html("option", { value: `level-${number}` }, `Level ${number}${remarks[number] ?? ""}`);
  byId("levels").replaceChildren(...options.levels.map(optionOf));
}

function showEngine() {
  const { names, player, model } = engine(game, game.settings.side !== "both");
  offer(game, "model", names.length ? names : [""], (name) => name || `No net for ${size()} × ${size()}`);
  for (const option of setting("player").options) option.disabled = !model && needsNet(option.value);
  Object.assign(setting("model"), { value: model ?? "", disabled: !NEED_A_NET.includes(player) });
  setting("player").value = engine(game).player;
}

function nameOf(seat) {
  if (game.settings.side === "both") return SEATS[seat];
  if (game.isHuman(seat)) return `You · ${SEATS[seat]}`;
  const { player } = engine(game);
  const name = levelOf(player) ? `Level ${levelOf(player)}` : needsNet(player) ? "DeepPurple" : setting("player").selectedOptions[0].text;
  return `${name} · ${SEATS[seat]}`;
}

function reserves(seat) {
  const [walls, steps] = [game.position.walls_left[seat], game.position.paths[seat].length];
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
const parse = (text) => game.legal.find((move) => move === text.toLowerCase());
const explain = (text) => /^[a-i][1-9][hv]?$/i.test(text) && objection(game, text.toLowerCase(), size());
mountPanel(game, { seats: SEATS, parse, explain, newSetup });
mountRules();
game.addEventListener("change", show);
game.addEventListener("thought", () => board.showHeat(linesOnShow(game)));
setting("size").addEventListener("change", () => game.moves.length || game.restart(newSetup()));
game.start(useOptions);
