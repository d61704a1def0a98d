// The chess page.

import { byId, capitalised, html, setText } from "../dom.js";
import { Game } from "../game.js";
import { mountPanel, offer, showPlayers } from "../panel.js";
import { linesOnShow } from "../thought.js";
import { Board } from "./board.js";
import { mountExchange } from "./exchange.js";
import { Hand } from "./hand.js";
import { mountPlanes } from "./planes.js";
import { kindOf, parseMove, pictureOf } from "./squares.js";

const SEATS = ["White", "Black"];
const WORTH = { q: 9, r: 5, b: 3, n: 3, p: 1 };

const game = new Game("chess", { level: "full" }, ({ settings }, playing) => ({
  model: settings.model,
  level: playing ? settings.level : "full",
}));
const board = new Board(byId("board"));
const hand = new Hand(game, board);

const known = (value) => value && !/^[?.*]+$/.test(value);

function nameOf(seat, human) {
  if (known(game.tags[SEATS[seat]])) return game.tags[SEATS[seat]];
  const { level } = game.settings;
  return game.isHuman(seat) ? human : `DeepPurple${level === "full" ? "" : ` (${level})`}`;
}

function tagsToWrite() {
  if (Object.keys(game.tags).length) return game.tags;
  const now = new Date();
  const date = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((one) => String(one).padStart(2, "0"));
  return { Event: "Casual game", Date: date.join("."), White: nameOf(0, "?"), Black: nameOf(1, "?") };
}

/** The pieces that `seat` is ahead by, and its lead in pawns. */
function material(seat) {
  const count = (piece) => [...board.pieces.values()].filter((one) => one === piece).length;
  const element = html("span", { class: "material" });
  let lead = 0;
  for (const [kind, worth] of Object.entries(WORTH)) {
    const [ours, theirs] = seat ? [kind, kind.toUpperCase()] : [kind.toUpperCase(), kind];
    const surplus = count(ours) - count(theirs);
    lead += worth * surplus;
    for (let n = 0; n < surplus; n++) element.append(html("img", { src: pictureOf(theirs), alt: kindOf(kind) }));
  }
  if (lead > 0) element.append(` +${lead}`);
  return element;
}

function show() {
  board.show(game.position, game.moves[game.cursor - 1], game.flipped);
  board.showArrows(linesOnShow(game));
  hand.reset();
  showPlayers(game, (seat) => nameOf(seat, game.settings.side === "both" ? SEATS[seat] : "You"), material);
  setText(byId("event"), ["Event", "Site", "Date", "Result"].map((tag) => game.tags[tag]).filter(known).join(" · "));
}

game.addEventListener("change", show);
game.addEventListener("thought", () => board.showArrows(linesOnShow(game)));
mountPanel(game, { seats: SEATS, parse: (text) => parseMove(text, game.legal, board.pieces), newSetup: () => ({}) });
mountPlanes(game, board);
mountExchange(game, tagsToWrite);
game.start(({ models, levels }) => {
  offer(game, "model", models);
  offer(game, "level", levels, capitalised);
});
