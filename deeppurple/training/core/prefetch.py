"""Making a fit's batches in the background, while it learns from earlier ones."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def prefetched(endless: Iterator[Item], ahead: int) -> Iterator[Iterator[Item]]:
    """The same items and errors in the same order, from a thread that keeps so many `ahead`."""
    fetcher = ThreadPoolExecutor(1)

    def items() -> Iterator[Item]:
        coming = deque(fetcher.submit(next, endless) for _ in range(ahead))
        while True:
            ready = coming.popleft().result()
            coming.append(fetcher.submit(next, endless))
            yield ready

    try:
        yield items()
    finally:
        fetcher.shutdown(cancel_futures=True)
