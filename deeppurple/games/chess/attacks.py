"""The squares that each kind of piece attacks."""

import numpy as np

from deeppurple.games.bits import (
    leading_zeros,
    lowest,
    shift_down,
    signed,
    without_lowest,
    wrapping_subtract,
)
from deeppurple.games.chess.squares import (
    BISHOP,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    WHITE,
    east,
    forward,
    west,
)
from deeppurple.jit import helper, inlined

_LINES = ((1, 0), (0, 1), (1, 1), (-1, 1))  # (file, rank) steps towards higher squares
_RANK, _FILE, _DIAGONAL, _ANTIDIAGONAL = range(4)
_KING_STEPS = (*_LINES, *((-files, -ranks) for files, ranks in _LINES))
_KNIGHT_STEPS = [(f, r) for f in (-2, -1, 1, 2) for r in (-2, -1, 1, 2) if abs(f) != abs(r)]


def _ray(square: int, files: int, ranks: int) -> list[int]:
    steps = [(square % 8 + files * n, square // 8 + ranks * n) for n in range(1, 8)]
    return [8 * rank + file for file, rank in steps if 0 <= file < 8 and 0 <= rank < 8]


def _bitboard(squares: list[int]) -> int:
    return signed(sum(1 << square for square in squares))


def _between() -> np.ndarray:
    table = np.zeros((64, 64), np.int64)
    for origin in range(64):
        for step in _KING_STEPS:
            ray = _ray(origin, *step)
            for distance, target in enumerate(ray):
                table[origin, target] = _bitboard(ray[:distance])
    return table


KNIGHT_ATTACKS, KING_ATTACKS = (
    np.array([_bitboard([to for step in steps for to in _ray(at, *step)[:1]]) for at in range(64)])
    for steps in (_KNIGHT_STEPS, _KING_STEPS)
)
BETWEEN = _between()  # Empty for squares that share no line.
_RAYS = np.array([[_bitboard(_ray(at, *step)) for step in _KING_STEPS] for at in range(64)])


@inlined
def _line_attacks(square: int, line: int, occupied: int) -> int:
    """One subtraction fills the bits between the nearest blockers on either side."""
    above, below = _RAYS[square, line], _RAYS[square, line + len(_LINES)]
    blockers_above = above & occupied
    blocker_below = 1 << (63 - leading_zeros(below & occupied | 1))
    return (above | below) & (blockers_above ^ wrapping_subtract(blockers_above, blocker_below))


@helper
def rook_attacks(square: int, occupied: int) -> int:
    return _line_attacks(square, _RANK, occupied) | _line_attacks(square, _FILE, occupied)


@helper
def bishop_attacks(square: int, occupied: int) -> int:
    rising = _line_attacks(square, _DIAGONAL, occupied)
    return rising | _line_attacks(square, _ANTIDIAGONAL, occupied)


@helper
def pawn_attacks(pawns: int, colour: int) -> int:
    ahead = forward(pawns, colour)
    return east(ahead) | west(ahead)


@helper
def and_ahead(squares: int, colour: int) -> int:
    """Return the squares, and all that lie before them on their files."""
    for places in (8, 16, 32):
        squares |= squares << places if colour == WHITE else shift_down(squares, places)
    return squares


@inlined
def piece_attacks(kind: int, colour: int, square: int, occupied: int) -> int:
    if kind == PAWN:
        return pawn_attacks(1 << square, colour)
    if kind == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if kind == BISHOP:
        return bishop_attacks(square, occupied)
    if kind == ROOK:
        return rook_attacks(square, occupied)
    if kind == QUEEN:
        return bishop_attacks(square, occupied) | rook_attacks(square, occupied)
    return KING_ATTACKS[square]


@helper
def group_attacks(kind: int, colour: int, squares: int, occupied: int) -> tuple[int, int]:
    """Return the squares that the pieces of one kind on `squares` attack at least once, and those
    that they attack at least twice."""
    if kind == PAWN:
        ahead = forward(squares, colour)
        return east(ahead) | west(ahead), east(ahead) & west(ahead)
    once = twice = 0
    while squares:
        attacks = piece_attacks(kind, colour, lowest(squares), occupied)
        twice |= once & attacks
        once |= attacks
        squares = without_lowest(squares)
    return once, twice
