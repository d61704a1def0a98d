"""Scoring every move of a game: a quick search everywhere, and deeper ones where there is doubt.

The quick pass searches only the moves that were not played. The played move takes the score of the
position after it, from the last move back, so a trap that the game sprang is known where it was
set. Each move that then looks bad is checked, by searching it and its best rival to the same depth.
What is left of the budget goes to the checks whose verdict is least certain.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import chess

from deeppurple.coach.review.kinds import ENDING, phase_of
from deeppurple.coach.review.records import INACCURACY, MARKS, MISTAKE, Mark
from deeppurple.coach.review.search import Analyst, ScoredLine, last_line
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.games.chess.state import HISTORY_MOVES
from deeppurple.limit import Limit

DECIDED = 0.85  # With winning chances above this, a game counts as won.
_LONGEST_MISSED_MATE = 3  # A longer mate is too much to ask of someone who is winning anyway.
_SUSPECT_LOSS = 0.045
_NOISE = 0.025  # The usual error of a checked loss. It is twice this in an ending.
_CERTAIN = 5.0  # A loss this many errors away from the threshold of a mistake is left alone.

OnSearch = Callable[[], object]  # It may raise, to give up.


class Effort(NamedTuple):
    quick: Limit
    checks: tuple[Limit, ...]  # Every mark gets the first. The others get ever deeper.
    budget: int = 0  # Once a game's checks have had this many nodes, only first checks are made.


def effort_in_nodes(quick: int, budget: int) -> Effort:
    checks = tuple(Limit(nodes=quick * times) for times in (3, 10, 35))
    return Effort(Limit(nodes=quick), checks, budget)


QUICK = effort_in_nodes(3_000, 0)
USUAL = effort_in_nodes(15_000, 2_600_000)
THOROUGH = effort_in_nodes(30_000, 6_000_000)


class ScoredMove(NamedTuple):
    board: chess.Board  # The position before the move.
    played: ScoredLine
    rival: ScoredLine | None  # The best of the other moves, if there are any.
    is_repetition: bool = False  # Whether the played line is the game's end, by repetition.

    @property
    def best(self) -> ScoredLine:
        return max(self.played, self.rival or self.played, key=lambda line: line.rank)

    @property
    def loss(self) -> float:
        """The winning chances that the move gave away."""
        return self.best.chances - self.played.chances

    @property
    def is_decided(self) -> bool:
        """Whether the game is won, or lost, after either move."""
        return self.played.chances > DECIDED or self.best.chances < 1 - DECIDED

    @property
    def misses_mate(self) -> bool:
        return 0 < (self.best.mate or 0) <= _LONGEST_MISSED_MATE and (self.played.mate or 0) <= 0

    @property
    def mark(self) -> Mark | None:
        mark = None if self.is_decided else next((m for m in MARKS if self.loss >= m.loss), None)
        return mark or (INACCURACY if self.misses_mate else None)


def compare(analyst: Analyst, board: chess.Board, move: chess.Move, limit: Limit) -> ScoredMove:
    """Search `move` and the best of the other moves to the same depth."""
    if not (rival := _best_rival(analyst, board, move, limit)):
        return ScoredMove(board, analyst.best(board, limit), None)
    return ScoredMove(board, analyst.beside(board, limit, move, rival), rival)


def _best_rival(
    analyst: Analyst, board: chess.Board, move: chess.Move, limit: Limit
) -> ScoredLine | None:
    others = [other for other in board.legal_moves if other != move]
    return analyst.best(board, limit, others) if others else None


class GameScan:
    """Creating one makes the quick pass over the moves that led to `end`, from ply `first` on."""

    def __init__(
        self,
        analyst: Analyst,
        end: chess.Board,
        effort: Effort,
        progress: OnSearch = lambda: None,
        first: int = 0,
    ) -> None:
        self._analyst, self._effort, self._progress = analyst, effort, progress
        analyst.player.new_game()
        moves, outcome = end.move_stack[first:], outcome_of(end)
        is_repetition = bool(outcome) and end.is_repetition(3)
        # The best line in the last position, unless the game is over there.
        self.final = None if outcome else analyst.best(end, effort.checks[0])
        line = (
            self.final.preceded_by(moves[-1])
            if self.final
            else last_line(moves[-1], end.is_checkmate())
        )
        self.moves: list[ScoredMove] = []
        for ply, board in reversed(list(enumerate(_boards_along(end)[first:]))):
            rival = _best_rival(analyst, board, moves[ply], effort.quick)
            is_repetition &= len(line.moves) <= 2 and list(line.moves) == moves[ply:]
            self.moves.insert(0, ScoredMove(board, line, rival, is_repetition))
            line = self.moves[0].best.preceded_by(moves[ply - 1])
            progress()
        self._checks = [0] * len(moves)
        self._swings = [0.0] * len(moves)  # How far the last check moved the two scores.

    def check(self) -> None:
        """Check the doubtful moves, calling `progress` once for each move of the game in all."""
        spent = reported = 0
        while (ply := self._next_ply(has_budget=spent < self._effort.budget)) is not None:
            spent += self._check(ply)
            if reported < len(self.moves):
                reported += 1
                self._progress()
        for _ in range(reported, len(self.moves)):
            self._progress()

    def _next_ply(self, has_budget: bool) -> int | None:
        plies = range(len(self.moves))
        for ply in reversed(plies):
            move = self.moves[ply]
            is_suspect = move.misses_mate or (move.loss >= _SUSPECT_LOSS and not move.is_decided)
            if is_suspect and not self._checks[ply]:
                return ply
        doubtful = max(plies, key=self._doubt)
        return doubtful if has_budget and self._doubt(doubtful) else None

    def _doubt(self, ply: int) -> float:
        """Return the worth of another check: the risk of a wrong verdict, over what it costs."""
        move, checks = self.moves[ply], self._checks[ply]
        if not 0 < checks < len(self._effort.checks):
            return 0.0
        error = _NOISE * (1 + (phase_of(move.board) == ENDING)) + self._swings[ply] / 2
        # A side that is mated after the played move may be mated a little later after its rival.
        error += move.loss / 4 if (move.played.mate or 0) < -1 and not move.best.mate else 0
        distance = abs(move.loss - MISTAKE.loss) / error
        return math.exp(-distance) / 3**checks if distance < _CERTAIN else 0.0

    def _check(self, ply: int) -> int:
        """Search a move more deeply, back its score up, and return about how many nodes it took."""
        old, limit = self.moves[ply], self._effort.checks[self._checks[ply]]
        new = compare(self._analyst, old.board, old.played.move, limit)
        new = old._replace(played=self._with_hindsight(ply, new.played), rival=new.rival)
        self.moves[ply] = new
        self._checks[ply] += 1
        self._swings[ply] = abs(new.best.chances - old.best.chances)
        self._swings[ply] += abs(new.played.chances - old.played.chances)
        while ply and not self._checks[ply - 1]:
            earlier, ply = self.moves[ply - 1], ply - 1
            played = self.moves[ply + 1].best.preceded_by(earlier.played.move)
            self.moves[ply] = earlier._replace(played=played)
        return (limit.nodes or 0) * 3 // 2

    def _with_hindsight(self, ply: int, searched: ScoredLine) -> ScoredLine:
        """Correct the played move's searched line by what the rest of the game has shown."""
        known = self.moves[ply]
        if known.is_repetition or (known.played.mate and not searched.mate):
            return known.played
        for reply in self.moves[ply + 1 : ply + 2]:
            if reply.played.move in searched.moves[1:2] and reply.loss >= MISTAKE.loss:
                backed_up = reply.best.preceded_by(searched.move)  # The refutation is unsound.
                return max(searched, backed_up, key=lambda line: line.rank)
        return searched


def _boards_along(end: chess.Board) -> list[chess.Board]:
    """Return the position before each move. Each keeps only the history that the nets need."""
    board, boards = end.root(), []
    for move in end.move_stack:
        boards.append(board.copy(stack=HISTORY_MOVES))
        board.push(move)
    return boards
