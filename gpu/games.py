"""Thousands of alpha-beta games at once, by the kernel in cuda/."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deeppurple.corpus.dataset.records import BLACK_TO_MOVE, RECORD

_SHARED = RECORD.names[:6]  # Up to the flags, so that `states_of` reads a ply as it does a record.
PLY = np.dtype(
    [*((name, RECORD[name]) for name in _SHARED), ("score", "<i2"), ("end", "u1"), ("player", "u1")]
)
GOES_ON, LOST, DRAWN, WON, CUT_SHORT = range(5)  # For the mover, at a game's last ply.
QUIET = 4  # A flag: the mover is not in check, and neither captures nor promotes.

SOURCE = Path(__file__).parent / "cuda" / "games.cu"
_WARPS, _BLOCKS = 4, 7  # Warps in a block, and blocks on a multiprocessor.
_MOST_PLIES, _FAR_BYTES = 200, 170_000
_WIDTH_STEP = 256  # 32 lanes of eight units.


class Played(NamedTuple):
    plies: np.ndarray  # Whole games, one after another.
    nodes: int


class Runner(NamedTuple):
    arrays: Any  # CuPy, or NumPy.
    warps: int
    launch: Callable[[int], None]  # Takes the address of a Job.


def play(nets: list[np.ndarray], starts: np.ndarray, nodes: int, on_gpu: bool = True) -> Played:
    """A game from each record of `starts`: self-play, or a match if there are two `nets`' rows.

    A search begins no new iteration after `nodes`.
    """
    width = -(-max(rows.shape[1] for rows in nets) // _WIDTH_STEP) * _WIDTH_STEP
    arrays, warps, launch = (_on_gpu if on_gpu else _on_cpu)(width)
    openings, room = np.zeros(len(starts), PLY), len(starts) * _MOST_PLIES
    for name in _SHARED:
        openings[name] = starts[name]
    openings["flags"] &= BLACK_TO_MOVE
    weights = [arrays.asarray(np.pad(rows, ((0, 0), (0, width - rows.shape[1])))) for rows in nets]
    plies, games, far = (
        arrays.zeros(size, np.uint8)
        for size in (room * PLY.itemsize, warps * _MOST_PLIES * PLY.itemsize, warps * _FAR_BYTES)
    )
    tally = arrays.zeros(3, np.uint64)
    buffers = (
        weights[0],
        weights[-1],
        arrays.asarray(openings.view("u1")),
        plies,
        games,
        far,
        tally,
    )
    job = arrays.asarray([*map(_address, buffers), len(starts), nodes], np.uint64)
    launch(_address(job))
    _, count, searched = tally.tolist()
    found = plies[: count * PLY.itemsize]
    return Played((found.get() if on_gpu else found).view(PLY), searched)


def match_scores(plies: np.ndarray) -> np.ndarray:
    """The first net's score in each game of a match. A game cut short is a draw."""
    last = plies[plies["end"] != GOES_ON]
    scores = np.select([last["end"] == WON, last["end"] == LOST], [1.0, 0.0], 0.5)
    return np.where(last["player"] == 0, scores, 1 - scores)


def _address(array: Any) -> int:
    return array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr


def compiler_flags(width: int) -> list[str]:
    sizes = {"WIDTH": width, "BLOCKS": _BLOCKS, "FAR_BYTES": _FAR_BYTES}
    return ["-std=c++17", f"-I{SOURCE.parent}", *(f"-D{name}={n}" for name, n in sizes.items())]


@functools.cache
def _on_gpu(width: int) -> Runner:
    import cupy

    options = (*compiler_flags(width), "--use_fast_math")
    kernel = cupy.RawKernel(SOURCE.read_text(), "games", options)
    blocks = _BLOCKS * cupy.cuda.Device().attributes["MultiProcessorCount"]
    return Runner(
        cupy, blocks * _WARPS, lambda job: kernel((blocks,), (32 * _WARPS,), (np.uint64(job),))
    )


@functools.cache
def _on_cpu(width: int) -> Runner:
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/games.so"
        build = [
            "c++",
            "-O3",
            "-march=native",
            "-fno-strict-aliasing",
            "-shared",
            "-fPIC",
            *compiler_flags(width),
        ]
        subprocess.run([*build, "-xc++", SOURCE, "-o", library], check=True)
        games = ctypes.CDLL(library).games
    return Runner(np, 1, lambda job: games(ctypes.c_void_p(job)))
