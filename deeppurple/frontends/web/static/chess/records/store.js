// Games on their way in and out: as PGN, and to and from the coach's store.

import { ask } from "../../api.js";
import { chosen, notice } from "../../dom.js";
import { flattened, movesOf, treeOf } from "../../tree.js";
import { clockOf, ownSeat, tagsOf, YOU } from "../tags.js";

/** A text that changes whenever the tree or its comments do. */
const shapeOf = (root) => String(root.all().map(({ move, children, notes }) => [move, children.length, notes.comment, notes.nags]));
const mainLineOf = (root) => String(movesOf(root.line));
const keptGame = (id) => ask(`coach/game?id=${encodeURIComponent(id)}`);

export async function pgnOf(game) {
  const { pgn } = await ask("chess/write-pgn", { ...game.setup, nodes: flattened(game.root), tags: tagsOf(game) });
  return pgn;
}

/** Whether the player has made moves, comments or drawings that exist nowhere else. */
export function isUnsaved({ root, details }) {
  const hasOwnWork = details.isEdited || root.all().some(({ isGiven }) => !isGiven);
  return Boolean(details.isUnkept) || (hasOwnWork && root.children.length > 0 && details.savedAs !== shapeOf(root));
}

/** The game as it stands now is safe elsewhere, so replacing it needs no question. */
export function markSaved(game) {
  Object.assign(game.details, { savedAs: shapeOf(game.root), isUnkept: false });
  game.update();
}

let keeping = Promise.resolve(); // The latest attempt. Each waits for the one before, whose revision it needs.

/** Put the game in the store, and resolve to its id. */
export function keep(game) {
  keeping = keeping.catch(() => {}).then(() => store(game));
  return keeping;
}

/**
 * The server replaces the stored game only if it is still the `revision` that this tab last saw.
 * Otherwise it merges the two, and gives no revision if the result has more than this tab sent.
 */
async function store(game) {
  const { details, root } = game;
  const [shape, keptLine, tags] = [shapeOf(root), mainLineOf(root), tagsOf(game)];
  const source = [tags.White, tags.Black].includes(YOU) && tags.Event === "Casual game" ? "spar" : "import";
  const { id, revision } = await ask("coach/keep", { pgn: await pgnOf(game), source, id: details.id, revision: details.revision });
  const isUnkept = details.isUnkept && !tags.Result; // It may have ended while it was on its way.
  Object.assign(details, { id, revision: revision ?? undefined, keptLine, savedAs: shape, isUnkept });
  if (!revision && !game.isLive) await takeInStored(root, details);
  game.update();
  game.dispatchEvent(new Event("kept"));
  return id;
}

/** Add what another tab has stored. A tree that has changed meanwhile is left for the next `keep` to merge. */
async function takeInStored(root, details) {
  const { pgn, revision, moves } = await keptGame(details.id);
  const { nodes } = await ask("chess/open-pgn", new Blob([pgn]));
  if (shapeOf(root) !== details.savedAs || String(moves) !== details.keptLine) return;
  root.merge(treeOf(nodes));
  Object.assign(details, { revision, savedAs: shapeOf(root) });
}

/** The game's id in the store. It is kept first if it is not there, or if its id now means another game. */
export async function keptId(game) {
  await keeping.catch(() => {}); // Whoever tried has reported it.
  const stored = game.details.id && (await keptGame(game.details.id).catch(() => null));
  const isSame = stored && stored.fen === game.root.position.fen && String(stored.moves) === mainLineOf(game.root);
  return isSame && !game.details.isUnkept ? stored.id : keep(game);
}

/** Ask before work that exists nowhere else is replaced. */
export async function mayReplace(game) {
  await keeping.catch(() => {});
  if (!game.position || !isUnsaved(game)) return true;
  const question = game.isLive ? "This game is not finished." : "This game has changes that are not saved.";
  const answer = await chosen(`${question} Keep it among your games?`, "Keep", "Discard");
  if (answer === "Keep") await keep(game);
  return Boolean(answer);
}

/** Open a game of a PGN file for analysis. Resolves to false if the player would rather not. */
export async function openPgn(game, file, number = 1, details = {}) {
  const opened = await ask(`chess/open-pgn?number=${number}`, file);
  return (await mayReplace(game)) && show(game, opened, details);
}

export async function openKept(game, id, cursor) {
  let stored = await keptGame(id);
  if (game.details.revision === stored.revision && game.details.id === stored.id && game.details.keptLine === mainLineOf(game.root)) {
    await game.visit(game.root.line[cursor] ?? game.root.line.at(-1)); // It is on the board already.
    return true;
  }
  if (!(await mayReplace(game))) return false;
  if (game.details.id === stored.id) stored = await keptGame(id); // The player may have just added to it.
  const details = { id: stored.id, revision: stored.revision, keptLine: String(stored.moves) };
  return show(game, await ask("chess/open-pgn", new Blob([stored.pgn])), details, cursor);
}

async function show(game, { fen, tags, nodes, warning }, details, cursor) {
  const root = treeOf(nodes, { given: true });
  const clock = root.line.some(({ notes }) => notes.clock !== undefined) ? clockOf(tags.TimeControl) : undefined;
  const [flipped, settings] = [ownSeat(tags) === 1, { ...game.settings, side: "both" }];
  await game.load({ fen, root, tags, details: { ...details, clock, savedAs: shapeOf(root) }, cursor, flipped, settings });
  notice(warning);
  return true;
}
