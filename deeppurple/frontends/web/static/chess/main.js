// The chess page.

import { byId, notice, setText } from "../dom.js";
import { mountPanel, offer, setting } from "../panel.js";
import { linesOnShow } from "../thought.js";
import { mountAnnotate } from "./annotate.js";
import { Pen, shapesIn, withShapes } from "./board/drawing.js";
import { ChessBoard } from "./board/widget.js";
import { mountEditor } from "./editor.js";
import { mountEnding } from "./ending.js";
import { mountEvaluation } from "./evaluation.js";
import { ChessGame } from "./game.js";
import { People } from "./people.js";
import { mountPlanes } from "./planes.js";
import { mountPlayers } from "./players.js";
import { mountExchange } from "./records/exchange.js";
import { mountLibrary } from "./records/library.js";
import { Review } from "./review/review.js";
import { keepFinished, mountSpar } from "./spar/actions.js";
import { mountClockMenu } from "./spar/clocks.js";
import { LiveCoach } from "./spar/coach.js";
import { followLink, mountWayBack } from "./spar/links.js";
import { lastLevel, mountNewGame } from "./spar/new-game.js";
import { fieldsOf, FULL, labelOf, levelOf, levels, useOpponents } from "./spar/opponents.js";
import { mountTabs, showTab } from "./tabs.js";
import { known, openingOf, SEATS } from "./tags.js";

const NEWCOMERS_RATING = 1200;
const MOVES_TO_PLAN_FOR = 30;
const LONGEST_SEARCH_SECONDS = 30;

/** Hints and analysis are at full strength. With a clock, the opponent paces itself by it. */
function engine(game, playing) {
  const { model, level } = game.settings;
  const clock = playing && game.isTimed && { clock: game.clockAt(game.latest.turn), increment: game.details.clock.increment };
  if (playing && level !== FULL) return { route: "reply", ...fieldsOf(level), ...clock, first_clock: game.details.clock?.initial };
  const lines = game.showsThinking ? 3 : 1;
  if (!clock) return { model, lines, playing };
  const seconds = Math.min(clock.clock / MOVES_TO_PLAN_FOR + clock.increment / 2, clock.clock / 2, LONGEST_SEARCH_SECONDS);
  return { model, lines, playing, seconds: Math.max(seconds, 0.05) };
}

const game = new ChessGame({ level: lastLevel(), opponentThinking: false }, engine);
const board = new ChessBoard(byId("board"), {
  onMove: (move) => game.play(move),
  onPremove: (premove) => premove !== game.premove && game.update({ premove }),
});
const pen = new Pen(board, (shapes) => game.annotate(game.node, { comment: withShapes(game.node.notes.comment, shapes) }));
const review = new Review(game);
const coach = new LiveCoach(game);
const people = new People(game, () => showArrows());
const showArrows = () => board.showArrows(coach.arrows ?? people.arrows ?? review.arrows ?? enginesArrows());

/** Alpha-beta's best move need not be the policy's likeliest, but must stand out. */
function enginesArrows() {
  const lines = linesOnShow(game);
  if (!game.node.thought?.depth) return lines;
  return lines.map((line, rank) => ({ ...line, share: rank ? Math.min(line.share, 0.15) : 1 }));
}

function show() {
  const { position, node, legal, flipped, premove, takesPremoves, tags, settings } = game;
  board.show(position, { lastMove: node.move, legal, flipped, premove, takesPremoves });
  pen.show(shapesIn(node.notes.comment));
  showArrows();
  offer(game, "level", levels(settings.level), labelOf);
  setting("seconds").disabled = game.isTimed;
  for (const name of ["opponentThinking", "coach"]) setting(name).closest("label").hidden = game.seat === null;
  setting("thinking").closest("label").hidden = game.seat !== null;
  if (!settings.advanced && !byId("planes-view").hidden) showTab("moves");
  setText(byId("event"), [tags.Event, tags.Site, tags.Date].filter(known).join(" · "));
  const opening = openingOf(game.line.slice(0, game.cursor + 1));
  setText(byId("opening"), opening ? `${opening.eco} ${opening.name}` : "");
}

game.addEventListener("change", show);
game.addEventListener("thought", showArrows);
for (const type of ["shown", "hidden"]) byId("review-view").addEventListener(type, showArrows);
byId("moves-view").addEventListener("shown", () => game.update());
const askForTerms = mountNewGame(game);
mountPanel(game, { seats: SEATS, parse: (text) => board.parse(text), newGame: () => askForTerms() });
mountTabs();
mountPlayers(game);
mountSpar(game);
mountClockMenu(game);
mountEnding(game);
mountEvaluation(game, review);
mountAnnotate(game);
mountEditor(game, askForTerms);
mountWayBack(game, () => review.start());
mountPlanes(game, board);
mountExchange(game, mountLibrary(game, () => review.start()));

await game.start((options) => {
  useOpponents(options);
  if (!levels(game.settings.level).includes(game.settings.level)) game.settings.level = levelOf(NEWCOMERS_RATING);
  offer(game, "model", options.models);
});
if (game.position) keepFinished(game);
if (location.search) await followLink(game, () => review.start()).catch((error) => notice(error.message));
else if (game.details.isReviewed) review.start();
