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
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.process import BaseProcess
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


class _Processes(_Threads):
    """Each thread minds one process over its own pipe, so a death harms no other worker."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._mine = threading.local()
        self._processes: list[BaseProcess] = []
        self._starting = threading.Lock()
        self._closed = False

    def _submit(self, function: Callable[[Task], Result], task: Task) -> Callable[[], Result]:
        return self._pool.submit(self._delegate, function, task).result

    def _delegate(self, function: Callable[[Task], Result], task: Task) -> Result:
        for _ in range(ATTEMPTS):
            pipe = self._mine.pipe = getattr(self._mine, "pipe", None) or self._start_process()
            try:
                pipe.send((function, task))
                result, error = pipe.recv()
            except (EOFError, OSError):
                pipe.close()
                self._mine.pipe = None
                continue
            if error:
                raise error
            return result
        raise DeepPurpleError(f"a worker died {ATTEMPTS} times on one task; is memory short?")

    def _start_process(self) -> Any:
        context = multiprocessing.get_context("spawn")
        with self._starting:
            if self._closed:
                raise CancelledError
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            with theirs:
                process.start()
            self._processes.append(process)
        return ours

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for process in self._processes:
            process.kill()
            process.join()
        super().close()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(*pipe.recv()))


def _outcome(function: Callable[[Task], Result], task: Task) -> tuple[Result | None, Any]:
    try:
        return function(task), None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Ray(Workers):
    def __init__(self, address: str, count: int | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError:
            raise DeepPurpleError("--ray needs Ray: pip install '.[ray]'") from None
        self._ray: Any = ray
        self._connected_here = not ray.is_initialized()
        try:
            if self._connected_here:
                _knock(address)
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


def _knock(address: str) -> None:
    """Fail at once if nothing listens at the address, where Ray would try for minutes."""
    if parts := re.fullmatch(r"(?:ray://)?\[?([^/]+?)]?:(\d{1,5})", address):
        socket.create_connection((parts[1], int(parts[2])), timeout=10).close()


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
