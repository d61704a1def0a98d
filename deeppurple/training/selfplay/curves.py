"""Measuring the strength of a net as it trains. Each measure is one task for a worker."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from deeppurple.engine.agents import Mcts, NetAlone, make_agent
from deeppurple.games.interface import step
from deeppurple.inference.selfplay import SelfPlayNet
from deeppurple.limit import Limit
from deeppurple.measure.match.lockstep import Lockstep
from deeppurple.measure.match.runner import play_match
from deeppurple.measure.match.statistics import elo_of
from deeppurple.training.core.run import Metrics

_LIMIT = Limit(simulations=64)


class RatedNet(NamedTuple):
    net: SelfPlayNet
    elo: float


def measures(
    net: SelfPlayNet, earlier: list[RatedNet], games: int, seed: int
) -> list[Callable[[], Metrics]]:
    """A match with search has `games` games. One without is cheap, and has five times as many."""
    alone, searching, greedy = NetAlone(net), Mcts(net, _LIMIT), make_agent("greedy", net.game)
    against = partial(Lockstep, net.game, seed=seed, batch=5 * games)
    return [
        partial(_win_rate, "mcts_vs_greedy", against(searching, greedy), games),
        partial(_win_rate, "mcts_vs_net", against(searching, alone), games),
        partial(_win_rate, "net_vs_greedy", against(alone, greedy), 5 * games),
        partial(_greedy_cross_entropy, against(greedy, alone), games),
        partial(_elo, net, earlier, 5 * games, seed),
    ]


def _points(match: Lockstep, games: int) -> np.ndarray:
    return np.array([played.points for played in play_match(match, games)])


def _win_rate(name: str, match: Lockstep, games: int) -> Metrics:
    return {name: float(np.mean(_points(match, games) == 1))}


def _elo(net: SelfPlayNet, earlier: list[RatedNet], games: int, seed: int) -> Metrics:
    """The mean performance against `earlier` nets, all without search. The first net has 0."""
    ratings = []
    for opponent, elo in earlier:
        match = Lockstep(net.game, NetAlone(net), NetAlone(opponent), seed, games)
        points = _points(match, games)
        ratings.append(elo + elo_of((points.sum() + 0.5) / (len(points) + 1)))
    return {"elo": float(np.mean(ratings)) if ratings else 0.0}


def _greedy_cross_entropy(match: Lockstep, games: int) -> Metrics:
    """The cross-entropy from greedy's moves to the net's policy, in games of greedy alone."""
    game, random, losses = match.game, np.random.default_rng(match.seed), []
    states = np.array([match.opening(pair).state for pair in range(games)])
    while len(states):
        greedy, policy = (agent.decide(game, states, random) for agent in (match.a, match.b))
        for theirs, ours in zip(greedy, policy, strict=True):
            losses.append(-theirs.shares @ np.log(np.maximum(ours.shares, 1e-12)))
        leaves = step(game, states, np.array([decision.action for decision in greedy]))
        states = leaves.states[leaves.counts > 0]
    return {"greedy_cross_entropy": float(np.mean(losses))}
