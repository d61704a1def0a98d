"""Compiling the alpha-beta search on a second core, while this process compiles MCTS."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deeppurple.engine.alphabeta.iteration import iterate
from deeppurple.engine.bench import bench
from deeppurple.inference.nnue import Nnue
from deeppurple.places import usable_cores


@contextmanager
def compiling_alphabeta(nnue: Nnue | None) -> Iterator[None]:
    """Compile the search in another process while the block runs. If that process fails, the search
    is compiled on first use instead."""
    if nnue is None or usable_cores() < 2 or _is_cached(iterate):
        yield
        return
    import loky

    with loky.ProcessPoolExecutor(1) as pool:
        pool.submit(_compile, nnue)
        yield


def _compile(nnue: Nnue) -> None:
    """Numba makes millions of objects, which are slow to collect, even as the process exits."""
    gc.disable()
    bench(nnue, 1)
    gc.freeze()


def _is_cached(kernel: Any) -> bool:
    return bool(kernel.signatures) or any(Path(kernel.stats.cache_path).glob("*.nbi"))
