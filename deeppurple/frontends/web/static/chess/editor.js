// The position editor: put pieces on an empty board, or move those of the position on show.

import { ask } from "../api.js";
import { byId, capitalised, html, setText } from "../dom.js";
import { kindOf, pictureOf, piecesOf, seatOf, squareAt } from "./board/squares.js";
import { BoardView } from "./board/view.js";
import { begin } from "./spar/new-game.js";
import { SEATS } from "./tags.js";

const USUAL = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const EMPTY = "8/8/8/8/8/8/8/8 w - - 0 1";
const PIECES = "KQRBNPkqrbnp";
const HOMES = { K: ["e1", "h1", "KR"], Q: ["e1", "a1", "KR"], k: ["e8", "h8", "kr"], q: ["e8", "a8", "kr"] };
const SHORTEST_DRAG = 6; // In pixels.

/** `playFrom(fen)` asks for the terms of a game. */
export function mountEditor(game, playFrom) {
  const [dialog, fen, turn, palette] = ["editor", "editor-fen", "editor-turn", "palette"].map(byId);
  const rights = [...byId("castling").querySelectorAll("input")];
  let [board, pieces] = [null, new Map()];
  let brush = null; // The piece that a click puts down. With none, a click picks one up.
  let lifted = null; // The square of the piece that a click has picked up.
  let wasDrag = false;

  const couldCastle = (right) => {
    const [king, rook, wanted] = HOMES[right];
    return pieces.get(king) + pieces.get(rook) === wanted;
  };

  function show() {
    board.show({ fen: placementOf(pieces) }, { flipped: game.flipped });
    board.showChoices([], lifted);
    for (const box of rights) box.disabled = !couldCastle(box.value);
    for (const button of palette.children) button.ariaPressed = button.value === brush;
    setText(byId("editor-message"), "");
  }

  function read(text) {
    const [placement, mover, castling = ""] = text.trim().split(/\s+/);
    const squares = placement.replace(/[1-8]/g, (count) => ".".repeat(count));
    if (!/^([.pnbrqk]{8}\/){7}[.pnbrqk]{8}$/i.test(squares)) return; // It is still being typed.
    [pieces, lifted, turn.value] = [piecesOf(placement), null, mover === "b" ? "b" : "w"];
    for (const box of rights) box.checked = castling.includes(box.value);
    show();
  }

  function write() {
    const castling = rights.filter((box) => box.checked && couldCastle(box.value)).map((box) => box.value);
    fen.value = `${placementOf(pieces)} ${turn.value} ${castling.join("") || "-"} - 0 1`;
    show();
  }

  /** Take whatever is on `from` off the board, and put `piece` on `to`. Either may be absent. */
  function move(piece, from, to) {
    pieces.delete(from);
    if (piece && to) pieces.set(to, piece);
    lifted = null;
    write();
  }

  function click({ target, detail }) {
    const { square } = target.dataset;
    if (!square || (detail && wasDrag)) return;
    if (brush) return move(pieces.get(square) === brush ? null : brush, square, square);
    if (lifted) return move(pieces.get(lifted), lifted, square);
    lifted = pieces.has(square) ? square : null;
    show();
  }

  function key(event) {
    const { square } = event.target.dataset;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (["Delete", "Backspace"].includes(event.key)) move(null, square);
    else if (event.key.length === 1 && PIECES.includes(event.key)) move(event.key, null, square);
  }

  /** A piece is dragged from the board or from the palette. Dropped off the board, it is gone. */
  function press({ target, button, pointerId, clientX: startX, clientY: startY }) {
    const source = target.closest("[data-square], #palette button");
    const [from, piece] = [source?.dataset.square, source?.value || pieces.get(source?.dataset.square)];
    wasDrag = false;
    if (!piece || button) return;
    const ghost = html("img", { class: "ghost", src: pictureOf(piece), alt: "", width: Math.round(board.grid.clientWidth / 8) });
    source.setPointerCapture(pointerId);
    source.onpointermove = ({ clientX, clientY }) => {
      wasDrag ||= Math.hypot(clientX - startX, clientY - startY) >= SHORTEST_DRAG;
      if (wasDrag && !ghost.isConnected) dialog.append(ghost);
      ghost.style.translate = `calc(${clientX}px - 50%) calc(${clientY}px - 50%)`;
    };
    source.onpointerup = source.onpointercancel = (event) => {
      source.onpointermove = source.onpointerup = source.onpointercancel = null;
      ghost.remove();
      if (!wasDrag || event.type === "pointercancel") return;
      const to = board.squareUnder(event);
      wasDrag = to !== from; // A finger that only rolled on its square has clicked it.
      if (wasDrag) move(piece, from, to);
    };
  }

  function tool(piece) {
    const name = `${SEATS[seatOf(piece)]} ${kindOf(piece)}`;
    const onclick = ({ detail }) => {
      if (detail && wasDrag) return;
      [brush, lifted] = [brush === piece ? null : piece, null];
      show();
    };
    return html("button", { value: piece, title: name, onclick }, html("img", { src: pictureOf(piece), alt: name, draggable: false }));
  }

  function open() {
    const element = html("div", { class: "board", role: "group", "aria-label": "Board: type a piece's letter on a square, or Delete" });
    byId("editor-board").replaceChildren(element);
    [board, brush] = [new BoardView(element), null];
    Object.assign(board.grid, { onclick: click, onkeydown: key });
    board.grid.oncontextmenu = (event) => {
      event.preventDefault();
      move(null, event.target.dataset.square);
    };
    read((fen.value = game.position.fen));
    dialog.showModal();
  }

  const reporting = (action) => () => action().catch((error) => setText(byId("editor-message"), capitalised(error.message)));

  async function analyse() {
    if (await begin(game, { fen: fen.value, seat: "both", flipped: game.flipped })) dialog.close();
  }

  async function play() {
    await ask("chess/positions", { fen: fen.value }); // An impossible position is refused while it can still be mended.
    dialog.close();
    playFrom(fen.value);
  }

  palette.replaceChildren(...[...PIECES].map(tool));
  dialog.onpointerdown = press;
  dialog.onclose = () => byId("editor-board").replaceChildren();
  for (const input of [turn, ...rights]) input.onchange = write;
  fen.oninput = () => read(fen.value);
  const actions = {
    "open-editor": open,
    "close-editor": () => dialog.close(),
    "editor-clear": () => read((fen.value = EMPTY)),
    "editor-usual": () => read((fen.value = USUAL)),
    "editor-analyse": reporting(analyse),
    "editor-play": reporting(play),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
}

/** The first field of a FEN. */
function placementOf(pieces) {
  const eight = [...Array(8).keys()];
  const rows = eight.map((row) => eight.map((column) => pieces.get(squareAt(column, row, false)) ?? " ").join(""));
  return rows.join("/").replace(/ +/g, (gap) => gap.length);
}
