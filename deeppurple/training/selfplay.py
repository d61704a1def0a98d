"""Quoridor games of a net against itself. Runs in workers, so it imports no TensorFlow.

Most moves get a quick search, only to move the game on. The others get a full one with noise at
the root, and become examples (playout-cap randomisation, from KataGo).
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from deeppurple.engine.quoridor import PUCT, Decision, searched_decision
from deeppurple.games.quoridor.baselines import greedy_scores, opening_action
from deeppurple.games.quoridor.game import Quoridor, legal_mask
from deeppurple.games.quoridor.position import POSITION_SIZE
from deeppurple.games.quoridor.squares import ACTIONS
from deeppurple.games.seam import DRAW, LOSS, WIN, Leaves, step
from deeppurple.inference.model import softmax
from deeppurple.search.evaluator import Evaluation, Evaluator
from deeppurple.search.mcts import Search
from deeppurple.search.settings import Limits, SearchSettings
from deeppurple.training.replay import Examples

_SEARCH = SearchSettings(PUCT, root_temperature=1.15, noise_share=0.25, batch_size=4, megabytes=128)
_LATE_TEMPERATURE = 0.3
_PLAYED_OUT_SHARE = 0.25  # Other games stop at a decided race; these teach the net to finish one.
_HINDSIGHT = 0.9  # Each ply, a value target is this much the next one, and the rest the search's.


@dataclass(frozen=True)
class SelfPlay:
    games: int = 64  # Stepped together by one worker.
    full_simulations: int = 128
    quick_simulations: int = 24
    full_share: float = 1 / 3


class Harvest(NamedTuple):
    examples: Examples
    plies: int
    draws: int
    simulations: int


@dataclass
class _Record:
    """A game in progress."""

    random_plies: int
    played_out: bool
    searched: list[tuple[np.ndarray | None, Decision]] = field(default_factory=list)
    outcome: int = DRAW  # For the player to move at the end.

    def lessons(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """State, policy target and value target of each fully searched position."""
        lessons, target = [], np.eye(3)[self.outcome]
        for state, decision in reversed(self.searched):
            target = _HINDSIGHT * target[::-1] + (1 - _HINDSIGHT) * np.array(decision.wdl)
            if state is not None:
                lessons.append((state, decision.shares, target))
        return lessons


def play_games(game: Quoridor, evaluator: Evaluator, settings: SelfPlay, seed: int) -> Harvest:
    random = np.random.default_rng(seed)
    records = [
        _Record(int(random.integers(game.size - 1)), random.random() < _PLAYED_OUT_SHARE)
        for _ in range(settings.games)
    ]
    search = Search(game, evaluator, np.tile(game.start(), (settings.games, 1)), _SEARCH, seed)
    live, random_plies = np.ones(settings.games, bool), np.array([r.random_plies for r in records])
    ply = plies = simulations = 0
    now = step(game, search.states)
    while live.any():
        thinking = live & (ply >= random_plies)
        # In a race that is already lost, no move is better than another.
        full = thinking & (random.random(len(live)) < settings.full_share) & (now.outcomes != LOSS)
        quotas = np.where(full, settings.full_simulations, settings.quick_simulations) * thinking
        search.run(Limits(quotas, past_proof=True), noise=full)
        simulations += int(search.depths.sum())
        for tree in np.flatnonzero(live).tolist():
            if thinking[tree]:
                decision = searched_decision(search, tree)
                records[tree].searched.append(
                    (now.states[tree].copy() if full[tree] else None, decision)
                )
                action = _sample(
                    decision, 1.0 if ply < 2 * game.size else _LATE_TEMPERATURE, random
                )
            else:
                action = opening_action(search.states[tree], random)
            search.advance(action, tree)
        ply, plies, now = ply + 1, plies + int(live.sum()), step(game, search.states)
        for tree in np.flatnonzero(live).tolist():
            decided = now.outcomes[tree] in (WIN, LOSS) and not records[tree].played_out
            if decided or not now.counts[tree]:
                records[tree].outcome, live[tree] = now.outcomes[tree], False
    draws = sum(int(record.outcome == DRAW) for record in records)
    return Harvest(_examples(game, records), plies, draws, simulations)


def _sample(decision: Decision, temperature: float, random: np.random.Generator) -> int:
    weights = decision.shares ** (1 / temperature)
    return int(random.choice(ACTIONS, p=weights / weights.sum()))


def _examples(game: Quoridor, records: list[_Record]) -> Examples:
    lessons = [lesson for record in records for lesson in record.lessons()]
    if not lessons:
        return Examples.none()
    states, policy, value = map(np.array, zip(*lessons, strict=True))
    legal = legal_mask(game, states)
    return Examples(states[:, :POSITION_SIZE], legal, policy.astype("f2"), value.astype("f2"))


def timed(task: Callable[[], Any]) -> tuple[Any, float]:
    """A task's result and its CPU seconds."""
    started = time.process_time()
    return task(), time.process_time() - started


class GreedyGuide:
    """Greedy as an evaluator, to stand in for the net while that knows nothing."""

    def evaluate(
        self, leaves: Leaves, value_rows: np.ndarray, policy_rows: np.ndarray
    ) -> Evaluation:
        scores = np.full(leaves.actions.shape, -np.inf, np.float32)
        for row in np.union1d(value_rows, policy_rows):
            scores[row, : leaves.counts[row]] = greedy_scores(leaves.states[row])[1]
        leads = scores[value_rows].max(axis=1, keepdims=True) - 0.5
        wdl = softmax(leads * [0.25, 0, -0.25] + [0, -np.inf, 0])
        return Evaluation(wdl.astype(np.float32), 4 * scores[policy_rows])
