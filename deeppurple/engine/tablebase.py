"""Syzygy endgame tables, which narrow the moves that a search has to choose among."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, Protocol

import chess
import chess.syzygy

from deeppurple.errors import DataError

_MOST_PIECES = 7
_FIFTY_MOVES = 100
WON = 2  # Results run from -2 to 2; at 1 and -1, the fifty-move rule makes a draw of it.


class Tables(Protocol):
    """The part of python-chess's Tablebase that is used."""

    def probe_wdl(self, board: chess.Board) -> int: ...

    def get_dtz(self, board: chess.Board) -> int | None: ...


class Verdict(NamedTuple):
    moves: list[chess.Move]
    wdl: tuple[float, float, float]


def open_tables(folders: str) -> chess.syzygy.Tablebase:
    """The tables in `folders`, which are separated as in PATH."""
    tables = chess.syzygy.Tablebase()
    for folder in filter(None, folders.split(os.pathsep)):
        try:
            found = tables.add_directory(str(Path(folder).expanduser()))
        except (OSError, ValueError, RuntimeError) as cause:
            raise DataError(f"{folder}: {getattr(cause, 'strerror', cause)}") from cause
        if not found:
            raise DataError(f"{folder}: no .rtbw or .rtbz files here")
    return tables


def consult(
    tables: Tables,
    board: chess.Board,
    among: Collection[chess.Move] = (),
    give_up: Callable[[], bool] = lambda: False,
) -> Verdict | None:
    """The moves that keep the best result. All certain wins rank alike, so that the search can
    choose the quickest mate; after a repetition, only the quickest to make progress are kept.
    In a loss, the slowest are.

    None if the tables lack the position, or if `give_up` says so between two moves.
    """
    if board.occupied.bit_count() > _MOST_PIECES or board.castling_rights:
        return None
    board, ranks = board.copy(stack=board.halfmove_clock), {}
    is_stalling = _has_repeated(board.copy())
    for move in among or list(board.legal_moves):
        if give_up():
            return None
        board.push(move)
        try:
            ranks[move] = _rank(tables, board, is_stalling)
        except KeyError:
            return None
        except Exception as cause:  # What a damaged table raises is undefined.
            raise DataError(f"a Syzygy table for {board.fen()} is damaged: {cause}") from cause
        board.pop()
    if not ranks:
        return None
    best = max(ranks.values())
    won, lost = float(best[0] == WON), float(best[0] == -WON)
    return Verdict([move for move in ranks if ranks[move] == best], (won, 1 - won - lost, lost))


def _has_repeated(board: chess.Board) -> bool:
    while board.move_stack and not board.is_repetition(2):
        board.pop()
    return bool(board.move_stack)


def _rank(tables: Tables, after: chess.Board, is_stalling: bool) -> tuple[int, int]:
    """The result for the side that has just moved, and a tie-break; higher is better."""
    if after.is_checkmate():
        return WON, 1
    result = -tables.probe_wdl(after)
    if not result or after.is_repetition(3):
        return 0, 0
    # Plies to the next capture, pawn move or mate. Without DTZ files, only the result is known.
    plies = abs(tables.get_dtz(after) or 1) if after.halfmove_clock else 0
    if result == WON and after.halfmove_clock + plies < _FIFTY_MOVES and not is_stalling:
        return WON, 0  # With a ply to spare, as tables may round a distance down.
    sign = 1 if result > 0 else -1
    return (sign if after.halfmove_clock + plies > _FIFTY_MOVES else result), -sign * plies
