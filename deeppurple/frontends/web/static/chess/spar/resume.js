// Going on with a kept game that was not finished, against the same opponent and with the same clocks.

import { clockOf, momentOf, ownSeat, resultOf, SEATS } from "../tags.js";
import { levelNamed } from "./opponents.js";

export function canResume({ tags, root }) {
  return ownSeat(tags) !== null && !resultOf(tags) && !root.line.at(-1).position?.result;
}

/** Make the record a live game again. It keeps its id, so that its end replaces it in the store. */
export async function resume(game) {
  const { tags, root, details, settings } = game;
  const [seat, leaf] = [ownSeat(tags), root.line.at(-1)];
  await game.visit(leaf);
  if (game.root !== root || !canResume(game)) return;
  for (const { notes, parent } of root.line.slice(1)) Object.assign(notes, { given: false, passed: true, by: tags[SEATS[parent.position.turn]] });
  const began = momentOf(tags.UTCDate, tags.UTCTime);
  Object.assign(details, { began, clock: clockOf(tags.TimeControl), ply: leaf.ply, turnStarted: null });
  Object.assign(settings, { side: String(seat), level: levelNamed(tags[SEATS[1 - seat]]) ?? settings.level });
  game.update({ tags: {}, flipped: seat === 1 });
}
