"""What a referee needs of a player, and the watchdog that times one and restarts it."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

from deeppurple.limit import Limit

Result = TypeVar("Result")

MATE_CENTIPAWNS = 100_000  # Less the moves to mate.
CRASH, HANG, TIME_LOSS, ILLEGAL_MOVE = FAULTS = ("crash", "hang", "time loss", "illegal move")

GRACE_SECONDS = 10.0  # Silence for this long past the time allowed is a hang.
_LATE_SECONDS = 1.0  # By how much a move may overrun a fixed time.
_READY_SECONDS = 120.0
_LEAST_NODES_A_SECOND = 100


class Reply(NamedTuple):
    move: Any
    centipawns: int | None = None  # From the mover's side.
    seconds: float = 0.0  # Given if not all of the wait for it belongs on the clock.

    @property
    def mate(self) -> int | None:
        """The moves to the mate that it announces; negative if the mover is mated."""
        score = self.centipawns or 0
        moves = MATE_CENTIPAWNS - abs(score)
        return None if moves >= 1000 else moves if score > 0 else -moves


class Tunable(NamedTuple):
    """A whole-number setting of a player."""

    value: int
    least: int
    most: int
    step: float  # A change that is large enough to matter.


class Fault(Exception):
    """One of FAULTS, which loses the game."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {' '.join(detail.split())[:200]}")
        self.kind = kind


class Player:
    """Chooses moves in any game. A position is whatever that game's referee shows it."""

    identity = ""  # Changes whenever the player does, as far as that can be known.
    human_nets = ""  # Likewise, of the nets that it borrows to play at a rating.

    def tunables(self) -> dict[str, Tunable]:
        return {}

    def configure(self, values: Mapping[str, int]) -> None:
        """Set some of the `tunables`, between games."""

    def new_game(self, seed: int) -> None:
        """Forget the last game, and do now whatever should not happen on the clock."""

    def think(self, position: Any, limit: Limit, rival_clock: float | None = None) -> Reply:
        raise NotImplementedError

    def close(self) -> None:
        """Stop, even in the middle of thinking."""


class Watchdog:
    """Turns whatever goes wrong with a chess player into a Fault, and starts it again."""

    def __init__(self, start: Callable[[], Player]) -> None:
        self._start, self.player, self._closed = start, start(), False

    def new_game(self, seed: int, values: Mapping[str, int] | None = None) -> None:
        if self._closed:
            self.player, self._closed = self._start(), False
        if values:
            self._timed(lambda: self.player.configure(values), _READY_SECONDS)
        self._timed(lambda: self.player.new_game(seed), _READY_SECONDS)

    def think(self, board: Any, limit: Limit, rival_clock: float | None = None) -> Reply:
        """A legal move, made in time, with the seconds that it took."""
        allowed = _allowed_seconds(limit)
        reply, waited = self._timed(lambda: self.player.think(board, limit, rival_clock), allowed)
        if (seconds := reply.seconds or waited) > allowed:
            raise Fault(TIME_LOSS, f"took {seconds:.3f} s with {allowed:.3f} s left")
        if not reply.move or not board.is_legal(reply.move):
            raise Fault(ILLEGAL_MOVE, f"{reply.move or 'no move'} in {board.fen()}")
        return reply._replace(seconds=seconds)

    def close(self) -> None:
        self._closed = True
        self.player.close()

    def _timed(self, work: Callable[[], Result], seconds: float) -> tuple[Result, float]:
        """Time `work` in a thread that can be left behind."""
        future: Future[tuple[Result, float]] = Future()
        threading.Thread(target=_time, args=(work, future), daemon=True).start()
        if not wait([future], seconds + GRACE_SECONDS).done:
            fault = Fault(HANG, f"no answer in {seconds + GRACE_SECONDS:.1f} s")
        elif (error := future.exception()) is None:
            return future.result()
        elif isinstance(error, Fault):
            fault = error
        elif isinstance(error, TimeoutError):
            fault = Fault(HANG, "no answer")
        else:
            fault = Fault(CRASH, str(error) or type(error).__name__)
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
