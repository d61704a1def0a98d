"""Static exchange evaluation (SEE): who gains if both sides keep capturing on one square."""

import numpy as np

from deeppurple.games.bits import count, has, lowest, without_lowest
from deeppurple.games.chess.position import Position, attackers, kind_at, pieces
from deeppurple.games.chess.squares import KING, PAWN, origin_of, target_of
from deeppurple.jit import helper

VALUES = np.array([0, 1, 3, 3, 5, 9, 100])  # In pawns, by piece kind.


@helper
def material_lead(position: Position) -> int:
    lead = 0
    for kind in range(PAWN, KING):
        on_board = pieces(position, kind)
        lead += VALUES[kind] * (count(on_board & position.ours) - count(on_board & position.theirs))
    return lead


@helper
def cheapest(position: Position, squares: int) -> int:
    """Return the square of the least valuable piece among `squares`; the lowest among equals."""
    kind = PAWN
    while not squares & pieces(position, kind):
        kind += 1
    return lowest(squares & pieces(position, kind))


@helper
def see_at_least(position: Position, origin: int, target: int, pawns: int) -> bool:
    """Return whether moving a piece of either colour nets `pawns` or more.

    Each side recaptures with its cheapest piece or stops. Pins, promotion and en passant are
    ignored; sliders behind a capturer join in.
    """
    side = position.ours if has(position.ours, origin) else position.theirs
    occupied = position.ours | position.theirs
    margin = VALUES[kind_at(position, target)] - pawns  # For whoever moved last.
    succeeds = False
    while margin >= 0:
        succeeds = not succeeds
        occupied ^= 1 << origin
        side = ~side
        margin = VALUES[kind_at(position, origin)] - margin - 1
        recapturers = attackers(position, target, occupied) & side if margin >= 0 else 0
        if not recapturers:
            break
        origin = cheapest(position, recapturers)
    return succeeds


@helper
def move_sees_at_least(position: Position, move: int, pawns: int) -> bool:
    """Return whether a legal move, which may capture en passant, nets `pawns` or more."""
    origin, target = origin_of(move), target_of(move)
    en_passant = has(position.en_passant, target) and has(position.pawns, origin)
    return see_at_least(position, origin, target, pawns - en_passant)


@helper
def hanging(position: Position, candidates: int, enemy: int) -> int:
    """Return those `candidates` that the cheapest attacker among `enemy` takes at a profit."""
    found = 0
    while candidates:
        square = lowest(candidates)
        capturers = attackers(position, square, position.ours | position.theirs) & enemy
        if capturers and see_at_least(position, cheapest(position, capturers), square, 1):
            found |= 1 << square
        candidates = without_lowest(candidates)
    return found
