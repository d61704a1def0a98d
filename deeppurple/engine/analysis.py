"""What a player has found, in python-chess's terms and from the mover's side."""

import math
from dataclasses import dataclass

import chess

from deeppurple.games.chess.boards import move_from_action
from deeppurple.games.interface import LOSS, WIN
from deeppurple.inference.nnue import LOGIT, PAWN_WORTH
from deeppurple.mcts.results import Candidate, Wdl

# The search's score is shown so that a pawn of material is 100, as in other engines.
_CENTIPAWNS_A_UNIT = 100 / PAWN_WORTH
_SUREST = 0.9999

# A game is won with a probability of sigmoid((score - margin) / spread), and lost likewise. Each
# pair holds the values with no pieces and with all 32. `benchmarks.scores wdl` fits them.
_WIN_MARGIN, _WIN_SPREAD = (251.0, 89.0), (109.0, 142.0)


@dataclass(frozen=True)
class Line:
    moves: tuple[chess.Move, ...]
    prior: float  # The first move's probability before any search.
    visits: int  # The simulations that began with the move. Only MCTS has any.
    wdl: Wdl
    mate: int | None  # Moves to a proven mate; negative if the mover is mated.
    depth: int = 0  # The depth of its alpha-beta search, or else the length of the line.
    score: int | None = None  # In centipawns, from a search that works in them.

    @property
    def move(self) -> chess.Move:
        return self.moves[0]

    @property
    def centipawns(self) -> int:
        """The score on the scale that GUIs draw, from the chances if there is no other."""
        if self.score is not None:
            return self.score
        edge = max(-_SUREST, min(_SUREST, self.wdl[WIN] - self.wdl[LOSS]))
        return centipawns_of(LOGIT * 2 * math.atanh(edge))


@dataclass(frozen=True)
class Analysis:
    move: chess.Move | None  # The player's choice, which below full strength may not be the best.
    lines: tuple[Line, ...]  # The best comes first. There are none if the game is over.
    wdl: Wdl  # Of the position.
    simulations: int = 0
    seconds: float = 0.0
    depth: int = 0  # The depth of the alpha-beta search, or else the mean of the simulations.
    deepest: int = 0
    fullness: float = 0.0  # The share of the search's memory that is in use.
    nodes: int = 0  # The nodes of the alpha-beta search, or else the simulations.
    choice: Line | None = None  # The line of `move`, which need not be among `lines`.
    from_book: bool = False


def game_over(board: chess.Board) -> Analysis:
    """Return the analysis of a position that has no legal move."""
    lost = float(board.is_check())
    return Analysis(None, (), (0.0, 1 - lost, lost))


def centipawns_of(score: float) -> int:
    """Convert a score from the NNUE's units."""
    return round(score * _CENTIPAWNS_A_UNIT)


def wdl_of_score(score: float, board: chess.Board) -> Wdl:
    """Return how games between masters end when the search gives this score, in its own units."""
    material = board.occupied.bit_count() / 32
    margin, spread = (few + (all_ - few) * material for few, all_ in (_WIN_MARGIN, _WIN_SPREAD))
    win, loss = (0.5 + math.tanh((lead - margin) / spread / 2) / 2 for lead in (score, -score))
    return win, max(1 - win - loss, 0.0), loss


def split_score(expected: float, draws_when_even: float) -> Wdl:
    """Split an expected score into W/D/L, in which draws grow rarer as either side's lead grows."""
    draw = 2 * draws_when_even * min(expected, 1 - expected)
    return expected - draw / 2, draw, 1 - expected - draw / 2


def line_of(candidate: Candidate) -> Line:
    mates = {WIN: (candidate.distance + 1) // 2, LOSS: -(candidate.distance // 2)}
    moves = tuple(map(move_from_action, candidate.line))
    mate = mates.get(candidate.proof)
    return Line(moves, candidate.prior, candidate.visits, candidate.wdl, mate, len(moves))
