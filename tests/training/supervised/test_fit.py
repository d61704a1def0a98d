import contextlib
import json
import shutil
import signal
import subprocess
import time
from unittest import mock

import chess
import numpy as np
import pytest

from deeppurple import DeepPurpleError, Engine, Limit, ModelError, TrainingError, fit
from deeppurple.corpus.dataset.cache import CACHE_NAME, open_cache
from deeppurple.files import locked
from deeppurple.inference.metrics import read_metrics
from deeppurple.inference.model import open_model
from deeppurple.inference.nets import Net
from deeppurple.training.core.export import load_net
from deeppurple.training.core.presets import PRESETS
from deeppurple.training.core.run import Checkpoint, load_checkpoint
from deeppurple.training.nnue.run import TacticianRun
from deeppurple.training.supervised import keras_run
from deeppurple.training.supervised.fit import FitTally
from deeppurple.training.supervised.spec import FitSpec
from tests.support import COMMAND, boards_along, heed_ctrl_c, random_game


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def test_a_policy_learns_and_its_card_says_how(trained, shards):
    card, rows = json.loads((trained / "card.json").read_text()), read_metrics(trained)
    assert rows[-1]["valid_loss"] < rows[0]["valid_loss"] - 0.3
    assert card["figures"]["top1"] > 0.2
    assert card["figures"]["loss"] == pytest.approx(rows[-1]["valid_loss"], abs=0.05)
    (stage,) = card["training"]
    assert stage["command"].startswith(f"deeppurple fit policy --data {shards.name} ")
    assert stage["data"]["games"] == 200
    epoch = stage["data"]["positions"] - stage["data"]["valid_positions"]
    assert 0 <= stage["positions"] - 2 * epoch < 256


def test_the_graph_agrees_with_the_keras_file(trained):
    net = Net(trained, "policy")
    planes = net.encoder.batch(boards_along(random_game(0, 60)))
    exact = load_net(trained, net.card)(planes)["policy"].numpy()
    assert np.abs(net.graph(planes)["policy"] - exact).mean() < 0.1 * exact.std()


def test_a_value_net_starts_from_a_policy_trunk_and_both_play(trained, few_shards, tmp_path):
    out = shutil.copytree(trained, tmp_path / "policy").with_name("value")
    fit("value", data=few_shards, out=out, epochs=0.05, start_from=trained, rate=1e-9)
    policy, value = (load_net(one, Net(one, one.name).card) for one in (trained, out))
    stems = [net.get_layer("block_stem").get_weights()[0] for net in (policy, value)]
    assert stems[0] == pytest.approx(stems[1], abs=1e-5)
    assert (
        Engine(out.parent).play(chess.Board(), Limit(simulations=50)) in chess.Board().legal_moves
    )


def test_a_net_that_only_gets_worse_is_left_as_it_was(trained, shards, tmp_path, caplog):
    fit("policy", data=shards, out=tmp_path, epochs=0.2, start_from=trained, rate=1.0)
    assert "only got worse" in caplog.text
    before, after = (load_net(one, Net(one, "policy").card) for one in (trained, tmp_path))
    assert all(map(np.array_equal, before.get_weights(), after.get_weights()))


def test_a_resumed_fit_still_goes_back_to_its_best_weights(trained, shards, tmp_path):
    def stop_half_way(progress):
        if progress.share > 0.5:
            raise KeyboardInterrupt

    flags = {"data": shards, "out": tmp_path, "epochs": 0.2, "start_from": trained, "rate": 1.0}
    with pytest.raises(KeyboardInterrupt):
        fit("policy", progress=stop_half_way, **flags)
    fit("policy", resume=True, **flags)
    before, after = (load_net(one, Net(one, "policy").card) for one in (trained, tmp_path))
    assert all(map(np.array_equal, before.get_weights(), after.get_weights()))


def test_a_net_that_has_grown_starts_by_playing_as_before(few_shards, tmp_path):
    flags = {"start_from": "accurate", "preset": "attention", "planes": "rich", "batch_size": 8}
    card = fit("policy", data=few_shards, out=tmp_path, epochs=1e-6, rate=1e-9, **flags)
    old, grown = open_model("accurate").policy, Net(tmp_path, "policy")
    assert card["parameters"] > old.card["parameters"]
    board = random_game(0, 21)
    legal = old.encoder.legal_mask(board)
    before, after = (
        load_net(net.folder, net.card)(net.encoder.batch([board]))["policy"].numpy()[0, legal]
        for net in (old, grown)
    )
    assert after - after.mean() == pytest.approx(before - before.mean(), abs=1e-3)


def test_a_teacher_softens_the_targets(shards):
    task = keras_run.PolicyTask(PRESETS["policy"]["paper3"], open_model("accurate").policy)
    with open_cache(shards) as splits:
        examples = task.examples(splits["train"].chunk(0)[:200], np.random.default_rng(0))
    assert examples["policy"].sum(1) == pytest.approx(1, abs=1e-4)
    assert ((examples["policy"] > 0) <= examples["legal"]).all()
    assert 0.2 < np.median(examples["policy"].max(1)) < 0.95


def test_a_trained_model_is_never_replaced_unasked(trained, shards):
    before = contents(trained)
    with pytest.raises(TrainingError, match="holds a trained model"):
        fit("policy", data=shards, out=trained)
    with locked(trained), pytest.raises(DeepPurpleError, match="another deeppurple command"):
        fit("policy", data=shards, out=trained, overwrite=True)
    with pytest.raises(TrainingError, match="belongs to a policy net"):
        fit("value", out=trained, resume=True)
    assert contents(trained) == before


@pytest.mark.parametrize("name", ["checkpoint.npz", "model.keras"])
def test_a_truncated_file_is_named(trained, shards, tmp_path, name):
    copy = shutil.copytree(trained, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-50])
    flags = (
        {"resume": True, "out": copy} if "npz" in name else {"start_from": copy, "out": tmp_path}
    )
    with pytest.raises((TrainingError, ModelError), match=f"{name}: .*truncated"):
        fit("policy", data=shards, **flags)


def stored(folder):
    return load_checkpoint(folder, Checkpoint[FitSpec, FitTally])


def test_a_loss_that_is_not_a_number_leaves_the_last_checkpoint(shards, tmp_path, monkeypatch):
    """Self-play's tests try the same with a Keras net."""
    healthy = TacticianRun.examples

    def poisoned(run, records, random):
        examples = healthy(run, records, random)
        if run.rows:
            examples["score"][:] = np.nan
        return examples

    monkeypatch.setattr(TacticianRun, "examples", poisoned)
    with pytest.raises(TrainingError, match="no longer a number"):
        fit("tactician", data=shards, out=tmp_path, epochs=2, preset="small", threads=1)
    assert stored(tmp_path).tally.step > 0
    assert all(np.isfinite(array).all() for array in stored(tmp_path).arrays)


@contextlib.contextmanager
def files_no_larger_than(size):
    """Writes fail part-way, just as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with mock.patch("sys.dont_write_bytecode", True):  # Or an import leaves a cut .pyc file.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_costs_nothing_that_was_written(trained, shards, tmp_path):
    data = shutil.copytree(shards, tmp_path / "shards", ignore=shutil.ignore_patterns(CACHE_NAME))
    out = shutil.copytree(trained, tmp_path / "policy")
    before = contents(out)
    with files_no_larger_than(100_000), pytest.raises(DeepPurpleError, match="h5: cannot write"):
        fit("policy", data=data, out=out, resume=True)
    assert not list(data.glob("*.h5"))
    for budget in ({}, {"epochs": 2.1}):  # Only the export is left; then a checkpoint too.
        with files_no_larger_than(100_000), pytest.raises(DeepPurpleError, match="cannot write"):
            fit("policy", data=shards, out=out, resume=True, **budget)
        assert contents(out) == before


def test_a_fit_survives_being_killed_at_each_stage(shards, tmp_path):
    data = shutil.copytree(shards, tmp_path / "shards", ignore=shutil.ignore_patterns(CACHE_NAME))
    out = tmp_path / "tactician"  # Every kind has the same loop, and this one starts soonest.
    flags = ["--data", data, "--out", out, "--epochs", "12", "--preset", "small", "--resume"]

    def steps():
        return stored(out).tally.step if (out / "checkpoint.npz").exists() else 0

    def interrupt(sign, when):
        command = [*COMMAND, "fit", "tactician", *flags]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c)
        while not when() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(sign)
        return process.communicate()[1].decode()

    interrupt(signal.SIGKILL, lambda: any(data.glob("*.h5")))
    assert "--resume" in interrupt(signal.SIGINT, steps)
    first = steps()
    interrupt(signal.SIGKILL, lambda: steps() > first)
    kept = stored(out).rows
    card = fit("tactician", out=out, resume=True)
    rows = [{key: row[key] for key in kept[0]} for row in read_metrics(out)]
    assert rows[: len(kept)] == kept
    assert rows[-1]["step"] > kept[-1]["step"] > first > 0
    assert card["figures"]["accuracy"] > rows[0]["valid_accuracy"]
    assert not [*out.glob(".partial*"), *data.glob(".partial*")]
