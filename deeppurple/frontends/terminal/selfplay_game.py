"""The self-play games in the terminal: one game, or a match in which a human plays."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TextIO

import numpy as np

from deeppurple.engine.agents import Agent, choose
from deeppurple.errors import RulesError
from deeppurple.frontends.terminal.loop import TerminalLoop
from deeppurple.games.record import GameRecord
from deeppurple.games.rules import Rules
from deeppurple.measure.match.lockstep import GAMES_FILE, GameSoFar, match_settings, scored
from deeppurple.measure.match.runner import MatchSetup, Pairing, PlayedGame, Settings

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

    def play(self) -> bool:
        """Return False if a human leaves before the end."""
        if None in self.seats:
            self.say(f"Type {self.board.game.move_hint}, or help.")
        self.take_turns()
        if result := self.board.result:
            winner, reason = result
            self.say(f"Moves: {' '.join(self.board.moves)}")
            self.say(f"Draw by {reason}." if winner is None else f"Player {winner + 1} wins.")
        return self.is_over()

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
class TerminalReferee:
    """A human varies the games, so each one starts from the first move."""

    game: Rules
    seats: Sequence[Agent | None]
    seed: int
    names: tuple[str, str]
    conditions: Settings

    def prepare(self) -> MatchSetup[None]:
        settings = match_settings(self.game, self.names, self.seed) | self.conditions
        return MatchSetup(self.names, settings, repeat(None), GAMES_FILE)

    def batch_size(self, games: int) -> int:
        return 1

    def play(self, pairings: list[Pairing[None]]) -> list[PlayedGame]:
        (pairing,), board = pairings, GameRecord(self.game)
        seats = self.seats[::-1] if pairing.seat else self.seats
        random = np.random.default_rng([self.seed, pairing.number])
        if not SelfPlayTerminal(board, seats, random, sys.stderr).play():
            return []
        return [scored(self.game, self.names, pairing, GameSoFar(board.actions, board.state))]

    def close(self) -> None:
        """Agents hold nothing that must be stopped."""
