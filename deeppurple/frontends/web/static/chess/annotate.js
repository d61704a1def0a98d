// The dialog for one move: its comment and mark, and promoting or deleting its variation.

import { byId, confirmed, setText } from "../dom.js";
import { COMMANDS, labelOf, wordsOf } from "../moves.js";
import { resultOf } from "./tags.js";

const isMoveMark = (nag) => nag >= 1 && nag <= 6; // From "!" to "?!". Higher ones judge the position.

export function mountAnnotate(game) {
  const [dialog, comment, mark] = ["annotate", "comment", "move-mark"].map(byId);
  let node = null; // The game may move on while the dialog is open.

  function open() {
    ({ node } = game);
    const { branch, parent, notes } = node;
    setText(byId("annotate-title"), parent ? labelOf(game, node) : "Before the first move");
    comment.value = wordsOf(notes.comment);
    mark.value = notes.nags?.find(isMoveMark) ?? "";
    mark.closest("label").hidden = !parent;
    // The main line of a game against the engine is the game itself, which only Undo takes back.
    byId("make-main").hidden = !branch || game.isLive;
    byId("promote").hidden = !branch || (becomesMain(branch) && game.isLive);
    byId("delete-move").hidden = !parent || (!branch && game.isLive);
    dialog.showModal();
  }

  function save() {
    const { comment: before = "", nags = [] } = node.notes;
    const words = comment.value.replace(/\s+/g, " ").trim();
    if (words === wordsOf(before) && mark.value === String(nags.find(isMoveMark) ?? "")) return;
    const marks = [...(mark.value ? [Number(mark.value)] : []), ...nags.filter((nag) => !isMoveMark(nag))];
    game.annotate(node, { comment: [words, ...(before.match(COMMANDS) ?? [])].join(" ").trim(), nags: marks });
  }

  /** A finished game whose moves change is no longer that game, so it loses its result and its place in the store. */
  async function mayChangeMainLine() {
    if (!resultOf(game.tags)) return true;
    const question = "This changes the moves of a finished game. Go on in a copy that has no result?";
    if (!(await confirmed(question, "Change a copy"))) return false;
    const { Termination, ...tags } = game.tags;
    Object.assign(game, { tags: { ...tags, Result: "*" }, details: { clock: game.details.clock } });
    return true;
  }

  async function rearrange(changesMainLine, change) {
    const { root } = game;
    if ((changesMainLine && !(await mayChangeMainLine())) || game.root !== root) return;
    game.details.isEdited = true;
    await game.visit(node);
    await change();
  }

  async function promote(toMainLine) {
    const { branch } = node;
    await rearrange(toMainLine || becomesMain(branch), () => {
      if (toMainLine) node.promote();
      else branch.moveTo(branch.siblings.indexOf(branch) - 1);
      game.root.line.filter(({ notes }) => notes.repeats).forEach(absorbTwin);
      return game.visit(node);
    });
  }

  const actions = {
    "save-comment": () => {},
    promote: () => promote(false),
    "make-main": () => promote(true),
    "delete-move": () => rearrange(!node.branch, () => game.remove(node)),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = () => {
      save();
      dialog.close();
      action();
    };
  }
  dialog.oncancel = save; // Escape must not throw away what was typed.
  comment.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byId("save-comment").click();
  };
  byId("open-annotate").onclick = open;
  game.addEventListener("menu", ({ detail }) => {
    detail.event.preventDefault();
    game.visit(detail.node).then(open);
  });
}

/** Whether one promotion would put this variation on the main line. */
const becomesMain = (branch) => branch.siblings[1] === branch && !branch.parent.branch;

/** A variation that repeated the game's last move needs no twin once it is the main line. */
function absorbTwin(node) {
  const twin = node.siblings.find((sibling) => sibling !== node && sibling.move === node.move && !sibling.children.length);
  node.notes = { ...twin?.notes, ...node.notes, repeats: undefined };
  twin?.detach();
}
