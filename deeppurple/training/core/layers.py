"""The few layers that Keras lacks."""

from typing import Any

import numpy as np

from deeppurple.games.chess.features.conditions import CONDITION_PLANES, UNIT, ZERO
from deeppurple.training.core.backend import keras
from deeppurple.training.core.presets import HEAD_WIDTH

_BIAS_GAIN = 10.0  # A bias must grow to several units, and Adam moves a weight by the rate at most.

ops = keras.ops
_registered = keras.saving.register_keras_serializable(package="deeppurple")


@_registered
class ToFloat(keras.layers.Layer):
    """Casts the planes, which are fed as uint8 to save memory."""

    def call(self, planes: Any) -> Any:
        return ops.cast(planes, self.compute_dtype)


@_registered
class SplitConditions(keras.layers.Layer):
    """Rated planes as the planes of the position, and a vector of the conditions."""

    def call(self, planes: Any) -> Any:
        count = len(CONDITION_PLANES)
        conditions = ops.cast(planes[:, :1, :1, -count:], self.compute_dtype)
        return planes[..., :-count], (conditions - ZERO) / UNIT


@_registered
class Embedding(keras.layers.Layer):
    """A learned offset for every element: it tells a convolution which square it is on."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.offsets = self.add_weight(name="offsets", shape=shape[1:], initializer="zeros")

    def call(self, features: Any) -> Any:
        return features + self.offsets


@_registered
class BoardWide(keras.layers.Layer):
    """A depthwise convolution that spans the whole board, done as one matrix product a channel.

    Its receptive field is the board: 3x3 kernels need seven layers to see along a file.
    """

    def build(self, shape: tuple[int, ...]) -> None:
        _, self.side, _, self.channels = shape
        self.steps = _steps(self.side)
        spread = keras.initializers.RandomNormal(stddev=0.5 / self.side)
        shape = (self.steps.max() + 1, self.channels)
        self.taps = self.add_weight(name="taps", shape=shape, initializer=spread)

    def call(self, features: Any) -> Any:
        matrices = ops.transpose(ops.take(self.taps, self.steps, axis=0), (2, 0, 1))
        squares = ops.reshape(features, (-1, self.channels))
        by_channel = ops.reshape(ops.transpose(squares), (self.channels, -1, self.side**2))
        mixed = ops.reshape(ops.matmul(by_channel, matrices), (self.channels, -1))
        return ops.reshape(ops.transpose(mixed), (-1, self.side, self.side, self.channels))


@_registered
class Attention(keras.layers.Layer):
    """Multi-head attention among squares, given their queries, keys and values.

    Each head adds a learned bias for the step between two squares, such as a knight's move.
    """

    def build(self, shapes: list[tuple[int, ...]]) -> None:
        _, self.side, _, self.channels = shapes[0]
        self.heads, self.steps = self.channels // HEAD_WIDTH, _steps(self.side)
        shape = (self.heads, self.steps.max() + 1)
        self.biases = self.add_weight(name="biases", shape=shape, initializer="zeros")

    def call(self, inputs: list[Any]) -> Any:
        split = (-1, self.side**2, self.heads, HEAD_WIDTH)
        queries, keys, values = (ops.swapaxes(ops.reshape(one, split), 1, 2) for one in inputs)
        scores = ops.matmul(queries, ops.swapaxes(keys, 2, 3))
        weights = ops.softmax(scores + _BIAS_GAIN * ops.take(self.biases, self.steps, axis=1))
        heard = ops.swapaxes(ops.matmul(weights, values), 1, 2)
        return ops.reshape(heard, (-1, self.side, self.side, self.channels))


def _steps(side: int) -> np.ndarray:
    """(side², side²): a number for each step from one square to another."""
    span = 2 * side - 1
    ranks, files = np.divmod(np.arange(side**2), side)
    return span * (ranks[:, None] - ranks) + files[:, None] - files + span**2 // 2
