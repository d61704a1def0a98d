// The list of moves: the main line in two columns, with comments and variations between its rows.
// A right click on a move makes the game fire "menu".

import { byId, html } from "./dom.js";

const GLYPHS = { 1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!", 10: " =", 13: " ∞", 14: " ⩲", 15: " ⩱", 16: " ±", 17: " ∓", 18: " +−", 19: " −+" };
const MARKS = { good: "!", inaccuracy: "?!", mistake: "?", blunder: "??" };

/** The commands in a comment, such as [%clk 0:03:00], are for programs. */
export const COMMANDS = /\[%[^\]]*\]/g;
export const wordsOf = (comment = "") => comment.replace(COMMANDS, "").trim();

/** The number of a node's move, and the seat that made it. */
function numberIn(game, { ply }) {
  const { number, turn } = game.root.position;
  const plies = turn + ply - 1;
  return { number: number + (plies >> 1), turn: plies % 2 };
}

/** Such as "12… Qxb2". */
export function labelOf(game, node) {
  const { number, turn } = numberIn(game, node);
  return `${number}${turn ? "…" : "."} ${node.name}`;
}

export function mountMoves(game) {
  const list = byId("moves");
  let [buttons, listed] = [new Map(), {}];

  const numberOf = (node) => numberIn(game, node);

  function buttonOf(node, prefix = "") {
    const glyphs = MARKS[node.mark] ?? node.notes.nags?.map((nag) => GLYPHS[nag] ?? "").join("") ?? "";
    const attributes = {
      class: `seat-${numberOf(node).turn} ${node.mark ?? ""}`,
      tabindex: -1,
      onclick: () => game.visit(node),
      oncontextmenu: (event) => game.dispatchEvent(new CustomEvent("menu", { detail: { node, event } })),
    };
    return buttons.set(node, html("button", attributes, prefix + node.name + glyphs)).get(node);
  }

  function commentOf(text) {
    const words = wordsOf(text);
    return words ? [html("q", {}, words), " "] : [];
  }

  /** Everything that comes between a move and the next. */
  function asidesOf(node) {
    const variations = node === node.siblings[0] ? node.siblings.slice(1) : [];
    return [...commentOf(node.notes.comment), ...variations.map(variationFrom)];
  }

  function variationFrom(first) {
    const parts = commentOf(first.notes.intro);
    for (let node = first, isResumed = true; node; node = node.children[0]) {
      const [{ number, turn }, asides] = [numberOf(node), asidesOf(node)];
      parts.push(buttonOf(node, turn ? (isResumed ? `${number}… ` : "") : `${number}. `), ...asides);
      isResumed = asides.length > 0;
    }
    return html("div", { class: "variation" }, ...parts);
  }

  function rows() {
    const found = [];
    let row = null;
    for (const node of game.root.line) {
      const [{ number, turn }, asides] = [numberOf(node), asidesOf(node)];
      if (node.parent && (!row || !turn)) found.push((row = html("li", {}, html("span", {}, number))));
      if (node.parent) row.append(buttonOf(node));
      if (!asides.length) continue;
      found.push(html("li", { class: "aside" }, ...asides));
      row = null;
    }
    return found;
  }

  game.addEventListener("change", () => {
    const nodes = game.root.all();
    const shape = String(nodes.map(({ children, name, mark, notes }) => [children.length, name, mark, wordsOf(notes.comment), notes.nags]));
    if (shape !== listed.shape || nodes.some((node, index) => node !== listed.nodes[index])) {
      [buttons, listed] = [new Map(), { shape, nodes }];
      list.replaceChildren(...rows());
    }
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const [current, view] = [buttons.get(game.node), list.parentElement];
    current?.setAttribute("aria-current", "step");
    // Not scrollIntoView, which on a phone would scroll the board away.
    view.scrollTop = current ? current.offsetTop - view.clientHeight / 2 : 0;
  });
}
