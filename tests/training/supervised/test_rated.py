import json
import shutil
from pathlib import Path

import chess
import numpy as np
import pytest

from deeppurple import TrainingError, fit
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.predictor import FEATURE_COUNT, Predictor
from deeppurple.games.chess.features.board2array import RATED, Board2Array, encode
from deeppurple.games.chess.features.conditions import between
from deeppurple.games.chess.features.intake import states_for_planes
from deeppurple.inference.nets import Net
from deeppurple.places import SHIPPED_MODELS
from deeppurple.training.core.export import load_net
from deeppurple.training.core.nets import policy_net, value_net
from deeppurple.training.core.presets import Trunk
from deeppurple.training.supervised.spec import FitOptions, make_spec
from tests.support import boards_along, random_game


@pytest.mark.parametrize(
    ("flags", "rated", "planes"),
    [
        ({}, False, "rich"),
        ({}, True, RATED),
        ({"planes": "rich"}, True, "rich"),
        ({"preset": "paper3"}, True, "paper"),
        ({"start_from": "accurate"}, True, RATED),
        ({"start_from": "human"}, False, RATED),
    ],
)
def test_a_net_is_told_the_ratings_if_the_games_have_them(flags, rated, planes):
    assert make_spec("policy", FitOptions(**flags), 10_000, rated).preset.planes == planes


@pytest.mark.parametrize(("kind", "build"), [("policy", policy_net), ("value", value_net)])
def test_a_rated_net_starts_by_playing_as_its_unrated_parent(kind, build):
    shipped = Net(SHIPPED_MODELS / "fast" / kind, kind)
    parent, encoder = load_net(shipped.folder, shipped.card), Board2Array(RATED)
    child = build(encoder, Trunk(**shipped.card["net"]["trunk"]))
    for layer in parent.layers:
        if layer.weights:
            child.get_layer(layer.name).set_weights(layer.get_weights())
    states = states_for_planes(list(boards_along(random_game(0, 9))))
    told = encode(encoder, states, np.array([between(900, 2000)] * len(states)))
    assert np.allclose(child(told)[kind], parent(encode(Board2Array(), states))[kind], atol=1e-4)


def test_a_predictor_improves_on_its_policy_and_then_plays_with_it(shards, tmp_path):
    shutil.copytree(SHIPPED_MODELS / "fast/policy", tmp_path / "policy")
    out = tmp_path / "predictor"
    fit("predictor", data=shards, out=out, teacher=tmp_path, epochs=0.3)
    figures = json.loads((out / "card.json").read_text())["figures"]
    assert figures["loss"] < figures["loss_before"]
    people = HumanModel(tmp_path)
    assert len(people.probabilities([chess.Board()], between(1500))[0]) == 20
    assert people.predictor.folder == out


def test_a_predictor_of_version_1_1_gains_the_new_features_at_zero(shards, tmp_path):
    old = Path(__file__).parents[2] / "fixtures/release-1.1/predictor"
    fit(
        "predictor",
        data=shards,
        out=tmp_path,
        teacher="fast",
        start_from=old,
        epochs=0.02,
        rate=1e-9,
    )
    features = np.random.default_rng(0).random((3, 5, FEATURE_COUNT), np.float32)
    assert Predictor(tmp_path).card["encoder"]["version"] == 3
    assert np.allclose(
        Predictor(tmp_path).logits(features), Predictor(old).logits(features), atol=1e-3
    )


def test_a_predictor_needs_a_teacher_and_can_start_from_another():
    with pytest.raises(TrainingError, match="--teacher"):
        make_spec("predictor", FitOptions(), 100)
    spec = make_spec("predictor", FitOptions(teacher="human", start_from="human"), 100)
    parent = json.loads((SHIPPED_MODELS / "human/predictor/card.json").read_text())
    assert spec.preset.trunk.width == parent["net"]["trunk"]["width"]
    assert spec.earlier == parent["training"]
