"""The nets: one trunk, and a head for each job. Outputs are logits, in a dict by name."""

import contextlib
from collections.abc import Iterator
from typing import Any

from deeppurple.corpus.dataset.records import MATERIAL_TARGET_PLIES
from deeppurple.games.chess.features.board2array import ENCODINGS, RATED
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.training.core.backend import keras
from deeppurple.training.core.layers import (
    Attention,
    BoardWide,
    Embedding,
    SplitConditions,
    ToFloat,
)
from deeppurple.training.core.presets import Trunk

layers = keras.layers
Tensor = Any

_MOVE_VECTOR = 32
_CONTEXT_WIDTH = 32


def convolution(features: Tensor, width: int, size: int, name: str, **options: Any) -> Tensor:
    options.setdefault("kernel_initializer", "he_uniform")
    return layers.Conv2D(width, size, padding="same", name=name, **options)(features)


def _inputs(plane_count: int) -> tuple[Tensor, Tensor, Tensor | None]:
    """The input, the position's planes as floats, and any context: the conditions, embedded."""
    planes = keras.Input((8, 8, plane_count), dtype="uint8", name="planes")
    if plane_count != len(ENCODINGS[RATED]):
        return planes, ToFloat()(planes), None
    position, conditions = SplitConditions(name="conditions")(planes)
    context = convolution(conditions, _CONTEXT_WIDTH, 1, "context", activation="relu")
    return planes, ToFloat()(position), context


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


def trunk_of(planes: Tensor, trunk: Trunk, context: Tensor | None = None) -> Tensor:
    """(side, side, width) features of float planes. Layers named block* learn by Muon."""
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
    """Which squares a square hears depends on what stands there, as a convolution's cannot."""
    width = features.shape[-1]
    parts = [
        convolution(features, width, 1, f"block{index}_{part}", use_bias=False)
        for part in ("queries", "keys", "values")
    ]
    heard = Attention(name=f"attention{index}")(parts)
    change = convolution(heard, width, 1, f"block{index}_hear", kernel_initializer="zeros")
    return layers.Add()([features, change])


def value_head(features: Tensor, planes: Tensor, width: int) -> Tensor:
    """A hidden layer that sees the board, and how much of each plane is set: material, mobility."""
    board = layers.Flatten()(convolution(features, 4, 1, "value_squares", activation="relu"))
    pooled = layers.GlobalAveragePooling2D()(features)
    counts = layers.Rescaling(16.0)(layers.GlobalAveragePooling2D()(planes))
    summary = layers.Concatenate()([board, pooled, counts])
    return layers.Dense(width, activation="relu", name="block_value")(summary)


def policy_net(plane_count: int, trunk: Trunk) -> keras.Model:
    planes, floats, context = _inputs(plane_count)
    features = trunk_of(floats, trunk, context)
    if trunk.plain:
        logits = layers.Dense(POLICY_SIZE, name="moves")(layers.Flatten()(features))
    else:
        # An attention head: a move's logit is the dot product of its origin and its target.
        small = keras.initializers.VarianceScaling(0.05)
        origins, targets = (
            convolution(features, _MOVE_VECTOR, 1, name, kernel_initializer=small)
            for name in ("block_origins", "block_targets")
        )
        ends = [_scaled(origins, context, "scale_origins"), targets]
        products = layers.Dot(2)([layers.Reshape((64, _MOVE_VECTOR))(one) for one in ends])
        logits = Embedding(name="moves")(layers.Flatten()(products))
    return keras.Model(planes, {"policy": logits})


def value_net(plane_count: int, trunk: Trunk) -> keras.Model:
    planes, floats, context = _inputs(plane_count)
    features = trunk_of(floats, trunk, context)
    hidden = layers.Flatten()(features) if trunk.plain else value_head(features, floats, 64)
    if context is not None:
        shift = layers.Dense(hidden.shape[-1], name="shift_value", kernel_initializer="zeros")
        hidden = _scaled(hidden, context, "scale_value")
        hidden = layers.Add(name="told")([hidden, shift(layers.Flatten()(context))])
    start = "glorot_uniform" if trunk.plain else "zeros"
    outputs = {
        name: layers.Dense(size, name=name, kernel_initializer=start)(hidden)
        for name, size in (("value", 3), ("swings", len(MATERIAL_TARGET_PLIES)))
    }
    return keras.Model(planes, outputs)


@contextlib.contextmanager
def computing_in(policy: str) -> Iterator[None]:
    """Nets built in this block compute in the Keras dtype `policy`; weights stay float32."""
    previous = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(previous)
