// A game's PGN tags: written from what happened in it, and read for how it ended.

import { eloOf, nameOf } from "./spar/opponents.js";

export const YOU = "You";
export const SEATS = ["White", "Black"];
const WINNERS = { "1-0": 0, "0-1": 1, "1/2-1/2": null };

export const known = (value) => Boolean(value) && !/^[?.*-]+$/.test(value);

/** The player's seat in a game against somebody else, or null. */
export function ownSeat(tags) {
  const seats = [0, 1].filter((seat) => tags[SEATS[seat]] === YOU);
  return seats.length === 1 ? seats[0] : null;
}

/** Everybody who has moved for `seat` on the main line; before anybody has, whoever is about to. */
export function playerOf(game, seat) {
  const played = game.root.line.filter(({ isGiven }) => !isGiven);
  if (!game.isLive && !played.some(({ notes }) => notes.by)) return "?";
  const own = played.filter(({ ply }) => (game.root.position.turn + ply - 1) % 2 === seat);
  const names = new Set(own.flatMap(({ notes }) => (notes.by ?? YOU).split(" and ")));
  return [...names].join(" and ") || (game.isHuman(seat) ? YOU : nameOf(game.settings.level));
}

/** The last named position of a line, as its `eco` and `name`. */
export const openingOf = (line) => line.findLast(({ position }) => position?.opening)?.position.opening;

export function tagsOf(game) {
  if (Object.keys(game.tags).length) return game.tags;
  const { clock, began } = game.details;
  const opening = openingOf(game.root.line) ?? game.details.opening;
  const [date, time] = new Date(began ?? Date.now()).toISOString().replaceAll("-", ".").split("T");
  const [local] = localTime(began ?? Date.now()).split(" ");
  const [White, Black] = [0, 1].map((seat) => playerOf(game, seat));
  const [WhiteElo, BlackElo] = [White, Black].map(eloOf);
  return {
    ...{ Event: "Casual game", Date: local, White, Black },
    ...(began && { UTCDate: date, UTCTime: time.slice(0, 8) }),
    ...(WhiteElo && { WhiteElo }),
    ...(BlackElo && { BlackElo }),
    ...(clock && { TimeControl: `${clock.initial}+${clock.increment}` }),
    ...(opening && { ECO: opening.eco, Opening: opening.name }),
  };
}

export function finishingTags(game, winner, reason) {
  const Result = Object.keys(WINNERS).find((text) => WINNERS[text] === winner);
  return { ...tagsOf(game), Result, Termination: reason === "time" ? "time forfeit" : "normal" };
}

/** The seconds of a TimeControl such as "300+3", as `initial` and `increment`; undefined for any other kind. */
export function clockOf(timeControl) {
  const [, initial, increment = 0] = /^(\d+)(?:\+(\d+))?$/.exec(timeControl ?? "") ?? [];
  return Number(initial) ? { initial: Number(initial), increment: Number(increment) } : undefined;
}

/** As players say it, such as "5+3". */
export const clockName = ({ initial, increment }) => `${Number((initial / 60).toFixed(2))}+${increment}`;

/** The moment that a UTCDate and a UTCTime name, in milliseconds; undefined if they are not whole. */
export const momentOf = (date, time) => Date.parse(`${date?.replaceAll(".", "-")}T${time}Z`) || undefined;

/** The local date and time, such as "2027.01.02 14:05:09". */
export const localTime = (moment) => new Date(moment).toLocaleString("sv").replaceAll("-", "."); // Swedish puts the year first.

/** A name for the game's PGN file, which tells it from other games. */
export function fileNameOf(game, remark = "") {
  const { White, Black, Date: day, Round, UTCDate, UTCTime } = tagsOf(game);
  const moment = momentOf(UTCDate, UTCTime) ?? (known(day) && !game.isLive ? undefined : Date.now());
  const players = [White, Black].filter(known).join(" - ") || "Analysis";
  const parts = [players, moment ? localTime(moment).replaceAll(":", ".") : day.replaceAll(".??", ""), known(Round) && `round ${Round}`, remark];
  return `${parts.filter(Boolean).join(" ").replace(/[\\/:*?"<>|]/g, "_")}.pgn`;
}

/** The result that the tags give a game that ends in `position`; null if it is unfinished. */
export function resultOf(tags, position) {
  const [winner, termination] = [WINNERS[tags.Result], tags.Termination ?? ""];
  if (winner === undefined) return null;
  const result = { winner, seat: ownSeat(tags) };
  if (position?.result?.winner === winner) return { ...result, reason: position.result.reason };
  if (/\btime/i.test(termination)) return { ...result, reason: "time" };
  const isConceded = /^normal$|resignation|agreement/i.test(termination);
  return { ...result, reason: !isConceded ? "" : winner === null ? "agreement" : "resignation" };
}
