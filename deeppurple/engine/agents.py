"""The agents that choose moves in self-play games.

No agent remembers anything between moves, so each can play many games at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from deeppurple.errors import DeepPurpleError, ModelError, RulesError
from deeppurple.games.interface import LOSS, WIN
from deeppurple.games.record import GameRecord
from deeppurple.games.rules import Rules, legal_mask
from deeppurple.inference.card import softmax
from deeppurple.inference.selfplay import SelfPlayNet
from deeppurple.limit import Limit
from deeppurple.mcts.evaluator import Evaluator
from deeppurple.mcts.results import ranking
from deeppurple.mcts.search import Search
from deeppurple.mcts.settings import Puct, SearchSettings

DEFAULT_LIMIT = Limit(simulations=400)
PUCT = Puct(exploration=1.4, growth=0.3, first_play_reduction=0.3, virtual_loss=0.2)
NEED_A_NET = ("net", "mcts")
_TREES_AT_ONCE = 16


class Decision(NamedTuple):
    names: Sequence[str]  # Of all the game's actions.
    action: int
    shares: np.ndarray  # (actions,): the agent's policy
    wdl: tuple[float, ...] | None = None  # For the mover, if the agent has a view.

    @property
    def move(self) -> str:
        return self.names[self.action]

    @property
    def probabilities(self) -> dict[str, float]:
        """The share of each move, with the likeliest first."""
        order = np.argsort(-self.shares, kind="stable")[: np.count_nonzero(self.shares)]
        return {self.names[action]: float(self.shares[action]) for action in order}

    def sampled(self, temperature: float, random: np.random.Generator) -> "Decision":
        """Return a copy whose action is drawn in proportion to shares ** (1 / temperature)."""
        weights = self.shares.astype(float) ** (1 / temperature)
        return self._replace(action=int(random.choice(len(weights), p=weights / weights.sum())))


class Agent(Protocol):
    def decide(
        self, game: Rules, states: np.ndarray, random: np.random.Generator
    ) -> list[Decision]:
        """Return a decision for each state. The game must not be over in any of them."""


@dataclass(frozen=True)
class Baseline:
    """Picks at random among the actions that a rule likes best."""

    favourites: Callable[[np.ndarray], np.ndarray]

    def decide(
        self, game: Rules, states: np.ndarray, random: np.random.Generator
    ) -> list[Decision]:
        decisions = []
        for best in map(self.favourites, states):
            shares = np.bincount(best, minlength=len(game.moves)) / len(best)
            decisions.append(Decision(game.moves, int(random.choice(best)), shares))
        return decisions


@dataclass(frozen=True)
class NetAlone:
    """Plays the policy's likeliest legal move, with no search, or samples at a temperature."""

    net: SelfPlayNet
    temperature: float = 0.0

    def decide(
        self, game: Rules, states: np.ndarray, random: np.random.Generator
    ) -> list[Decision]:
        logits, chances = self.net.predict(states)
        shares = softmax(np.where(legal_mask(game, states), logits, -np.inf))
        decisions = [
            Decision(game.moves, int(row.argmax()), row, tuple(wdl))
            for row, wdl in zip(shares, chances.tolist(), strict=True)
        ]
        if self.temperature:
            return [decision.sampled(self.temperature, random) for decision in decisions]
        return decisions


@dataclass(frozen=True)
class Mcts:
    evaluator: Evaluator
    limit: Limit = DEFAULT_LIMIT
    temperature: float = 1.0  # Of the priors.

    def decide(
        self, game: Rules, states: np.ndarray, random: np.random.Generator
    ) -> list[Decision]:
        # A time limit belongs to one move. Without one, many games can share each batch.
        trees, leaves = (_TREES_AT_ONCE, 4) if self.limit.seconds is None else (1, 16)
        settings = SearchSettings(PUCT, self.temperature, batch_size=leaves, megabytes=256)
        decisions = []
        for start in range(0, len(states), trees):
            search = Search(game, self.evaluator, states[start : start + trees], settings)
            # Going past the first proof finds the quickest win, not just any.
            search.run(self.limit, past_proof=True)
            decisions += [searched_decision(game, search, at) for at in range(len(search.states))]
        return decisions


def searched_decision(game: Rules, search: Search, tree: int = 0) -> Decision:
    """Share out the moves by their visits, except that a proven win takes everything."""
    children = search.children(tree)
    best = children[ranking(children)[0]]
    visits = np.where(children["proof"] == WIN, 0, children["visits"])
    shares = np.zeros(len(game.moves))
    if best["proof"] == LOSS or not visits.any():
        shares[best["action"]] = 1
    else:
        shares[children["action"]] = visits / visits.sum()
    # After a proven win the root goes on counting the visits to worse moves.
    wdl = (1.0, 0.0, 0.0) if best["proof"] == LOSS else search.wdl(tree)
    return Decision(game.moves, int(best["action"]), shares, wdl)


def make_agent(
    kind: str, game: Rules, net: SelfPlayNet | None = None, limit: Limit = DEFAULT_LIMIT
) -> Agent:
    if kind in (baselines := game.baselines()):
        return Baseline(baselines[kind])
    if kind not in NEED_A_NET:
        raise DeepPurpleError(f"no player {kind!r}; try {', '.join([*baselines, *NEED_A_NET])}")
    if net is None:
        raise ModelError(f"the {kind} player needs a net")
    return NetAlone(net) if kind == "net" else Mcts(net, limit, game.policy_temperature)


def choose(agent: Agent, board: GameRecord, random: np.random.Generator | None = None) -> Decision:
    if board.result:
        raise RulesError("the game is over")
    return agent.decide(board.game, board.state[None], random or np.random.default_rng())[0]
