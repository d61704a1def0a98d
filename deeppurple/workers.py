"""One way to spread work: an ordered, bounded map, run by threads, processes or Ray.

    with start_workers(4) as pool:
        for result in pool.map(function, tasks): ...

The function must be importable (top-level, or a `partial` of such), and give the same result
if it runs twice: the task of a worker that dies is run again.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from deeppurple.errors import DeepPurpleError
from deeppurple.places import usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

ATTEMPTS = 4
_DIED = f"a worker died {ATTEMPTS} times on one task; is the machine out of memory?"


class Workers:
    """Does the work itself, in the calling thread. Subclasses hand it to others."""

    count = 1

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the order of `tasks`, which are drawn only a little ahead of need.

        An error, even one from `tasks` itself, is raised after the results that precede it.
        """
        waiting: deque[Callable[[], Result]] = deque()
        ahead = 0 if type(self) is Workers else self.count + 2
        for submitted in self._submit_all(function, tasks):
            waiting.append(submitted)
            if len(waiting) > ahead:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()

    def _submit_all(self, function: Any, tasks: Iterable[Any]) -> Iterator[Callable[[], Any]]:
        try:
            for task in tasks:
                yield self._submit(function, task)
        except DeepPurpleError as error:
            failure: Future[Any] = Future()
            failure.set_exception(error)
            yield failure.result

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Callable[[], Result]:
        """Start a task, and return a function that waits for its result."""
        return partial(function, task)

    def close(self) -> None:
        pass


class _Threads(Workers):
    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count)

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Callable[[], Result]:
        return self._pool.submit(function, task).result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class _Processes(Workers):
    """One death breaks a whole pool, so then a new pool runs all that was unfinished."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._context = multiprocessing.get_context("spawn")
        self._their_end, self._lifeline = self._context.Pipe(duplex=False)
        self._unfinished: dict[Callable[[], Any], Future[Any]] = {}
        self._pool = self._new_pool()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self.count, self._context, _hold_lifeline, (self._their_end,))

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Callable[[], Result]:
        call = partial(function, task)
        self._start(call)
        return partial(self._result, call)

    def _start(self, call: Callable[[], Any]) -> None:
        try:
            self._unfinished[call] = self._pool.submit(call)
        except BrokenProcessPool as error:
            self._unfinished[call] = Future()
            self._unfinished[call].set_exception(error)

    def _result(self, call: Callable[[], Result]) -> Result:
        for _ in range(ATTEMPTS):
            if not isinstance(self._unfinished[call].exception(), BrokenProcessPool):
                return self._unfinished.pop(call).result()
            self._pool.shutdown()
            self._pool = self._new_pool()
            for lost, future in list(self._unfinished.items()):
                if not future.done() or isinstance(future.exception(), BrokenProcessPool):
                    self._start(lost)
        raise DeepPurpleError(_DIED)

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)
        self._their_end.close()


def _hold_lifeline(lifeline: Any) -> None:
    """End this worker once the parent closes its end of the pipe, as even kill -9 makes it do."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=wait, daemon=True).start()


class _Ray(Workers):
    def __init__(self, address: str, count: int | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError:
            raise DeepPurpleError("--ray needs Ray: pip install 'deeppurple[ray]'") from None
        self._ray: Any = ray
        self._connected_here = not ray.is_initialized()
        try:
            if self._connected_here:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError) as error:
            raise DeepPurpleError(f"{address}: cannot join a Ray cluster: {error}") from None
        self.count = count or max(1, int(ray.cluster_resources().get("CPU", 1)))
        self._call = self._ray.remote(max_retries=ATTEMPTS - 1)(_call)

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Callable[[], Result]:
        return partial(self._result, self._call.remote(function, task))

    def _result(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except self._ray.exceptions.RayError as error:
            raise DeepPurpleError(f"Ray could not finish a task: {error}") from None

    def close(self) -> None:
        if self._connected_here:
            self._ray.shutdown()


def _call(function: Callable[[Task], Result], task: Task) -> Result:
    return function(task)


@contextmanager
def start_workers(
    count: int | None = None, *, ray: str | None = None, threads: bool = False
) -> Iterator[Workers]:
    """`count` workers, by default one a core, here or in the Ray cluster at the address `ray`.

    Local workers are spawned processes, or `threads` for work that releases the GIL: those
    start at once and copy nothing. One local worker is just the calling thread.
    """
    if ray:
        pool: Workers = _Ray(ray, count)
    elif (count := count or usable_cores()) == 1:
        pool = Workers()
    else:
        pool = _Threads(count) if threads else _Processes(count)
    try:
        yield pool
    finally:
        pool.close()
