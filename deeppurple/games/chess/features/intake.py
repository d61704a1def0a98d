"""Many boards or FENs into states at once, for the encoder. Whatever is unusual or wrong takes
the slow way through `boards`, which knows what to say about it."""

from collections.abc import Sequence

import chess
import numpy as np

from deeppurple.games.chess.boards import board_from_fen, state_of
from deeppurple.games.chess.notation.fen import MAX_COUNTER, is_playable, read_fen
from deeppurple.games.chess.position import POSITION_SIZE, load
from deeppurple.games.chess.state import CAPTURED, HISTORY, HISTORY_MOVES
from deeppurple.jit import kernel

_WORDS = HISTORY + 1
_UNUSUAL = (0,) * _WORDS  # Has no king, so it is not playable.


def states_for_planes(positions: Sequence[chess.Board | str]) -> np.ndarray:
    """Return (N, HISTORY + 1) states: positions and their last moves, without the keys for
    repetition."""
    rows = [_UNUSUAL if isinstance(item, str) else _words(item) for item in positions]
    states = np.array(rows, np.uint64).reshape(-1, _WORDS).view(np.int64)
    fens = [item.encode(errors="replace") if isinstance(item, str) else b"" for item in positions]
    ends, fine = np.cumsum([0, *map(len, fens)]), np.empty(len(states), bool)
    _read_and_check(np.frombuffer(b"".join(fens), np.uint8), ends, states, fine)
    for row in np.flatnonzero(~fine).tolist():
        one = positions[row]
        board = board_from_fen(one) if isinstance(one, str) else one
        states[row] = state_of(board, repetitions=False)[:_WORDS]
    return states


def _words(board: chess.Board) -> tuple[int, ...]:
    turn, clock, number = board.turn, board.halfmove_clock, board.fullmove_number
    ours, passed = board.occupied_co[turn], board.ep_square
    if passed is not None and chess.BB_PAWN_ATTACKS[not turn][passed] & board.pawns & ours:
        return _UNUSUAL
    if board.chess960 or board.uci_variant != "chess" or not 0 <= clock + number <= MAX_COUNTER:
        return _UNUSUAL
    return (
        board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings,
        ours, board.occupied_co[not turn], board.clean_castling_rights(), 0,
        not turn, clock, number, _history(board),
    )  # fmt: skip


def _history(board: chess.Board) -> int:
    history = 0
    for move in board.move_stack[-HISTORY_MOVES:]:
        origin, target = move.from_square, move.to_square
        history = history << 16 | origin << 6 | target if origin != target else 0
    if history and not board.halfmove_clock:
        pawn_moved = move.promotion or board.pawns >> target & 1
        history |= 0 if pawn_moved and origin % 8 == target % 8 else CAPTURED
    return history


@kernel
def _read_and_check(
    text: np.ndarray, ends: np.ndarray, states: np.ndarray, fine: np.ndarray
) -> None:
    for row in range(len(states)):
        fen = text[ends[row] : ends[row + 1]]
        readable = not len(fen) or read_fen(fen, states[row, :POSITION_SIZE])
        fine[row] = readable and is_playable(load(states[row]))
