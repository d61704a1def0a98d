"""The NNUE's threat inputs: what a hidden layer can hardly work out from where the pieces stand.

Each is a bitboard with few squares, so that a move changes few inputs. Every kind of threat has two
planes, White's and then Black's. docs/formats.md lists them.
"""

import numpy as np

from deeppurple.games.bits import lowest
from deeppurple.games.chess.attacks import (
    KNIGHT_ATTACKS,
    and_ahead,
    bishop_attacks,
    group_attacks,
    pawn_attacks,
    rook_attacks,
)
from deeppurple.games.chess.position import Position, pieces, shields, side_of
from deeppurple.games.chess.squares import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, forward
from deeppurple.jit import helper, inlined

HANGING = 0  # By kind, pawn to queen.
OUTRANKED = 5  # By kind, knight to queen: attacked by a cheaper piece.
SAFE_CHECKS = 9  # By kind, knight to queen.
KING_ZONE, WEAK_KING_ZONE, PINNED, PUSH_TARGETS, PASSED, FREE_PASSED, THREATS = range(13, 20)

# The squares that a player attacks: at all, then by each kind of piece, then twice or more.
ONCE, TWICE = 0, KING + 1
ATTACK_MAPS = 2, TWICE + 1


@inlined
def map_attacks(position: Position, attacks: np.ndarray) -> None:
    """Fill in `attacks`, of the shape ATTACK_MAPS."""
    for colour in range(2):
        _map_attacks(position, colour, attacks[colour])


@helper
def mark_threats(position: Position, attacks: np.ndarray, planes: np.ndarray) -> None:
    """Fill in 2 * THREATS `planes`, given the position's `attacks`."""
    for colour in range(2):
        side, ours, theirs = side_of(position, colour), attacks[colour], attacks[colour ^ 1]
        _mark_pieces(position, side, ours, theirs, planes[colour::2])
        _mark_kings(position, side, ours, theirs, planes[colour::2])
        _mark_pawns(position, colour, ours, theirs, planes[colour::2])


@inlined
def _map_attacks(position: Position, colour: int, attacks: np.ndarray) -> None:
    side, occupied, once, twice = side_of(position, colour), position.ours | position.theirs, 0, 0
    for kind in range(PAWN, KING + 1):
        attacks[kind], again = group_attacks(kind, colour, pieces(position, kind) & side, occupied)
        twice |= again | once & attacks[kind]
        once |= attacks[kind]
    attacks[ONCE], attacks[TWICE] = once, twice


@inlined
def _mark_pieces(
    position: Position, side: int, ours: np.ndarray, theirs: np.ndarray, planes: np.ndarray
) -> None:
    for kind in range(PAWN, KING):
        planes[HANGING + kind - PAWN] = pieces(position, kind) & side & theirs[ONCE] & ~ours[ONCE]
    below_rook = theirs[PAWN] | theirs[KNIGHT] | theirs[BISHOP]
    planes[OUTRANKED] = position.knights & side & theirs[PAWN]
    planes[OUTRANKED + 1] = position.bishops & side & theirs[PAWN]
    planes[OUTRANKED + 2] = position.rooks & side & below_rook
    planes[OUTRANKED + 3] = position.queens & side & (below_rook | theirs[ROOK])


@inlined
def _mark_kings(
    position: Position, side: int, ours: np.ndarray, theirs: np.ndarray, planes: np.ndarray
) -> None:
    king, occupied = lowest(position.kings & ~side), position.ours | position.theirs
    diagonal, straight = bishop_attacks(king, occupied), rook_attacks(king, occupied)
    safe = ~(side | theirs[ONCE])
    planes[SAFE_CHECKS] = ours[KNIGHT] & safe & KNIGHT_ATTACKS[king]
    planes[SAFE_CHECKS + 1] = ours[BISHOP] & safe & diagonal
    planes[SAFE_CHECKS + 2] = ours[ROOK] & safe & straight
    planes[SAFE_CHECKS + 3] = ours[QUEEN] & safe & (diagonal | straight)
    planes[KING_ZONE] = ours[ONCE] & theirs[KING]
    planes[WEAK_KING_ZONE] = ours[ONCE] & theirs[KING] & ~theirs[TWICE]
    planes[PINNED] = shields(position, side) & side


@inlined
def _mark_pawns(
    position: Position, colour: int, ours: np.ndarray, theirs: np.ndarray, planes: np.ndarray
) -> None:
    side, enemy = side_of(position, colour), side_of(position, colour ^ 1)
    pushed = forward(position.pawns & side, colour) & ~(side | enemy) & (ours[ONCE] | ~theirs[ONCE])
    planes[PUSH_TARGETS] = pawn_attacks(pushed, colour) & enemy & ~position.pawns
    advance = and_ahead(position.pawns & enemy, colour ^ 1)
    passed = position.pawns & side & ~(advance | pawn_attacks(advance, colour ^ 1))
    planes[PASSED] = passed
    planes[FREE_PASSED] = passed & ~forward(side | enemy | theirs[ONCE], colour ^ 1)
