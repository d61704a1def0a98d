"""Syzygy endgame tables, which narrow the moves that a search has to choose among."""

import dataclasses
import logging
import math
import os
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import chess
import chess.syzygy

from deeppurple.engine.analysis import Analysis, Line
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.errors import DataError
from deeppurple.limit import Limit
from deeppurple.mcts.results import Wdl

WON = 2  # Results run from -2 to 2; at 1 and -1, the fifty-move rule makes a draw of it.
_MOST_PIECES = 7
_FIFTY_MOVES = 100
_PROBING_SHARE_OF_CLOCK = 0.1


class _SizedTables(chess.syzygy.Tablebase):
    """Tables that know the most pieces that they hold, which python-chess does not tell."""

    men = 0


class TableVerdict(NamedTuple):
    moves: list[chess.Move]
    wdl: Wdl


@dataclasses.dataclass
class TablebasePlayer(Player):
    """Within the tables, lets another player choose only among the moves that keep the result."""

    player: Player
    tables: chess.syzygy.Tablebase

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        started, watch = time.monotonic(), watch or SearchControl()
        verdict = self._consult(board, limit, list(filter(board.is_legal, only)), watch)
        limit = limit.after(time.monotonic() - started)
        # Within the tables every win would look alike, and the search has to find the mate.
        self.player.use_tables(None if verdict else self.tables)
        if not verdict:
            return self.player.analyse(board, limit, lines=lines, only=only, watch=watch)
        if report := watch.report:
            watch = dataclasses.replace(watch, report=lambda found: report(_known(found, verdict)))
        found = self.player.analyse(board, limit, lines=lines, only=verdict.moves, watch=watch)
        return _known(found, verdict)

    def _consult(
        self, board: chess.Board, limit: Limit, only: list[chess.Move], watch: SearchControl
    ) -> TableVerdict | None:
        allowed = math.inf if limit.seconds is None else limit.seconds
        if limit.clock is not None:
            allowed = min(allowed, _PROBING_SHARE_OF_CLOCK * limit.clock)
        deadline = time.monotonic() + allowed
        try:
            return consult(
                self.tables,
                board,
                only,
                lambda: watch.stop.is_set() or time.monotonic() >= deadline,
            )
        except DataError as error:
            logging.getLogger(__name__).warning("%s; searching without it", error)
            return None


def open_tables(folders: str) -> chess.syzygy.Tablebase:
    """Open the tables in `folders`, which are separated as in PATH."""
    tables = _SizedTables()
    for folder in filter(None, folders.split(os.pathsep)):
        try:
            path = Path(folder).expanduser()
            found = tables.add_directory(str(path))
        except (OSError, ValueError, RuntimeError) as cause:
            raise DataError(f"{folder}: {getattr(cause, 'strerror', cause)}") from cause
        if not found:
            raise DataError(f"{folder}: no .rtbw or .rtbz files here")
        tables.men = max([tables.men, *(len(file.stem) - len("v") for file in path.glob("*.rtbw"))])
    return tables


def most_men(tables: chess.syzygy.Tablebase) -> int:
    """Return the most pieces that a position in these tables may have."""
    return tables.men if isinstance(tables, _SizedTables) else _MOST_PIECES


def consult(
    tables: chess.syzygy.Tablebase,
    board: chess.Board,
    among: Collection[chess.Move] = (),
    give_up: Callable[[], bool] = lambda: False,
) -> TableVerdict | None:
    """Find the moves that keep the best result. All certain wins rank alike, so that the search can
    choose the quickest mate; after a repetition, only the quickest to make progress are kept.
    In a loss, the slowest are.

    Return None if the tables lack the position, or if `give_up` says so between two moves.
    """
    if board.occupied.bit_count() > most_men(tables) or board.castling_rights:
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
    return TableVerdict(
        [move for move in ranks if ranks[move] == best], (won, 1 - won - lost, lost)
    )


def _known(analysis: Analysis, verdict: TableVerdict) -> Analysis:
    """Put the tables' result in place of the search's guess."""

    def known(line: Line) -> Line:
        return dataclasses.replace(line, wdl=verdict.wdl, score=None)

    lines, choice = tuple(map(known, analysis.lines)), analysis.choice and known(analysis.choice)
    return dataclasses.replace(analysis, lines=lines, choice=choice, wdl=verdict.wdl)


def _has_repeated(board: chess.Board) -> bool:
    while board.move_stack and not board.is_repetition(2):
        board.pop()
    return bool(board.move_stack)


def _rank(tables: chess.syzygy.Tablebase, after: chess.Board, is_stalling: bool) -> tuple[int, int]:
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
