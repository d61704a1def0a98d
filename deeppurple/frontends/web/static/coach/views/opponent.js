// An opponent's opening tree, and the lines in which they score worst. Every score is theirs.

import { ask } from "../../api.js";
import { ChessBoard } from "../../chess/board/widget.js";
import { byId, capitalised, html, setText } from "../../dom.js";
import { boardLink, counted, figure, gallery, otherSide, quiet, resultsBar, scoreOf } from "../parts.js";
import { get, latest } from "../server.js";
import { addressOf, go, state } from "../state.js";
import { Likeness } from "./likeness.js";

const [ARROWS, PAGE] = [4, 4];

export function mountOpponent() {
  let [side, moves] = ["white", []];
  const visit = (line, colour = side) => go("opponent", { side: colour, moves: line });
  const board = new ChessBoard(byId("tree-board"), { onMove: (move) => visit([...moves, move]) });
  const likeness = new Likeness(showLinks);

  function showLinks() {
    const fields = { moves: String(moves), side: otherSide(side) };
    byId("tree-links").replaceChildren(
      moves.length ? boardLink("Analyse this position", fields) : "",
      likeness.model ? boardLink("Play their likeness from here", { ...fields, likeness: likeness.model }) : "",
    );
  }

  const showTree = latest(async (signal, place) => {
    const wanted = [place.side === "black" ? "black" : "white", place.moves?.split(",").filter(Boolean) ?? []];
    const [tree, { positions }] = await Promise.all([
      get("tree", { player: state.opponent, side: wanted[0], moves: wanted[1] }, signal),
      ask("chess/positions", { moves: wanted[1] }, signal),
    ]);
    [side, moves] = wanted;
    const hadFocus = document.activeElement.closest("#branches, #tree-line, #spots");
    const isTheirTurn = positions.at(-1).turn === Number(side === "black");
    board.show(positions.at(-1), { flipped: side === "white", lastMove: moves.at(-1) });
    board.showArrows(tree.branches.slice(0, ARROWS).map(({ move, games }) => ({ move, share: games / tree.games })));
    for (const colour of ["white", "black"]) byId(`as-${colour}`).ariaPressed = colour === side;
    for (const id of ["tree-start", "tree-back"]) byId(id).ariaDisabled = !moves.length;
    const step = ({ name }, ply) => html("button", { onclick: () => visit(moves.slice(0, ply + 1)) }, (ply % 2 ? "" : `${ply / 2 + 1}. `) + name);
    byId("tree-line").replaceChildren(...positions.slice(1).map(step));
    setText(byId("tree-title"), !tree.games ? "None of their games goes on from here" : isTheirTurn ? "What they play" : "What they have faced");
    const facts = [tree.opening, tree.games && `${counted(tree.games, "game")}, in which they score ${scoreOf(tree.score)}`];
    setText(byId("tree-summary"), facts.filter(Boolean).join(" · "));
    byId("branches").replaceChildren(...tree.branches.map(branchOf));
    showLinks();
    if (hadFocus) (byId("branches").querySelector("button") ?? byId("tree-title")).focus({ preventScroll: true });
    if (hadFocus?.id === "spots") byId("tree").scrollIntoView();
  });

  function branchOf(branch) {
    const cells = [html("b", {}, branch.san), html("span", {}, counted(branch.games, "game")), resultsBar(branch), html("span", {}, scoreOf(branch.score))];
    return html("li", {}, html("button", { onclick: () => visit([...moves, branch.move]) }, ...cells));
  }

  const showSpots = latest(async (signal) => {
    const figures = (await get("weak-spots", { player: state.opponent }, signal)).spots.map(spotFigure);
    const about = figures.length ? "Lines in which they score well below their usual, the surest first." : "No line stands out; that takes more games.";
    const spots = gallery(figures.length, figures.slice(0, PAGE), (offset) => figures.slice(offset));
    byId("spots").replaceChildren(html("h2", {}, "Where they score worst"), quiet(about), spots);
  });

  for (const colour of ["white", "black"]) byId(`as-${colour}`).onclick = () => visit([], colour);
  byId("tree-start").onclick = () => visit([]);
  byId("tree-back").onclick = () => visit(moves.slice(0, -1));

  let [isStale, shown] = [true, null];
  state.addEventListener("change", () => (isStale = true));
  return (place) => {
    for (const id of ["tree", "spots", "likeness"]) byId(id).hidden = !state.opponent;
    byId("no-opponent").hidden = Boolean(state.opponent);
    // The line in the address was the last opponent's.
    const isAnother = shown !== null && shown !== state.opponent;
    if (isAnother) history.replaceState(null, "", addressOf("opponent"));
    shown = state.opponent;
    if (!state.opponent) return;
    showTree(isAnother ? {} : place);
    if (isStale) showSpots();
    isStale = false;
    likeness.show();
  };
}

function spotFigure({ side, moves, san, fen, opening, ...record }) {
  return figure(
    { fen, side: otherSide(side) },
    [{ move: moves.at(-1) }],
    html("p", {}, html("b", {}, `${scoreOf(record.score)} as ${capitalised(side)}`), ` in ${counted(record.games, "game")}`),
    resultsBar(record),
    quiet(opening),
    html("a", { href: addressOf("opponent", { side, moves }) }, san),
  );
}
