"""Move ordering. Most nodes end at their first move, so moves are generated in stages."""

import numpy as np

from deeppurple.engine.alphabeta.history import (
    MAX_HISTORY,
    find_threats,
    is_quiet,
    piece_to_of,
    quiet_history,
)
from deeppurple.engine.alphabeta.thread_data import ALL, TABLE_MOVE, Frame, Thread
from deeppurple.games.bits import has
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.position import Position, kind_at
from deeppurple.games.chess.see import VALUES, move_sees_at_least
from deeppurple.games.chess.squares import (
    BACK_RANKS,
    EVERYWHERE,
    NO_MOVE,
    QUEEN,
    forward,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.jit import helper, inlined

_GOOD_CAPTURE = 1 << 20  # The base of a good capture's ordering score. A bad one's is its negative.
_VICTIM_SCORE = MAX_HISTORY // 4  # It is added for each pawn that the victim is worth.
_MOVE_BITS = 16  # A waiting move is one word: its score, and then the move in these low bits.


@helper
def start_picking(frame: Frame, table_move: int) -> None:
    frame["table_move"] = table_move
    frame["stage"] = frame["waiting"] = frame["failed"] = 0


@inlined
def next_move(
    position: Position, last_stage: int, ply: int, stack: np.ndarray, thread: Thread
) -> tuple[int, int]:
    """Return the best move that is left, or NO_MOVE, and its ordering score."""
    frame = stack[ply]
    while True:
        if frame["waiting"]:
            moves, first = frame["moves"], 0
            word = moves[0]
            for index in range(1, frame["waiting"]):
                if moves[index] > word:
                    first, word = index, moves[index]
            if word > 0 or frame["stage"] == ALL:
                frame["waiting"] -= 1
                moves[first] = moves[frame["waiting"]]
                return word & (1 << _MOVE_BITS) - 1, word >> _MOVE_BITS
        if frame["stage"] >= last_stage:
            return NO_MOVE, 0
        frame["stage"] += 1
        _generate_stage(position, ply, stack, thread)


@inlined
def _generate_stage(position: Position, ply: int, stack: np.ndarray, thread: Thread) -> None:
    frame = stack[ply]
    first, moves = frame["table_move"], frame["moves"][frame["waiting"] :]
    promoting = forward(position.pawns & position.ours, position.turn) & BACK_RANKS
    origins, targets = EVERYWHERE, position.theirs | position.en_passant | promoting
    if frame["stage"] == TABLE_MOVE:
        if first == NO_MOVE:
            return
        origins, targets = 1 << origin_of(first), 1 << target_of(first)
    elif frame["stage"] == ALL:
        targets = ~targets
        find_threats(position, frame)
    elif targets != position.theirs:  # Other pieces go quietly where pawns promote or capture.
        find_threats(position, frame)
    kept = 0
    for move in moves[: legal_moves(position, origins, targets, moves)]:
        if (move == first) == (frame["stage"] == TABLE_MOVE):
            score = (
                2 * _GOOD_CAPTURE if move == first else _score(position, move, ply, stack, thread)
            )
            moves[kept] = score << _MOVE_BITS | move
            kept += 1
    frame["waiting"] += kept


@inlined
def _score(position: Position, move: int, ply: int, stack: np.ndarray, thread: Thread) -> int:
    """Quiet moves go by history and threats; captures by SEE, then MVV-LVA and capture history."""
    origin, target = origin_of(move), target_of(move)
    if is_quiet(position, move):
        frame, kind = stack[ply], kind_at(position, origin)
        escapes = has(frame["dangers"][kind], origin) - has(frame["dangers"][kind], target)
        return (
            quiet_history(position, move, ply, stack, thread)
            + thread["check_bonus"] * has(frame["checking"][kind], target)
            + thread["threat_bonus"] * escapes
            + thread["killer_bonus"] * (move == frame["killer"])
        )
    victim = kind_at(position, target)
    gain = _VICTIM_SCORE * (VALUES[victim] + VALUES[promotion_of(move)]) - kind_at(position, origin)
    good = move_sees_at_least(position, move, 0) and promotion_of(move) in (0, QUEEN)
    history = thread["capture_history"][victim, piece_to_of(position, move)]
    return (_GOOD_CAPTURE if good else -_GOOD_CAPTURE) + gain + history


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
    """Return the history part of a quiet move's ordering score, or 0 for any other move."""
    return move_score * (abs(move_score) < _GOOD_CAPTURE // 2)
