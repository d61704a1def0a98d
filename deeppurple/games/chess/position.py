"""A position as an immutable value, and the questions asked of one."""

from typing import NamedTuple

import numpy as np

from deeppurple.games.bits import count, has, lowest, mix, reverse_bytes, without_lowest
from deeppurple.games.chess.attacks import (
    BETWEEN,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    bishop_attacks,
    pawn_attacks,
    rook_attacks,
)
from deeppurple.games.chess.squares import (
    BLACK,
    LIGHT_SQUARES,
    PAWN,
    WHITE,
)
from deeppurple.jit import helper, inlined


class Position(NamedTuple):
    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    kings: int
    ours: int  # The pieces of the player to move.
    theirs: int
    castling: int  # The rooks that may still castle.
    en_passant: int  # A bitboard; empty unless the capture is legal.
    turn: int
    halfmove_clock: int
    fullmove_number: int


POSITION_SIZE = len(Position._fields)


@helper
def load(row: np.ndarray) -> Position:
    return Position(
        row[0], row[1], row[2], row[3], row[4], row[5], row[6],
        row[7], row[8], row[9], row[10], row[11], row[12],
    )  # fmt: skip


@helper
def store(position: Position, row: np.ndarray) -> None:
    for field in range(POSITION_SIZE):
        row[field] = position[field]


@helper
def pieces(position: Position, kind: int) -> int:
    return position[kind - PAWN]


@helper
def kind_at(position: Position, square: int) -> int:
    """Each of the three bits of a kind is set for three kinds of piece."""
    return (
        has(position.pawns | position.bishops | position.queens, square)
        + 2 * has(position.knights | position.bishops | position.kings, square)
        + 4 * has(position.rooks | position.queens | position.kings, square)
    )


@helper
def side_of(position: Position, colour: int) -> int:
    return position.ours if position.turn == colour else position.theirs


@helper
def white_pieces(position: Position) -> int:
    return side_of(position, WHITE)


@inlined
def attackers(position: Position, square: int, occupied: int) -> int:
    """Return the pieces of both colours that attack `square` when only `occupied` squares block."""
    white = white_pieces(position)
    return occupied & (
        pawn_attacks(1 << square, BLACK) & position.pawns & white
        | pawn_attacks(1 << square, WHITE) & position.pawns & ~white
        | KNIGHT_ATTACKS[square] & position.knights
        | KING_ATTACKS[square] & position.kings
        | bishop_attacks(square, occupied) & (position.bishops | position.queens)
        | rook_attacks(square, occupied) & (position.rooks | position.queens)
    )


@inlined
def checkers(position: Position) -> int:
    king = lowest(position.kings & position.ours)
    return attackers(position, king, position.ours | position.theirs) & position.theirs


@inlined
def shields(position: Position, side: int) -> int:
    """Return pieces of either colour that alone stand between the king of `side` and an enemy
    slider."""
    king = lowest(position.kings & side)
    snipers = ~side & (
        rook_attacks(king, 0) & (position.rooks | position.queens)
        | bishop_attacks(king, 0) & (position.bishops | position.queens)
    )
    found = 0
    while snipers:
        blockers = BETWEEN[king, lowest(snipers)] & (position.ours | position.theirs)
        if count(blockers) == 1:
            found |= blockers
        snipers = without_lowest(snipers)
    return found


@helper
def insufficient_material(position: Position) -> bool:
    if position.pawns | position.rooks | position.queens:
        return False
    if position.knights:
        return count(position.knights | position.bishops) == 1
    return not (position.bishops & LIGHT_SQUARES and position.bishops & ~LIGHT_SQUARES)


@helper
def key(position: Position) -> int:
    """Return a hash that is equal for positions that count as repetitions of each other."""
    digest = mix(position.turn + 1, position.ours)
    digest = mix(digest, position.pawns | position.bishops | position.queens)
    digest = mix(digest, position.knights | position.bishops | position.kings)
    digest = mix(digest, position.rooks | position.queens | position.kings)
    return mix(digest, position.castling | position.en_passant)


@helper
def mirrored(position: Position) -> Position:
    """Return the same position with ranks reversed and colours swapped."""
    return Position(
        reverse_bytes(position.pawns),
        reverse_bytes(position.knights),
        reverse_bytes(position.bishops),
        reverse_bytes(position.rooks),
        reverse_bytes(position.queens),
        reverse_bytes(position.kings),
        reverse_bytes(position.ours),
        reverse_bytes(position.theirs),
        reverse_bytes(position.castling),
        reverse_bytes(position.en_passant),
        position.turn ^ 1,
        position.halfmove_clock,
        position.fullmove_number,
    )
