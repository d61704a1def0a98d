"""One search as it runs: its time, its reports, and whether it is over."""

import dataclasses
import threading
import time
from collections.abc import Callable

import numpy as np

from deeppurple.engine.analysis import Analysis, line_of
from deeppurple.engine.clock import Limit, TimeBudget
from deeppurple.games.seam import LOSS
from deeppurple.search.mcts import Search

_REPORT_SECONDS = 0.25


@dataclasses.dataclass
class Watch:
    """A hold on a running search, for another thread or a display."""

    stop: threading.Event = dataclasses.field(default_factory=threading.Event)
    # While this is set the limit's time does not run, as in pondering.
    clock_paused: threading.Event = dataclasses.field(default_factory=threading.Event)
    report: Callable[[Analysis], None] | None = None  # Called a few times a second.


class Thinking:
    def __init__(
        self, search: Search, limit: Limit, overhead: float, lines: int, watch: Watch
    ) -> None:
        self.search, self.limit, self.lines, self.watch = search, limit, lines, watch
        self.budget = TimeBudget(limit, overhead)
        self.started = self.clock_started = self.reported = time.monotonic()
        self.off_the_clock = 0

    def is_over(self) -> bool:
        now, simulations = time.monotonic(), int(self.search.depths.sum())
        if self.watch.report and now - self.reported >= _REPORT_SECONDS:
            self.reported = now
            self.watch.report(self.analysis())
        if self.watch.stop.is_set() or self._mate_is_found():
            return True
        if self.watch.clock_paused.is_set():
            self.clock_started, self.off_the_clock = now, simulations
            return False
        spent = (now - self.clock_started, simulations - self.off_the_clock)
        return self.budget.is_spent(*spent, self.search.children())

    def _mate_is_found(self) -> bool:
        if not self.limit.mate:
            return False
        children = self.search.children()
        return bool(
            ((children["proof"] == LOSS) & (children["distance"] < 2 * self.limit.mate)).any()
        )

    def analysis(self) -> Analysis:
        lines = tuple(map(line_of, self.search.candidates(self.lines)))
        depths, forest = self.search.depths, self.search.forest
        simulations = int(depths.sum())
        return Analysis(
            move=lines[0].move if lines else None,
            lines=lines,
            wdl=lines[0].wdl if lines else self.search.wdl(),
            simulations=simulations,
            seconds=time.monotonic() - self.started,
            depth=max(1, round(int(depths @ np.arange(len(depths))) / max(simulations, 1))),
            deepest=int(np.flatnonzero(depths).max(initial=1)),
            fullness=int(forest.used[0]) / len(forest.nodes),
        )
