"""The levels of the Quoridor page: one net, from loose play to a deep search."""

from typing import NamedTuple

from deeppurple.engine.agents import Agent, Mcts, NetAlone
from deeppurple.errors import DeepPurpleError
from deeppurple.inference.selfplay import SelfPlayNet
from deeppurple.limit import Limit


class QuoridorLevel(NamedTuple):
    number: int
    elo: int  # Above level 1, with the shipped net: `python benchmarks/quoridor.py levels`.
    simulations: int  # With 0, the move is sampled from the policy.
    temperature: float  # For that sampling.


LEVELS = (
    QuoridorLevel(1, 0, 0, 2.0),
    QuoridorLevel(2, 210, 0, 1.6),
    QuoridorLevel(3, 490, 0, 1.27),
    QuoridorLevel(4, 720, 0, 0.97),
    QuoridorLevel(5, 950, 0, 0.4),
    QuoridorLevel(6, 1220, 16, 0.0),
    QuoridorLevel(7, 1470, 80, 0.0),
    QuoridorLevel(8, 1710, 400, 0.0),
)


def level_agent(number: int, net: SelfPlayNet) -> Agent:
    if not 1 <= number <= len(LEVELS):
        raise DeepPurpleError(f"the levels go from 1 to {len(LEVELS)}, not {number}")
    level = LEVELS[number - 1]
    if level.simulations:
        return Mcts(net, Limit(simulations=level.simulations))
    return NetAlone(net, level.temperature)
