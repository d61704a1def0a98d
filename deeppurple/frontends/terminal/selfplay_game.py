"""The self-play games in the terminal: one game, or a match in which a human plays."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TextIO

import numpy as np

from deeppurple.engine.agents import Agent, choose
from deeppurple.errors import RulesError
from deeppurple.frontends.terminal.loop import TerminalLoop
from deeppurple.games.record import GameRecord
from deeppurple.measure.match.lockstep import GameSoFar, Lockstep
from deeppurple.measure.match.runner import Pairing, PlayedGame

HELP = """\
moves  list the legal moves
undo   take back your last move
quit   stop playing"""

_MOVES_LISTED = 5


@dataclass
class SelfPlayTerminal(TerminalLoop):
    board: GameRecord
    seats: Sequence[Agent | None]  # None is a human.
    random: np.random.Generator
    screen: TextIO | None = None

    def play(self) -> None:
        if None in self.seats:
            self.say(f"Type {self.board.game.move_hint}, or help.")
        self.take_turns()
        if result := self.board.result:
            winner, reason = result
            self.say(f"Moves: {' '.join(self.board.moves)}")
            self.say(f"Draw by {reason}." if winner is None else f"Player {winner + 1} wins.")

    def is_over(self) -> bool:
        return self.board.result is not None

    def human_to_move(self) -> str | None:
        return None if self.seats[self.board.turn] else f"Player {self.board.turn + 1}"

    def engine_turn(self) -> None:
        agent = self.seats[self.board.turn]
        assert agent
        decision = choose(agent, self.board, self.random)
        likeliest = list(decision.probabilities.items())[:_MOVES_LISTED]
        view = "Likeliest: " + ", ".join(f"{move} {share:.0%}" for move, share in likeliest)
        if decision.wdl:
            view += "; win {:.0%}, draw {:.0%}, loss {:.0%}".format(*decision.wdl)
        self.say("", self.board.game.draw(self.board.state, decision.probabilities), view)
        self.say(f"Player {self.board.turn + 1} plays {decision.move}.")
        self.board.push(decision.move)

    def obey(self, text: str) -> bool:
        self.board.push(text)
        return True

    def undo(self) -> None:
        plies = 2 if self.seats[1 - self.board.turn] else 1
        if len(self.board.moves) < plies:
            raise RulesError("there is no move to take back")
        for _ in range(plies):
            self.board.pop()

    def legal_moves(self) -> list[str]:
        return self.board.legal_moves

    def picture(self) -> str:
        return self.board.game.draw(self.board.state, {})

    def help(self) -> str:
        return "\n".join([*self.board.game.move_help, HELP])


@dataclass(frozen=True)
class TerminalReferee(Lockstep):
    """Plays a match in which `a` or `b` is None, for a human, one game at a time."""

    a: Agent | None  # type: ignore[assignment]
    b: Agent | None  # type: ignore[assignment]

    def openings(self) -> Iterator[GameSoFar]:
        """A human varies the games, so each one starts from the first move."""
        return repeat(GameSoFar([], self.game.start()))

    def play(self, pairings: list[Pairing[GameSoFar]]) -> list[PlayedGame]:
        (pairing,), board = pairings, GameRecord(self.game)
        seats = (self.b, self.a) if pairing.seat else (self.a, self.b)
        random = np.random.default_rng([self.seed, pairing.number])
        SelfPlayTerminal(board, seats, random, sys.stderr).play()
        return [self.scored(pairing, GameSoFar(board.actions, board.state))] if board.result else []
