"""The nets: one trunk, a head for each job, and the few layers that Keras lacks.

A net takes uint8 `planes` and gives a dict of logits. The layers' names matter: those that begin
with "block" learn by Muon, and a net inherits a stored net's weights by name.
"""

import json
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.records import COMING_PLIES, MATERIAL_TARGET_PLIES
from deeppurple.errors import ModelError
from deeppurple.games.chess.features.board2array import RATED, Board2Array
from deeppurple.games.chess.features.conditions import CONDITION_PLANES, UNIT, ZERO
from deeppurple.games.chess.features.move_list import (
    FACT_UNIT,
    FACT_ZERO,
    LISTED_MOVES,
    MOVE_PLANES,
)
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.training.core.backend import Tensor, Tensors, computing_in, keras
from deeppurple.training.core.presets import HEAD_WIDTH, Trunk

Shape = tuple[int, ...]
layers, ops = keras.layers, keras.ops
_registered = keras.saving.register_keras_serializable(package="deeppurple")

BIAS_GAIN = 10.0  # A bias must grow to several units, and Adam moves a weight by the rate at most.
LISTED_LEAD = 16.0  # A listed move's logit is raised by this, and all other outputs are zero.
_MOVE_VECTOR = 32
_CONTEXT_WIDTH, _VALUE_WIDTH = 32, 64


def policy_net(encoder: Board2Array, trunk: Trunk) -> keras.Model:
    planes = board = _input(encoder)
    if encoder.moves:
        board, actions, facts = SplitMoves(name="move_list")(planes)
    floats, context = _floats_and_context(board, encoder)
    features = trunk_of(floats, trunk, context)
    if trunk.plain:
        logits = layers.Dense(POLICY_SIZE, name="moves")(layers.Flatten()(features))
        return keras.Model(planes, {"policy": logits})
    # A move's logit is the dot product of a vector for its origin and one for its target.
    small = keras.initializers.VarianceScaling(0.05)
    origins, targets = (
        convolution(features, _MOVE_VECTOR, 1, name, kernel_initializer=small)
        for name in ("block_origins", "block_targets")
    )
    ends = [_scaled(origins, context, "scale_origins"), targets]
    ends = [layers.Reshape((64, _MOVE_VECTOR))(end) for end in ends]
    if encoder.moves:
        squares = convolution(features, 2 * COMING_PLIES, 1, "coming", kernel_initializer="zeros")
        return keras.Model(planes, _move_head(ends, actions, facts) | {"coming": squares})
    products = layers.Flatten()(layers.Dot(2)(ends))
    return keras.Model(planes, {"policy": Embedding(name="moves")(products)})


def _move_head(ends: list[Tensor], actions: Tensor, facts: Tensor) -> Tensors:
    """Score only the listed moves, and correct each by an MLP that also sees the move's facts.

    The correction starts at zero, so a trained net that gains this head at first plays as before.
    """
    origins, targets = MoveEnds(name="move_ends")([*ends, actions])
    seen = layers.Dense(_MOVE_VECTOR, use_bias=False, name="block_facts")(facts)
    hidden = layers.ReLU()(layers.Add()([layers.Add()([origins, targets]), seen]))
    hidden = each_move(_MOVE_VECTOR, "block_move", activation="relu")(hidden)
    correction = each_move(1, "correction", use_bias=False, kernel_initializer="zeros")
    listed, policy = MoveLogits(name="moves")([origins, targets, correction(hidden), actions])
    plans = layers.Dense(1, use_bias=False, kernel_initializer="zeros", name="plans")(hidden)
    return {"policy": policy, "listed": listed, "plans": plans}


def value_net(encoder: Board2Array, trunk: Trunk, pooled: bool = False) -> keras.Model:
    planes = _input(encoder)
    floats, context = _floats_and_context(planes, encoder)
    features = trunk_of(floats, trunk, context)
    hidden = layers.Flatten()(features) if trunk.plain else _value_head(features, floats, pooled)
    if context is not None:
        shift = layers.Dense(hidden.shape[-1], name="shift_value", kernel_initializer="zeros")
        hidden = _scaled(hidden, context, "scale_value")
        hidden = layers.Add(name="conditioned")([hidden, shift(layers.Flatten()(context))])
    start = "glorot_uniform" if trunk.plain else "zeros"
    outputs = {
        name: layers.Dense(size, name=name, kernel_initializer=start)(hidden)
        for name, size in (("value", 3), ("swings", len(MATERIAL_TARGET_PLIES)))
    }
    return keras.Model(planes, outputs)


def rebuilt(architecture: str) -> keras.Model:
    """Build a user's net from its `to_json`. Keras runs no code that the text holds."""
    try:
        with computing_in("float32"):
            return keras.saving.deserialize_keras_object(json.loads(architecture), safe_mode=True)
    except (ValueError, TypeError, KeyError, AttributeError) as cause:
        raise ModelError(
            "Keras cannot rebuild the net from its config. Use keras.ops in place of a Lambda; "
            "give a layer of your own a get_config; and register it, or pass net= again"
        ) from cause


def trunk_of(planes: Tensor, trunk: Trunk, context: Tensor | None = None) -> Tensor:
    """Return the (side, side, width) features of float planes."""
    if trunk.plain:
        for index in range(trunk.depth):
            xavier = {"kernel_initializer": "glorot_uniform", "activation": "relu"}
            planes = convolution(planes, trunk.width, 3, f"layer{index}", **xavier)
        return planes
    features = convolution(planes, trunk.width, 1, "block_stem", use_bias=False)
    features = _shifted(Embedding(name="squares")(features), context, "shift_stem")
    features = layers.ReLU()(features)
    for index in range(trunk.depth):
        if trunk.board_wide and index % 2:
            features = _shifted(_board_wide_block(features, index), context, f"shift{index}")
        elif trunk.attention and index and not index % 2:
            features = _shifted(_attention_block(features, index), context, f"shift{index}")
        features = _local_block(features, index)
    return features


def convolution(features: Tensor, width: int, size: int, name: str, **options: Any) -> Tensor:
    options.setdefault("kernel_initializer", "he_uniform")
    return layers.Conv2D(width, size, padding="same", name=name, **options)(features)


def each_move(width: int, name: str, **options: Any) -> keras.layers.Layer:
    """Return a dense layer for (N, moves, features), which always computes in float32.

    In bfloat16, TensorFlow's sum for a bias's gradient loses the many small terms of the moves
    that were not played. The error has one sign, so Adam would raise the bias without end.
    """
    return layers.Dense(width, name=name, dtype="float32", **options)


def _input(encoder: Board2Array) -> Tensor:
    return keras.Input((8, 8, len(encoder.names)), dtype="uint8", name="planes")


def _floats_and_context(planes: Tensor, encoder: Board2Array) -> tuple[Tensor, Tensor | None]:
    """Return the position's planes as floats, and for rated planes the conditions, embedded."""
    if encoder.planes != RATED:
        return ToFloat()(planes), None
    position, conditions = SplitConditions(name="conditions")(planes)
    context = convolution(conditions, _CONTEXT_WIDTH, 1, "context", activation="relu")
    return ToFloat()(position), context


def _shifted(features: Tensor, context: Tensor | None, name: str) -> Tensor:
    """FiLM's shift (Perez et al., 2018): the context adds a bias to each channel. It starts at
    zero, so a net that inherits an unrated net's weights starts by playing just as that one."""
    if context is None:
        return features
    shift = convolution(context, features.shape[-1], 1, name, kernel_initializer="zeros")
    return layers.Add()([features, shift])


def _scaled(features: Tensor, context: Tensor | None, name: str) -> Tensor:
    """FiLM's scale, which starts at one: how much each feature matters to these players."""
    if context is None:
        return features
    start = {"kernel_initializer": "zeros", "bias_initializer": "ones"}
    scale = convolution(context, features.shape[-1], 1, name, **start)
    return layers.Multiply()([features, scale if features.ndim == 4 else layers.Flatten()(scale)])


def _local_block(features: Tensor, index: int) -> Tensor:
    """A residual block. Its last layer starts at zero (as in Fixup), so none needs batch norm."""
    width = features.shape[-1]
    hidden = convolution(features, width, 3, f"block{index}_in", activation="relu")
    change = convolution(hidden, width, 1, f"block{index}_out", kernel_initializer="zeros")
    return layers.ReLU()(layers.Add()([features, change]))


def _board_wide_block(features: Tensor, index: int) -> Tensor:
    width = features.shape[-1]
    reduced = convolution(features, width // 2, 1, f"block{index}_send", activation="relu")
    mixed = BoardWide(name=f"wide{index}")(reduced)
    change = convolution(mixed, width, 1, f"block{index}_hear", kernel_initializer="zeros")
    return layers.Add()([features, change])


def _attention_block(features: Tensor, index: int) -> Tensor:
    """Self-attention. Unlike a convolution's, its mixing of squares depends on the position."""
    width = features.shape[-1]
    parts = [
        convolution(features, width, 1, f"block{index}_{part}", use_bias=False)
        for part in ("queries", "keys", "values")
    ]
    mixed = Attention(name=f"attention{index}")(parts)
    change = convolution(mixed, width, 1, f"block{index}_hear", kernel_initializer="zeros")
    return layers.Add()([features, change])


def _value_head(features: Tensor, planes: Tensor, pooled: bool) -> Tensor:
    """A hidden layer that sees the board, and how much of each plane is set: material, mobility.

    Weights for each square take many results to learn, so a `pooled` head does without them.
    """
    means = layers.GlobalAveragePooling2D()(features)
    parts = [means, layers.Rescaling(16.0)(layers.GlobalAveragePooling2D()(planes))]
    if not pooled:
        squares = convolution(features, 4, 1, "value_squares", activation="relu")
        parts.insert(0, layers.Flatten()(squares))
    hidden = layers.Dense(_VALUE_WIDTH, activation="relu", name="block_value")
    return hidden(layers.Concatenate()(parts))


@_registered
class ToFloat(keras.layers.Layer):
    """Casts the planes, which are fed as uint8 to save memory."""

    def call(self, planes: Tensor) -> Tensor:
        return ops.cast(planes, self.compute_dtype)


@_registered
class SplitConditions(keras.layers.Layer):
    """Rated planes as the planes of the position, and a vector of the conditions."""

    def call(self, planes: Tensor) -> Tensor:
        count = len(CONDITION_PLANES)
        conditions = ops.cast(planes[:, :1, :1, -count:], self.compute_dtype)
        return planes[..., :-count], (conditions - ZERO) / UNIT


@_registered
class SplitMoves(keras.layers.Layer):
    """Splits off the list of moves, as (N, 64) policy indices and (N, 64, facts) numbers."""

    def call(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        table, first = ops.reshape(planes, (-1, LISTED_MOVES, planes.shape[-1])), -len(MOVE_PLANES)
        origins, targets = (ops.cast(table[..., first + end], "int32") for end in (0, 1))
        facts = ops.cast(table[..., first + 2 :], self.compute_dtype)
        return planes[..., :first], 64 * origins + targets, (facts - FACT_ZERO) * (1 / FACT_UNIT)


@_registered
class MoveEnds(keras.layers.Layer):
    """Picks each listed move's origin and target out of two (N, 64, width) arrays of squares."""

    def call(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        *ends, actions = inputs
        boards = 64 * ops.arange(ops.shape(actions)[0], dtype="int32")[:, None]
        return tuple(
            ops.take(ops.reshape(vectors, (-1, vectors.shape[-1])), boards + squares, axis=0)
            for vectors, squares in zip(ends, (actions // 64, actions % 64), strict=True)
        )

    def compute_output_shape(self, shapes: list[Shape]) -> tuple[Shape, Shape]:
        return shapes[0], shapes[1]


@_registered
class MoveLogits(keras.layers.Layer):
    """The listed moves' logits, and the same spread over the policy's 4,096 outputs."""

    def build(self, shapes: list[Shape]) -> None:
        shape = (POLICY_SIZE,)
        self.offsets = self.add_weight(shape, "zeros", name="offsets", autocast=False)

    def call(self, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        origins, targets, correction, actions = inputs
        scores = ops.cast(ops.sum(origins * targets, -1) + correction[..., 0], "float32")
        listed, size = scores + ops.take(self.offsets, actions), ops.shape(actions)[0]
        places = actions + POLICY_SIZE * ops.arange(size, dtype="int32")[:, None]
        raised = ops.where(actions > 0, listed + LISTED_LEAD, 0.0)
        spread = ops.scatter(places[..., None], raised, (size * POLICY_SIZE,))
        return listed, ops.reshape(spread, (-1, POLICY_SIZE))

    def compute_output_spec(self, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        return keras.KerasTensor((None, LISTED_MOVES)), keras.KerasTensor((None, POLICY_SIZE))


@_registered
class Embedding(keras.layers.Layer):
    """A learned offset for every element: it tells a convolution which square it is on."""

    def build(self, shape: Shape) -> None:
        self.offsets = self.add_weight(name="offsets", shape=shape[1:], initializer="zeros")

    def call(self, features: Tensor) -> Tensor:
        return features + self.offsets


@_registered
class BoardWide(keras.layers.Layer):
    """A depthwise convolution that spans the whole board, done as one matrix product a channel.

    Its receptive field is the board: 3x3 kernels need seven layers to see along a file.
    """

    def build(self, shape: Shape) -> None:
        _, self.side, _, self.channels = shape
        self.steps = _steps(self.side)
        spread = keras.initializers.RandomNormal(stddev=0.5 / self.side)
        shape = (self.steps.max() + 1, self.channels)
        self.taps = self.add_weight(name="taps", shape=shape, initializer=spread)

    def call(self, features: Tensor) -> Tensor:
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

    def build(self, shapes: list[Shape]) -> None:
        _, self.side, _, self.channels = shapes[0]
        self.heads, self.steps = self.channels // HEAD_WIDTH, _steps(self.side)
        shape = (self.heads, self.steps.max() + 1)
        self.biases = self.add_weight(name="biases", shape=shape, initializer="zeros")

    def call(self, inputs: list[Tensor]) -> Tensor:
        split = (-1, self.side**2, self.heads, HEAD_WIDTH)
        queries, keys, values = (ops.swapaxes(ops.reshape(part, split), 1, 2) for part in inputs)
        scores = ops.matmul(queries, ops.swapaxes(keys, 2, 3))
        weights = ops.softmax(scores + BIAS_GAIN * ops.take(self.biases, self.steps, axis=1))
        mixed = ops.swapaxes(ops.matmul(weights, values), 1, 2)
        return ops.reshape(mixed, (-1, self.side, self.side, self.channels))


def _steps(side: int) -> np.ndarray:
    """Return a (side², side²) array with a number for each step from one square to another."""
    span = 2 * side - 1
    ranks, files = np.divmod(np.arange(side**2), side)
    return span * (ranks[:, None] - ranks) + files[:, None] - files + span**2 // 2
