"""What a game has taught the search: which moves tend to work, and how far the static eval errs.

History scores a quiet move by its squares, continuation history by the two moves before it, and
capture history a capture by its victim. Correction history is the static eval's usual error in
positions that share their pawns, one side's pieces or the last two moves with this one.
"""

import numpy as np

from deeppurple.engine.alphabeta.memory import prefetch
from deeppurple.engine.alphabeta.thread_data import CORRECTION_BITS, CORRECTIONS, Frame, Thread
from deeppurple.games.bits import count, has, rehashed, shift_down
from deeppurple.games.chess.features.threats import ONCE
from deeppurple.games.chess.moves import is_quiet
from deeppurple.games.chess.position import Position, kind_at
from deeppurple.games.chess.squares import POLICY_SIZE, origin_of, target_of
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.jit import helper, inlined

MAX_HISTORY = 8192
_CORRECTION_GRAIN = 96  # So many units of correction make one unit of score.
_MOST_GAIN, _TEMPO = 150, 40  # An ordinary move seems to lose the static eval a tempo.


@helper
def piece_to_of(position: Position, move: int) -> int:
    return 64 * (8 * position.turn + kind_at(position, origin_of(move))) + target_of(move)


@inlined
def history_place(position: Position, move: int, ply: int, thread: Thread) -> int:
    """A quiet move has an entry for each way that its two squares may be attacked."""
    threats = thread["attacks"][ply, position.turn ^ 1, ONCE]
    bucket = 4 * position.turn + 2 * has(threats, origin_of(move)) + has(threats, target_of(move))
    return POLICY_SIZE * bucket + move % POLICY_SIZE


@inlined
def quiet_history(
    position: Position, move: int, ply: int, stack: np.ndarray, thread: Thread
) -> int:
    piece_to = piece_to_of(position, move)
    return (
        thread["history"][history_place(position, move, ply, thread)]
        + thread["continuation_history"][stack[ply - 1]["piece_to"], piece_to]
        + thread["continuation_history"][stack[ply - 2]["piece_to"], piece_to]
    )


@inlined
def note_move(
    position: Position, move: int, count: int, ply: int, frame: Frame, thread: Thread
) -> None:
    """Record the move that is about to be searched, for the plies below to read and reward."""
    frame["piece_to"], frame["count"] = piece_to_of(position, move), count
    frame["history_place"] = is_quiet(position, move) * history_place(position, move, ply, thread)


@helper
def update_histories(
    position: Position, move: int, depth: int, ply: int, stack: np.ndarray, thread: Thread
) -> None:
    """Reward the move that caused a cutoff, and penalise those that were tried before it."""
    frame, quiet = stack[ply], is_quiet(position, move)
    bonus = min(thread["history_slope"] * depth - 50, thread["history_bonus"])
    malus = -int(bonus * thread["history_malus"])
    frame["killer"] = move if quiet else frame["killer"]
    _reward(position, move, bonus, ply, stack, thread)
    for failure in frame["failures"][: frame["failed"]]:
        if quiet or not is_quiet(position, failure):
            _reward(position, failure, malus, ply, stack, thread)


@helper
def reward_eval_gain(gain: int, ply: int, stack: np.ndarray, thread: Thread) -> None:
    """Reward the move that led here by the static eval that it gained for its side."""
    bonus = int(thread["eval_gain_weight"] * (min(max(gain, -_MOST_GAIN), _MOST_GAIN) + _TEMPO))
    _reward_last_move(bonus, ply, stack, thread)


@helper
def reward_unanswered(depth: int, ply: int, stack: np.ndarray, thread: Thread) -> None:
    """Reward the move that led to a fail low, and most if it came late in its order."""
    halves = 1 + (stack[ply - 1]["count"] > 6) + (depth > 5)
    _reward_last_move(thread["fail_low_slope"] * min(depth, 8) * halves // 2, ply, stack, thread)


@inlined
def _reward_last_move(bonus: int, ply: int, stack: np.ndarray, thread: Thread) -> None:
    above = stack[ply - 1]
    if above["history_place"]:
        _reward_quiet(above["history_place"], above["piece_to"], bonus, ply - 1, stack, thread)


@inlined
def _reward(
    position: Position, move: int, bonus: int, ply: int, stack: np.ndarray, thread: Thread
) -> None:
    piece_to = piece_to_of(position, move)
    if is_quiet(position, move):
        place = history_place(position, move, ply, thread)
        _reward_quiet(place, piece_to, bonus, ply, stack, thread)
    else:
        _gravitate(thread["capture_history"][kind_at(position, target_of(move))], piece_to, bonus)


@inlined
def _reward_quiet(
    place: int, piece_to: int, bonus: int, ply: int, stack: np.ndarray, thread: Thread
) -> None:
    _gravitate(thread["history"], place, bonus)
    for back in range(1, 3):
        _gravitate(thread["continuation_history"][stack[ply - back]["piece_to"]], piece_to, bonus)


@helper
def _gravitate(history: np.ndarray, index: int, bonus: int) -> None:
    """History gravity: the nearer an entry is to MAX_HISTORY, the less it gains."""
    history[index] += bonus - history[index] * abs(bonus) // MAX_HISTORY


@inlined
def prefetch_corrections(position: Position, ply: int, stack: np.ndarray, thread: Thread) -> None:
    """Find the position's entries in the correction history, note them in its frame, and start
    loading them."""
    places = stack[ply]["corrections"]
    places[0] = position.pawns + rehashed(position.pawns & position.ours)
    places[1] = (position.ours & ~position.pawns) + 3 * (position.ours & position.kings)
    places[2] = (position.theirs & ~position.pawns) + 3 * (position.theirs & position.kings)
    places[3] = stack[ply - 1]["piece_to"] + (stack[ply - 2]["piece_to"] << 16)
    for kind in range(CORRECTIONS):
        place = shift_down(rehashed(places[kind]), 64 - CORRECTION_BITS)
        places[kind] = place + (2 * kind + position.turn << CORRECTION_BITS)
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
