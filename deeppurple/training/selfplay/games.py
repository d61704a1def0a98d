"""Games of a net against itself. This runs in workers, so it does not import Keras.

Most moves get a quick search, only to move the game on. The others get a full one with noise at
the root, and become examples (playout cap randomisation, from KataGo).
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from deeppurple.engine.agents import PUCT, Decision, searched_decision
from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, Leaves, step
from deeppurple.games.rules import Rules, legal_mask
from deeppurple.inference.card import softmax
from deeppurple.limit import Limit
from deeppurple.mcts.evaluator import Evaluation, Evaluator
from deeppurple.mcts.gumbel import gumbel_search
from deeppurple.mcts.results import wdl_at
from deeppurple.mcts.search import Search
from deeppurple.mcts.settings import SearchSettings
from deeppurple.training.selfplay.replay import Replay

_SEARCH = SearchSettings(PUCT, root_temperature=1.15, noise_share=0.25, batch_size=4, megabytes=128)
_QUICK_SHARE = 3 / 16  # A quick search has this share of a full one's simulations.
_LATE_TEMPERATURE = 0.3
# Most games stop once the result is known or a side resigns. This share is played to the end, to
# teach the net how to finish and to correct it if it gives up too soon.
_PLAYED_OUT_SHARE = 0.15
_RESIGNING_PLIES = 4
_TD_LAMBDA = 0.9  # The share of a value target that comes from the next ply, not the search.


@dataclass(frozen=True, kw_only=True)
class SelfPlay:
    """How the games of a generation are played. The fields are named after the flags."""

    games: int = 64  # One worker plays this many side by side.
    simulations: int = 128  # In a full search.
    full_share: float = 1 / 3  # The share of moves that get one. 1 turns quick searches off.
    root: str = "puct"  # Or "gumbel".
    auxiliary: bool = False  # Whether the net also learns to predict the game's last position.
    resign: float = 1.0  # A game is given up beyond this lead, counted as wins less losses.


class Generated(NamedTuple):
    examples: Replay
    plies: int
    draws: int
    simulations: int


class _Ply(NamedTuple):
    state: np.ndarray
    decision: Decision
    is_example: bool
    trace: float  # How much of this ply's value target comes from the next one.


@dataclass
class _Record:
    """A game in progress."""

    played_out: bool
    plies: list[_Ply] = field(default_factory=list)
    outcome: int = DRAW  # For the player to move at the end.

    def resigned(self, lead: float) -> int:
        """WIN or LOSS for the player to move, if both sides' last searches agree on it."""
        views = [ply.decision.wdl or () for ply in reversed(self.plies[-_RESIGNING_PLIES:])]
        leads = [(wdl[LOSS] - wdl[WIN]) * (-1) ** back for back, wdl in enumerate(views)]
        if len(leads) < _RESIGNING_PLIES or lead >= 1:
            return UNDECIDED
        return WIN if min(leads) > lead else LOSS if max(leads) < -lead else UNDECIDED

    def examples(self) -> Iterator[tuple[np.ndarray, ...]]:
        """State, policy target, value target, and the last state with the same player to move."""
        value = np.eye(3)[self.outcome]
        for back, ply in enumerate(reversed(self.plies)):
            value = ply.trace * value[::-1] + (1 - ply.trace) * np.array(ply.decision.wdl)
            if ply.is_example:
                yield ply.state, ply.decision.shares, value, self.plies[-1 - back % 2].state


def play_games(game: Rules, evaluator: Evaluator, settings: SelfPlay, seed: int) -> Generated:
    random = np.random.default_rng(seed)
    records = [_Record(random.random() < _PLAYED_OUT_SHARE) for _ in range(settings.games)]
    now = step(game, np.array([game.selfplay_start(random) for _ in records]))
    search = Search(game, evaluator, now.states, _SEARCH, seed)
    live, ply, simulations = np.ones(len(records), bool), 0, 0
    while live.any():
        # Where the game is known to be lost, no move is better than another.
        full = live & (random.random(len(live)) < settings.full_share) & (now.outcomes != LOSS)
        quick = max(2, int(_QUICK_SHARE * settings.simulations))
        quotas = np.where(full, settings.simulations, quick) * live
        if settings.root == "gumbel":
            decisions = _by_gumbel(game, search, quotas, random)
        else:
            temperature = 1.0 if ply < game.exploring_plies else _LATE_TEMPERATURE
            decisions = _by_puct(game, search, quotas, full, temperature, random)
        simulations += int(search.depths.sum())
        for tree, decision in decisions.items():
            trace = _TD_LAMBDA if settings.root == "gumbel" else _trace(decision)
            records[tree].plies.append(_Ply(now.states[tree].copy(), decision, full[tree], trace))
        search.advance_trees({tree: decision.action for tree, decision in decisions.items()})
        ply, now = ply + 1, step(game, search.states)
        for tree in decisions:
            record, outcome = records[tree], now.outcomes[tree]
            if outcome == UNDECIDED:
                outcome = record.resigned(settings.resign)
            if (outcome in (WIN, LOSS) and not record.played_out) or not now.counts[tree]:
                record.outcome, live[tree] = outcome, False
    plies = sum(len(record.plies) for record in records)
    draws = sum(int(record.outcome == DRAW) for record in records)
    return Generated(_examples(game, records, settings.auxiliary), plies, draws, simulations)


def _trace(decision: Decision) -> float:
    """What follows a move that was drawn only to explore says little about the position, so the
    trace is cut by how much less the search liked it than its best (as in tree backup)."""
    return _TD_LAMBDA * decision.shares[decision.action] / decision.shares.max()


def _by_puct(
    game: Rules,
    search: Search,
    quotas: np.ndarray,
    noise: np.ndarray,
    temperature: float,
    random: np.random.Generator,
) -> dict[int, Decision]:
    search.run(Limit(), quotas=quotas, past_proof=True, noise=noise)
    trees = np.flatnonzero(quotas).tolist()
    return {t: searched_decision(game, search, t).sampled(temperature, random) for t in trees}


def _by_gumbel(
    game: Rules, search: Search, quotas: np.ndarray, random: np.random.Generator
) -> dict[int, Decision]:
    (choices, policy), decisions = gumbel_search(search, quotas, random), {}
    for tree in np.flatnonzero(quotas).tolist():
        children, shares = search.children(tree), np.zeros(len(game.moves))
        shares[children["action"]] = policy[tree, : len(children)]
        # The root's own value is too low here: it has visited bad moves as often as good ones.
        child = children[choices[tree]]
        wdl = wdl_at(child)[::-1] if child["visits"] else search.wdl(tree)
        decisions[tree] = Decision(game.moves, int(child["action"]), shares, wdl)
    return decisions


def _examples(game: Rules, records: list[_Record], auxiliary: bool) -> Replay:
    if not (found := [example for record in records for example in record.examples()]):
        return Replay.empty(game, auxiliary)
    states, policy, value, endings = map(np.array, zip(*found, strict=True))
    return Replay(
        positions=states[:, : game.position_size],
        legal=legal_mask(game, states),
        policy=policy.astype("f2"),
        value=value.astype("f2"),
        endings=endings[:, : game.position_size * auxiliary],
    )


def timed(task: Callable[[], Any]) -> tuple[Any, float]:
    """A task's result and its CPU seconds."""
    started = time.process_time()
    return task(), time.process_time() - started


@dataclass(frozen=True)
class GreedyGuide:
    """Greedy as an evaluator, to stand in for the net while that knows nothing."""

    game: Rules

    def evaluate(
        self, leaves: Leaves, value_rows: np.ndarray, policy_rows: np.ndarray
    ) -> Evaluation:
        scores = np.full(leaves.actions.shape, -np.inf, np.float32)
        for row in np.union1d(value_rows, policy_rows):
            scores[row, : leaves.counts[row]] = self.game.greedy_scores(leaves.states[row])[1]
        leads = scores[value_rows].max(axis=1, keepdims=True) - 0.5
        wdl = softmax(leads * [0.25, 0, -0.25] + [0, -np.inf, 0])
        return Evaluation(wdl.astype(np.float32), 4 * scores[policy_rows])
