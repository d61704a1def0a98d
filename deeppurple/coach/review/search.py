"""Searching among chosen moves, with the scores put on Lichess's scale of winning chances."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import chess
import numpy as np

from deeppurple.coach.review.material import after
from deeppurple.engine.analysis import Line
from deeppurple.engine.player import Player
from deeppurple.errors import DeepPurpleError
from deeppurple.limit import Limit
from deeppurple.mcts.results import Wdl

LINE_PLIES = 12
LOGITS_A_CENTIPAWN = 0.00368208  # Lichess's constant, for Stockfish's centipawns.
# Our search's centipawns, and Stockfish's in the same positions of club games. In an ending, a
# small edge is more often a draw. Scores and numbers of pieces in between are interpolated. The
# knots are those of `benchmarks/coach.py scale`, smoothed, and made a tenth steeper in a close
# game, because a fit to noisy scores understates the differences between them.
OUR_CENTIPAWNS = (0, 50, 100, 150, 200, 275, 350, 450, 570, 900, 1300, 3000)
FEW_PIECES, MANY_PIECES = 12, 26  # Kings and pawns count.
_WITH_FEW = (0, 10, 55, 170, 280, 350, 430, 460, 500, 560, 640, 1000)
_WITH_MANY = (0, 58, 120, 180, 235, 335, 400, 510, 560, 720, 860, 1000)
_DECISIVE_CENTIPAWNS = 1000  # Lichess counts no advantage as greater.
_SHORTEST_LINE = 8


class ScoredLine(NamedTuple):
    """A line of best play, judged from the side of the player who starts it."""

    moves: tuple[chess.Move, ...]
    centipawns: int  # On Lichess's scale.
    mate: int | None  # Moves to a proven mate; negative if the mover is mated.
    wdl: Wdl  # The engine's own odds.
    depth: int = 0  # Of an alpha-beta search.
    visits: int = 0  # Of MCTS.

    @property
    def move(self) -> chess.Move:
        return self.moves[0]

    @property
    def chances(self) -> float:
        """The winning chances, from 0 to 1."""
        if self.mate:
            return float(self.mate > 0)
        return 1 / (1 + math.exp(-LOGITS_A_CENTIPAWN * self.centipawns))

    @property
    def rank(self) -> tuple[float, float]:
        """A sort key: the chances, and then the quickest mate or the slowest of being mated."""
        return self.chances, 1 / self.mate if self.mate else 0.0

    def white_score(self, mover: chess.Color) -> str:
        """Write the score in pawns, or as #3 for a mate, as PGN's %eval does."""
        sign = 1 if mover else -1
        return f"#{sign * self.mate}" if self.mate else f"{sign * self.centipawns / 100:+.2f}"

    def preceded_by(self, move: chess.Move) -> "ScoredLine":
        """Return the line from the side of the opponent, who leads into it with `move`."""
        mate = self.mate and (self.mate < 0) - self.mate
        moves = (move, *self.moves)[:LINE_PLIES]
        return ScoredLine(moves, -self.centipawns, mate, self.wdl[::-1], self.depth)


def last_line(move: chess.Move, is_mate: bool) -> ScoredLine:
    """Return the line of a move that ends the game, in mate or in a draw."""
    if is_mate:
        return ScoredLine((move,), _DECISIVE_CENTIPAWNS, 1, (1.0, 0.0, 0.0))
    return ScoredLine((move,), 0, None, (0.0, 1.0, 0.0))


@dataclass(frozen=True)
class Analyst:
    """Asks a player for scores. Threads may not share one."""

    player: Player
    is_ours: bool = True  # Another engine's centipawns are taken to be on Lichess's scale.

    def lines(
        self, board: chess.Board, limit: Limit, moves: Collection[chess.Move] = (), count: int = 1
    ) -> list[ScoredLine]:
        """Return the best `count` lines that start with one of `moves`, or with any move."""
        # A search scores any return to an earlier position as a draw. But a player who repeats
        # once has lost nothing, and a third time shows in the game's own end.
        found = self.player.analyse(board.copy(stack=False), limit, lines=count, only=moves).lines
        if not found or (moves and found[0].move not in moves):
            raise DeepPurpleError(
                f"{self.player.identity}: cannot judge games, since it does not score the moves "
                "that it is asked about (UCI's searchmoves)"
            )
        return [self.scored(board, line) for line in found]

    def best(
        self, board: chess.Board, limit: Limit, moves: Collection[chess.Move] = ()
    ) -> ScoredLine:
        return self.lines(board, limit, moves)[0]

    def beside(
        self, board: chess.Board, limit: Limit, move: chess.Move, rival: ScoredLine
    ) -> ScoredLine:
        """Search `move` to the depth that `rival` reached, so that the two scores compare."""
        if limit.nodes and rival.depth and not rival.mate:
            limit = replace(limit, depth=rival.depth, nodes=2 * limit.nodes)
        return self.best(board, limit, [move])

    def completed(self, board: chess.Board, limit: Limit, line: ScoredLine) -> ScoredLine:
        """Lengthen a line that the search cut short, so that it shows its point."""
        moves = line.moves
        while len(moves) < _SHORTEST_LINE and not (end := after(board, *moves)).is_game_over():
            moves += self.best(end, limit).moves
        return line._replace(moves=moves[:LINE_PLIES])

    def scored(self, board: chess.Board, line: Line) -> ScoredLine:
        size = float(min(abs(line.centipawns), _DECISIVE_CENTIPAWNS))
        if self.is_ours:
            sizes = [
                np.interp(abs(line.centipawns), OUR_CENTIPAWNS, theirs)
                for theirs in (_WITH_FEW, _WITH_MANY)
            ]
            size = np.interp(board.occupied.bit_count(), (FEW_PIECES, MANY_PIECES), sizes)
        centipawns = round(math.copysign(size, line.centipawns))
        moves, depth = line.moves[:LINE_PLIES], 0 if line.visits else line.depth
        return ScoredLine(moves, centipawns, line.mate, line.wdl, depth, line.visits)
