import itertools
import threading

import pytest

from deeppurple import DataError
from deeppurple.training.core.prefetch import prefetched


def test_an_error_comes_after_the_items_before_it():
    def damaged():
        yield from range(5)
        raise DataError("chunk 5 is corrupt")

    with prefetched(damaged(), ahead=8) as items:
        assert list(itertools.islice(items, 5)) == [0, 1, 2, 3, 4]
        with pytest.raises(DataError, match="chunk 5"):
            next(items)


def test_it_keeps_so_many_ahead_and_leaves_no_thread():
    fetchers, is_full = [], threading.Event()

    def numbers():
        for number in itertools.count():
            fetchers.append(threading.current_thread())
            if number == 8:
                is_full.set()
            yield number

    with prefetched(numbers(), ahead=8) as items:
        assert next(items) == 0
        assert is_full.wait(60)
    assert len(fetchers) == 9
    assert not fetchers[0].is_alive()
