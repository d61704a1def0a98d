"""What a game has taught the search: which moves tend to work, and how far the static eval errs.

History scores a quiet move by its squares, continuation history by the two moves before it, and
capture history a capture by its victim. Correction history is the static eval's usual error in
positions that share their pawns, one side's pieces or the last two moves with this one.
"""

import numpy as np

from deeppurple.engine.alphabeta.memory import prefetch
from deeppurple.engine.alphabeta.thread_data import ALL, CORRECTION_SIZE, CORRECTIONS, Frame, Thread
from deeppurple.games.bits import count, has, lowest, mix
from deeppurple.games.chess.attacks import group_attacks, piece_attacks
from deeppurple.games.chess.moves import is_capture
from deeppurple.games.chess.position import Position, kind_at, pieces
from deeppurple.games.chess.squares import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    POLICY_SIZE,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.jit import helper, inlined

MAX_HISTORY = 8192
_CORRECTION_GRAIN = 96  # So many units of correction make one unit of score.


@helper
def is_quiet(position: Position, move: int) -> bool:
    return not (is_capture(position, move) or promotion_of(move))


@helper
def piece_to_of(position: Position, move: int) -> int:
    return 64 * (8 * position.turn + kind_at(position, origin_of(move))) + target_of(move)


@inlined
def find_threats(position: Position, frame: Frame) -> None:
    """Fill in what the scores of quiet moves depend on."""
    king, occupied = lowest(position.kings & position.theirs), position.ours | position.theirs
    frame["threats"] = 0
    for kind in range(PAWN, KING):
        frame["dangers"][kind] = frame["dangers"][KNIGHT] if kind == BISHOP else frame["threats"]
        attackers = pieces(position, kind) & position.theirs
        frame["threats"] |= group_attacks(kind, position.turn ^ 1, attackers, occupied)[0]
        frame["checking"][kind] = piece_attacks(kind, position.turn ^ 1, king, occupied)


@inlined
def quiet_history(
    position: Position, move: int, ply: int, stack: np.ndarray, thread: Thread
) -> int:
    piece_to = piece_to_of(position, move)
    return (
        thread["history"][_threat_bucket(position, move, stack[ply]), move % POLICY_SIZE]
        + thread["continuation_history"][stack[ply - 1]["piece_to"], piece_to]
        + thread["continuation_history"][stack[ply - 2]["piece_to"], piece_to]
    )


@helper
def update_histories(
    position: Position, move: int, depth: int, ply: int, stack: np.ndarray, thread: Thread
) -> None:
    """Reward the move that caused a cutoff, and penalise those that were tried before it."""
    frame, quiet = stack[ply], is_quiet(position, move)
    bonus = min(thread["history_slope"] * depth - 50, thread["history_bonus"])
    frame["killer"] = move if quiet else frame["killer"]
    if quiet and frame["stage"] != ALL:
        find_threats(position, frame)
    _reward(position, move, bonus, ply, stack, thread)
    for failure in frame["failures"][: frame["failed"]]:
        if quiet or not is_quiet(position, failure):
            _reward(position, failure, -bonus, ply, stack, thread)


@inlined
def _reward(
    position: Position, move: int, bonus: int, ply: int, stack: np.ndarray, thread: Thread
) -> None:
    piece_to = piece_to_of(position, move)
    if not is_quiet(position, move):
        _gravitate(thread["capture_history"][kind_at(position, target_of(move))], piece_to, bonus)
        return
    history = thread["history"][_threat_bucket(position, move, stack[ply])]
    _gravitate(history, move % POLICY_SIZE, bonus)
    for back in range(1, 3):
        _gravitate(thread["continuation_history"][stack[ply - back]["piece_to"]], piece_to, bonus)


@helper
def _threat_bucket(position: Position, move: int, frame: Frame) -> int:
    leaves, enters = has(frame["threats"], origin_of(move)), has(frame["threats"], target_of(move))
    return 4 * position.turn + 2 * leaves + enters


@helper
def _gravitate(history: np.ndarray, index: int, bonus: int) -> None:
    """History gravity: the nearer an entry is to MAX_HISTORY, the less it gains."""
    history[index] += bonus - history[index] * abs(bonus) // MAX_HISTORY


@inlined
def prefetch_corrections(position: Position, ply: int, stack: np.ndarray, thread: Thread) -> None:
    """Find the position's entries in the correction history, note them in its frame, and start
    loading them."""
    places = stack[ply]["corrections"]
    places[0] = mix(position.pawns, 3 * (position.pawns & position.ours))
    places[1] = mix(position.ours & ~position.pawns, 3 * (position.ours & position.kings))
    places[2] = mix(position.theirs & ~position.pawns, 3 * (position.theirs & position.kings))
    places[3] = mix(stack[ply - 1]["piece_to"], stack[ply - 2]["piece_to"] << 16)
    for kind in range(CORRECTIONS):
        places[kind] = places[kind] % CORRECTION_SIZE + (2 * kind + position.turn) * CORRECTION_SIZE
        prefetch(thread["correction_history"], places[kind])


@inlined
def corrected(raw: int, position: Position, frame: Frame, thread: Thread) -> int:
    """Return the static eval less its usual error. It fades as the fifty-move rule nears."""
    total = 0
    is_by_rule = min(count(position.ours), count(position.theirs)) == 1  # Against a bare king.
    for kind in range(0 if is_by_rule else CORRECTIONS):
        total += thread["correction_history"][frame["corrections"][kind]]
    score = raw + total // _CORRECTION_GRAIN
    return score * (2 * FIFTY_MOVES - position.halfmove_clock) // (2 * FIFTY_MOVES)


@helper
def update_corrections(error: int, depth: int, frame: Frame, thread: Thread) -> None:
    most = thread["correction_step"]
    for place in frame["corrections"]:
        _gravitate(thread["correction_history"], place, min(max(error * depth, -most), most))
