// Who the engine can be. The setting `level` holds a level's name, a rating, or a likeness's name.

export const FULL = "full";
const [STEP, TYPICAL_RATING] = [100, 1500];

let offered = { ratings: [], level_ratings: {}, likenesses: {} };

export const useOpponents = (options) => (offered = options);

const isLikeness = (level) => Object.hasOwn(offered.likenesses, level);
const nearest = (rating) => Math.max(offered.ratings[0], Math.min(Math.round(rating), offered.ratings[1]));
const levelAt = (rating) => Object.keys(offered.level_ratings).find((name) => offered.level_ratings[name] === rating);

/** Null at full strength. */
export function ratingOf(level) {
  if (isLikeness(level)) return nearest(offered.likenesses[level].rating ?? TYPICAL_RATING);
  return offered.level_ratings[level] ?? (Number(level) || null);
}

/** The nearest rating on offer, as a setting. */
export const levelOf = (rating) => levelAt(nearest(rating)) ?? String(nearest(rating));

export function nameOf(level) {
  if (isLikeness(level)) return `Likeness of ${offered.likenesses[level].player}`;
  return level === FULL ? "DeepPurple" : `DeepPurple (${ratingOf(level)})`;
}

/** The level that made the last moves for a side with this name, if it is still on offer. */
export function levelNamed(name = "") {
  const rating = /DeepPurple \((\d+)\)$/.exec(name)?.[1];
  return rating ? levelOf(Number(rating)) : [FULL, ...Object.keys(offered.likenesses)].find((level) => name.endsWith(nameOf(level)));
}

/** What the routes of a rated opponent take. */
export const fieldsOf = (level) => ({ rating: ratingOf(level) ?? offered.ratings[1], ...(isLikeness(level) && { likeness: level }) });

/** Every hundred points. */
export function ratings() {
  const [lowest, highest] = offered.ratings;
  return Array.from({ length: (highest - lowest) / STEP + 1 }, (_, index) => lowest + STEP * index);
}

/** The ratings, the named levels, and `current` if it lies between them. */
export function levels(current) {
  const all = [...ratings(), ...Object.values(offered.level_ratings), Number(current)].filter(Boolean).sort((a, b) => a - b);
  return [...new Set(all.map(levelOf)), FULL, ...Object.keys(offered.likenesses)];
}

export function labelOf(level) {
  if (isLikeness(level)) return nameOf(level);
  return level === FULL ? "Full strength" : `Rated ${ratingOf(level)}${Number(level) ? "" : ` · ${level}`}`;
}
