"""Legal moves: steps, jumps, and walls that fit and leave both players a path."""

import numpy as np

from deeppurple.games.bits import shift_down, signed, wrapping_multiply
from deeppurple.games.quoridor.paths import UNREACHABLE, is_open, spread, with_wall
from deeppurple.games.quoridor.position import (
    QuoridorPosition,
    Walls,
    any_wall,
    including,
    is_lost,
    path_length,
    take_wall,
)
from deeppurple.games.quoridor.squares import (
    CORNERS_ACROSS,
    Squares,
    holds,
    is_empty,
    only,
    take_first,
    union,
    without,
)
from deeppurple.jit import helper

_FIRST_FILE = 0x0101010101010101
_LAST_FILE = signed(_FIRST_FILE << 7)


@helper
def _north(corners: int) -> int:
    return corners << CORNERS_ACROSS


@helper
def _south(corners: int) -> int:
    return shift_down(corners, CORNERS_ACROSS)


@helper
def _east(corners: int) -> int:
    return corners << 1 & ~_FIRST_FILE


@helper
def _west(corners: int) -> int:
    return shift_down(corners, 1) & ~_LAST_FILE


@helper
def _board_corners(size: int) -> int:
    one_file = _FIRST_FILE >> CORNERS_ACROSS * (CORNERS_ACROSS + 1 - size)
    return wrapping_multiply(one_file, (1 << (size - 1)) - 1)


@helper
def _two_of(first: int, second: int, third: int) -> int:
    return first & second | third & (first | second)


@helper
def pawn_moves(position: QuoridorPosition) -> Squares:
    maze, pawn, rival = position.maze, position.mover.pawn, position.rival.pawn
    targets = spread(maze, only(pawn))
    if holds(targets, rival):
        onward = rival - pawn
        straight = is_open(maze, rival, onward)
        targets = union(targets, only(rival + onward) if straight else spread(maze, only(rival)))
    return without(targets, union(only(pawn), only(rival)))


@helper
def fitting_walls(position: QuoridorPosition) -> Walls:
    """Return the walls that would neither overlap nor cross another."""
    vertical, horizontal = position.walls
    free = _board_corners(position.size) & ~(vertical | horizontal)
    return Walls(
        free & ~(_north(vertical) | _south(vertical)),
        free & ~(_east(horizontal) | _west(horizontal)),
    )


@helper
def _loop_closers(position: QuoridorPosition) -> Walls:
    """Return the walls that touch other walls, or the rim, at two of their three points.

    Only these can cut a pawn off from its goal, so only these need a path search.
    """
    vertical, horizontal = position.walls
    built = vertical | _north(vertical) | _south(vertical)
    built |= horizontal | _east(horizontal) | _west(horizontal)
    clear = _board_corners(position.size) & ~built
    return Walls(
        _two_of(~_north(clear), ~clear, ~_south(clear)),
        _two_of(~_east(clear), ~clear, ~_west(clear)),
    )


@helper
def legal_walls(position: QuoridorPosition) -> Walls:
    if position.mover.walls == 0:
        return Walls(0, 0)
    fitting, closers = fitting_walls(position), _loop_closers(position)
    legal = Walls(fitting.vertical & ~closers.vertical, fitting.horizontal & ~closers.horizontal)
    doubtful = Walls(fitting.vertical & closers.vertical, fitting.horizontal & closers.horizontal)
    while any_wall(doubtful):
        wall, doubtful = take_wall(doubtful)
        maze = with_wall(position.maze, wall)
        if max(path_length(maze, position.mover), path_length(maze, position.rival)) < UNREACHABLE:
            legal = including(legal, wall)
    return legal


@helper
def legal_actions(position: QuoridorPosition, actions: np.ndarray) -> int:
    """Write the legal actions in rising order and return how many there are."""
    if is_lost(position):
        return 0
    squares, walls, total = pawn_moves(position), legal_walls(position), 0
    while not is_empty(squares):
        actions[total], squares = take_first(squares)
        total += 1
    while any_wall(walls):
        actions[total], walls = take_wall(walls)
        total += 1
    return total
