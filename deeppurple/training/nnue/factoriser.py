"""Virtual features for the NNUE: one for each input plane, and one for each rank of a plane.

What a position teaches about a passed pawn on one square mostly holds on its neighbours too, so
these learn from far fewer positions than the real inputs do. They need no weights of their own,
because each step of theirs is added to the rows of the squares that they stand for.
"""

import numpy as np

from deeppurple.inference.nnue import BIASES
from deeppurple.training.nnue.adam import Adam


class Factoriser:
    def __init__(self, weights: np.ndarray) -> None:
        """`weights` are the NNUE's, and are changed in place."""
        self._by_square = _by_square(weights)
        planes, ranks, _, width = self._by_square.shape
        self._changes = np.zeros((planes, ranks + 1, width), np.float32)  # The whole plane is last.
        self.adam = Adam(self._changes, decay=0.0)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        by_rank = _by_square(gradient).sum(axis=2)
        self.adam.step(np.concatenate([by_rank, by_rank.sum(axis=1, keepdims=True)], axis=1), rate)
        self._by_square += (self._changes[:, :-1] + self._changes[:, -1:])[:, :, None]
        self._changes[:] = 0


def _by_square(rows: np.ndarray) -> np.ndarray:
    """Return a view of the input rows by plane, rank, file and unit."""
    return rows[:BIASES].reshape(-1, 8, 8, rows.shape[1])
