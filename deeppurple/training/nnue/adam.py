"""AdamW for one array of weights, in a single pass over it."""

import numpy as np

from deeppurple.jit import kernel

_BETA1, _BETA2, _EPSILON = np.array([0.9, 0.995, 5e-7], np.float32)


class Adam:
    def __init__(self, weights: np.ndarray, decay: float) -> None:
        """`weights` are float32, and are changed in place."""
        self._weights, self._decay = weights, decay
        self._means, self._squares = np.zeros((2, *weights.shape), np.float32)
        self._steps = np.zeros(1, np.int64)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        weights, means, squares = self._weights.ravel(), self._means.ravel(), self._squares.ravel()
        numbers = np.array([rate, self._decay, 1 - _BETA2 ** self._steps[0]], np.float32)
        _step(weights, gradient.ravel(), means, squares, *numbers)

    def state(self) -> tuple[np.ndarray, ...]:
        return self._weights, self._means, self._squares, self._steps


@kernel
def _step(
    weights: np.ndarray,
    gradient: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    rate: np.float32,
    decay: np.float32,
    correction: np.float32,
) -> None:
    """`correction` removes the bias of the squares."""
    for index in range(len(weights)):
        means[index] = gradient[index] + _BETA1 * (means[index] - gradient[index])
        square = gradient[index] * gradient[index]
        squares[index] = square + _BETA2 * (squares[index] - square)
        spread = np.sqrt(squares[index] / correction) + _EPSILON
        weights[index] -= rate * (means[index] / spread + decay * weights[index])
