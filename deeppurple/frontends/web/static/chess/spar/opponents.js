// Who the engine can be. The setting `level` holds a level's name, a Lichess rating, a Chess.com
// rating such as "chesscom-900", or a likeness's name.

export const FULL = "full";
const [STEP, TYPICAL_RATING] = [100, 1500];

let offered = { ratings: [], level_ratings: {}, chesscom_ratings: {}, likenesses: {} };

export const useOpponents = (options) => (offered = options);

const isLikeness = (level) => Object.hasOwn(offered.likenesses, level);
const chesscomRating = (level) => Number(/^chesscom-(\d+)$/.exec(level)?.[1]) || null;
const chesscomLevels = () => Object.keys(offered.chesscom_ratings).map((rating) => `chesscom-${rating}`);
const nearest = (rating) => Math.max(offered.ratings[0], Math.min(Math.round(rating), offered.ratings[1]));
const levelAt = (rating) => Object.keys(offered.level_ratings).find((name) => offered.level_ratings[name] === rating);

/** On the Lichess scale; null at full strength. */
function ratingOf(level) {
  if (chesscomRating(level)) return offered.chesscom_ratings[chesscomRating(level)];
  if (isLikeness(level)) return nearest(offered.likenesses[level].rating ?? TYPICAL_RATING);
  return offered.level_ratings[level] ?? (Number(level) || null);
}

/** The nearest rating on offer, as a setting. */
export function levelOf(rating, site = "lichess") {
  if (site !== "chesscom") return levelAt(nearest(rating)) ?? String(nearest(rating));
  const away = (level) => Math.abs(chesscomRating(level) - rating);
  return chesscomLevels().reduce((best, level) => (away(level) < away(best) ? level : best));
}

export function nameOf(level) {
  if (isLikeness(level)) return `Likeness of ${offered.likenesses[level].player}`;
  if (chesscomRating(level)) return `DeepPurple (${chesscomRating(level)} on Chess.com)`;
  return level === FULL ? "DeepPurple" : `DeepPurple (${ratingOf(level)})`;
}

/** The level that made the last moves for a side with this name, if it is still on offer. */
export function levelNamed(name = "") {
  const rating = /DeepPurple \((\d+)\)$/.exec(name)?.[1];
  return rating ? levelOf(Number(rating)) : [FULL, ...chesscomLevels(), ...Object.keys(offered.likenesses)].find((level) => name.endsWith(nameOf(level)));
}

/** The Elo tag for a side with this name. All games of the page are on the Lichess scale, so that they can be compared. */
export function eloOf(name) {
  const [, rating, isChesscom] = /^DeepPurple \((\d+)( on Chess\.com)?\)$/.exec(name) ?? [];
  return isChesscom ? offered.chesscom_ratings[rating]?.toString() : rating;
}

/** What the routes of a rated opponent take. */
export function fieldsOf(level) {
  if (chesscomRating(level)) return { rating: chesscomRating(level), site: "chesscom" };
  return { rating: ratingOf(level) ?? offered.ratings[1], ...(isLikeness(level) && { likeness: level }) };
}

/** Every hundred points. */
export function ratings() {
  const [lowest, highest] = offered.ratings;
  return Array.from({ length: (highest - lowest) / STEP + 1 }, (_, index) => lowest + STEP * index);
}

/** The ratings, the named levels, and `current` if it lies between them. */
export function levels(current) {
  const all = [...ratings(), ...Object.values(offered.level_ratings), Number(current)].filter(Boolean).sort((a, b) => a - b);
  return [...new Set(all.map((rating) => levelOf(rating))), FULL, ...Object.keys(offered.likenesses), ...chesscomLevels()];
}

export function labelOf(level) {
  if (isLikeness(level)) return nameOf(level);
  if (chesscomRating(level)) return `Chess.com ${chesscomRating(level)}`;
  return level === FULL ? "Full strength" : `Lichess ${ratingOf(level)}${Number(level) ? "" : ` · ${level}`}`;
}
