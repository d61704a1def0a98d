"""A player at a rating that you set."""

from collections.abc import Collection
from typing import NamedTuple

import chess
import numpy as np

from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.alphabeta.root import RootLine
from deeppurple.engine.analysis import Analysis, Line
from deeppurple.engine.clock import MoveTimer
from deeppurple.engine.human import manners
from deeppurple.engine.human.habits import past_of
from deeppurple.engine.human.lookahead import DEPTHS, chances_of, filled
from deeppurple.engine.human.model import Forecast, HumanModel, by_move
from deeppurple.engine.levels import at_rating
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.games.chess.features.conditions import between
from deeppurple.games.chess.ratings import to_lichess
from deeppurple.games.interface import DRAW
from deeppurple.inference.nnue import LOGIT
from deeppurple.limit import Limit
from deeppurple.mcts.results import Wdl

# A model that samples its own predictions errs more than the people it predicts, because its doubt
# adds to theirs, and its ratings lie closer together than theirs. So a move is drawn with weight
# probability ** (1 / temperature) * exp(care * expected score by the search).
_CALIBRATION = (  # Rating, temperature, care.
    (600, 1.0, -4.3),
    (1100, 0.88, -1.15),
    (1500, 0.82, 0.45),
    (1900, 0.76, 3.0),
    (2200, 0.72, 6.2),
    (2400, 0.68, 10.0),
)
_OPENING_PLIES = 10  # Drawn exactly as predicted, so that openings are as varied as people's.
_OPENING_PIECES = 28  # With no more than these, a FEN's "move 1" is no opening.
_WINNING = 2 * LOGIT
_IDLE_PLIES = 24  # Without a capture or a pawn move, after which a winning player makes an effort.
_TECHNIQUE_NODES, _HURRIED_NODES = 20_000, 2000
_HOPELESS_TURNS = 3
_HURRY_SECONDS = 0.02  # With less for a move, there is no time for the search.


class RatedChoice(NamedTuple):
    move: chess.Move | None  # None if there is no legal one.
    probabilities: dict[chess.Move, float]  # Of people of this rating; likeliest first.
    wdl: Wdl  # The mover's chances, between such people.
    searched: dict[chess.Move, int]  # The search's score for each move; empty in a hurry.


class RatedPlayer(Player):
    """Holds nothing of a game, so one can play several at once, or take moves back.

    If it `pauses`, it takes as long over a move as a person would.
    """

    def __init__(
        self,
        people: HumanModel,
        rating: int,
        seed: int | np.random.Generator | None = None,
        pauses: bool = False,
        parameters: Parameters | None = None,
        site: str = "lichess",
    ) -> None:
        at_rating(rating, site)
        self.people, self.rating, self.site, self.pauses = people, int(rating), site, pauses
        self.parameters, self._random = parameters or Parameters(), np.random.default_rng(seed)

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        """The lines are people's likeliest moves, and `wdl` is how such people's games end."""
        timer = MoveTimer(limit, self.parameters, watch)
        hurry = limit.simulations == 0 or min(timer.usual, timer.most) < _HURRY_SECONDS
        chosen = self.choose(board, only, hurry)
        if self.pauses and chosen.move:
            clock = limit.clock, limit.increment, limit.moves_to_go
            seconds = min(self.think_seconds(board, chosen, *clock), timer.most)
            timer.control.stop.wait(seconds - timer.elapsed())
        likeliest = list(chosen.probabilities)[: max(lines, 1)]
        return Analysis(
            move=chosen.move,
            lines=tuple(_line(chosen, move) for move in likeliest),
            wdl=chosen.wdl,
            seconds=timer.elapsed(),
            depth=DEPTHS[-1] if chosen.searched else 0,
            choice=_line(chosen, chosen.move) if chosen.move else None,
        )

    def probabilities(self, board: chess.Board) -> dict[chess.Move, float]:
        """Return how likely people of this rating are to make each move, likeliest first."""
        return self.people.probabilities([board], between(self.rating, site=self.site))[0]

    def choose(
        self, board: chess.Board, only: Collection[chess.Move] = (), hurry: bool = False
    ) -> RatedChoice:
        """A move, among `only` these if any is legal. In a `hurry` there is no search."""
        state, conditions = state_of(board), np.array([between(self.rating, site=self.site)])
        if not any(board.legal_moves):
            lost = float(board.is_check())
            return RatedChoice(None, {}, (0.0, 1 - lost, lost), {})
        wdl = tuple(self.people.wdl(state[None], conditions)[0].tolist())
        past = None if hurry else past_of([board], conditions)
        forecast = self.people.forecast(state[None], conditions, not hurry, past)
        allowed = np.isin(forecast.moves[0], [action_of(move) for move in only])
        allowed |= not allowed.any()
        moves, chances = forecast.moves[0, allowed], forecast.probabilities[0, allowed]
        searched, expected = {}, np.zeros(len(moves))
        if forecast.scores is not None:
            scores = _deepest(forecast)[allowed]
            searched = dict(zip(map(move_from_action, moves), map(int, scores), strict=True))
            expected = chances_of(scores)
        action = int(moves[self._drawn(board, chances, expected)])
        if _needs_technique(board) and (hurry or max(searched.values()) > _WINNING):
            nodes = _HURRIED_NODES if hurry else _TECHNIQUE_NODES
            best, score = self.people.lookahead.best(state, moves, nodes)
            if score > _WINNING:
                action, searched[move_from_action(best)] = best, score
        return RatedChoice(move_from_action(action), by_move(moves, chances), wdl, searched)

    def warm_up(self) -> None:
        """Load every net and kernel now, rather than on the clock. No random number is drawn."""
        board = chess.Board()
        board.push_uci("e2e4")
        board.push_uci("e7e5")
        self.people.probabilities([board], between(self.rating, site=self.site))
        self.accepts_draw(board, chess.WHITE)
        self.people.lookahead.best(state_of(board), np.empty(0, np.int64), 100)

    def think_seconds(
        self,
        board: chess.Board,
        decision: RatedChoice,
        clock: float | None,
        increment: float = 0.0,
        moves_to_go: int | None = None,
    ) -> float:
        """How long a person would take over this move in all. The caller does the waiting."""
        limit = Limit(clock=clock, increment=increment, moves_to_go=moves_to_go)
        chances = list(decision.probabilities.values())
        return manners.think_seconds(board.ply(), chances, limit, self._random)

    def resigns(self, board: chess.Board) -> bool:
        """Whether the side to move gives up: not at once, and not while a draw is in sight."""
        if len(board.move_stack) < 2 * _HOPELESS_TURNS or not any(board.legal_moves):
            return False
        earlier, turns = board.copy(stack=2 * _HOPELESS_TURNS), []
        for _ in range(_HOPELESS_TURNS):
            turns.append(earlier.copy(stack=False))
            earlier.pop()
            earlier.pop()
        wdl = self.people.wdl(turns, between(self.rating, site=self.site))
        return manners.is_hopeless(wdl, 0.0) and manners.is_hopeless(wdl, self._searched(board))

    def accepts_draw(self, board: chess.Board, colour: chess.Color) -> bool:
        """Whether the player of `colour` takes a draw now, whoever is to move."""
        if not any(board.legal_moves):
            return False
        wdl, searched = (
            self.people.wdl([board], between(self.rating, site=self.site))[0],
            self._searched(board),
        )
        if colour != board.turn:
            wdl, searched = wdl[::-1], 1 - searched
        return manners.is_draw_welcome(wdl, searched, board.fullmove_number)

    def _searched(self, board: chess.Board) -> float:
        """The mover's expected score, by the search."""
        states, conditions = state_of(board)[None], np.array([between(self.rating, site=self.site)])
        forecast = self.people.forecast(states, conditions, search=True)
        return float(chances_of(_deepest(forecast)).max())

    def _drawn(self, board: chess.Board, chances: np.ndarray, expected: np.ndarray) -> int:
        logits = np.log(chances + 1e-30)
        if board.ply() >= _OPENING_PLIES or board.occupied.bit_count() <= _OPENING_PIECES:
            ratings, *knobs = zip(*_CALIBRATION, strict=True)
            temperature, care = (
                np.interp(to_lichess(self.rating, self.site), ratings, knob) for knob in knobs
            )
            logits = logits / temperature + care * expected
        return int(np.argmax(logits + self._random.gumbel(size=len(logits))))  # Gumbel-max.


def _line(chosen: RatedChoice, move: chess.Move) -> Line:
    """The search gives the expected score, and the value net the share of draws in it."""
    wdl, mate = chosen.wdl, None
    if (score := chosen.searched.get(move)) is not None:
        mate = RootLine((), score, 0).mate
        expected = float(chances_of(np.array(score)))
        draw = min(wdl[DRAW], 2 * expected, 2 - 2 * expected)
        wdl = expected - draw / 2, draw, 1 - expected - draw / 2
    return Line((move,), chosen.probabilities[move], 0, wdl, mate)


def _deepest(forecast: Forecast) -> np.ndarray:
    assert forecast.scores is not None
    return filled(forecast.scores)[0, :, -1]


def _needs_technique(board: chess.Board) -> bool:
    """People mate a bare king by a method, which drawing each move afresh would keep forgetting."""
    is_bare = board.occupied_co[not board.turn].bit_count() == 1
    return is_bare or board.halfmove_clock >= _IDLE_PLIES
