"""A player at a rating that you set."""

from collections.abc import Collection
from typing import NamedTuple

import chess
import numpy as np

from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.alphabeta.root import RootLine
from deeppurple.engine.analysis import Analysis, Line
from deeppurple.engine.clock import MoveTimer
from deeppurple.engine.human import resigning, timing
from deeppurple.engine.human.habits import past_of
from deeppurple.engine.human.lookahead import DEPTHS, chances_of, filled
from deeppurple.engine.human.model import Forecast, HumanModel, by_move
from deeppurple.engine.levels import at_rating
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.games.chess.facts import RAPID
from deeppurple.games.chess.features.conditions import Conditions, between
from deeppurple.games.chess.ratings import to_lichess
from deeppurple.games.interface import DRAW
from deeppurple.inference.nnue import LOGIT
from deeppurple.limit import Limit
from deeppurple.mcts.results import Wdl


class Calibration(NamedTuple):
    """How a rating turns the model's probabilities into moves.

    Sampling straight from the model errs as often as people do, but leaves the ratings too close
    together. So a move is drawn with the weight
    probability ** (1 / temperature) * exp(score_weight * the search's expected score).
    That spreads them out both ways: `python -m benchmarks.human_signs errors` shows how far.

    People win a won ending by a method, which sampling each move afresh would keep forgetting.
    So there, `technique` is the chance that a search chooses the move.
    """

    rating: float  # On Lichess.
    temperature: float
    score_weight: float
    technique: float
    step_back: float  # The penalty, in logits, on taking a piece straight back.


_CALIBRATIONS = (
    Calibration(600, 1.0, -4.6, 0.11, 0.0),
    Calibration(1100, 0.92, -1.3, 0.24, 0.1),
    Calibration(1500, 0.91, -0.3, 0.33, 0.6),
    Calibration(1900, 0.88, 1.2, 0.52, 0.8),
    Calibration(2200, 0.8, 4.0, 0.8, 0.8),
    Calibration(2400, 0.72, 8.0, 1.0, 0.8),
)
# With no time at all, the log probabilities shrink by this share, and the score weight falls by
# this much. `python -m benchmarks.human_fits haste` fits them.
_HASTE_FLATTENS, _HASTE_BLINDS = 0.16, 1.7
_REPETITION = 2.5  # A penalty, in logits.
_SAMPLED_PLIES = 10  # These are drawn exactly as predicted, so that openings vary as people's do.
_WINNING = 2 * LOGIT
_IDLE_PLIES = 24  # After so many without a capture or a pawn move, a winner needs technique.
_TECHNIQUE_NODES, _HURRIED_NODES = 20_000, 2000
_HURRY_SECONDS = 0.02  # With less for a move, there is no time for the search.
_NO_CLOCK = Limit()


class RatedChoice(NamedTuple):
    move: chess.Move | None  # None if there is no legal one.
    probabilities: dict[chess.Move, float]  # Of people of this rating, likeliest first.
    wdl: Wdl  # The mover's chances, between such people.
    searched: dict[chess.Move, int]  # The search's score for each move; empty in a hurry.


class RatedPlayer(Player):
    """Plays as people of a `rating` on the `site` do. If it `pauses`, it takes their time too.

    It holds nothing of a game, so it can play several at once, and moves can be taken back.
    """

    def __init__(
        self,
        human: HumanModel,
        rating: int,
        seed: int | np.random.Generator | None = None,
        pauses: bool = False,
        parameters: Parameters | None = None,
        site: str = "lichess",
    ) -> None:
        self.human, self.site, self.pauses = human, at_rating(rating, site).site, pauses
        self.rating, self.calibration = int(rating), _calibration_at(to_lichess(rating, site))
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
        chosen = self.choose(board, only, hurry, limit)
        if self.pauses and chosen.move:
            seconds = min(self.think_seconds(board, chosen, limit), timer.most)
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
        return self.human.probabilities([board], self._conditions())[0]

    def choose(
        self,
        board: chess.Board,
        only: Collection[chess.Move] = (),
        hurry: bool = False,
        limit: Limit = _NO_CLOCK,
    ) -> RatedChoice:
        """Choose a move, among `only` these if any is legal. In a `hurry` there is no search.

        Only the clock of the `limit` counts. It sets the speed of game, and any time pressure.
        """
        state, conditions = (
            state_of(board),
            np.array([self._conditions(timing.speed_at(board, limit))]),
        )
        if not any(board.legal_moves):
            lost = float(board.is_check())
            return RatedChoice(None, {}, (0.0, 1 - lost, lost), {})
        wdl = tuple(self.human.wdl(state[None], conditions)[0].tolist())
        past = None if hurry else past_of([board], conditions)
        forecast = self.human.forecast(state[None], conditions, not hurry, past)
        allowed = np.isin(forecast.moves[0], [action_of(move) for move in only])
        allowed |= not allowed.any()
        moves, chances = forecast.moves[0, allowed], forecast.probabilities[0, allowed]
        searched, expected = {}, np.zeros(len(moves))
        if forecast.scores is not None:
            scores = _deepest(forecast)[allowed]
            searched = dict(zip(map(move_from_action, moves), map(int, scores), strict=True))
            expected = chances_of(scores)
        logits = np.log(chances + 1e-30)
        if timing.game_ply(board) >= _SAMPLED_PLIES:
            penalties = _shuffling(board, moves, expected, self.calibration.step_back)
            logits = self.calibrated(logits, expected, limit) - penalties
        action = int(moves[np.argmax(logits + self._random.gumbel(size=len(moves)))])  # Gumbel-max.
        if (hurry or max(searched.values()) > _WINNING) and self._uses_technique(board):
            nodes = _HURRIED_NODES if hurry else _TECHNIQUE_NODES
            best, score = self.human.lookahead.best(state, moves, nodes)
            if score > _WINNING:
                action, searched[move_from_action(best)] = best, score
        return RatedChoice(move_from_action(action), by_move(moves, chances), wdl, searched)

    def calibrated(self, logits: np.ndarray, expected: np.ndarray, limit: Limit) -> np.ndarray:
        """Return the logits to sample from, given the model's and the search's expected scores."""
        haste = timing.haste(limit)
        sharpness = (1 - _HASTE_FLATTENS * haste) / self.calibration.temperature
        return (
            sharpness * logits + (self.calibration.score_weight - _HASTE_BLINDS * haste) * expected
        )

    def warm_up(self) -> None:
        """Load every net and kernel now, rather than on the clock. No random number is drawn."""
        board = chess.Board()
        board.push_uci("e2e4")
        board.push_uci("e7e5")
        self.probabilities(board)
        self.accepts_draw(board, chess.WHITE)
        self.human.lookahead.best(state_of(board), np.empty(0, np.int64), 100)

    def think_seconds(self, board: chess.Board, decision: RatedChoice, limit: Limit) -> float:
        """Return how long a person would take over this move. The caller does the waiting."""
        return timing.think_seconds(
            board, decision.move, decision.probabilities, limit, self._random
        )

    def resigns(self, board: chess.Board) -> bool:
        return resigning.resigns(self.human, board, self._conditions())

    def accepts_draw(self, board: chess.Board, colour: chess.Color) -> bool:
        if not any(board.legal_moves):
            return False
        states, conditions = state_of(board)[None], np.array([self._conditions()])
        wdl = self.human.wdl(states, conditions)[0]
        searched = chances_of(_deepest(self.human.forecast(states, conditions, search=True))).max()
        if colour != board.turn:
            wdl, searched = wdl[::-1], 1 - searched
        return resigning.is_draw_welcome(wdl, float(searched), board.fullmove_number)

    def _conditions(self, speed: int = RAPID) -> Conditions:
        return between(self.rating, site=self.site, speed=speed)

    def _uses_technique(self, board: chess.Board) -> bool:
        faces_bare_king = board.occupied_co[not board.turn].bit_count() == 1
        is_needed = faces_bare_king or board.halfmove_clock >= _IDLE_PLIES
        return is_needed and self._random.random() < self.calibration.technique


def _calibration_at(rating: int) -> Calibration:
    columns = np.array(_CALIBRATIONS).T
    return Calibration(*(float(np.interp(rating, columns[0], column)) for column in columns))


def _shuffling(
    board: chess.Board, moves: np.ndarray, expected: np.ndarray, step_back: float
) -> np.ndarray:
    """Return a penalty for each move that undoes the last one, or repeats without need.

    People follow a plan from move to move. Sampling has none, so it would shuffle and draw more
    often than they do. Against a bare king, `technique` is the plan.
    """
    penalties = np.zeros(len(moves))
    if len(board.move_stack) < 2 or min(side.bit_count() for side in board.occupied_co) == 1:
        return penalties
    last = board.move_stack[-2]
    back = chess.Move(last.to_square, last.from_square)
    if (is_back := moves == action_of(back)).any() and not board.is_capture(back):
        after = board.copy(stack=board.halfmove_clock)
        after.push(back)
        is_needless = after.is_repetition(2) and expected.max() >= 0.5
        penalties[is_back] = _REPETITION if is_needless else step_back
    return penalties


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
