"""Quiescence by material: playing out the captures, so that a net sees only quiet positions."""

import numpy as np

from deeppurple.games.bits import has, lowest
from deeppurple.games.chess.attacks import KNIGHT_ATTACKS, piece_attacks
from deeppurple.games.chess.moves import is_capture, legal_moves, play
from deeppurple.games.chess.position import Position, checkers, kind_at
from deeppurple.games.chess.see import VALUES, material_lead, move_sees_at_least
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
_FORCED_REPLIES, _CHECKING_PLIES = 2, 4
_LAST_STEPS = (0xFF << 48, 0xFF << 8)  # By colour.
_MOVE_BITS = 16  # A move's MVV-LVA score is kept above them.


@recursive
def settle(
    position: Position, alpha: int, beta: int, ply: int, checks: bool, moves: np.ndarray
) -> tuple[int, Position]:
    """Return the mover's material lead after the best forcing line, and where that line ends.

    An alpha-beta search of captures, promotions, check evasions and, if asked, `checks`, which go
    on while the replies are nearly forced.
    A line that changes nothing is not followed. `moves` is (MAX_PLIES, MAX_MOVES) scratch.
    """
    lead, in_check = material_lead(position), checkers(position) != 0
    if ply == MAX_PLIES or (lead >= beta and not in_check):
        return lead, position
    best, end = -MATE if in_check else lead, position
    count = _forcing_moves(position, in_check, ply, checks, moves[ply])
    check_again = in_check and count <= _FORCED_REPLIES and ply < _CHECKING_PLIES
    while count and best < beta:
        move = _pop_best(moves[ply, :count])
        count -= 1
        after = play(position, move)
        score, reached = settle(after, -beta, -max(alpha, best), ply + 1, check_again, moves)
        if -score > best:
            best, end = -score, reached
    return best, position if best == lead else end


@helper
def _forcing_moves(
    position: Position, in_check: bool, ply: int, checks: bool, moves: np.ndarray
) -> int:
    promoters = position.pawns & position.ours & _LAST_STEPS[position.turn]
    captures = position.theirs | position.en_passant
    targets = EVERYWHERE if in_check or promoters or checks else captures
    count = 0
    for move in moves[: legal_moves(position, EVERYWHERE, targets, moves)]:
        if in_check or _gains(position, move, ply) or (checks and _gives_check(position, move)):
            gain = VALUES[kind_at(position, target_of(move))] + VALUES[promotion_of(move)]
            moves[count] = (8 * gain - kind_at(position, origin_of(move))) << _MOVE_BITS | move
            count += 1
    return count


@helper
def _gains(position: Position, move: int, ply: int) -> bool:
    if promotion_of(move):
        return promotion_of(move) == QUEEN
    least = VALUES[PAWN] if ply >= _EVEN_TRADE_PLIES else 0
    return is_capture(position, move) and move_sees_at_least(position, move, least)


@helper
def _gives_check(position: Position, move: int) -> bool:
    """Most moves are ruled out first, for touching no line or knight's move to the king."""
    king = lowest(position.kings & position.theirs)
    lines = piece_attacks(QUEEN, position.turn, king, position.ours | position.theirs)
    near = has(lines, origin_of(move)) or has(lines | KNIGHT_ATTACKS[king], target_of(move))
    return near and checkers(play(position, move)) != 0


@helper
def _pop_best(moves: np.ndarray) -> int:
    index = moves.argmax()
    move, moves[index] = moves[index], moves[-1]
    return move & ((1 << _MOVE_BITS) - 1)
