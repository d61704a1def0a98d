// The bars above and below the board: names, material and clocks.

import { html, setText } from "../dom.js";
import { showPlayers } from "../panel.js";
import { playSound } from "../sounds.js";
import { kindOf, pictureOf, piecesOf, seatOf } from "./board/squares.js";
import { known, playerOf, SEATS } from "./tags.js";

const WORTH = { q: 9, r: 5, b: 3, n: 3, p: 1 };
const TICK_MS = 100;

/** The seconds below which a clock turns red: an eighth of the game, from 10 to 60. */
const lowTime = ({ details }) => Math.max(10, Math.min(details.clock.initial / 8, 60));

export function mountPlayers(game) {
  const clocks = SEATS.map((name) => html("span", { class: "clock", role: "timer", "aria-label": `${name}'s clock` }));

  let wasShortOfTime = false;

  function warnOfLowTime() {
    const isShort = game.timeLeft(game.seat) < lowTime(game);
    if (isShort && !wasShortOfTime) playSound(game, "low time");
    wasShortOfTime = isShort;
  }

  function showClocks() {
    clocks.forEach((clock, seat) => {
      const seconds = game.timeLeft(seat);
      clock.hidden = seconds === undefined;
      clock.classList.toggle("running", game.running === seat);
      clock.classList.toggle("low", game.isTimed && seconds < lowTime(game));
      setText(clock, clock.hidden ? "" : clockText(seconds));
    });
  }

  game.addEventListener("change", () => {
    const details = (seat) => html("span", { class: "standing" }, material(game.position, seat), clocks[seat]);
    showPlayers(game, (seat) => nameOf(game, seat), details);
    showClocks();
  });
  setInterval(() => {
    if (game.isBusy || game.running === null) return;
    showClocks();
    warnOfLowTime();
    // Only the player can lose on time: if the engine is late, the machine was busy.
    if (game.running !== game.seat || game.timeLeft(game.seat)) return;
    const other = 1 - game.seat;
    game.finish(canMate(game.latest, other) ? other : null, "time");
  }, TICK_MS);
}

function nameOf(game, seat) {
  const [name, rating] = [game.tags[SEATS[seat]] ?? playerOf(game, seat), game.tags[`${SEATS[seat]}Elo`]];
  if (!known(name)) return SEATS[seat];
  return known(rating) && !name.includes(rating) && !name.startsWith("DeepPurple (") ? `${name} (${rating})` : name;
}

function clockText(seconds) {
  if (seconds < 10) return `0:0${(Math.floor(10 * seconds) / 10).toFixed(1)}`;
  return new Date(1000 * seconds).toISOString().slice(11, 19).replace(/^(00:0?|0)/, "");
}

/** Whether any moves at all could let `seat` mate; if not, the other's flag is only a draw. */
function canMate({ fen }, seat) {
  const men = [...piecesOf(fen).values()].filter((piece) => kindOf(piece) !== "king");
  const [ours, theirs] = [seat, 1 - seat].map((side) => men.filter((piece) => seatOf(piece) === side).join("").toLowerCase());
  const mustBlock = { "": /(?!)/, n: /[pnbr]/, b: /[pnb]/ }[ours]; // A lone minor piece needs the king hemmed in.
  return !mustBlock || mustBlock.test(theirs);
}

/** The pieces that `seat` is ahead by, and its lead in pawns. */
function material({ fen }, seat) {
  const pieces = [...piecesOf(fen).values()];
  const count = (piece) => pieces.filter((other) => other === piece).length;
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
