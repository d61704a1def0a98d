"""A net with its optimiser: one step of learning, on one device or many."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.scoring import weighted_means
from deeppurple.errors import TrainingError
from deeppurple.training.core.backend import compute_policy, keras, strategy, tf
from deeppurple.training.core.nets import computing_in
from deeppurple.training.core.objectives import Objective, Tensors
from deeppurple.training.core.optimiser import MuonAdam
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.core.run import DIVERGED, Examples, Metrics
from deeppurple.training.core.winograd import use_matrix_products


class Learner:
    """Examples are dicts of arrays; the net reads `planes`, the objective the rest.

    With several workers, each must make the same calls with the same batches, of which it
    learns from its own share.
    """

    def __init__(
        self,
        build: Callable[[], keras.Model],
        objective: Objective,
        optimiser: Optimiser,
        lanes: int = 1,
    ) -> None:
        self._lanes = lanes
        self._build = build
        self._objective = objective
        self._strategy = strategy()
        self._rate = optimiser.rate
        self._compiled: dict[str, Any] = {}
        with self._strategy.scope(), computing_in(compute_policy()):
            self.net = build()
            if not tf.config.list_physical_devices("GPU"):
                use_matrix_products(self.net)
            self._optimiser = MuonAdam(optimiser)
            self._optimiser.build(self.net.trainable_variables)
        self.compute: str = self.net.dtype_policy.name

    def learn(self, examples: Examples, rate_share: float = 1.0) -> Metrics:
        """Take one step, at this share of the optimiser's rate."""
        self._optimiser.learning_rate = self._rate * rate_share
        metrics = self._run(self._learn, examples)
        if not math.isfinite(metrics.pop("objective")):
            raise TrainingError(DIVERGED)
        return metrics

    def assess(self, batches: Iterable[Examples]) -> Metrics:
        """The objective's metrics over all of `batches`, learning nothing."""
        scored = [(len(batch["planes"]), self._run(self._assess, batch)) for batch in batches]
        return {name: one for name, one in weighted_means(scored).items() if name != "objective"}

    def agree(self, *numbers: float) -> list[float]:
        """The mean of each over all workers, whose clocks differ."""
        if self._strategy.num_replicas_in_sync == 1:
            return list(numbers)
        means = self._run(self._echo, {str(n): np.array([one]) for n, one in enumerate(numbers)})
        return [means[str(n)] for n in range(len(numbers))]

    def variables(self) -> list[np.ndarray]:
        """Copies of the weights and the optimiser's state."""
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
        count = self._lanes
        shares = [self._gradients(share_of(examples, lane, count)) for lane in range(count)]
        metrics, gradients = tf.nest.map_structure(lambda *one: tf.add_n(one) / count, *shares)
        self._optimiser.step(gradients, self.net.trainable_variables)
        return metrics

    def _gradients(self, examples: Tensors) -> tuple[Tensors, list[Any]]:
        with tf.GradientTape() as tape:
            metrics = self._assess(examples, training=True)
            objective = sum(self.net.losses, metrics["objective"])  # With any regularisers.
        weights = self.net.trainable_variables
        return metrics, [
            tf.zeros_like(weight) if gradient is None else tf.convert_to_tensor(gradient)
            for gradient, weight in zip(tape.gradient(objective, weights), weights, strict=True)
        ]

    def _assess(self, examples: Tensors, training: bool = False) -> Tensors:
        return self._objective(self.net(examples["planes"], training=training), examples)

    def _echo(self, numbers: Tensors) -> Tensors:
        return {name: one[0] for name, one in numbers.items()}

    def _run(self, step: Callable[[Tensors], Tensors], examples: Examples) -> Metrics:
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
            metrics = self._strategy.run(step, (shares,))
            return {name: self._strategy.reduce("mean", one, None) for name, one in metrics.items()}

        # The number of rows varies, and so does the number of actions in a row.
        signature = {
            name: tf.TensorSpec(
                (None, None, *one.shape[2:]) if one.ndim in (2, 3) else (None, *one.shape[1:]),
                one.dtype,
            )
            for name, one in examples.items()
        }
        return tf.function(on_every_replica, input_signature=[signature], autograph=False)


def share_of(batch: Tensors, part: int, parts: int) -> Tensors:
    """One of `parts` runs of rows. No share is empty, even of a batch of one."""

    def share(rows: Any) -> Any:
        size = tf.shape(rows)[0]
        first = size * part // parts
        return rows[first : tf.maximum(size * (part + 1) // parts, first + 1)]

    return batch if parts == 1 else {name: share(rows) for name, rows in batch.items()}
