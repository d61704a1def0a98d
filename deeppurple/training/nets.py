"""The nets: one trunk, and a head for each job. Outputs are logits, in a dict by name."""

import contextlib
from collections.abc import Iterator
from typing import Any

from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.training.backend import keras
from deeppurple.training.layers import BoardWide, Embedding, ToFloat
from deeppurple.training.presets import Trunk

layers = keras.layers
Tensor = Any


def convolution(features: Tensor, width: int, size: int, name: str, **options: Any) -> Tensor:
    options.setdefault("kernel_initializer", "he_uniform")
    return layers.Conv2D(width, size, padding="same", name=name, **options)(features)


def trunk_of(planes: Tensor, trunk: Trunk) -> Tensor:
    """(side, side, width) features of float planes. Layers named block* learn by Muon."""
    if trunk.plain:
        for index in range(trunk.depth):
            xavier = {"kernel_initializer": "glorot_uniform", "activation": "relu"}
            planes = convolution(planes, trunk.width, 3, f"layer{index}", **xavier)
        return planes
    features = convolution(planes, trunk.width, 1, "block_stem", use_bias=False)
    features = layers.ReLU()(Embedding(name="squares")(features))
    for index in range(trunk.depth):
        features = _block(features, trunk, index)
    return features


def _block(features: Tensor, trunk: Trunk, index: int) -> Tensor:
    name = f"block{index}"
    if trunk.wide and index % trunk.wide == trunk.wide - 1:
        sent = convolution(features, trunk.width // 2, 1, f"{name}_send", activation="relu")
        heard = BoardWide(name=f"wide{index}")(sent)
        features = layers.Add()([features, convolution(heard, trunk.width, 1, f"{name}_hear", kernel_initializer="zeros")])
    hidden = convolution(features, trunk.width, 3, f"{name}_in", activation="relu")
    if trunk.pool and index % trunk.pool == 0:
        pooled = layers.GlobalAveragePooling2D(keepdims=True)(hidden)
        features = layers.Add()([features, layers.Dense(trunk.width, name=f"{name}_pool", kernel_initializer="zeros")(pooled)])
    change = convolution(hidden, trunk.width, 3 if trunk.kind == "full" else 1, f"{name}_out", kernel_initializer="zeros")
    return layers.ReLU()(layers.Add()([features, change]))


def value_head(features: Tensor, planes: Tensor, width: int) -> Tensor:
    """A hidden layer that sees the board, and how much of each plane is set: material, mobility."""
    board = layers.Flatten()(convolution(features, 4, 1, "value_squares", activation="relu"))
    pooled = layers.GlobalAveragePooling2D()(features)
    counts = layers.Rescaling(16.0)(layers.GlobalAveragePooling2D()(planes))
    summary = layers.Concatenate()([board, pooled, counts])
    return layers.Dense(width, activation="relu", name="block_value")(summary)


def policy_net(plane_count: int, trunk: Trunk) -> keras.Model:
    planes = keras.Input((8, 8, plane_count), dtype="uint8", name="planes")
    features = trunk_of(ToFloat()(planes), trunk)
    if trunk.plain:
        logits = layers.Dense(POLICY_SIZE, name="moves")(layers.Flatten()(features))
    else:
        # A move scores by how well its origin's vector matches its target's.
        small = keras.initializers.VarianceScaling(0.05)
        origins, targets = (
            layers.Reshape((64, trunk.head))(
                convolution(features, trunk.head, 1, name, kernel_initializer=small)
            )
            for name in ("block_origins", "block_targets")
        )
        logits = Embedding(name="moves")(layers.Flatten()(layers.Dot(2)([origins, targets])))
    return keras.Model(planes, {"policy": logits})


def value_net(plane_count: int, trunk: Trunk) -> keras.Model:
    planes = keras.Input((8, 8, plane_count), dtype="uint8", name="planes")
    floats = ToFloat()(planes)
    features = trunk_of(floats, trunk)
    hidden = layers.Flatten()(features) if trunk.plain else value_head(features, floats, 64)
    outputs = {
        name: layers.Dense(size, name=name, kernel_initializer="zeros")(hidden)
        for name, size in (("value", 3), ("swings", 2))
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
