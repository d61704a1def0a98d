"""Self-play games as training targets, and the folder that keeps them."""

from pathlib import Path

import numpy as np

from deeppurple.files import atomic
from deeppurple.inference.nnue import LOGIT
from deeppurple.jit import kernel
from gpu.games import CUT_SHORT, GOES_ON, LOST

LAMBDA = 0.8  # The share of a TD(λ) return that comes from the next one.
RESULT_SHARE = 0.05


def save_games(folder: Path, plies: np.ndarray) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with atomic(folder / f"v1-{len(batches_in(folder)):03}.npy") as scratch:
        np.save(scratch, plies)


def batches_in(folder: Path) -> list[np.ndarray]:
    """Oldest first."""
    return [np.load(path, mmap_mode="r") for path in sorted(folder.glob("v1-*.npy"))]


def targets_of(plies: np.ndarray, result_share: float = RESULT_SHARE) -> np.ndarray:
    """The mover's expected score: a TD(λ) return of the search's scores, and some of the result."""
    targets = np.empty(len(plies), np.float32)
    _blend(np.asarray(plies), result_share, targets)
    return targets


@kernel
def _blend(plies: np.ndarray, result_share: float, targets: np.ndarray) -> None:
    later = result = 0.5
    for index in range(len(plies) - 1, -1, -1):
        expected, end = 1 / (1 + np.exp(-plies[index]["score"] / LOGIT)), plies[index]["end"]
        if end == GOES_ON:
            later, result = 1 - later, 1 - result
        else:
            later = result = expected if end == CUT_SHORT else (end - LOST) / 2
        later = expected + LAMBDA * (later - expected)
        targets[index] = later + result_share * (result - later)
