"""What the engine has found, in python-chess's terms and from the mover's side."""

import math
from dataclasses import dataclass

import chess

from deeppurple.games.chess.boards import move_from_action
from deeppurple.games.interface import LOSS, WIN
from deeppurple.mcts.results import Candidate, Wdl

_CENTIPAWNS_PER_LOGIT = 130


@dataclass(frozen=True)
class Line:
    moves: tuple[chess.Move, ...]
    prior: float  # The first move's probability before any search.
    visits: int
    wdl: Wdl
    mate: int | None  # Moves to a proven mate; negative if the mover is mated.
    depth: int = 0  # Of its own search: by alpha-beta, or else the length of its line.

    @property
    def move(self) -> chess.Move:
        return self.moves[0]

    @property
    def centipawns(self) -> int:
        """The expected score on the scale that GUIs draw."""
        edge = max(-0.9999, min(0.9999, self.wdl[WIN] - self.wdl[LOSS]))
        return round(_CENTIPAWNS_PER_LOGIT * 2 * math.atanh(edge))


@dataclass(frozen=True)
class Analysis:
    move: chess.Move | None  # The engine's choice, which below full strength may not be the best.
    lines: tuple[Line, ...]  # Best first; none if the game is over.
    wdl: Wdl
    simulations: int
    seconds: float
    depth: int  # Of the alpha-beta search, or else the mean of the simulations,
    deepest: int  # and the most.
    fullness: float  # The share of the tree's memory in use.
    nodes: int = 0  # Of the alpha-beta search; the simulations, if it took no part.
    choice: Line | None = None  # The line of `move`, which need not be among `lines`.


def split_score(expected: float, draws_when_even: float) -> Wdl:
    """An expected score as W/D/L, in which draws grow rarer as either side's lead grows."""
    draw = 2 * draws_when_even * min(expected, 1 - expected)
    return expected - draw / 2, draw, 1 - expected - draw / 2


def line_of(candidate: Candidate) -> Line:
    mates = {WIN: (candidate.distance + 1) // 2, LOSS: -(candidate.distance // 2)}
    moves = tuple(map(move_from_action, candidate.line))
    mate = mates.get(candidate.proof)
    return Line(moves, candidate.prior, candidate.visits, candidate.wdl, mate, len(moves))
