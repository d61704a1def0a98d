"""One way to spread work: an ordered, bounded map, run by threads, processes or Ray.

    with start_workers(4) as pool:
        for result in pool.map(function, tasks): ...

The function must be importable (top-level, or a `partial` of such), and give the same result
if it runs twice: the task of a worker that dies is run again.
"""

import logging
import multiprocessing
import os
import re
import signal
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from deeppurple.errors import DeepPurpleError
from deeppurple.places import usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

ATTEMPTS = 4


class Workers:
    """Does the work itself, in the calling thread. Subclasses hand it to others."""

    count = 1

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield results in the order of `tasks`, which are drawn only a little ahead of need.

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

    def _submit_all(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Callable[[], Result]]:
        try:
            for task in tasks:
                yield self._submit(function, task)
        except DeepPurpleError as error:
            failure: Future[Result] = Future()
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
    def __init__(self, count: int) -> None:
        import loky

        self.count, self._died = count, loky.process_executor.TerminatedWorkerError
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._new_pool = partial(
            loky.ProcessPoolExecutor, count, initializer=_follow_parent, initargs=self._lifeline[:1]
        )
        self._pool = self._new_pool()

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Callable[[], Result]:
        return partial(self._result, function, task, self._start(function, task))

    def _start(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        try:
            return self._pool.submit(function, task)
        except self._died:  # One death ends the whole pool.
            self._pool = self._new_pool()
            return self._pool.submit(function, task)

    def _result(
        self, function: Callable[[Task], Result], task: Task, future: Future[Result]
    ) -> Result:
        for attempt in range(ATTEMPTS):
            with suppress(self._died):
                return (self._start(function, task) if attempt else future).result()
        raise DeepPurpleError(f"a worker died {ATTEMPTS} times on one task; is memory short?")

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _follow_parent(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit when its death closes the other end of `lifeline`."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


class _Ray(Workers):
    def __init__(self, address: str, count: int | None) -> None:
        # A cluster that Ray starts by itself writes outside our folders, and asks cloud metadata
        # services where it is running even when usage statistics are off.
        if address == "local":
            raise DeepPurpleError("--ray joins a running cluster; for this machine, use --workers")
        try:
            import ray
        except ImportError:
            raise DeepPurpleError("--ray needs Ray: pip install '.[ray]'") from None
        self._ray: Any = ray
        self._connected_here = not ray.is_initialized()
        try:
            if self._connected_here:
                _check_listening(address)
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


def _check_listening(address: str) -> None:
    """Fail at once if nothing listens at the address, where Ray would try for minutes."""
    if parts := re.fullmatch(r"(?:ray://)?\[?([^/]+?)]?:(\d{1,5})", address):
        socket.create_connection((parts[1], int(parts[2])), timeout=10).close()


def _call(function: Callable[[Task], Result], task: Task) -> Result:
    return function(task)


@contextmanager
def start_workers(
    count: int | None = None, *, ray: str | None = None, threads: bool = False
) -> Iterator[Workers]:
    """Start `count` workers, one a core by default, here or in the Ray cluster at address `ray`.

    Local workers are spawned processes. For work that releases the GIL, `threads` start sooner
    and copy nothing. One local worker is just the calling thread.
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
