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
from deeppurple.inference.nets import HUMAN, PREDICTOR, Net, Nets, holds_a_net, load_nets
from deeppurple.inference.nnue import TACTICIAN, load_nnue
from deeppurple.places import SHIPPED_MODELS

Positions = Sequence[chess.Board] | np.ndarray  # Boards, or (N, words) states.
Told = Conditions | Sequence[Conditions] | np.ndarray  # One for all, or one for each position.
_BATCH = 128
_REMEMBERED_TURNS = 1024
_NEVER = -1e9


class Forecast(NamedTuple):
    """For N positions, whose legal moves come first in each row, followed by NO_MOVE."""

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

    def __init__(self, model: str | Path | Nets = HUMAN) -> None:
        self.nets = model if isinstance(model, Nets) else load_nets(model, fallback=HUMAN)
        self.repertoire = repertoire_of(self.nets.policy)
        # In a game, each turn is recalled for eight more.
        self._priors_then = functools.lru_cache(_REMEMBERED_TURNS)(self._priors_at)

    @functools.cached_property
    def lookahead(self) -> Lookahead:
        """Always with `human`'s own NNUE: every predictor is fitted to its scores."""
        return Lookahead(load_nnue(SHIPPED_MODELS / HUMAN / TACTICIAN))

    @functools.cached_property
    def predictor(self) -> Predictor:
        own = self.nets.policy.folder.parent / PREDICTOR
        return Predictor(own if holds_a_net(own) else SHIPPED_MODELS / HUMAN / PREDICTOR)

    def probabilities(
        self, positions: Positions, conditions: Told, search: bool = True
    ) -> list[dict[chess.Move, float]]:
        """For each position, every legal move, likeliest first."""
        found: list[dict[chess.Move, float]] = []
        for states, told in _batches(positions, conditions):
            boards = positions[len(found) : len(found) + len(states)]
            past = past_of(boards, told) if search and not isinstance(boards, np.ndarray) else None
            moves, chances, _ = self.forecast(states, told, search, past)
            found += map(by_move, moves, chances)
        return found

    def wdl(self, positions: Positions, conditions: Told) -> np.ndarray:
        """(N, 3): the mover's chances to win, draw and lose, between such people."""
        parts = [self.nets.wdl(*batch) for batch in _batches(positions, conditions)]
        return np.concatenate(parts) if parts else np.empty((0, 3), np.float32)

    def likelihoods(
        self,
        positions: Positions,
        moves: Sequence[chess.Move],
        candidates: Sequence[Conditions],
    ) -> np.ndarray:
        """(N, R): the policy's probability of each position's move under R `candidates`."""
        played = np.array(list(map(action_of, moves)))
        found = np.empty((len(played), len(candidates)), np.float32)
        for index, (states, _) in enumerate(_batches(positions, Conditions())):
            rows, legal = slice(index * _BATCH, (index + 1) * _BATCH), legal_moves_of(states)
            for column, conditions in enumerate(candidates):
                priors = self.priors(states, legal, np.tile(conditions, (len(states), 1)))
                found[rows, column] = (priors * (legal == played[rows, None])).sum(1)
        return found

    def forecast(
        self, states: np.ndarray, conditions: np.ndarray, search: bool, past: Past | None = None
    ) -> Forecast:
        """One batch: (N, words) states under (N, 5) conditions. Only a search uses the `past`."""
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
        return _among(moves, self.nets.logits(states, moves, conditions))

    def choices(self, states: np.ndarray, conditions: np.ndarray) -> Choices:
        moves = legal_moves_of(states)
        return Choices(states, moves, self.priors(states, moves, conditions))

    def habits(self, now: Choices, past: Past | None) -> np.ndarray | None:
        if past is None or not len(past.played):
            return None
        moves = legal_moves_of(past.states)
        priors = np.zeros(moves.shape, np.float32)
        for row, state, told in zip(priors, past.states, past.conditions, strict=True):
            found = self._priors_then(tuple(state[: HISTORY + 1]), tuple(told))
            row[: len(found)] = found
        return habits_of(now, Choices(past.states, moves, priors), past.played, past.recalled)

    def _priors_at(self, state: tuple[int, ...], told: tuple[int, ...]) -> np.ndarray:
        return self.choices(np.array([state]), np.array([told])).priors[0]

    def corrected(self, states: np.ndarray, moves: np.ndarray, *rest: Any) -> np.ndarray:
        """The predictor's probabilities; the arguments are those of `features_of`."""
        return _among(moves, self.predictor.logits(features_of(states, moves, *rest)))


def model_behind(nets: Nets) -> HumanModel:
    """What an engine with these nets plays by at a rating: `human`, but for a user's own policy."""
    if nets.policy.folder.is_relative_to(SHIPPED_MODELS):
        return _shipped_model()
    return _own_model(nets.policy)


@functools.cache
def _shipped_model() -> HumanModel:
    return HumanModel()


@functools.lru_cache(maxsize=4)
def _own_model(policy: Net) -> HumanModel:
    return HumanModel(Nets(policy, _shipped_model().nets.value))


def legal_moves_of(states: np.ndarray) -> np.ndarray:
    """(N, K): each state's legal moves, then NO_MOVE."""
    leaves = step(Chess(), whole_states(states))
    columns = np.arange(max(leaves.counts.max(), 1))
    return np.where(columns < leaves.counts[:, None], leaves.actions[:, columns], NO_MOVE)


def by_move(moves: np.ndarray, chances: np.ndarray) -> dict[chess.Move, float]:
    order = np.argsort(-chances, kind="stable")
    return {move_from_action(moves[n]): float(chances[n]) for n in order if moves[n] != NO_MOVE}


def _among(moves: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return softmax(np.where(moves != NO_MOVE, logits, np.float32(_NEVER)))


def _batches(positions: Positions, conditions: Told) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    fields = len(Conditions._fields)
    table = np.broadcast_to(np.reshape(conditions, (-1, fields)), (len(positions), fields))
    for start in range(0, len(positions), _BATCH):
        batch = positions[start : start + _BATCH]
        if not isinstance(batch, np.ndarray):
            batch = np.reshape(list(map(state_of, batch)), (-1, STATE_SIZE))
        yield batch, table[start : start + _BATCH]
