// A game as a tree of variations. A node's first child continues its line; the others branch off.

export class Node {
  children = [];
  position = null; // From the server, once the node has been on the board.
  thought = null; // The latest report of a search here.

  /**
   * `notes` are saved with the move: its `name`, `comment`, `intro` (a comment before it), `nags`,
   * `clock`, who it was played `by`, and whether it is `given`, that is, not the player's to undo.
   */
  constructor(parent = null, move = null, notes = {}) {
    Object.assign(this, { parent, move, notes, ply: parent ? parent.ply + 1 : 0 });
  }

  get name() { return this.notes.name ?? this.move; }
  get isGiven() { return !this.parent || Boolean(this.notes.given); }
  get siblings() { return this.parent?.children ?? [this]; }

  /** The first move of the variation that this node is in; null on the main line. */
  get branch() {
    let node = this;
    while (node && node.siblings[0] === node) node = node.parent;
    return node;
  }

  /** From the root through this node, and on by first children to a leaf. */
  get line() {
    const line = [];
    for (let node = this; node; node = node.parent) line.push(node);
    line.reverse();
    for (let node = this.children[0]; node; node = node.children[0]) line.push(node);
    return line;
  }

  child(move) {
    return this.children.find((child) => child.move === move);
  }

  attach() {
    if (!this.siblings.includes(this)) this.siblings.push(this);
    return this;
  }

  detach() {
    this.parent.children = this.siblings.filter((sibling) => sibling !== this);
  }

  /** A sibling with the same move. PGN has no other way to write a variation that follows the last move. */
  repeated() {
    const known = this.siblings.find((sibling) => sibling !== this && sibling.move === this.move);
    return known ?? new Node(this.parent, this.move, { name: this.name, repeats: true });
  }

  /** Make the way to this node the main line. */
  promote() {
    for (let node = this; node.parent; node = node.parent) node.moveTo(0);
  }

  /** Take another place among the siblings. */
  moveTo(index) {
    this.parent.children = this.siblings.filter((sibling) => sibling !== this).toSpliced(index, 0, this);
  }

  /** Follow `moves` from here, adding those that are new; return the last node. */
  extend(moves, notes) {
    return moves.reduce((node, move) => node.child(move) ?? new Node(node, move, { ...notes }).attach(), this);
  }

  /** Take in the moves and comments of `other`, a fuller version of this tree. */
  merge(other) {
    const pairs = [[this, other]];
    for (const [own, theirs] of pairs) {
      Object.assign(own.notes, theirs.notes);
      const unmatched = [...own.children];
      for (const child of theirs.children) {
        const index = unmatched.findIndex(({ move }) => move === child.move);
        pairs.push([index < 0 ? new Node(own, child.move, { given: true }).attach() : unmatched.splice(index, 1)[0], child]);
      }
    }
  }

  /** This node and all below it, parents and earlier siblings first. */
  all() {
    const nodes = [this];
    for (const node of nodes) nodes.push(...node.children);
    return nodes;
  }
}

export const movesOf = (line) => line.slice(1).map(({ move }) => move);

/** The tree as the routes take it: a list that starts with the root, in which `parent` is an index. */
export function flattened(root) {
  const indices = new Map(root.all().map((node, index) => [node, index]));
  return [...indices.keys()].map(({ parent, move, notes }) => ({ ...notes, ...(parent && { parent: indices.get(parent), move }) }));
}

export function treeOf(list, sharedNotes) {
  const nodes = [];
  for (const { parent, move, ...notes } of list) nodes.push(new Node(nodes[parent], move, { ...notes, ...sharedNotes }).attach());
  return nodes[0];
}
