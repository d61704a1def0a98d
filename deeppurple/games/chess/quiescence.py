"""Playing out the captures in a position, so that a net is asked only about quiet ones."""

import numpy as np

from deeppurple.games.bits import has
from deeppurple.games.chess.exchange import VALUES, gains_at_least, material_lead
from deeppurple.games.chess.moves import is_capture, legal_moves, play
from deeppurple.games.chess.position import Position, checkers, kind_at
from deeppurple.games.chess.squares import (
    EVERYWHERE,
    PAWN,
    QUEEN,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.jit import helper, recursive

MATE = 1000  # In pawns.
MAX_PLIES = 8
_EVEN_TRADE_PLIES = 2  # Deeper than this, only captures that gain are tried.
_LAST_STEPS = (0xFF << 48, 0xFF << 8)  # By colour.
_URGENCY = 16  # A move's urgency is kept above its 16 bits.


@recursive
def settle(
    position: Position, alpha: int, beta: int, ply: int, moves: np.ndarray
) -> tuple[int, Position]:
    """The mover's material lead after the best forcing line, and where that line ends.

    An alpha-beta search of captures, promotions, check evasions and, first of all, checks.
    A line that changes nothing is not followed. `moves` is (MAX_PLIES, MAX_MOVES) scratch.
    """
    lead, in_check = material_lead(position), checkers(position) != 0
    if ply == MAX_PLIES or (lead >= beta and not in_check):
        return lead, position
    best, end = -MATE if in_check else lead, position
    count = _forcing_moves(position, in_check, ply, moves[ply])
    while count and best < beta:
        move = _pop_most_urgent(moves[ply, :count])
        count -= 1
        score, reached = settle(play(position, move), -beta, -max(alpha, best), ply + 1, moves)
        if -score > best:
            best, end = -score, reached
    return best, position if best == lead else end


@helper
def _forcing_moves(position: Position, in_check: bool, ply: int, moves: np.ndarray) -> int:
    promoters = position.pawns & position.ours & _LAST_STEPS[position.turn]
    targets = EVERYWHERE if in_check or promoters or ply == 0 else position.theirs
    count = 0
    for move in moves[: legal_moves(position, EVERYWHERE, targets, moves)]:
        if in_check or _is_forcing(position, move, ply):
            gain = VALUES[kind_at(position, target_of(move))] + VALUES[promotion_of(move)]
            moves[count] = (8 * gain - kind_at(position, origin_of(move))) << _URGENCY | move
            count += 1
    return count


@helper
def _is_forcing(position: Position, move: int, ply: int) -> bool:
    origin, target = origin_of(move), target_of(move)
    if promotion_of(move):
        return promotion_of(move) == QUEEN
    if is_capture(position, move):
        least = VALUES[PAWN] if ply >= _EVEN_TRADE_PLIES else 0
        if gains_at_least(position, origin, target, least):
            return True
    return ply == 0 and not has(position.kings, origin) and checkers(play(position, move)) != 0


@helper
def _pop_most_urgent(moves: np.ndarray) -> int:
    index = moves.argmax()
    move, moves[index] = moves[index], moves[-1]
    return move & ((1 << _URGENCY) - 1)
