"""Training on PyTorch, in a process that cannot import TensorFlow."""

import json
import os
import shutil
import subprocess
import sys

import chess
import numpy as np
import pytest

from deeppurple import Engine, Limit, fit, read_metrics
from deeppurple.training.core.run import Checkpoint, load_checkpoint
from deeppurple.training.supervised.fit import FitTally
from deeppurple.training.supervised.spec import FitSpec

pytest.importorskip("torch")

PROGRAM = """
import sys
sys.modules.update(tensorflow=None, tf2onnx=None)
import keras
from deeppurple import fit
from deeppurple.cli import deeppurple

data = sys.argv[1]
fit("policy", out="torch/policy", resume=True, epochs=0.3)
fit("value", data=data, out="torch/value", start_from="tensorflow/policy", epochs=0.02)

layers = keras.layers
stack = layers.Conv2D(64, 1), layers.BatchNormalization(), layers.Dropout(0.1), layers.Flatten()
net = keras.Sequential([keras.Input((8, 8, 80)), *stack])
fit("policy", net=net, data=data, out="own/policy", epochs=0.02)

game = "quoridor train --size 3 --games 8 --generations 1 --channels 8 --blocks 1 --workers 1"
deeppurple.main([*game.split(), "--out", "quoridor"], standalone_mode=False)
"""


@pytest.fixture(scope="module")
def runs(shards, tmp_path_factory):
    """One fit begins on TensorFlow, and goes on both there and on PyTorch."""
    folder = tmp_path_factory.mktemp("backends")
    begun = folder / "tensorflow/policy"
    shape = {"preset": "brief", "width": 16, "batch_size": 64}
    fit("policy", data=shards, out=begun, epochs=0.1, **shape)
    for copy in ("begun", "torch"):
        shutil.copytree(begun, folder / copy / "policy")
    settings = os.environ | {"KERAS_BACKEND": "torch"}
    subprocess.run([sys.executable, "-c", PROGRAM, shards], cwd=folder, env=settings, check=True)
    fit("policy", out=begun, resume=True, epochs=0.3)
    return folder


def test_both_frameworks_learn_the_same_from_one_checkpoint(runs):
    ours, theirs = (read_metrics(runs / name / "policy") for name in ("torch", "tensorflow"))
    assert ours[-1]["step"] == theirs[-1]["step"]
    assert ours[-1]["valid_loss"] < ours[0]["valid_loss"] - 0.2
    assert ours[-1]["valid_loss"] == pytest.approx(theirs[-1]["valid_loss"], abs=0.01)
    begun, ours, theirs = (
        np.concatenate([array.ravel() for array in stored(runs / name / "policy") if array.ndim])
        for name in ("begun", "torch", "tensorflow")
    )
    assert np.linalg.norm(ours - theirs) < 0.2 * np.linalg.norm(theirs - begun)


def stored(folder):
    return load_checkpoint(folder, Checkpoint[FitSpec, FitTally]).arrays


def test_tensorflow_goes_on_from_what_pytorch_stored(runs, shards):
    value = shutil.copytree(runs / "torch/value", runs / "resumed")
    before = read_metrics(value)[-1]["step"]
    fit("value", out=value, resume=True, epochs=0.1)
    assert read_metrics(value)[-1]["step"] > before
    parent = json.loads((runs / "own/policy/card.json").read_text())
    flags = {"start_from": runs / "own/policy", "epochs": 0.001, "rate": 1e-9}
    card = fit("policy", data=shards, out=runs / "child", **flags)
    assert card["figures"]["loss"] == pytest.approx(parent["figures"]["loss"], abs=0.05)


@pytest.mark.parametrize("model", ["torch", "own"])
def test_what_pytorch_trained_plays(runs, model):
    move = Engine(runs / model).play(chess.Board(), Limit(simulations=16))
    assert move in chess.Board().legal_moves


def test_self_play_ran_on_pytorch(runs):
    assert read_metrics(runs / "quoridor")[-1]["step"] > 0
