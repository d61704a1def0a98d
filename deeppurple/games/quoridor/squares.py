"""Every coordinate system of Quoridor, and sets of squares.

| name   | range | meaning                                                                 |
|--------|-------|-------------------------------------------------------------------------|
| square | 0-80  | 9 x rank + file, with a1 = 0. The first player walks north from rank 1. |
| corner | 0-63  | 8 x rank + file: the north-east corner of that square, a wall's middle  |
| action | 0-208 | a square; VERTICAL + a corner; HORIZONTAL + a corner                    |

A smaller board keeps these numbers and fills the part of the full board nearest a1.
"""

from typing import NamedTuple

from deeppurple.games.bits import has, lowest, without_lowest
from deeppurple.jit import helper

FULL_SIZE = 9
SIZES = (3, 5, 7, 9)
SQUARES = FULL_SIZE * FULL_SIZE
CORNERS_ACROSS = FULL_SIZE - 1
CORNERS = CORNERS_ACROSS * CORNERS_ACROSS

VERTICAL = SQUARES
HORIZONTAL = VERTICAL + CORNERS
ACTIONS = HORIZONTAL + CORNERS
MAX_ACTIONS = 5 + 2 * CORNERS

NORTH, SOUTH, EAST, WEST = FULL_SIZE, -FULL_SIZE, 1, -1
DIRECTIONS = (NORTH, SOUTH, EAST, WEST)

LOW_SQUARES = 7 * FULL_SIZE


class Squares(NamedTuple):
    """81 squares need two words. The split falls between ranks and spares the sign bit."""

    low: int  # Ranks 1 to 7.
    high: int  # Ranks 8 and 9.


@helper
def in_rank(files: int, first: int) -> Squares:
    """Lay the bits of `files` along one rank, starting at the square `first`."""
    if first < LOW_SQUARES:
        return Squares(files << first, 0)
    return Squares(0, files << (first - LOW_SQUARES))


@helper
def only(square: int) -> Squares:
    return in_rank(1, square)


@helper
def whole_rank(rank: int, size: int) -> Squares:
    return in_rank((1 << size) - 1, rank * FULL_SIZE)


@helper
def union(these: Squares, those: Squares) -> Squares:
    return Squares(these.low | those.low, these.high | those.high)


@helper
def common(these: Squares, those: Squares) -> Squares:
    return Squares(these.low & those.low, these.high & those.high)


@helper
def without(these: Squares, those: Squares) -> Squares:
    return Squares(these.low & ~those.low, these.high & ~those.high)


@helper
def is_empty(squares: Squares) -> bool:
    return squares.low | squares.high == 0


@helper
def holds(squares: Squares, square: int) -> bool:
    if square < LOW_SQUARES:
        return has(squares.low, square)
    return has(squares.high, square - LOW_SQUARES)


@helper
def take_first(squares: Squares) -> tuple[int, Squares]:
    """Return the lowest square, and the remaining squares."""
    if squares.low:
        return lowest(squares.low), Squares(without_lowest(squares.low), squares.high)
    return LOW_SQUARES + lowest(squares.high), Squares(0, without_lowest(squares.high))


@helper
def anchor(wall: int) -> int:
    """Return the square that names a wall. Of the four that it touches, it is the nearest to a1."""
    corner = (wall - VERTICAL) % CORNERS
    return corner + corner // CORNERS_ACROSS


@helper
def reflected(action: int, size: int, ranks: bool, files: bool) -> int:
    """Return the action with its ranks reversed, its files reversed, or both."""
    if action < VERTICAL:
        first, across, last = 0, FULL_SIZE, size - 1
    else:
        first = VERTICAL if action < HORIZONTAL else HORIZONTAL
        across, last = CORNERS_ACROSS, size - 2
    rank, file = divmod(action - first, across)
    return first + across * (last - rank if ranks else rank) + (last - file if files else file)
