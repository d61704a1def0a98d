"""Training the tactician's net by hand. A position sets only 32 of its 768 inputs, and adding up
those rows is three times as quick as TensorFlow's matrix product.

Results alone are too few to teach it. It also learns to agree with itself later in the game, and
to prefer where the player went to where random moves lead.
"""

from collections.abc import Iterable

import numpy as np

from deeppurple.corpus.examples import Examples
from deeppurple.corpus.outlooks import LATER, PLAYED
from deeppurple.corpus.scoring import weighted_means
from deeppurple.errors import TrainingError
from deeppurple.games.chess.placements import NOWHERE, PHASES
from deeppurple.inference.model import softmax
from deeppurple.inference.tactician import BIASES, LOGIT, OUTPUTS, PAWN_WORTH, ROWS, WIDTH
from deeppurple.jit import inlined, kernel
from deeppurple.training.learner import DIVERGED
from deeppurple.training.presets import Optimiser

_HINDSIGHT = 0.85  # The share of the target that is its own later view, and not the result.
_ORDER_WEIGHT = 0.05
_ORDER_SHARPNESS = 4.0  # Log odds that a human takes a move, for each logit that it is better.
_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.995, 5e-7  # Adam's.
_PIECE = 128  # Records at a time, so that their hidden layers stay in the processor's cache.


class SparseLearner:
    """Stands in for a Learner."""

    compute = "float32"

    def __init__(self, optimiser: Optimiser, seed: int) -> None:
        self._optimiser, random = optimiser, np.random.default_rng(seed)
        self.weights = random.normal(0, 0.05, (ROWS, WIDTH)).astype(np.float32)
        self.weights[BIASES] = 0.3
        self.weights[OUTPUTS:] *= 0.4
        self._means, self._squares = np.zeros((2, *self.weights.shape), np.float32)
        self._steps = np.zeros(1, np.int64)

    def learn(self, examples: Examples, rate_share: float = 1.0) -> dict[str, float]:
        gradient = np.zeros_like(self.weights)
        figures = self.descend(examples, gradient)
        if not np.isfinite(figures["loss"]):
            raise TrainingError(DIVERGED)
        self._steps += 1
        self._means += (1 - _MOMENTUM) * (gradient - self._means)
        self._squares += (1 - _MEMORY) * (gradient**2 - self._squares)
        spread = np.sqrt(self._squares / (1 - _MEMORY ** int(self._steps[0]))) + _EPSILON
        update = self._means / spread + self._optimiser.weight_decay * self.weights
        self.weights -= self._optimiser.rate * rate_share * update
        return figures

    def descend(self, examples: Examples, gradient: np.ndarray | None) -> dict[str, float]:
        """The figures of a batch. The slope of its objective is added to any `gradient`."""
        size, totals = len(examples["planes"]), np.zeros(2)
        for start in range(0, size, _PIECE):
            piece = {name: rows[start : start + _PIECE] for name, rows in examples.items()}
            active, logits = self.forward(piece)
            slopes, losses, hits = _objective(piece["signs"] * logits, piece)
            totals += losses.sum(), hits.sum()
            if gradient is not None:
                slopes *= piece["signs"] / size
                _backward(self.weights, piece["planes"], piece["phases"], active, slopes, gradient)
        return {"loss": float(totals[0] / size), "accuracy": float(totals[1] / size)}

    def forward(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """The clipped hidden layer, and the logit for the player to move, of each outlook."""
        phases = examples["phases"]
        active = np.empty((*phases.shape, 2, WIDTH), np.float32)
        _add_rows(self.weights, examples["planes"], active)
        by_phase = (active**2).reshape(-1, 2 * WIDTH) @ self.weights[OUTPUTS:].reshape(PHASES, -1).T
        learnt = by_phase[np.arange(phases.size), phases.ravel()].reshape(phases.shape)
        return active, learnt + PAWN_WORTH / LOGIT * examples["leads"]

    def assess(self, batches: Iterable[Examples]) -> dict[str, float]:
        scored = [(len(batch["planes"]), self.descend(batch, None)) for batch in batches]
        return weighted_means(scored)

    def agree(self, *numbers: float) -> list[float]:
        return list(numbers)

    def variables(self) -> list[np.ndarray]:
        return [one.copy() for one in self._state()]

    def restore(self, arrays: list[np.ndarray]) -> None:
        for variable, array in zip(self._state(), arrays, strict=True):
            variable[:] = array.reshape(variable.shape)

    def _state(self) -> tuple[np.ndarray, ...]:
        return self.weights, self._means, self._squares, self._steps


def _objective(scores: np.ndarray, examples: Examples) -> tuple[np.ndarray, ...]:
    """Its slope by each score; each record's loss; and whether its move beat the rivals."""
    chances, exists = 0.5 + 0.5 * np.tanh(scores / 2), examples["signs"] != 0
    result = examples["score"]
    target = result + _HINDSIGHT * exists[:, LATER] * (chances[:, LATER] - result)
    losses = np.logaddexp(0, scores[:, PLAYED]) - target * scores[:, PLAYED]
    choices = softmax(np.where(exists, _ORDER_SHARPNESS * scores, -np.inf)[:, :LATER])
    slopes = np.zeros_like(scores)
    slopes[:, :LATER] = _ORDER_WEIGHT * _ORDER_SHARPNESS * choices
    slopes[:, PLAYED] += chances[:, PLAYED] - target - _ORDER_WEIGHT * _ORDER_SHARPNESS
    return slopes, losses, choices.argmax(1) == PLAYED


@kernel
def _add_rows(weights: np.ndarray, planes: np.ndarray, active: np.ndarray) -> None:
    for view in np.ndindex(planes.shape[:3]):
        sums = active[view]
        for unit in range(WIDTH):
            sums[unit] = weights[BIASES, unit]
        for placement in planes[view]:
            if placement == NOWHERE:
                break
            _add_to(sums, weights[placement])
        for unit in range(WIDTH):
            sums[unit] = min(max(sums[unit], np.float32(0)), np.float32(1))


@kernel
def _backward(
    weights: np.ndarray,
    planes: np.ndarray,
    phases: np.ndarray,
    active: np.ndarray,
    slopes: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Uses `active` up: it becomes the slope by each hidden sum."""
    for view in np.ndindex(planes.shape[:3]):
        slope, hidden = slopes[view[:2]], active[view]
        if abs(slope) < 1e-7:  # A rival far behind.
            continue
        output = OUTPUTS + 2 * phases[view[:2]] + view[2]
        for unit in range(WIDTH):
            gradient[output, unit] += slope * hidden[unit] * hidden[unit]
            unclipped = np.float32(hidden[unit] < 1)
            hidden[unit] *= np.float32(2) * slope * weights[output, unit] * unclipped
        _add_to(gradient[BIASES], hidden)
        for placement in planes[view]:
            if placement == NOWHERE:
                break
            _add_to(gradient[placement], hidden)


@inlined
def _add_to(total: np.ndarray, row: np.ndarray) -> None:
    for unit in range(WIDTH):
        total[unit] += row[unit]
