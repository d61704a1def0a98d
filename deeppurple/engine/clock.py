"""Time management: how long to think about one move, and how long a search has thought."""

import math
import time
from collections.abc import Callable

from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.player import SearchControl
from deeppurple.limit import Limit

_MOST_OF_CLOCK = 0.4
_RESERVE = 0.15  # These seconds are never planned for, in case the machine stalls.
_REPORT_SECONDS = 0.25


class MoveTimer:
    """The time for one move. It starts when it is made.

    `usual` is the move's share of the clock, and `most` is never exceeded. Both are in seconds,
    and infinite where the limit does not say.
    """

    def __init__(self, limit: Limit, parameters: Parameters, control: SearchControl | None) -> None:
        self.control = control or SearchControl()
        self._started = self._clock_started = self._reported = time.monotonic()
        self.usual = self.most = math.inf
        if limit.clock is not None:
            overhead = parameters.move_overhead
            left = max(0.0, limit.clock - overhead - _RESERVE)
            moves = min(max(limit.moves_to_go or math.inf, 1), parameters.moves_to_come)
            self.usual = max(0.0, left / moves + limit.increment - overhead / 2)
            longest = left * max(_MOST_OF_CLOCK, 0.8 / moves)
            self.most = min(parameters.time_extension * self.usual, longest)
        if limit.seconds is not None:
            self.most = min(self.most, limit.seconds)

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def on_the_clock(self) -> float:
        """Return how long the limit's time has run, which is below zero while it is paused."""
        if self.control.clock_paused.is_set():
            self._clock_started = time.monotonic()
            return -1.0
        return time.monotonic() - self._clock_started

    def is_stopped(self, analysis: Callable[[], Analysis]) -> bool:
        """Return whether the caller has stopped the search. Also send a report, if one is due."""
        if self.control.report and time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            self.control.report(analysis())
        return self.control.stop.is_set()
