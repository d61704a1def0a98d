"""The watchdog that times a chess player and restarts it, and the player that moves at random."""

import random
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import TypeVar

import chess

from deeppurple.engine.analysis import Analysis
from deeppurple.engine.engine import Engine
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.engine.uci_player import UciPlayer
from deeppurple.errors import RulesError
from deeppurple.limit import Limit

Result = TypeVar("Result")

CRASH, HANG, TIME_LOSS, ILLEGAL_MOVE = "crash", "hang", "time loss", "illegal move"

GRACE_SECONDS = 10.0  # Silence for this long past the time allowed is a hang.
_LATE_SECONDS = 1.0  # A move may overrun a fixed time by this much.
_READY_SECONDS = 120.0
_LEAST_NODES_A_SECOND = 100


class Fault(Exception):
    """A crash, a hang, a time loss or an illegal move. It loses the game."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {' '.join(detail.split())[:200]}")
        self.kind = kind


class RandomPlayer(Player):
    def __init__(self) -> None:
        self._random = random.Random()

    def new_game(self, seed: int | None = None) -> None:
        self._random.seed(seed)

    def analyse(self, board: chess.Board, limit: Limit = ONE_SECOND, **_: object) -> Analysis:
        return Analysis(self._random.choice(list(board.legal_moves)), (), (0.0, 1.0, 0.0))


class Watchdog:
    """Turns whatever goes wrong with a player into a Fault, and restarts it for the next game."""

    def __init__(self, start: Callable[[], Player]) -> None:
        self._start, self.player, self._control = start, start(), SearchControl()

    @property
    def borrowed_nets(self) -> str:
        """A phrase such as "value from fast", or "" if the player borrows no net."""
        if not isinstance(self.player, Engine):
            return ""
        model = self.player.playing_model
        is_own = model.name == self.player.model.name
        return model.describe_borrowing() if is_own else f"every net from {model.name}"

    def new_game(self, seed: int, values: Mapping[str, int] | None = None) -> None:
        if self._control.stop.is_set():
            self.player, self._control = self._start(), SearchControl()
        if values:
            self._timed(lambda: self.player.configure(values), _READY_SECONDS)
        self._timed(lambda: self.player.new_game(seed), _READY_SECONDS)

    def analyse(self, board: chess.Board, limit: Limit) -> tuple[chess.Move, Analysis]:
        """Return a legal move that was made in time. The analysis has the seconds to charge."""
        allowed = _allowed_seconds(limit)
        analysis, waited = self._timed(
            lambda: self.player.analyse(board, limit, watch=self._control), allowed
        )
        # An outside engine's own figure leaves out `ucinewgame`, which is off the clock.
        seconds = analysis.seconds if isinstance(self.player, UciPlayer) else waited
        if seconds > allowed:
            raise Fault(TIME_LOSS, f"took {seconds:.3f} s with {allowed:.3f} s left")
        if not analysis.move or not board.is_legal(analysis.move):
            raise Fault(ILLEGAL_MOVE, f"{analysis.move or 'no move'} in {board.fen()}")
        return analysis.move, replace(analysis, seconds=seconds)

    def close(self) -> None:
        self._control.stop.set()
        self.player.close()

    def _timed(self, work: Callable[[], Result], seconds: float) -> tuple[Result, float]:
        """Run and time `work` in a thread, which is left behind if it hangs."""
        future: Future[tuple[Result, float]] = Future()
        threading.Thread(target=_time, args=(work, future), daemon=True).start()
        if not wait([future], seconds + GRACE_SECONDS).done:
            fault = Fault(HANG, f"no answer in {seconds + GRACE_SECONDS:.1f} s")
        elif (error := future.exception()) is None:
            return future.result()
        elif isinstance(error, TimeoutError):
            fault = Fault(HANG, "no answer")
        else:
            kind = ILLEGAL_MOVE if isinstance(error, RulesError) else CRASH
            fault = Fault(kind, str(error) or type(error).__name__)
        self.close()
        raise fault


def _allowed_seconds(limit: Limit) -> float:
    if nodes := limit.nodes or limit.simulations:
        return _READY_SECONDS + nodes / _LEAST_NODES_A_SECOND
    return limit.seconds + _LATE_SECONDS if limit.seconds else limit.clock or 0.0


def _time(work: Callable[[], Result], future: Future[tuple[Result, float]]) -> None:
    started = time.perf_counter()
    try:
        future.set_result((work(), time.perf_counter() - started))
    except BaseException as error:
        future.set_exception(error)
