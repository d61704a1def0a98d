"""How many puzzles a player solves."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

import chess

from deeppurple.limit import Limit
from deeppurple.measure.match.players import Fault, Watchdog
from deeppurple.measure.match.statistics import wilson
from deeppurple.measure.puzzles.suites import Puzzle

_RATING_BAND = 400


class Miss(NamedTuple):
    id: str
    fen: str  # Where the player went wrong.
    played: str  # A move, or a fault.
    wanted: str


class SolvedCount(TypedDict):
    puzzles: int
    solved: int
    share: float
    interval: list[float]


class SuiteResult(SolvedCount):
    by_rating: dict[str, SolvedCount]
    missed: list[dict[str, str]]  # The fields of each Miss.


def attempt(player: Watchdog, limit: Limit, puzzle: Puzzle) -> Miss | None:
    """Return None if the player finds every move. Where the solution mates, any mate will do."""
    board, best, follow_up = puzzle.board.copy(), puzzle.best, list(puzzle.follow_up)

    def miss(played: str) -> Miss:
        wanted = sorted(map(board.san, best)) or sorted(f"not {board.san(m)}" for m in puzzle.avoid)
        return Miss(puzzle.name, board.fen(), played, ", ".join(wanted) or f"#{puzzle.mate}")

    try:
        player.new_game(0)
        while True:
            move, analysis = player.analyse(board, limit)
            if puzzle.mate:
                claim = analysis.lines[0].mate if analysis.lines else None
                announced = 1 if _mates(board, move) else claim or 0
                return None if 0 < announced / puzzle.mate <= 1 else miss(board.san(move))
            if _mates(board, move) and any(_mates(board, right) for right in best):
                return None
            if move in puzzle.avoid or (best and move not in best):
                return miss(board.san(move))
            if not follow_up:
                return None
            board.push(move)
            board.push(follow_up.pop(0))
            best = frozenset([follow_up.pop(0)])
    except Fault as fault:
        return miss(str(fault))


def solve(
    player: Watchdog,
    limit: Limit,
    puzzles: Sequence[Puzzle],
    report: Callable[[], object] | None = None,
) -> SuiteResult:
    """Return the counts with 95% intervals, in all and by rating, and the puzzles missed."""
    misses, bands = [], dict[int, list[bool]]()
    for puzzle in puzzles:
        if miss := attempt(player, limit, puzzle):
            misses.append(miss._asdict())
        if puzzle.rating is not None:
            bands.setdefault(puzzle.rating // _RATING_BAND * _RATING_BAND, []).append(not miss)
        if report:
            report()
    by_rating = {
        f"{low}-{low + _RATING_BAND - 1}": count_solved(sum(solved), len(solved))
        for low, solved in sorted(bands.items())
    }
    counts = count_solved(len(puzzles) - len(misses), len(puzzles))
    return {**counts, "by_rating": by_rating, "missed": misses}


def count_solved(solved: int, puzzles: int) -> SolvedCount:
    share, interval = round(solved / puzzles, 4), wilson(solved, puzzles)
    return {"puzzles": puzzles, "solved": solved, "share": share, "interval": interval}


def _mates(board: chess.Board, move: chess.Move) -> bool:
    return board.san(move).endswith("#")
