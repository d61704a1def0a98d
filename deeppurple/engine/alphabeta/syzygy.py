"""Syzygy tables inside the search, which calls back into python-chess to probe them.

A probe costs as much as a few hundred nodes, so only nodes with depth left make one.
"""

import ctypes
from typing import Any, cast

import chess
import chess.syzygy
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from deeppurple.engine.alphabeta.thread_data import MATE, TABLEBASE_WIN, Thread
from deeppurple.engine.tablebase import WON, most_men
from deeppurple.games.bits import count
from deeppurple.games.chess.position import Position, store
from deeppurple.games.chess.squares import WHITE
from deeppurple.jit import inlined

UNKNOWN = 2 * MATE
_LEAST_DEPTH = 5


def connect(tables: chess.syzygy.Tablebase | None, thread: Thread) -> object:
    """Have a thread probe these tables, or none. Keep the result for as long as it does."""
    thread["tablebase_men"] = most_men(tables) if tables else 0
    if not tables:
        return None

    @ctypes.CFUNCTYPE(ctypes.c_int64)
    def callback() -> int:
        try:
            return tables.probe_wdl(_board_of(Position(*thread["probed"].view("u8").tolist())))
        except Exception:  # A table is missing or damaged, and the search does without.
            return UNKNOWN

    thread["tablebase"] = ctypes.cast(callback, ctypes.c_void_p).value
    return callback


@inlined
def probe_tablebase(position: Position, depth: int, ply: int, thread: Thread) -> int:
    """Return a score, or UNKNOWN. The tables' results hold only while the fifty-move clock is at
    0."""
    is_due = depth >= _LEAST_DEPTH and not (position.halfmove_clock or position.castling)
    if not is_due or count(position.ours | position.theirs) > thread["tablebase_men"]:
        return UNKNOWN
    store(position, thread["probed"])
    result = _call(thread["tablebase"])
    return UNKNOWN if result == UNKNOWN else int(result / WON) * (TABLEBASE_WIN - ply)


def _board_of(position: Position) -> chess.Board:
    board = chess.Board(None)
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = position[:6]
    board.turn, board.occupied = position.turn == WHITE, position.ours | position.theirs
    board.occupied_co[board.turn] = position.ours
    board.occupied_co[not board.turn] = position.theirs
    board.ep_square = chess.lsb(position.en_passant) if position.en_passant else None
    return board


def _typed_call(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), []).as_pointer()
        return builder.call(builder.inttoptr(arguments[0], kind), [])

    return types.int64(types.int64), emit


_call = cast(Any, intrinsic(_typed_call))
