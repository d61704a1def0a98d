"""The one interface of everything that plays chess."""

import abc
import dataclasses
import threading
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import chess
import chess.syzygy

from deeppurple.engine.analysis import Analysis
from deeppurple.limit import Limit

ONE_SECOND = Limit(seconds=1.0)


@dataclasses.dataclass
class SearchControl:
    """A hold on a running search, for another thread or a display."""

    stop: threading.Event = dataclasses.field(default_factory=threading.Event)
    # While this is set the limit's time does not run, as in pondering.
    clock_paused: threading.Event = dataclasses.field(default_factory=threading.Event)
    report: Callable[[Analysis], None] | None = None  # It is called a few times a second.


class Tunable(NamedTuple):
    """A whole-number setting of a player."""

    value: int
    least: int
    most: int
    step: float  # A change that is large enough to matter.


class Player(abc.ABC):
    """Chooses moves in one game at a time. Only `analyse` has to be written."""

    @abc.abstractmethod
    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        """Choose a move, among `only` these if any is legal, and report the best `lines`.

        A search ends early once the result is proven, even with no limit.
        """

    def play(self, board: chess.Board, limit: Limit = ONE_SECOND) -> chess.Move | None:
        """Return the player's move, or None if there is no legal one."""
        return self.analyse(board, limit).move

    def resigns(self, board: chess.Board) -> bool:
        """Return whether the player, who is to move, gives up."""
        return False

    def accepts_draw(self, board: chess.Board, colour: chess.Color) -> bool:
        """Return whether the player, who has `colour`, takes a draw now, whoever is to move."""
        return False

    @property
    def identity(self) -> str:
        """A text that changes whenever the player does, as far as that can be known."""
        return ""

    def tunables(self) -> dict[str, Tunable]:
        return {}

    def configure(self, values: Mapping[str, int]) -> None:  # noqa: B027
        """Set some of the `tunables`, between games."""

    def use_tables(self, tables: chess.syzygy.Tablebase | None) -> None:  # noqa: B027
        """Use these Syzygy tables from now on, or none."""

    def warm_up(self) -> None:  # noqa: B027
        """Load every net and kernel now, rather than on the clock."""

    def new_game(self, seed: int | None = None) -> None:  # noqa: B027
        """Forget every earlier search. A `seed` makes the game's random choices repeatable."""

    def close(self) -> None:  # noqa: B027
        """Release whatever lives outside this process."""
