"""One game as people play it. Moves are given by name, and each is checked."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deeppurple.errors import RulesError
from deeppurple.games.interface import LOSS, WIN, step
from deeppurple.games.rules import Rules

FIRST, SECOND = SEATS = (0, 1)


class Result(NamedTuple):
    winner: int | None  # FIRST, SECOND, or None for a draw.
    reason: str


class GameRecord:
    def __init__(self, game: Rules, moves: str | Iterable[str] = ()) -> None:
        self.game = game
        self.actions: list[int] = []
        self._line = [step(game, np.asarray(game.start(), np.int64)[None])]
        for number, move in enumerate(moves.split() if isinstance(moves, str) else moves, 1):
            try:
                self.push(move)
            except RulesError as error:
                raise RulesError(f"move {number}: {error}") from None

    @property
    def state(self) -> np.ndarray:
        """The row that kernels, agents and the search take."""
        return self._line[-1].states[0]

    @property
    def moves(self) -> list[str]:
        return [self.game.moves[action] for action in self.actions]

    @property
    def turn(self) -> int:
        return len(self.actions) % 2

    @property
    def legal_moves(self) -> list[str]:
        """There are none once the game is over."""
        now = self._line[-1]
        return [self.game.moves[action] for action in now.actions[0, : now.counts[0]]]

    @property
    def result(self) -> Result | None:
        """This is None while the game goes on."""
        now = self._line[-1]
        if now.counts[0]:
            return None
        winner = {WIN: self.turn, LOSS: 1 - self.turn}.get(now.outcomes[0])
        return Result(winner, self.game.ending(self.state))

    def push(self, move: str) -> None:
        action = self.game.action_named(move)
        if (name := self.game.moves[action]) not in self.legal_moves:
            why = "the game is over" if self.result else self.game.objection(self.state, action)
            raise RulesError(f"{name} is illegal: {why}")
        self._line.append(step(self.game, self.state[None], np.array([action])))
        self.actions.append(action)

    def pop(self) -> str:
        """Take back the last move, and return it."""
        if not self.actions:
            raise RulesError("there is no move to take back")
        self._line.pop()
        return self.game.moves[self.actions.pop()]
