"""The loop of a game in the terminal, and the commands that every game has."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TextIO

import click

from deeppurple.errors import DataError, RulesError
from deeppurple.text import printable, read_line

_LONGEST_LINE = 1000


class TerminalLoop(ABC):
    """A subclass gives the rules, the engine and the picture of one game."""

    screen: TextIO | None = None  # None is the standard output.

    def take_turns(self) -> None:
        """Play until the game is over or a human leaves."""
        while not self.is_over():
            if not (name := self.human_to_move()):
                self.engine_turn()
            elif not self._human_turn(name):
                return
            self.after_turn()
        self.say("", self.picture())

    def say(self, *lines: str, end: str = "\n") -> None:
        say(*lines, end=end, screen=self.screen)

    def _human_turn(self, name: str) -> bool:
        """Take commands until one changes the game. Return False if the human leaves."""
        self.say("", self.picture())
        while True:
            self.say(f"{name}> ", end="")
            try:
                text = read_line(sys.stdin.buffer, _LONGEST_LINE)
                if text is None or not sys.stdin.isatty():
                    self.say("")  # No Enter key has ended the prompt's line.
                if text is None or text.lower() in ("quit", "exit"):
                    return False
                if text.lower() in ("help", "?", ""):
                    self.say(self.help())
                elif text.lower() == "moves":
                    self.say(" ".join(self.legal_moves()))
                elif text.lower() == "undo":
                    self.undo()
                    return True
                elif self.obey(text):
                    return True
            except (RulesError, DataError) as error:
                self.say(printable(str(error)))

    def after_turn(self) -> None:  # noqa: B027
        """Do whatever must follow each change to the game, such as saving it."""

    @abstractmethod
    def is_over(self) -> bool: ...

    @abstractmethod
    def human_to_move(self) -> str | None:
        """Return the name to prompt with, or None if an engine is to move."""

    @abstractmethod
    def engine_turn(self) -> None: ...

    @abstractmethod
    def obey(self, text: str) -> bool:
        """Carry out a move or one of the game's own commands. Return whether the game changed."""

    @abstractmethod
    def undo(self) -> None:
        """Go back to the last position in which a human was to move."""

    @abstractmethod
    def legal_moves(self) -> Iterable[str]: ...

    @abstractmethod
    def picture(self) -> str: ...

    @abstractmethod
    def help(self) -> str: ...


def say(*lines: str, end: str = "\n", screen: TextIO | None = None) -> None:
    """Print lines, and escape any characters that the terminal cannot show."""
    encoding = (screen or sys.stdout).encoding or "ascii"
    text = "\n".join(lines) + end
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), screen, nl=False)
