"""The conversation with a GUI. It never waits for a search, so it can always answer."""

import logging
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

from deeppurple import __version__
from deeppurple.errors import DataError, RulesError
from deeppurple.frontends.uci.options import OPTIONS, TUNABLE, UciSettings, declaration, with_option
from deeppurple.frontends.uci.output import GuiOutput
from deeppurple.text import read_line

if TYPE_CHECKING:
    from deeppurple.frontends.uci.game import UciGame

MAX_LINE_BYTES = 1 << 18  # The longest possible game takes a third of this.


class UciSession:
    def __init__(self, sink: BinaryIO, defaults: UciSettings, tunable: bool = False) -> None:
        self.declared = OPTIONS + TUNABLE * tunable
        self.output = GuiOutput(sink)
        self.defaults = self.settings = defaults
        self.is_over = False
        self._game: UciGame | None = None
        self._lag = 0.0  # Seconds spent on commands that the GUI did not wait for.
        self._commands: dict[str, Callable[[str], object]] = {
            "uci": self._uci,
            "isready": self._isready,
            "setoption": self._setoption,
            "ucinewgame": lambda _: self._game.new_game() if self._game else None,
            "position": self._position,
            "go": self._go,
            "stop": self._stop,
            "ponderhit": lambda _: self._game.ponderhit() if self._game else None,
            "debug": lambda _: None,
            "register": lambda _: None,
            "quit": self._quit,
        }

    def run(self, source: BinaryIO) -> None:
        logging.getLogger("deeppurple").addHandler(self.output)
        try:
            while not self.is_over:
                self.obey(self._next_line(source))
        finally:
            self._stop()
            logging.getLogger("deeppurple").removeHandler(self.output)

    def obey(self, line: str) -> None:
        """As the protocol asks, unknown words before a command are passed over."""
        words = re.finditer(r"\S+", line)
        command = next((word for word in words if word[0] in self._commands), None)
        if unknown := line[: command.start() if command else None].strip():
            self.output.remark(f"unknown command {unknown!r}")
        if command:
            try:
                self._commands[command[0]](line[command.end() :].strip())
            except (DataError, RulesError) as error:
                self.output.remark(f"{command[0]} refused: {error}")

    def _next_line(self, source: BinaryIO) -> str:
        try:
            line = read_line(source, MAX_LINE_BYTES)
        except DataError as error:
            self.output.remark(str(error))
            return ""
        return "quit" if line is None else line

    def _loaded(self) -> "UciGame":
        if self._game is None:
            from deeppurple.frontends.uci.game import UciGame

            self._game = UciGame(self.output)
        return self._game

    def _uci(self, _: str) -> None:
        self.output.send(
            f"id name DeepPurple {__version__}",
            "id author the DeepPurple project",
            *(declaration(option, self.defaults) for option in self.declared),
            "uciok",
        )

    def _isready(self, _: str) -> None:
        if not self._loaded().is_searching:
            self._loaded().prepare(self.settings)
        self._lag = 0.0
        self.output.send("readyok")

    def _setoption(self, arguments: str) -> None:
        self.settings = with_option(self.settings, arguments)

    def _position(self, arguments: str) -> None:
        started = time.monotonic()
        self._loaded().set_position(arguments.split())
        self._lag = time.monotonic() - started

    def _go(self, arguments: str) -> None:
        clock_started, self._lag = time.monotonic() - self._lag, 0.0
        self._loaded().go(arguments.split(), self.settings, clock_started)

    def _stop(self, _: str = "") -> None:
        if self._game:
            self._game.stop()

    def _quit(self, _: str) -> None:
        self.is_over = True
