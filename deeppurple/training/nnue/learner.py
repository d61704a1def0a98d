"""Training the NNUE without TensorFlow. A position sets only a few dozen of its inputs, and
adding up those rows is many times as quick as a matrix product."""

from collections.abc import Iterable

import numpy as np

from deeppurple.corpus.dataset.examples import Examples
from deeppurple.corpus.dataset.scoring import weighted_means
from deeppurple.errors import TrainingError
from deeppurple.games.chess.features.piece_square import PIECES
from deeppurple.inference.move_head import untrained_head
from deeppurple.inference.nnue import BIASES, LARGEST_OUTPUT, OUTPUTS, row_count
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.core.run import DIVERGED
from deeppurple.training.nnue.adam import Adam
from deeppurple.training.nnue.examples import LATER, PLAYED, SLOTS
from deeppurple.training.nnue.gradients import METRICS, add_gradients
from deeppurple.training.nnue.move_head import head_gradient

_FIELDS = "planes", "buckets", "leads", "signs", "score"


class NnueLearner:
    """The NNUE and its move head, with their optimisers. It follows the Trainable protocol."""

    compute = "float32"

    def __init__(
        self, optimiser: Optimiser, plane_count: int, width: int, seed: int, head_rate: float = 0.0
    ) -> None:
        self._rate, self._head_rate, random = optimiser.rate, head_rate, np.random.default_rng(seed)
        self.weights = random.normal(0, 0.05, (row_count(plane_count), width)).astype(np.float32)
        self.weights[64 * PIECES : BIASES] = 0  # A threat is rare, so noise in its row would last.
        self.weights[BIASES] = 0.3
        self.weights[OUTPUTS:] *= 0.3
        self.head = untrained_head(width)
        self._adam = Adam(self.weights, optimiser.weight_decay)
        self._head_adam = Adam(self.head, optimiser.weight_decay)

    def learn(self, examples: Examples, rate_share: float = 1.0) -> dict[str, float]:
        metrics, gradient = self.gradient(examples)
        if not np.isfinite(metrics["loss"]):
            raise TrainingError(DIVERGED)
        head_metrics, by_head = self.head_gradient(examples)
        self._adam.step(gradient, self._rate * rate_share)
        self._head_adam.step(by_head, self._head_rate * rate_share)
        self.weights[OUTPUTS:].clip(-LARGEST_OUTPUT, LARGEST_OUTPUT, out=self.weights[OUTPUTS:])
        return metrics | head_metrics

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

    def head_gradient(self, examples: Examples) -> tuple[dict[str, float], np.ndarray]:
        fields = (examples[name] for name in ("states", "views", "moves"))
        loss, gradient = head_gradient(self.weights, self.head, *fields)
        return {"move_loss": loss}, gradient

    def assess(self, batches: Iterable[Examples]) -> dict[str, float]:
        scored = [
            (len(batch["planes"]), self.gradient(batch)[0] | self.head_gradient(batch)[0])
            for batch in batches
        ]
        return weighted_means(scored)

    def agree(self, *numbers: float) -> list[float]:
        return list(numbers)

    def variables(self) -> list[np.ndarray]:
        return [array.copy() for array in self._state()]

    def restore(self, arrays: list[np.ndarray]) -> None:
        for variable, array in zip(self._state(), arrays, strict=True):
            variable[:] = array.reshape(variable.shape)

    def _state(self) -> tuple[np.ndarray, ...]:
        return *self._adam.state(), *self._head_adam.state()
