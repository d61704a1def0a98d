"""What people of a given rating play, and how their games go, for many positions at a time."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import chess
import numpy as np

from deeppurple.engine.human.habits import Choices, Past, habits_of, past_of
from deeppurple.engine.human.lookahead import Lookahead
from deeppurple.engine.human.predictor import Predictor, features_of
from deeppurple.engine.human.repertoire import repertoire_of, with_repertoire
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.games.chess.features.conditions import Conditions
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.games.chess.state import HISTORY, STATE_SIZE, whole_states
from deeppurple.games.interface import step
from deeppurple.inference.card import softmax
from deeppurple.inference.model import (
    FAST,
    HUMAN,
    POLICY,
    PREDICTOR,
    Model,
    checksum,
    human_model_for,
    open_model,
)
from deeppurple.inference.nnue import TACTICIAN

Positions = Sequence[chess.Board] | np.ndarray  # Boards, or (N, words) states.
AnyConditions = Conditions | Sequence[Conditions] | np.ndarray  # One for all, or one each.
BATCH = 128
_REMEMBERED_TURNS = 1024
_MODELS_KEPT = 4
_NEVER = -1e9


class Forecast(NamedTuple):
    """A prediction for N positions. Each row lists the legal moves, padded with NO_MOVE."""

    moves: np.ndarray  # (N, K)
    probabilities: np.ndarray  # (N, K)
    scores: np.ndarray | None  # (N, K, depths), from Lookahead, if there was a search.


class HumanModel:
    """A policy and a value net, with the search and the predictor. Threads may share one.

    >>> from deeppurple.games.chess.features.conditions import between
    >>> (chances,) = HumanModel().probabilities([chess.Board()], between(1200), search=False)
    >>> next(iter(chances)).uci()
    'e2e4'
    """

    def __init__(self, model: str | Path | Model = HUMAN) -> None:
        self.model = model if isinstance(model, Model) else open_model(model)
        self.repertoire = repertoire_of(self.model.policy)
        # In a game, each turn is recalled for eight more.
        self._priors_then = functools.lru_cache(_REMEMBERED_TURNS)(self._priors_at)

    @functools.cached_property
    def lookahead(self) -> Lookahead:
        """It always uses the shipped NNUE, because every predictor is fitted to its scores."""
        return Lookahead(open_model(FAST).folder(TACTICIAN))

    @functools.cached_property
    def predictor(self) -> Predictor:
        model = self.model if PREDICTOR in self.model.folders else open_model(HUMAN)
        return Predictor(model.folder(PREDICTOR))

    def probabilities(
        self, positions: Positions, conditions: AnyConditions, search: bool = True
    ) -> list[dict[chess.Move, float]]:
        """Return the probability of every legal move in each position, likeliest first."""
        found: list[dict[chess.Move, float]] = []
        for states, rows in _batches(positions, conditions):
            boards = positions[len(found) : len(found) + len(states)]
            past = past_of(boards, rows) if search and not isinstance(boards, np.ndarray) else None
            moves, chances, _ = self.forecast(states, rows, search, past)
            found += map(by_move, moves, chances)
        return found

    def probabilities_under(
        self, board: chess.Board, conditions: np.ndarray
    ) -> list[dict[chess.Move, float]]:
        """Return one position's probabilities under each row of the (R, 5) `conditions`.

        The search is most of the cost, so one serves all the rows.
        """
        states, moves, priors = self.choices(
            np.tile(state_of(board), (len(conditions), 1)), conditions
        )
        scores = self.lookahead.scores(states[:1], moves[:1], priors.mean(0)[None], conditions[:1])
        scores = scores.repeat(len(conditions), axis=0)
        return list(map(by_move, moves, self.corrected(states, moves, priors, scores, conditions)))

    def wdl(self, positions: Positions, conditions: AnyConditions) -> np.ndarray:
        """Return the mover's (N, 3) chances to win, draw and lose, between such people."""
        parts = [self.model.value.wdl(*batch) for batch in _batches(positions, conditions)]
        return np.concatenate(parts) if parts else np.empty((0, 3), np.float32)

    def likelihoods(
        self,
        positions: Positions,
        moves: Sequence[chess.Move],
        candidates: Sequence[Conditions],
    ) -> np.ndarray:
        """Return the policy's (N, R) probability of each position's move under R `candidates`."""
        played = np.array(list(map(action_of, moves)))
        found = np.empty((len(played), len(candidates)), np.float32)
        for index, (states, _) in enumerate(_batches(positions, Conditions())):
            rows, legal = slice(index * BATCH, (index + 1) * BATCH), legal_moves_of(states)
            for column, conditions in enumerate(candidates):
                priors = self.priors(states, legal, np.tile(conditions, (len(states), 1)))
                found[rows, column] = (priors * (legal == played[rows, None])).sum(1)
        return found

    def forecast(
        self, states: np.ndarray, conditions: np.ndarray, search: bool, past: Past | None = None
    ) -> Forecast:
        """Predict (N, words) states under (N, 5) conditions. Only a search uses the `past`."""
        now, scores = self.choices(states, conditions), None
        _, moves, chances = now
        if search:
            scores = self.lookahead.scores(states, moves, chances, conditions)
            habits = self.habits(now, past)
            chances = self.corrected(states, moves, chances, scores, conditions, habits)
        if self.repertoire:
            chances = with_repertoire(self.repertoire, states, moves, chances)
        return Forecast(moves, chances, scores)

    def priors(self, states: np.ndarray, moves: np.ndarray, conditions: np.ndarray) -> np.ndarray:
        return _among(moves, self.model.policy.logits(states, moves, conditions))

    def choices(self, states: np.ndarray, conditions: np.ndarray) -> Choices:
        moves = legal_moves_of(states)
        return Choices(states, moves, self.priors(states, moves, conditions))

    def habits(self, now: Choices, past: Past | None) -> np.ndarray | None:
        if past is None or not len(past.played):
            return None
        moves = legal_moves_of(past.states)
        priors = np.zeros(moves.shape, np.float32)
        for row, state, conditions in zip(priors, past.states, past.conditions, strict=True):
            found = self._priors_then(tuple(state[: HISTORY + 1]), tuple(conditions))
            row[: len(found)] = found
        return habits_of(now, Choices(past.states, moves, priors), past.played, past.recalled)

    def _priors_at(self, state: tuple[int, ...], conditions: tuple[int, ...]) -> np.ndarray:
        return self.choices(np.array([state]), np.array([conditions])).priors[0]

    def corrected(self, states: np.ndarray, moves: np.ndarray, *rest: Any) -> np.ndarray:
        """Return the predictor's probabilities. The arguments are those of `features_of`."""
        return _among(moves, self.predictor.logits(features_of(states, moves, *rest)))


def human_model(model: Model | None = None) -> HumanModel:
    """Return what `model` plays by at a rating. The same nets are loaded only once."""
    chosen = human_model_for(model or open_model(HUMAN))
    key = chosen.folder(POLICY), chosen.identity, checksum(chosen.folder(PREDICTOR))
    if key not in _loaded:
        if len(_loaded) >= _MODELS_KEPT:
            _loaded.clear()
        _loaded[key] = HumanModel(chosen)
    return _loaded[key]


_loaded: dict[tuple[Path, str, str], HumanModel] = {}


def legal_moves_of(states: np.ndarray) -> np.ndarray:
    """Return an (N, K) array of each state's legal moves, padded with NO_MOVE."""
    leaves = step(Chess(), whole_states(states))
    columns = np.arange(max(leaves.counts.max(), 1))
    return np.where(columns < leaves.counts[:, None], leaves.actions[:, columns], NO_MOVE)


def by_move(moves: np.ndarray, chances: np.ndarray) -> dict[chess.Move, float]:
    order = np.argsort(-chances, kind="stable")
    return {move_from_action(moves[n]): float(chances[n]) for n in order if moves[n] != NO_MOVE}


def _among(moves: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return softmax(np.where(moves != NO_MOVE, logits, np.float32(_NEVER)))


def _batches(
    positions: Positions, conditions: AnyConditions
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    fields = len(Conditions._fields)
    table = np.broadcast_to(np.reshape(conditions, (-1, fields)), (len(positions), fields))
    for start in range(0, len(positions), BATCH):
        batch = positions[start : start + BATCH]
        if not isinstance(batch, np.ndarray):
            batch = np.reshape(list(map(state_of, batch)), (-1, STATE_SIZE))
        yield batch, table[start : start + BATCH]
