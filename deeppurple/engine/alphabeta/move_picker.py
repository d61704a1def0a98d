"""Move ordering. Most nodes end at their first move, so moves are generated in stages.

The stages read the attack maps and the accumulator of their ply, so the static eval comes first.
"""

import numpy as np

from deeppurple.engine.alphabeta.history import MAX_HISTORY, piece_to_of, quiet_history
from deeppurple.engine.alphabeta.move_head import LOGIT_ONE, add_end_logits
from deeppurple.engine.alphabeta.thread_data import (
    ALL,
    GOOD_CAPTURES,
    MATE,
    Frame,
    Thread,
)
from deeppurple.engine.alphabeta.vectors import LANES, argmax_of_first
from deeppurple.games.bits import has
from deeppurple.games.chess.features.quiet_moves import CHECKS, case_of, map_squares
from deeppurple.games.chess.features.threats import ONCE
from deeppurple.games.chess.moves import is_quiet, legal_moves
from deeppurple.games.chess.position import Position, kind_at, pieces
from deeppurple.games.chess.see import VALUES, move_sees_at_least
from deeppurple.games.chess.squares import (
    BACK_RANKS,
    EVERYWHERE,
    KING,
    NO_MOVE,
    PAWN,
    QUEEN,
    forward,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.jit import helper, inlined

_GOOD_CAPTURE = 1 << 20  # The base of a good capture's ordering score. A bad one's is its negative.
_VICTIM_SCORE = MAX_HISTORY // 4  # It is added for each pawn that the victim is worth.
_LONGEST_LAG = 16 * LOGIT_ONE  # No quiet move lags further, so none is taken for a bad capture.
_MOVE_BITS = 16  # A waiting move is one word: its score, and then the move in these low bits.
_MOVE_MASK = (1 << _MOVE_BITS) - 1


@helper
def start_picking(frame: Frame, table_move: int, depth: int) -> None:
    frame["table_move"], frame["depth"] = table_move, depth
    frame["stage"] = frame["waiting"] = frame["failed"] = 0


@inlined
def next_move(
    position: Position, last_stage: int, ply: int, stack: np.ndarray, thread: Thread
) -> tuple[int, int]:
    """Return the best move that is left, or NO_MOVE, and its ordering score."""
    frame = stack[ply]
    while True:
        if frame["waiting"]:
            moves = frame["moves"]
            first = argmax_of_first(moves, frame["waiting"])
            for index in range(LANES, frame["waiting"]):
                first = index if moves[index] > moves[first] else first
            word = moves[first]
            if word > 0 or frame["stage"] == ALL:
                frame["waiting"] -= 1
                moves[first] = moves[frame["waiting"]]
                return word & _MOVE_MASK, word >> _MOVE_BITS
        if frame["stage"] >= last_stage:
            return NO_MOVE, 0
        frame["stage"] += 1
        if frame["stage"] == ALL:
            _add_quiet_moves(position, ply, stack, thread)
        elif frame["stage"] == GOOD_CAPTURES:
            _add_captures(position, ply, frame, thread)
        elif frame["table_move"] != NO_MOVE:
            _add_table_move(position, frame)


@inlined
def _add_table_move(position: Position, frame: Frame) -> None:
    """It may belong to another position, so it waits only if it is legal here."""
    first, moves = frame["table_move"], frame["moves"][:]
    for move in moves[: legal_moves(position, 1 << origin_of(first), 1 << target_of(first), moves)]:
        if move == first:
            _add(frame, move, 2 * _GOOD_CAPTURE)
            return


@inlined
def _add_captures(position: Position, ply: int, frame: Frame, thread: Thread) -> None:
    """Captures and promotions go by SEE, and then by MVV-LVA and capture history."""
    ours, theirs = thread["attacks"][ply, position.turn], thread["attacks"][ply, position.turn ^ 1]
    promoting = forward(position.pawns & position.ours, position.turn) & BACK_RANKS
    origins = position.pawns * (promoting | position.en_passant != 0)
    for kind in range(PAWN, KING):
        origins |= pieces(position, kind) * (ours[kind] & position.theirs != 0)
    origins |= position.kings * (ours[KING] & position.theirs & ~theirs[ONCE] != 0)
    if not origins:
        return
    moves, targets = frame["moves"][:], position.theirs | position.en_passant | promoting
    for move in moves[: legal_moves(position, origins, targets, moves)]:
        if move != frame["table_move"] and not is_quiet(position, move):
            victim, promotion = kind_at(position, target_of(move)), promotion_of(move)
            score = _VICTIM_SCORE * (VALUES[victim] + VALUES[promotion])
            score += thread["capture_history"][victim, piece_to_of(position, move)]
            score -= kind_at(position, origin_of(move))
            good = sees_at_least(position, move, 0, ply, thread) and promotion in (0, QUEEN)
            _add(frame, move, score + (_GOOD_CAPTURE if good else -_GOOD_CAPTURE))


@helper
def _add_quiet_moves(position: Position, ply: int, stack: np.ndarray, thread: Thread) -> None:
    """Quiet moves go by history, and by how far the move head puts each behind its favourite.

    Near the leaves only the head's facts count, since reading the hidden layer would not pay.
    """
    frame, logits, count = stack[ply], thread["logits"], 0
    moves, maps = frame["moves"][frame["waiting"] :], frame["square_maps"]
    map_squares(position, thread["attacks"][ply], maps)
    for move in moves[: legal_moves(position, EVERYWHERE, ~position.theirs, moves)]:
        origin = origin_of(move)
        case = case_of(kind_at(position, origin), origin, target_of(move), maps)
        score = (
            quiet_history(position, move, ply, stack, thread)
            + thread["check_bonus"] * has(case, CHECKS)
            + thread["killer_bonus"] * (move == frame["killer"])
        )
        moves[count], logits[count] = score << _MOVE_BITS | move, thread["case_logits"][case]
        count += is_quiet(position, move)
    if frame["depth"] >= thread["head_depth"]:
        add_end_logits(position, moves[:count], ply, thread)
    highest = -MATE * LOGIT_ONE
    for logit in logits[:count]:
        highest = max(highest, logit)
    kept = 0
    for index, word in enumerate(moves[:count]):
        lag = min(highest - logits[index], _LONGEST_LAG)
        score = thread["head_offset"] - thread["head_weight"] * lag // LOGIT_ONE
        moves[kept] = word + (score << _MOVE_BITS)
        kept += word & _MOVE_MASK != frame["table_move"]
    frame["waiting"] += kept


@inlined
def _add(frame: Frame, move: int, score: int) -> None:
    frame["moves"][frame["waiting"]] = score << _MOVE_BITS | move
    frame["waiting"] += 1


@inlined
def checks_directly(position: Position, move: int, frame: Frame) -> bool:
    """Return whether the piece that makes a quiet move gives check, once those are generated."""
    return has(frame["square_maps"][kind_at(position, origin_of(move)), CHECKS], target_of(move))


@inlined
def sees_at_least(position: Position, move: int, pawns: int, ply: int, thread: Thread) -> bool:
    """SEE, cut short for a move that can lose nothing: neither of its squares is attacked."""
    ends = 1 << origin_of(move) | 1 << target_of(move)
    is_safe = pawns <= 0 and not ends & thread["attacks"][ply, position.turn ^ 1, ONCE]
    return is_safe or move_sees_at_least(position, move, pawns)


@helper
def skip_quiet_moves(frame: Frame) -> None:
    """Leave only the losing captures to be picked."""
    kept = 0
    for word in frame["moves"][: frame["waiting"]]:
        frame["moves"][kept] = word
        kept += word >> _MOVE_BITS < -_GOOD_CAPTURE // 2
    frame["stage"], frame["waiting"] = ALL, kept


@helper
def note_failure(frame: Frame, move: int) -> None:
    frame["failures"][frame["failed"]] = move
    frame["failed"] += 1


@helper
def is_promising(move_score: int) -> bool:
    """Return whether an ordering score belongs to the table's move or to a good capture."""
    return move_score > _GOOD_CAPTURE // 2


@helper
def history_in(move_score: int) -> int:
    """Return a quiet move's ordering score, or 0 for any other move."""
    return move_score * (abs(move_score) < _GOOD_CAPTURE // 2)
