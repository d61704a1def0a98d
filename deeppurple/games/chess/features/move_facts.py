"""What a person notices about a move without calculating: its piece, captures, what it hangs."""

import numpy as np

from deeppurple.games.bits import count, lowest
from deeppurple.games.chess.moves import is_capture, play
from deeppurple.games.chess.position import Position, attackers, checkers, kind_at, load, pieces
from deeppurple.games.chess.see import VALUES, cheapest, hanging, material_lead, see_at_least
from deeppurple.games.chess.squares import (
    KING,
    NO_MOVE,
    NO_PIECE,
    PAWN,
    QUEEN,
    WHITE,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.games.chess.state import CAPTURED, HISTORY, earlier_move
from deeppurple.jit import helper, kernel

MOVE_FACTS = 33


def move_facts(states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return (N, K, MOVE_FACTS) numbers of about -1 to 1, for (N, K) legal `moves` or NO_MOVE."""
    facts = np.zeros((*moves.shape, MOVE_FACTS), np.float32)
    _describe(np.ascontiguousarray(states), np.ascontiguousarray(moves), facts)
    return facts


@kernel
def _describe(states: np.ndarray, moves: np.ndarray, facts: np.ndarray) -> None:
    for row in range(len(moves)):
        position = load(states[row])
        for column, move in enumerate(moves[row]):
            if move != NO_MOVE:
                own = facts[row, column]
                _describe_move(position, move, own[:17])
                _describe_sequence(states[row, HISTORY], move, own[17:22])
                _describe_threats(position, move, own[22:29])
                _describe_position(position, own[29:])


@helper
def _distance(one: int, other: int) -> int:
    return max(abs(one % 8 - other % 8), abs(one // 8 - other // 8))


@helper
def _describe_move(position: Position, move: int, facts: np.ndarray) -> None:
    origin, target = origin_of(move), target_of(move)
    kind, victim = kind_at(position, origin), kind_at(position, target)
    their_king = lowest(position.kings & position.theirs)
    facts[kind - PAWN] = 1
    facts[6] = is_capture(position, move)
    facts[7] = VALUES[victim] / 5
    facts[8] = VALUES[victim] == VALUES[kind]  # A trade.
    facts[9] = see_at_least(position, origin, target, 0)
    facts[10] = see_at_least(position, origin, target, 1)
    facts[11] = (target // 8 - origin // 8) / (3 if position.turn == WHITE else -3)  # Forwards.
    facts[12] = _distance(origin, target) / 4
    facts[13] = _distance(target, their_king) / 4
    facts[14] = kind == KING and _distance(origin, target) == 2  # Castling.
    facts[15] = promotion_of(move) == QUEEN
    facts[16] = promotion_of(move) not in (NO_PIECE, QUEEN)


@helper
def _describe_sequence(history: int, move: int, facts: np.ndarray) -> None:
    theirs, ours = earlier_move(history, 0), earlier_move(history, 1)
    if theirs != NO_MOVE:
        facts[0] = history & CAPTURED != 0
        facts[1] = target_of(move) == target_of(theirs)  # Takes the piece that has just moved.
        facts[2] = 1 - _distance(target_of(move), target_of(theirs)) / 7
    if ours != NO_MOVE and origin_of(move) == target_of(ours):
        facts[3] = 1  # The same piece again,
        facts[4] = target_of(move) == origin_of(ours)  # and back to where it was.


@helper
def _describe_threats(position: Position, move: int, facts: np.ndarray) -> None:
    after = play(position, move)
    facts[0] = checkers(after) != 0
    facts[1] = hanging(position, 1 << origin_of(move) & ~position.kings, position.theirs) != 0
    prey = hanging(after, after.ours & ~after.kings, after.theirs)
    if prey:
        facts[2] = VALUES[kind_at(after, _dearest(after, prey))] / 5
    hung = hanging(after, after.theirs & ~after.kings, after.ours)
    if hung:
        loose = _dearest(after, hung)
        # People overlook a capture that comes from afar, or backwards, or on another square.
        hunter = cheapest(after, attackers(after, loose, after.ours | after.theirs) & after.ours)
        facts[3] = VALUES[kind_at(after, loose)] / 5
        facts[4] = _distance(hunter, loose) / 4
        facts[5] = (loose // 8 - hunter // 8) / (3 if after.turn == WHITE else -3)
        facts[6] = target_of(move) == loose


@helper
def _dearest(position: Position, squares: int) -> int:
    """Return the square of the most valuable piece among `squares`."""
    kind = QUEEN
    while not squares & pieces(position, kind):
        kind -= 1
    return lowest(squares & pieces(position, kind))


@helper
def _describe_position(position: Position, facts: np.ndarray) -> None:
    facts[0] = checkers(position) != 0
    facts[1] = min(max(material_lead(position) / 5, -2), 2)
    facts[2] = count((position.ours | position.theirs) & ~position.pawns) / 8 - 1
    facts[3] = count(position.pawns) / 8 - 1
