"""A net with its optimiser: one step of learning, on one device or many."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from deeppurple.errors import TrainingError
from deeppurple.training.backend import compute_policy, keras, strategy, tf
from deeppurple.training.nets import computing_in
from deeppurple.training.objectives import Objective, Tensors
from deeppurple.training.optimiser import MuonAdam
from deeppurple.training.presets import Optimiser

Examples = dict[str, np.ndarray]
Figures = dict[str, float]


class Learner:
    """Examples are dicts of arrays; the net reads `planes` and the objective reads the rest.

    With several workers, each must make the same calls with the same batches, of which it
    learns from its own share.
    """

    def __init__(
        self, build: Callable[[], keras.Model], objective: Objective, optimiser: Optimiser
    ) -> None:
        self._build = build
        self._objective = objective
        self._strategy = strategy()
        self._rate = optimiser.rate
        self._compiled: dict[str, Any] = {}
        with self._strategy.scope(), computing_in(compute_policy()):
            self.net = build()
            self._optimiser = MuonAdam(optimiser)
            self._optimiser.build(self.net.trainable_variables)

    def learn(self, examples: Examples, rate_share: float = 1.0) -> Figures:
        """Take one step, at this share of the optimiser's rate."""
        self._optimiser.learning_rate = self._rate * rate_share
        figures = self._run(self._learn, examples)
        if not math.isfinite(figures.pop("objective")):
            raise TrainingError("the loss is no longer a number; the last checkpoint is intact")
        return figures

    def assess(self, batches: Iterable[Examples]) -> Figures:
        """The objective's figures over all of `batches`, learning nothing."""
        scored = [(len(batch["planes"]), self._run(self._assess, batch)) for batch in batches]
        total = sum(size for size, _ in scored)
        names = [name for name in scored[0][1] if name != "objective"]
        return {name: sum(size * one[name] for size, one in scored) / total for name in names}

    def agree(self, *numbers: float) -> list[float]:
        """The mean of each over all workers, whose clocks differ."""
        if self._strategy.num_replicas_in_sync == 1:
            return list(numbers)
        means = self._run(self._echo, {str(n): np.array([one]) for n, one in enumerate(numbers)})
        return [means[str(n)] for n in range(len(numbers))]

    def variables(self) -> list[np.ndarray]:
        """Copies of the weights and the optimiser's memory."""
        return [one.numpy() for one in (*self.net.variables, *self._optimiser.variables)]

    def restore(self, arrays: list[np.ndarray]) -> None:
        """The reverse of `variables`; raises ValueError if they do not fit."""
        variables = (*self.net.variables, *self._optimiser.variables)
        for variable, array in zip(variables, arrays, strict=True):
            variable.assign(array)

    def finished_net(self) -> keras.Model:
        """A float32 copy that belongs to no device, to save and export."""
        net = self._build()
        net.set_weights(self.net.get_weights())
        return net

    def _learn(self, examples: Tensors) -> Tensors:
        with tf.GradientTape() as tape:
            figures = self._assess(examples)
            share = figures["objective"] / self._strategy.num_replicas_in_sync
        weights = self.net.trainable_variables
        gradients = tape.gradient(share, weights, unconnected_gradients="zero")
        self._optimiser.apply([tf.convert_to_tensor(one) for one in gradients], weights)
        return figures

    def _assess(self, examples: Tensors) -> Tensors:
        return self._objective(self.net(examples["planes"]), examples)

    def _echo(self, numbers: Tensors) -> Tensors:
        return {name: one[0] for name, one in numbers.items()}

    def _run(self, step: Callable[[Tensors], Tensors], examples: Examples) -> Figures:
        name = " ".join([step.__name__, *examples])
        if name not in self._compiled:
            self._compiled[name] = self._compile(step, examples)
        return {name: float(one) for name, one in self._compiled[name](examples).items()}

    def _compile(self, step: Callable[[Tensors], Tensors], examples: Examples) -> Any:
        replicas = self._strategy.num_replicas_in_sync

        def on_every_replica(batch: Tensors) -> Tensors:
            if replicas == 1:
                return step(batch)
            shares = self._strategy.experimental_distribute_values_from_function(
                lambda replica: share_of(batch, replica.replica_id_in_sync_group, replicas)
            )
            figures = self._strategy.run(step, (shares,))
            return {name: self._strategy.reduce("mean", one, None) for name, one in figures.items()}

        # The number of rows varies, and so does the number of actions in a row.
        signature = {
            name: tf.TensorSpec(
                (None, None) if one.ndim == 2 else (None, *one.shape[1:]), one.dtype
            )
            for name, one in examples.items()
        }
        return tf.function(on_every_replica, input_signature=[signature], autograph=False)


def share_of(batch: Tensors, replica: int, replicas: int) -> Tensors:
    """Every `replicas`th row. No share is empty, even of a batch of one."""
    return {
        name: rows[tf.minimum(replica, tf.shape(rows)[0] - 1) :: replicas]
        for name, rows in batch.items()
    }
