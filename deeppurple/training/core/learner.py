"""How a Keras net learns: the objectives, the optimiser, and the Learner that takes a step.

An objective maps a net's outputs and a batch of examples to named scalars. The one that is called
`objective` is minimised, and the others are only logged.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from deeppurple.corpus.dataset.records import COMING_PLIES
from deeppurple.corpus.dataset.scoring import weighted_means
from deeppurple.errors import TrainingError
from deeppurple.training.core.backend import (
    Step,
    Tensor,
    Tensors,
    compute_policy,
    computing_in,
    framework,
    keras,
)
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.core.run import DIVERGED, Examples, Metrics

ops = keras.ops
Objective = Callable[[Tensors, Tensors], Tensors]

_ILLEGAL = -1e9  # The logit of a move that cannot be played.
_MATERIAL_WEIGHT, _SQUARES_WEIGHT, _Z_WEIGHT = 0.3, 0.1, 1e-4
_PLAN_WEIGHTS = (0.5, 0.35)  # Of the mover's next move, and of the one after it.
_PLAN_LIKENESS = 0.6  # A plan's logit starts as this share of the same move's logit now.
_MAX_NORM = 2.0  # A step's whole gradient is clipped to this length.
_MOMENTUM, _ADAM_MEMORY = 0.9, 0.99
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients for Muon.
_ADAM_LIKE_RMS = 0.2  # Muon's updates are scaled to this size, so that one rate serves both.


class Learner:
    """A net with its optimiser. The net reads a batch's `planes`, and the objective the rest.

    With several workers, each must make the same calls with the same batches, of which it learns
    from its own share.
    """

    def __init__(
        self,
        build: Callable[[], keras.Model],
        objective: Objective,
        optimiser: Optimiser,
        lanes: int = 1,
    ) -> None:
        self._build, self._objective, self._lanes = build, objective, lanes
        self._compiled: dict[tuple[str, ...], Callable[[Examples], Tensors]] = {}
        with framework.replicated(), computing_in(compute_policy()):
            self.net = build()
            self._optimiser = MuonAdam(optimiser)
            self._optimiser.build(self.net.trainable_variables)
        self.compute: str = self.net.dtype_policy.name

    def learn(self, examples: Examples, rate_share: float = 1.0) -> Metrics:
        """Take one step, at this share of the optimiser's rate."""
        self._optimiser.learning_rate = self._optimiser.settings.rate * rate_share
        metrics = self._run(self._learn, examples)
        if not math.isfinite(metrics.pop("objective")):
            raise TrainingError(DIVERGED)
        return metrics

    def assess(self, batches: Iterable[Examples]) -> Metrics:
        """Return the objective's metrics over all of `batches`, and learn nothing."""
        scored = [(len(batch["planes"]), self._run(self._assess, batch)) for batch in batches]
        return {name: mean for name, mean in weighted_means(scored).items() if name != "objective"}

    def agree(self, *numbers: float) -> list[float]:
        """Return the mean of each number over all workers, whose clocks differ."""
        if framework.replicas() == 1:
            return list(numbers)
        named = {str(place): np.array([number]) for place, number in enumerate(numbers)}
        means = self._run(self._echo, named)
        return [means[name] for name in named]

    def variables(self) -> list[np.ndarray]:
        """Return copies of the weights and the optimiser's state, alike on either framework."""
        variables = (*self.net.variables, *self._optimiser.variables)
        return [np.array(variable.numpy()) for variable in variables]

    def restore(self, arrays: list[np.ndarray]) -> None:
        """Undo `variables`, or raise ValueError if the arrays do not fit."""
        variables = (*self.net.variables, *self._optimiser.variables)
        for variable, array in zip(variables, arrays, strict=True):
            variable.assign(array)

    def inherit(self, parent: keras.Model) -> None:
        """Take over the weights of every layer that `parent` has under the same name.

        Inputs that a dense layer has gained at its end start at zero, and so change nothing.
        """
        theirs = {layer.name: layer for layer in parent.layers}
        for layer in self.net.layers:
            if layer.weights and layer.name in theirs:
                weights = theirs[layer.name].get_weights()
                if isinstance(layer, keras.layers.Dense):
                    gained = layer.kernel.shape[0] - len(weights[0])
                    weights[0] = np.pad(weights[0], ((0, gained), (0, 0)))
                layer.set_weights(weights)

    def finished_net(self) -> keras.Model:
        """Return a float32 copy on the CPU, to save and export."""
        weights = self.net.get_weights()
        with keras.device("cpu"):
            net = self._build()
            net.set_weights(weights)
        return net

    def _learn(self, batch: Tensors) -> Tensors:
        weights = self.net.trainable_variables
        metrics, gradients = framework.gradients(self._measure, batch, weights, self._lanes)
        self._optimiser.step(gradients, weights)
        return metrics

    def _measure(self, batch: Tensors) -> Tensors:
        metrics = self._objective(self.net(batch["planes"], training=True), batch)
        # A user's net may have regularisers.
        return metrics | {"objective": sum(self.net.losses, metrics["objective"])}

    def _assess(self, batch: Tensors) -> Tensors:
        return self._objective(self.net(batch["planes"], training=False), batch)

    def _echo(self, numbers: Tensors) -> Tensors:
        return {name: number[0] for name, number in numbers.items()}

    def _run(self, step: Step, examples: Examples) -> Metrics:
        key = (step.__name__, *examples)
        if key not in self._compiled:
            self._compiled[key] = framework.compiled(step, examples)
        return {name: float(metric) for name, metric in self._compiled[key](examples).items()}


def policy_objective(outputs: Tensors, batch: Tensors) -> Tensors:
    """Cross-entropy among the legal `actions` alone, which spares the net learning the rules."""
    legal, targets = batch["legal"], batch["policy"]
    if "listed" in outputs:  # The net has scored the first actions itself, in the same order.
        logits = outputs["listed"]
        legal, targets = legal[:, : logits.shape[1]], targets[:, : logits.shape[1]]
    else:
        logits = ops.take_along_axis(outputs["policy"], batch["actions"], 1)
    logits = ops.where(legal, ops.cast(logits, "float32"), _ILLEGAL)
    metrics = _cross_entropy(logits, targets)
    if "coming" in batch:
        metrics["objective"] += _foresight_loss(outputs, batch, logits)
    return metrics


def _foresight_loss(outputs: Tensors, batch: Tensors, logits: Tensor) -> Tensor:
    """Auxiliary targets, since a position has only one move to teach: which of the legal moves the
    mover will play later, and the origins and targets of both sides' coming moves."""
    coming, actions = batch["coming"], batch["actions"][:, : logits.shape[1]]
    planned = sum(
        weight * ops.cast((actions == coming[:, 2 * turn + 1, None]) & (actions > 0), "float32")
        for turn, weight in enumerate(_PLAN_WEIGHTS)
    )
    plans = _PLAN_LIKENESS * logits + ops.cast(outputs["plans"][..., 0], "float32")
    ends = ops.where(ops.tile(coming, (1, 2)) > 0, ops.hstack([coming // 64, coming % 64]), -1)
    is_end = ops.cast(ends[..., None] == ops.arange(64, dtype="int32"), "float32")
    squares = ops.reshape(ops.cast(outputs["coming"], "float32"), (-1, 64, 2 * COMING_PLIES))
    on_squares = ops.sum(is_end * ops.log_softmax(ops.swapaxes(squares, 1, 2)), (1, 2))
    return -ops.mean(ops.sum(planned * ops.log_softmax(plans), 1) + _SQUARES_WEIGHT * on_squares)


def unmasked_policy_objective(outputs: Tensors, batch: Tensors) -> Tensors:
    """Cross-entropy among all outputs, legal or not."""
    logits = ops.cast(outputs["policy"], "float32")
    played = ops.take_along_axis(batch["actions"], ops.argmax(batch["policy"], 1)[:, None], 1)
    return _cross_entropy(logits, ops.one_hot(played[:, 0], logits.shape[1]))


def value_objective(outputs: Tensors, batch: Tensors) -> Tensors:
    """Cross-entropy of the result. Our own nets also predict the coming changes of material,
    because a game has many of those and only one result."""
    metrics = _cross_entropy(ops.cast(outputs["value"], "float32"), batch["value"])
    if "swings" in outputs:
        errors = ops.cast(outputs["swings"], "float32") - batch["swings"]
        material_loss = ops.mean(ops.sqrt(1 + errors * errors) - 1)
        metrics["objective"] += _MATERIAL_WEIGHT * material_loss
    return metrics


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensors:
    """The objective adds a z-loss (Chowdhery et al., 2022), which holds the logits near zero.

    A softmax ignores whatever is added to all its logits, so nothing else stops them from drifting
    together, and bfloat16 cannot tell large ones apart.
    """
    loss = -ops.mean(ops.sum(targets * ops.log_softmax(logits), 1))
    z_loss = _Z_WEIGHT * ops.mean(ops.square(ops.logsumexp(logits, 1)))
    hits = ops.cast(ops.argmax(logits, 1) == ops.argmax(targets, 1), "float32")
    return {"objective": loss + z_loss, "loss": loss, "accuracy": ops.mean(hits)}


class MuonAdam(keras.optimizers.Optimizer):
    """Muon for the matrices of the layers named block*, and Adam for all other weights."""

    def __init__(self, settings: Optimiser) -> None:
        super().__init__(learning_rate=settings.rate, name="muon_adam")
        self.settings = settings

    def build(self, weights: list[keras.Variable]) -> None:
        super().build(weights)
        self.means = [self.add_variable_from_reference(weight, "mean") for weight in weights]
        self.squares = [
            None if self._takes_muon(weight) else self.add_variable_from_reference(weight, "square")
            for weight in weights
        ]
        self.decays = [weight.path.endswith("kernel") for weight in weights]

    def step(self, gradients: list[Tensor], weights: list[keras.Variable]) -> None:
        """Clip the gradients, which are already the mean over all replicas, and apply them.

        Keras sums what the replicas apply. Its own clipping comes before that sum, so its bound
        would grow with their number.
        """
        norm = ops.norm(ops.concatenate([ops.reshape(gradient, (-1,)) for gradient in gradients]))
        scale = _MAX_NORM / ops.maximum(norm, _MAX_NORM) / framework.replicas()
        self.apply([gradient * scale for gradient in gradients], weights)

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        index = self._get_variable_index(variable)
        mean, square = self.means[index], self.squares[index]
        self.assign_add(mean, (gradient - mean.value) * (1 - _MOMENTUM))
        if square is None:
            update = _orthogonalised(_MOMENTUM * mean.value + (1 - _MOMENTUM) * gradient)
        else:
            self.assign_add(square, (gradient * gradient - square.value) * (1 - _ADAM_MEMORY))
            settled = 1 - _ADAM_MEMORY ** (ops.cast(self.iterations, "float32") + 1)
            update = mean.value * ops.rsqrt(square.value / settled + 1e-14)
        if self.decays[index]:
            update = update + self.settings.weight_decay * variable
        self.assign_sub(variable, learning_rate * update)

    def _takes_muon(self, weight: keras.Variable) -> bool:
        return self.settings.muon and weight.path.startswith("block") and weight.ndim > 1


def _orthogonalised(update: Tensor) -> Tensor:
    """Return the update with all its singular values brought near one size."""
    matrix = ops.reshape(update, (-1, update.shape[-1]))
    matrix = matrix * ops.rsqrt(ops.sum(matrix * matrix) + 1e-20)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(5):
        gram = ops.transpose(matrix) @ matrix
        matrix = linear * matrix + matrix @ (cubic * gram + quintic * gram @ gram)
    return ops.reshape(matrix, update.shape) * (_ADAM_LIKE_RMS * max(matrix.shape) ** 0.5)
