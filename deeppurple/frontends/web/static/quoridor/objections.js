// Why a move is not allowed. The server says which moves are legal; this only finds the words.

import { isWall } from "./geometry.js";

const either = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** For a `move` such as "e2" or "e3h" that is not legal in the position on show. */
export function objection(game, move, size) {
  const { legal, turn, walls_left } = game.position;
  if (!isWall(move)) return `Your pawn cannot reach ${move}. It can go to ${either.format(legal.filter((step) => !isWall(step)))}.`;
  const [file, rank] = cornerOf(move);
  if (Math.max(file, rank) >= size - 1) return `The wall ${move} would stick out of the board.`;
  if (!walls_left[turn]) return "You have no walls left.";
  for (const built of game.moves.slice(0, game.cursor).filter(isWall)) {
    const [files, ranks] = cornerOf(built).map((place, index) => Math.abs(place - [file, rank][index]));
    const [along, aside] = move[2] === "h" ? [files, ranks] : [ranks, files];
    if (built === move) return `The wall ${move} is built already.`;
    if (!along && !aside) return `The wall ${move} would cross ${built}.`;
    if (along === 1 && !aside && built[2] === move[2]) return `The wall ${move} would overlap ${built}.`;
  }
  return `The wall ${move} would leave a pawn with no way to its goal.`;
}

const cornerOf = (wall) => [wall.charCodeAt(0) - 97, Number(wall[1]) - 1];
