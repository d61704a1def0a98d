"""The predictor's net."""

from deeppurple.engine.human.predictor import FEATURE_COUNT, LOG_PRIOR, LOG_PRIOR_SCALE, PRIOR
from deeppurple.training.core.backend import keras
from deeppurple.training.core.presets import Trunk


def predictor_net(trunk: Trunk) -> keras.Model:
    """An MLP over each legal move's features, whose output is added to the move's log prior.

    Each block also shows a move its rivals, as their mean weighted by the prior (Deep Sets).
    """
    layers, moves = keras.layers, keras.Input((None, FEATURE_COUNT), name="planes")
    hidden = layers.Dense(trunk.width, activation="relu", name="block_stem")(moves)
    for index in range(trunk.depth):
        rivals = keras.ops.sum(hidden * moves[..., PRIOR : PRIOR + 1], axis=1, keepdims=True)
        shift = layers.Dense(trunk.width, use_bias=False, name=f"block{index}_rivals")(rivals)
        hidden += layers.ReLU()(layers.Dense(trunk.width, name=f"block{index}")(hidden) + shift)
    correction = layers.Dense(1, kernel_initializer="zeros", name="correction")(hidden)
    logits = correction[..., 0] + LOG_PRIOR_SCALE * moves[..., LOG_PRIOR]
    return keras.Model(moves, {"policy": logits})
