"""Making a fit's batches in the background, while it learns from earlier ones."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def prefetched(endless: Iterator[Item], ahead: int) -> AbstractContextManager[Iterator[Item]]:
    """Give the same items and errors in the same order, from a thread that keeps some `ahead`."""
    return in_parallel(next, itertools.repeat(endless), 1, ahead)


@contextmanager
def in_parallel(
    function: Callable[[Item], Result], endless: Iterator[Item], threads: int, ahead: int = 0
) -> Iterator[Iterator[Result]]:
    """Map `function` over the items, in order. Each thread works at least one item ahead."""
    pool = ThreadPoolExecutor(threads)

    def results() -> Iterator[Result]:
        coming = deque(pool.submit(function, next(endless)) for _ in range(max(ahead, threads)))
        while True:
            ready = coming.popleft().result()
            coming.append(pool.submit(function, next(endless)))
            yield ready

    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)
