"""A training step on TensorFlow: traced once, and spread over cores, GPUs or machines.

backend.py's `Framework` says what each function does.
"""

import contextlib
import functools
import logging
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from deeppurple.errors import TrainingError
from deeppurple.training.core.run import Examples

if TYPE_CHECKING:
    from deeppurple.training.core.backend import Step, Tensor, Tensors

_MOST_LANES = 4

tf.get_logger().setLevel(logging.ERROR)


def use_threads(threads: int, in_lanes: bool) -> None:
    """Our operations are too small for cores to share well, so a few cores each get a lane."""
    within = 1 if in_lanes and threads <= _MOST_LANES else threads
    with contextlib.suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(within)
        tf.config.threading.set_inter_op_parallelism_threads(min(threads, _MOST_LANES))


def lanes() -> int:
    return 1 if has_gpu() else max(1, tf.config.threading.get_inter_op_parallelism_threads())


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def gpu_has_bfloat16() -> bool:
    details = tf.config.experimental.get_device_details(tf.config.list_physical_devices("GPU")[0])
    return details.get("compute_capability", (0, 0)) >= (8, 0)


def replicas() -> int:
    return _strategy().num_replicas_in_sync


def replicated() -> contextlib.AbstractContextManager[object]:
    return _strategy().scope()


def compiled(step: "Step", examples: Examples) -> Callable[[Examples], "Tensors"]:
    strategy = _strategy()

    def on_every_replica(batch: "Tensors") -> "Tensors":
        if replicas() == 1:
            return step(batch)
        shares = strategy.experimental_distribute_values_from_function(
            lambda replica: _share_of(batch, replica.replica_id_in_sync_group, replicas())
        )
        metrics = strategy.run(step, (shares,))
        return {name: strategy.reduce("mean", metric, None) for name, metric in metrics.items()}

    # The number of rows varies, and so does the number of actions in a row.
    signature = {
        name: tf.TensorSpec(
            (None, None, *array.shape[2:]) if array.ndim in (2, 3) else (None, *array.shape[1:]),
            array.dtype,
        )
        for name, array in examples.items()
    }
    return tf.function(on_every_replica, input_signature=[signature], autograph=False)


def gradients(
    measure: "Step", batch: "Tensors", weights: list[Any], lanes: int
) -> tuple["Tensors", list["Tensor"]]:
    def in_lane(lane: int) -> tuple["Tensors", list["Tensor"]]:
        with tf.GradientTape() as tape:
            metrics = measure(_share_of(batch, lane, lanes))
        found = tape.gradient(metrics["objective"], weights)
        return metrics, [
            tf.zeros_like(weight) if gradient is None else tf.convert_to_tensor(gradient)
            for gradient, weight in zip(found, weights, strict=True)
        ]

    shares = map(in_lane, range(lanes))
    metrics, means = tf.nest.map_structure(lambda *parts: tf.add_n(parts) / lanes, *shares)
    return metrics, tf.distribute.get_replica_context().all_reduce("mean", means)


@functools.cache
def _strategy() -> tf.distribute.Strategy:
    """Use the workers in TF_CONFIG if it is set, else every local GPU, else the one device."""
    if os.environ.get("TF_CONFIG"):
        try:
            return tf.distribute.MultiWorkerMirroredStrategy()
        except (ValueError, KeyError, TypeError, AttributeError) as cause:
            raise TrainingError(f"TF_CONFIG does not describe a cluster: {cause}") from cause
    if len(tf.config.list_physical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def _share_of(batch: "Tensors", part: int, parts: int) -> "Tensors":
    """Return one of `parts` runs of rows. No share is empty, even of a batch of one."""

    def share(rows: "Tensor") -> "Tensor":
        size = tf.shape(rows)[0]
        first = size * part // parts
        return rows[first : tf.maximum(size * (part + 1) // parts, first + 1)]

    return batch if parts == 1 else {name: share(rows) for name, rows in batch.items()}
