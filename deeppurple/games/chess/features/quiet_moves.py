"""A quiet move as the NNUE's move head sees it: its two ends, and eight facts about them.

A quiet move neither captures nor promotes. The facts are read from bitboards that are made once
for a position, so a move costs only a few bit tests.
"""

import numpy as np

from deeppurple.games.bits import has_each, lowest
from deeppurple.games.chess.attacks import group_attacks, piece_attacks
from deeppurple.games.chess.features.threats import ONCE, TWICE
from deeppurple.games.chess.position import Position, pieces
from deeppurple.games.chess.squares import BISHOP, KING, KNIGHT, PAWN
from deeppurple.jit import inlined

TARGET, ORIGIN = range(2)
ENDS = 2 * KING * 64

# The facts are the bits of a byte. At its origin, the piece is attacked by a cheaper one, attacked
# at all, or guarded. At its target it would be the same, would check, or would threaten a dearer
# or an unguarded piece.
WAS_OUTRANKED, WAS_ATTACKED, WAS_GUARDED, OUTRANKED, ATTACKED, GUARDED, CHECKS, THREATENS = range(8)
FACTS = 8
CASES = KING << FACTS  # The facts, below the kind of the piece.
SQUARE_MAPS = KING + 1, FACTS  # By kind, the squares on which each fact holds.
_OF_ORIGIN = (1 << OUTRANKED) - 1


@inlined
def map_squares(position: Position, attacks: np.ndarray, maps: np.ndarray) -> None:
    """Fill in `maps`, of the shape SQUARE_MAPS, from the position's ATTACK_MAPS."""
    enemy, occupied = position.turn ^ 1, position.ours | position.theirs
    ours, theirs = attacks[position.turn], attacks[enemy]
    king = lowest(position.kings & position.theirs)
    by_cheaper, dearer = 0, position.theirs & ~position.kings
    unguarded = dearer & ~theirs[ONCE]
    for kind in range(PAWN, KING + 1):
        own = maps[kind]
        outranking = 0 if kind == KING else theirs[PAWN] if kind == BISHOP else by_cheaper
        by_cheaper |= theirs[kind]
        own[WAS_OUTRANKED] = own[OUTRANKED] = outranking
        own[WAS_ATTACKED] = own[ATTACKED] = theirs[ONCE]
        # Any piece but a pawn attacks its own target, so a guard must attack it a second time.
        own[WAS_GUARDED], own[GUARDED] = ours[ONCE], ours[ONCE if kind == PAWN else TWICE]
        own[CHECKS] = 0 if kind == KING else piece_attacks(kind, enemy, king, occupied)
        dearer &= ~(pieces(position, kind) | position.bishops * (kind == KNIGHT))
        # A piece of its own kind would attack it back, and that is no threat unless it is a pawn.
        victims = (dearer | unguarded) & ~(pieces(position, kind) * (kind != PAWN))
        own[THREATENS] = group_attacks(kind, enemy, victims, occupied)[0]


@inlined
def case_of(kind: int, origin: int, target: int, maps: np.ndarray) -> int:
    """Return which of the CASES a move is."""
    facts = has_each(maps[kind], origin) & _OF_ORIGIN | has_each(maps[kind], target) & ~_OF_ORIGIN
    return kind - PAWN << FACTS | facts


@inlined
def end_of(end: int, kind: int, square: int, flip: int) -> int:
    """Return which of the ENDS a move's TARGET or ORIGIN is, in the mover's view."""
    return 64 * (KING * end + kind - PAWN) + (square ^ flip)
