"""A quiet move as the NNUE's move head sees it: its two ends, and eight facts about them.

A quiet move neither captures nor promotes. The facts are read from bitboards that are made once
for a position, so a move costs only a few bit tests.
"""

import numpy as np

from deeppurple.games.bits import has, lowest
from deeppurple.games.chess.attacks import group_attacks, piece_attacks
from deeppurple.games.chess.features.threats import ONCE, TWICE
from deeppurple.games.chess.position import Position, pieces
from deeppurple.games.chess.squares import BISHOP, KING, KNIGHT, PAWN
from deeppurple.jit import inlined

TARGET, ORIGIN = range(2)
ENDS = 2 * KING * 64

# For each kind of the mover's pieces, the squares where it would be
OUTRANKED = 0  # attacked by a cheaper piece,
ATTACKED = 1  # attacked at all,
GUARDED = 2  # guarded, if it stands there now,
SUPPORTED = 3  # guarded by another piece, if it moved there,
CHECKING = 4  # giving check,
THREATENING = 5  # or attacking a dearer or an unguarded piece.
SQUARE_MAPS = KING + 1, THREATENING + 1

# A move's facts are the bits of one number, the first highest, below the kind of its piece.
TARGET_FACTS = THREATENING, CHECKING, SUPPORTED, ATTACKED, OUTRANKED
ORIGIN_FACTS = GUARDED, ATTACKED, OUTRANKED
CASES = KING << len(TARGET_FACTS) + len(ORIGIN_FACTS)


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
        own[OUTRANKED] = 0 if kind == KING else theirs[PAWN] if kind == BISHOP else by_cheaper
        by_cheaper |= theirs[kind]
        own[ATTACKED], own[GUARDED] = theirs[ONCE], ours[ONCE]
        own[SUPPORTED] = ours[ONCE if kind == PAWN else TWICE]  # Other pieces attack where they go.
        own[CHECKING] = 0 if kind == KING else piece_attacks(kind, enemy, king, occupied)
        dearer &= ~(pieces(position, kind) | position.bishops * (kind == KNIGHT))
        # A piece of its own kind would attack it back, and that is no threat unless it is a pawn.
        victims = (dearer | unguarded) & ~(pieces(position, kind) * (kind != PAWN))
        own[THREATENING] = group_attacks(kind, enemy, victims, occupied)[0]


@inlined
def case_of(kind: int, origin: int, target: int, maps: np.ndarray) -> int:
    """Return which of the CASES a move is."""
    case = kind - PAWN
    for fact in TARGET_FACTS:
        case = 2 * case + has(maps[kind, fact], target)
    for fact in ORIGIN_FACTS:
        case = 2 * case + has(maps[kind, fact], origin)
    return case


@inlined
def end_of(end: int, kind: int, square: int, flip: int) -> int:
    """Return which of the ENDS a move's TARGET or ORIGIN is, in the mover's view."""
    return 64 * (KING * end + kind - PAWN) + (square ^ flip)
