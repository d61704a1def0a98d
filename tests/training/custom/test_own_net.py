import chess
import numpy as np
import pytest

from deeppurple import Engine, Limit, ModelError, TrainingError, export, fit, read_metrics
from deeppurple.inference.nets import Net
from deeppurple.training.core.backend import keras
from tests.support import boards_along, random_game

layers = keras.layers


def stack(*rest, shape=(8, 8, 80)):
    return keras.Sequential([keras.Input(shape), *rest])


def value_net(*last, shape=(8, 8, 80)):
    return stack(layers.Flatten(), layers.Dense(3), *last, shape=shape)


class Halved(layers.Layer):
    """Never registered with Keras."""

    def call(self, features):
        return features / 2


def policy_net():
    return stack(
        layers.Conv2D(64, 1), layers.BatchNormalization(momentum=0.5), layers.Dropout(0.1),
        Halved(), layers.Flatten(),
    )  # fmt: skip


def assert_same_logits(net, folder, kind, pick=lambda outputs: outputs):
    saved = Net(folder, kind)
    planes = saved.encoder.batch(boards_along(random_game(0, 9)))
    assert saved.graph(planes)[kind] == pytest.approx(np.array(pick(net(planes))), abs=1e-3)


def test_a_functional_net_is_exported(tmp_path):
    planes = keras.Input((8, 8, 80))
    features = layers.Conv2D(4, 3, strides=2, activation="tanh")(planes)
    net = keras.Model(planes, layers.Dense(3)(layers.Flatten()(features + features)))
    export("value", net, tmp_path)
    assert_same_logits(net, tmp_path, "value")


def test_an_operation_that_cannot_be_exported_is_named(tmp_path):
    with pytest.raises(TrainingError, match=r"cannot export the operation .*Erfc"):
        export("value", value_net(layers.Activation("gelu")), tmp_path)


def test_a_fit_trains_the_users_model_and_it_plays(shards, tmp_path):
    net, out = policy_net(), tmp_path / "policy"
    card = fit("policy", net=net, data=shards, out=out, epochs=0.4, batch_size=64, rate=0.02)
    rows = read_metrics(out)
    assert card["figures"]["loss"] < rows[0]["valid_loss"] - 0.3
    assert card["parameters"] == net.count_params()
    assert np.any(net.layers[1].moving_mean.numpy()), "batch norm ran in training mode"
    assert_same_logits(net, out, "policy")
    assert Engine(tmp_path).play(chess.Board(), Limit(simulations=8)) in chess.Board().legal_moves
    with pytest.raises(ModelError, match="pass net= again"):
        fit("policy", out=out, resume=True)
    other = stack(layers.Conv2D(64, 1), Halved(), layers.Flatten())
    with pytest.raises(TrainingError, match="began with another net"):
        fit("policy", net=other, out=out, resume=True)


def test_an_exported_head_can_be_trained_on(shards, tmp_path):
    class TwoHeads(keras.Model):
        def __init__(self, **options):
            super().__init__(**options)
            self.moves, self.result = layers.Dense(64), layers.Dense(3)

        def call(self, planes):
            moves = keras.ops.reshape(self.moves(planes), (-1, 4096))
            return moves, self.result(keras.ops.mean(planes, (1, 2)))

    net, out = TwoHeads(), tmp_path / "value"
    export("value", net, out, history=False)
    assert_same_logits(net, out, "value", lambda heads: heads[1])
    with pytest.raises(ModelError, match="holds a net"):
        export("value", net, out)
    with pytest.raises(TrainingError, match="cannot change its planes"):
        fit("value", start_from=out, data=shards, out=tmp_path / "next", planes="rated")
    with keras.saving.custom_object_scope({"TwoHeads": TwoHeads}):
        fit("value", start_from=out, data=shards, out=tmp_path / "next", epochs=0.01, rate=1e-9)
    assert_same_logits(net, tmp_path / "next", "value", lambda heads: heads[1])


@pytest.mark.parametrize(
    ("kind", "build", "message"),
    [
        ("value", lambda: value_net(shape=(80, 8, 8)), r"\(None, 80, 8, 8\).*\(None, 8, 8, 80\)"),
        ("policy", lambda: stack(layers.Conv2D(64, 1)), r"\(None, 8, 8, 64\).*\(None, 4096\)"),
        ("value", lambda: value_net(layers.Dense(1)), r"\(None, 1\).*\(None, 3\)"),
        ("value", lambda: value_net(layers.Softmax()), "drop its last softmax"),
        ("value", lambda: value_net(layers.Lambda(lambda x: -x)), "in place of a Lambda"),
        ("value", lambda: value_net, "must be a keras.Model, not function"),
        ("tactician", value_net, "a policy net or a value net"),
    ],
)
def test_a_net_that_does_not_fit_is_told_what_would(kind, build, message, shards, tmp_path):
    with pytest.raises(ModelError, match=message):
        fit(kind, net=build(), data=shards, out=tmp_path)
