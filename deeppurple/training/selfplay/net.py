"""The net of a self-play game: chess's trunk, with a policy head and a value head on top."""

import numpy as np

from deeppurple.games.rules import Rules
from deeppurple.training.core.backend import Tensor, Tensors, keras
from deeppurple.training.core.learner import policy_objective, value_objective
from deeppurple.training.core.nets import ToFloat, convolution, trunk_of
from deeppurple.training.core.presets import Trunk

layers, ops = keras.layers, keras.ops

_ENDING_WEIGHT = 1.5


def selfplay_net(game: Rules, trunk: Trunk, auxiliary: bool = False) -> keras.Model:
    planes = keras.Input(game.plane_shape, dtype="uint8", name="planes")
    scales = 1 / np.broadcast_to(game.plane_units, game.plane_shape[-1])
    features = trunk_of(layers.Rescaling(scales.tolist())(ToFloat()(planes)), trunk)
    heads = {"policy": _policy_head(features, game), "value": _value_head(features)}
    if auxiliary:
        heads["ending"] = layers.Conv2D(len(scales), 1, name="ending")(features)
    return keras.Model(planes, heads)


def _policy_head(features: Tensor, game: Rules) -> Tensor:
    if not game.policy_maps:
        board = layers.Flatten()(convolution(features, 8, 1, "block_policy", activation="relu"))
        return layers.Dense(len(game.moves), name="policy", kernel_initializer="zeros")(board)
    parts = []
    for name, window, kinds in game.policy_maps:
        logits = layers.Conv2D(kinds, window, name=name, kernel_initializer="zeros")(features)
        parts.append(layers.Flatten()(layers.Permute((3, 1, 2))(logits) if kinds > 1 else logits))
    return layers.Concatenate(name="policy")(parts)


def _value_head(features: Tensor) -> Tensor:
    """This pools the board, as self-play has too few results to give each square its weights."""
    features = convolution(features, features.shape[-1], 1, "block_value", activation="relu")
    pooled = [layers.GlobalAveragePooling2D()(features), layers.GlobalMaxPooling2D()(features)]
    hidden = layers.Dense(64, activation="relu", name="block_judge")(layers.Concatenate()(pooled))
    return layers.Dense(3, name="value", kernel_initializer="zeros")(hidden)


def policy_and_value(outputs: Tensors, examples: Tensors) -> Tensors:
    policy = policy_objective(outputs, examples)["loss"]
    value = value_objective(outputs, examples)["loss"]
    objective = total = policy + value
    if "ending" in outputs:
        # An auxiliary target after KataGo's ownership: a game has one result, but many squares.
        logits = ops.cast(outputs["ending"], "float32")
        errors = ops.binary_crossentropy(examples["ending"], logits, from_logits=True)
        objective = total + _ENDING_WEIGHT * ops.mean(errors)
    return {"objective": objective, "loss": total, "policy_loss": policy, "value_loss": value}
