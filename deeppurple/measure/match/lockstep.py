"""The referee for self-play games. It steps many games together, so that nets work in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from deeppurple.engine.agents import Agent
from deeppurple.games.interface import LOSS, WIN, step
from deeppurple.games.rules import Rules
from deeppurple.measure.match.runner import (
    MatchSetup,
    Pairing,
    PlayedGame,
    Settings,
    distinct_openings,
)

GAMES_FILE = "games.tsv"
_LARGEST_BATCH = 32


class GameSoFar(NamedTuple):
    actions: list[int]
    state: np.ndarray


@dataclass(frozen=True)
class Lockstep:
    game: Rules
    a: Agent
    b: Agent
    seed: int = 0
    batch: int | None = None  # By default, it is small enough to keep eight workers busy.
    names: tuple[str, str] = ("A", "B")
    conditions: Settings = field(default_factory=dict)  # What defines the agents, beside `names`.

    def prepare(self) -> MatchSetup[GameSoFar]:
        settings: Settings = {"game": self.game.name, "board": str(self.game), "seed": self.seed}
        settings |= {"A": self.names[0], "B": self.names[1], **self.conditions}
        return MatchSetup(self.names, settings, self.openings(), GAMES_FILE)

    def opening(self, number: int, extra_plies: int = 0) -> GameSoFar:
        """Return one of the game's own random openings, followed by some more random moves."""
        random = np.random.default_rng([self.seed, number])
        actions, states = list(self.game.opening(random)), self.game.start()[None]
        for action in actions:
            states = step(self.game, states, np.array([action])).states
        extra_actions, state = self.game.random_line(random, extra_plies, states[0])
        return GameSoFar(actions + extra_actions, state)

    def openings(self) -> Iterator[GameSoFar]:
        """Yield different openings. They grow longer as the game's own ones are used up."""
        numbers, size = count(), self.game.position_size
        return distinct_openings(
            lambda failures: self.opening(next(numbers), failures // 2),
            lambda opening: opening.state[:size].tobytes(),
        )

    def batch_size(self, games: int) -> int:
        return self.batch or int(np.clip(games // 16 * 2, 2, _LARGEST_BATCH))

    def play(self, pairings: list[Pairing[GameSoFar]]) -> list[PlayedGame]:
        random = np.random.default_rng([self.seed, pairings[0].number, 1])
        lines = [list(pairing.opening.actions) for pairing in pairings]
        states = np.array([pairing.opening.state for pairing in pairings])
        live, played = list(range(len(pairings))), {}
        while live:
            a_moves = np.array([len(lines[at]) % 2 == pairings[at].seat for at in live])
            for agent, rows in ((self.a, a_moves), (self.b, ~a_moves)):
                if waiting := [lines[live[row]] for row in np.flatnonzero(rows)]:
                    actions = self.choose(agent, states[rows], waiting, random)
                    for line, action in zip(waiting, actions, strict=True):
                        line.append(action)
            leaves = step(self.game, states, np.array([lines[at][-1] for at in live]))
            for row in np.flatnonzero(leaves.counts == 0):
                at = live[row]
                played[at] = self.scored(pairings[at], GameSoFar(lines[at], leaves.states[row]))
            live = [at for at in live if at not in played]
            states = leaves.states[leaves.counts > 0]
        return [played[at] for at in sorted(played)]

    def choose(
        self, agent: Agent, states: np.ndarray, lines: list[list[int]], random: np.random.Generator
    ) -> Sequence[int]:
        """Ask an agent for its actions. A subclass can tell an outside player the `lines` too."""
        return [decision.action for decision in agent.decide(self.game, states, random)]

    def scored(self, pairing: Pairing[GameSoFar], ended: GameSoFar) -> PlayedGame:
        """Score a finished game. Its text is its number, the players, the result and the moves."""
        plies = len(ended.actions)
        movers_points = {WIN: 1.0, LOSS: 0.0}.get(self.game.outcome(ended.state), 0.5)
        first_points = 1 - movers_points if plies % 2 else movers_points
        first, second = self.names[::-1] if pairing.seat else self.names
        result = {1: "1-0", 0: "0-1", 0.5: "1/2-1/2"}[first_points]
        moves = " ".join(self.game.moves[action] for action in ended.actions)
        text = f"{pairing.number + 1}\t{first}\t{second}\t{result}\t{moves}\n"
        points = 1 - first_points if pairing.seat else first_points
        return PlayedGame(points, plies, self.game.ending(ended.state), text)

    def close(self) -> None:
        """Agents hold nothing that must be stopped."""
