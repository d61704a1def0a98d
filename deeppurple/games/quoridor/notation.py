"""Quoridor in words and pictures. `e2` moves the pawn there; `e3h` and `e3v` are walls.

A wall touches four squares, and takes the name of the one nearest a1.
"""

from collections.abc import Mapping

import numpy as np

from deeppurple.games.quoridor.moves import fitting_walls
from deeppurple.games.quoridor.paths import map_distances, nearer
from deeppurple.games.quoridor.position import (
    PLY,
    Side,
    goal_squares,
    including,
    load,
    path_length,
)
from deeppurple.games.quoridor.squares import (
    ACTIONS,
    CORNERS,
    FULL_SIZE,
    HORIZONTAL,
    SQUARES,
    VERTICAL,
    anchor,
    only,
    take_first,
)
from deeppurple.jit import kernel

FILES = "abcdefghi"
_CELL = 3  # Characters across a square, and across a groove.


def _name(action: int) -> str:
    if action >= VERTICAL:
        return _name(anchor(action)) + ("v" if action < HORIZONTAL else "h")
    rank, file = divmod(action, FULL_SIZE)
    return f"{FILES[file]}{rank + 1}"


NAMES = tuple(_name(action) for action in range(ACTIONS))


def sides(state: np.ndarray) -> tuple[Side, Side]:
    """Return the first player's side, and then the second's."""
    position = load(state)
    return (
        (position.rival, position.mover) if position.ply % 2 else (position.mover, position.rival)
    )


def shortest_path(state: np.ndarray, seat: int) -> list[str]:
    """Return the squares of one shortest path to the goal, ignoring the other pawn."""
    distances, path = np.empty((2, SQUARES), np.int64)
    length = _trace(state, seat == state[PLY] % 2, distances, path)
    return [NAMES[square] for square in path[:length]]


def objection(state: np.ndarray, action: int, legal: np.ndarray) -> str:
    position = load(state)
    if action < VERTICAL:
        return f"the pawn can go to {', '.join(NAMES[step] for step in legal[legal < VERTICAL])}"
    if max(divmod(anchor(action), FULL_SIZE)) >= position.size - 1:
        return "the wall is off the board"
    if not position.mover.walls:
        return "no walls are left"
    if not _fits(state, action):
        return "it overlaps or crosses another wall"
    return "it would cut a pawn off from its goal"


def draw(state: np.ndarray, probabilities: Mapping[str, float]) -> str:
    """Draw the board. `42%` marks a likely step, and `42h` or `42v` the middle of a likely wall."""
    position = load(state)
    across = 2 * position.size - 1
    cells = {at: "" if at[0] % 2 or at[1] % 2 else "." for at in np.ndindex(across, across)}
    for wall in range(VERTICAL, ACTIONS):
        kind, corner = divmod(wall - VERTICAL, CORNERS)
        if position.walls[kind] >> corner & 1:
            row, column = _place(NAMES[wall])
            for offset in (-1, 0, 1):
                if wall >= HORIZONTAL:
                    cells[row, column + offset] = "=" * _CELL
                else:
                    cells[row + offset, column] = "|"
    summaries = []
    for seat, side in enumerate(sides(state)):
        cells[_place(NAMES[side.pawn])] = pawn = f"({seat + 1})"
        steps = len(shortest_path(state, seat))
        summaries.append(f"{pawn} steps to rank {side.goal + 1}: {steps}, walls left: {side.walls}")
    # Two walls can share a middle. Drawing the likelier one last leaves it on top.
    for move, share in sorted(probabilities.items(), key=lambda item: item[1]):
        if percent := min(round(100 * share), 99):
            cells[_place(move)] = f"{percent:2}{move[2:] or '%'}"

    files = "   " + (" " * _CELL).join(file.center(_CELL) for file in FILES[: position.size])
    lines = [files]
    for row in reversed(range(across)):
        label = "" if row % 2 else str(row // 2 + 1)
        lines.append(f"{label:3}" + "".join(cells[row, c].center(_CELL) for c in range(across)))
    return "\n".join(line.rstrip() for line in [*lines, files, *summaries])


def _place(move: str) -> tuple[int, int]:
    """Return a move's row and column. Squares are at even places, and grooves at odd ones."""
    is_wall = len(move) == 3
    return 2 * (int(move[1]) - 1) + is_wall, 2 * FILES.index(move[0]) + is_wall


@kernel
def _fits(state: np.ndarray, wall: int) -> bool:
    fitting = fitting_walls(load(state))
    return including(fitting, wall) == fitting


@kernel
def _trace(state: np.ndarray, for_mover: bool, distances: np.ndarray, path: np.ndarray) -> int:
    position = load(state)
    player = position.mover if for_mover else position.rival
    map_distances(position.maze, goal_squares(player), distances)
    square, length = player.pawn, path_length(position.maze, player)
    for index in range(length):
        square, _ = take_first(nearer(position.maze, only(square), distances, length - index - 1))
        path[index] = square
    return length
