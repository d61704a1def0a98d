"""Training the NNUE without TensorFlow. A position sets only a few dozen of its inputs, and
adding up those rows is many times as quick as a matrix product."""

from collections.abc import Iterable

import numpy as np

from deeppurple.corpus.dataset.examples import Examples
from deeppurple.corpus.dataset.scoring import weighted_means
from deeppurple.errors import TrainingError
from deeppurple.games.chess.features.piece_square import PIECES
from deeppurple.inference.nnue import BIASES, LARGEST_OUTPUT, OUTPUTS, row_count
from deeppurple.jit import kernel
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.core.run import DIVERGED
from deeppurple.training.nnue.examples import LATER, PLAYED, SLOTS
from deeppurple.training.nnue.gradients import METRICS, add_gradients

_BETA1, _BETA2, _EPSILON = np.array([0.9, 0.995, 5e-7], np.float32)  # Adam's.
_FIELDS = "planes", "buckets", "leads", "signs", "score"


class NnueLearner:
    """The NNUE with its Adam optimiser. It follows the Trainable protocol."""

    compute = "float32"

    def __init__(self, optimiser: Optimiser, plane_count: int, width: int, seed: int) -> None:
        self._optimiser, random = optimiser, np.random.default_rng(seed)
        self.weights = random.normal(0, 0.05, (row_count(plane_count), width)).astype(np.float32)
        self.weights[64 * PIECES : BIASES] = 0  # A threat is rare, so noise in its row would last.
        self.weights[BIASES] = 0.3
        self.weights[OUTPUTS:] *= 0.3
        self._means, self._squares = np.zeros((2, *self.weights.shape), np.float32)
        self._steps = np.zeros(1, np.int64)

    def learn(self, examples: Examples, rate_share: float = 1.0) -> dict[str, float]:
        metrics, gradient = self.gradient(examples)
        if not np.isfinite(metrics["loss"]):
            raise TrainingError(DIVERGED)
        self._steps += 1
        _adam(
            self.weights.ravel(),
            gradient.ravel(),
            self._means.ravel(),
            self._squares.ravel(),
            np.float32(self._optimiser.rate * rate_share),
            np.float32(self._optimiser.weight_decay),
            np.float32(1 - _BETA2 ** self._steps[0]),
        )
        self.weights[OUTPUTS:].clip(-LARGEST_OUTPUT, LARGEST_OUTPUT, out=self.weights[OUTPUTS:])
        return metrics

    def gradient(self, examples: Examples) -> tuple[dict[str, float], np.ndarray]:
        """The metrics of a batch, and the gradient of its loss."""
        totals, gradient = np.zeros(len(METRICS)), np.zeros_like(self.weights)
        planes, buckets, leads, signs, results = (examples[name] for name in _FIELDS)
        scratch = np.empty((SLOTS, 2, self.weights.shape[1]), np.float32), np.empty(SLOTS)
        add_gradients(
            self.weights, planes, buckets, leads, signs, results, *scratch, totals, gradient
        )
        size = len(planes)
        metrics = dict(zip(METRICS, (totals / size).tolist(), strict=True))
        has_other_moves = signs[:, PLAYED + 1 : LATER].any()
        return metrics if has_other_moves else {"loss": metrics["loss"]}, gradient / size

    def assess(self, batches: Iterable[Examples]) -> dict[str, float]:
        scored = [(len(batch["planes"]), self.gradient(batch)[0]) for batch in batches]
        return weighted_means(scored)

    def agree(self, *numbers: float) -> list[float]:
        return list(numbers)

    def variables(self) -> list[np.ndarray]:
        return [array.copy() for array in self._state()]

    def restore(self, arrays: list[np.ndarray]) -> None:
        for variable, array in zip(self._state(), arrays, strict=True):
            variable[:] = array.reshape(variable.shape)

    def _state(self) -> tuple[np.ndarray, ...]:
        return self.weights, self._means, self._squares, self._steps


@kernel
def _adam(
    weights: np.ndarray,
    gradient: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    rate: np.float32,
    decay: np.float32,
    correction: np.float32,
) -> None:
    """One step, in one pass over the weights. `correction` removes the bias of the squares."""
    for index in range(len(weights)):
        means[index] = gradient[index] + _BETA1 * (means[index] - gradient[index])
        square = gradient[index] * gradient[index]
        squares[index] = square + _BETA2 * (squares[index] - square)
        spread = np.sqrt(squares[index] / correction) + _EPSILON
        weights[index] -= rate * (means[index] / spread + decay * weights[index])
