// A tab's game in its session storage, so that it outlasts a reload, and the preferences that all tabs share.

import { recall, remember } from "./dom.js";
import { flattened, Node, treeOf } from "./tree.js";

const FORMAT = 2;
const DEFAULT_PREFERENCES = { sound: true, advanced: false, coach: false };

export const preferences = () => ({ ...DEFAULT_PREFERENCES, ...recall("localStorage", "preferences") });

/** Remember a setting for every tab, if it is one of the preferences. */
export function prefer(name, value) {
  if (name in DEFAULT_PREFERENCES) remember("localStorage", "preferences", { ...preferences(), [name]: value });
}

export function save({ kind, root, line, setup, tags, details, cursor, flipped, paused, settings }) {
  const tree = { nodes: flattened(root), leaf: root.all().indexOf(line.at(-1)) };
  remember("sessionStorage", kind, { format: FORMAT, ...tree, setup, tags, details, cursor, flipped, paused, settings });
}

/** The fields of a Game; none if nothing was saved. */
export function restored(kind) {
  const { format, ...saved } = recall("sessionStorage", kind) ?? {};
  if (format === 1) return fromFormat1(saved);
  if (format !== FORMAT) return {};
  const { nodes, leaf, ...fields } = saved;
  return { ...fields, line: treeOf(nodes).all()[leaf].line };
}

/** Format 1 held one list of moves, and `shelved`: the game that a move in mid-game had cut off. */
function fromFormat1({ moves, shelved, ...fields }) {
  const [root, first] = [new Node(), shelved ?? { moves, tags: fields.tags }];
  root.extend(first.moves, { given: Object.keys(first.tags).length > 0 });
  return { ...fields, tags: first.tags, line: root.extend(moves).line };
}
