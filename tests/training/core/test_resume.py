"""--overwrite, --resume and budgets. The NNUE stands for every kind: it needs no TensorFlow."""

import json
import shutil
import threading
import time

import pytest
from click.testing import CliRunner

from deeppurple import DataError, Filters, TrainingError, fit, preprocess, read_metrics
from deeppurple.cli import deeppurple as commands
from deeppurple.inference.nnue import load_nnue
from deeppurple.places import SAMPLE_ARCHIVE
from deeppurple.training.core.presets import Trunk
from deeppurple.training.nnue.learner import NnueLearner
from deeppurple.training.supervised.fit import LEAST_STEPS, FitRun
from deeppurple.training.supervised.spec import FitOptions, make_spec

FIRST = {"epochs": 0.1, "rate": 0.001, "seed": 3, "preset": "small"}


class Killed(BaseException):
    """Unlike Ctrl-C, it leaves no time for a checkpoint."""


def kill(*arguments, **flags):
    raise Killed


@pytest.fixture
def data(tmp_path):
    preprocess([SAMPLE_ARCHIVE], tmp_path / "shards", filters=Filters(max_games=8))
    return tmp_path / "shards"


@pytest.fixture
def out(data):
    fit("tactician", data=data, out=data.parent / "tactician", **FIRST)
    return data.parent / "tactician"


def command_of(card):
    return card["training"][-1]["command"]


def test_an_overwrite_killed_at_its_first_step_is_what_resumes(data, out, tmp_path):
    old, flags = (out / "model.bin").read_bytes(), {"data": data, "epochs": 0.2, "seed": 9}
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(NnueLearner, "learn", kill)
        fit("tactician", out=out, overwrite=True, **flags)
    assert (out / "model.bin").read_bytes() == old
    assert command_of(fit("tactician", out=out, resume=True)).endswith("--epochs 0.2 --seed 9")
    fit("tactician", out=tmp_path / "unbroken", **flags)
    assert (out / "model.bin").read_bytes() == (tmp_path / "unbroken/model.bin").read_bytes()


def test_checkpoint_0_holds_the_parents_weights(data, out, tmp_path):
    child, rows = tmp_path / "child", load_nnue(out).rows
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(NnueLearner, "learn", kill)
        fit("tactician", data=data, out=child, start_from=out, rate=1e-9, epochs=0.1)
    shutil.rmtree(out)
    fit("tactician", out=child, resume=True)
    assert (load_nnue(child).rows == rows).all()


def test_an_overwrite_that_is_refused_leaves_the_old_run_to_resume(out):
    with pytest.raises(DataError, match="nowhere"):
        fit("tactician", data="nowhere", out=out, overwrite=True)
    assert command_of(fit("tactician", out=out, resume=True)).endswith("--seed 3")


def test_with_no_games_held_out_nothing_is_called_validation(tmp_path):
    data, out = tmp_path / "shards", tmp_path / "net"
    preprocess([SAMPLE_ARCHIVE], data, filters=Filters(max_games=8), valid_share=0)
    line = ["fit", "tactician", "--data", str(data), "--out", str(out), "--epochs", "0.1"]
    output = CliRunner().invoke(commands, line).output
    assert "training positions (no game is held out)" in output
    assert "valid" not in output.replace(str(tmp_path), "")
    assert {name for row in read_metrics(out) for name in row if "loss" in name} == {
        "loss",
        "move_loss",
    }
    assert json.loads((out / "card.json").read_text())["figures"]["split"] == "train"


def test_threads_limit_a_tacticians_cores_and_do_not_change_the_net(data, tmp_path):
    def fitted(threads):
        counts, out = set(), tmp_path / str(threads)
        flags = {"threads": threads, "progress": lambda _: counts.add(threading.active_count())}
        before = threading.active_count()
        fit("tactician", data=data, out=out, **flags, **FIRST)
        return max(counts) - before, (out / "model.bin").read_bytes()

    (none, alone), (some, helped) = fitted(1), fitted(3)
    assert none <= 0 < some
    assert alone == helped


def test_overfitting_stops_the_fit_and_the_best_weights_are_kept(shards, tmp_path, monkeypatch):
    monkeypatch.setattr("deeppurple.training.nnue.run.TacticianRun.stops_early", FitRun.stops_early)
    card = fit("tactician", data=shards, out=tmp_path, epochs=60, preset="small", rate=0.01)
    losses = [row["valid_loss"] for row in read_metrics(tmp_path)]
    assert card["training"][0]["positions"] < 40 * card["training"][0]["data"]["positions"]
    assert card["figures"]["loss"] < losses[-1] - 0.005


def test_resume_refuses_other_games_but_follows_the_same_ones(data, out, tmp_path):
    moved = shutil.copytree(data, tmp_path / "moved")
    shutil.rmtree(data)
    preprocess([SAMPLE_ARCHIVE], data, filters=Filters(max_games=9))
    with pytest.raises(TrainingError, match="not the games that the fit"):
        fit("tactician", out=out, resume=True)
    fit("tactician", data=moved, out=out, resume=True, epochs=0.2)
    assert fit("tactician", out=out, resume=True)["training"][0]["data"]["games"] == 8


def test_a_card_names_the_games_that_were_there_at_the_start(data, tmp_path):
    def replace_the_manifest(progress):
        (data / "manifest.json").write_text(json.dumps({"format": 1, "games": 1000}))

    card = fit("tactician", data=data, out=tmp_path, epochs=0.1, progress=replace_the_manifest)
    assert card["training"][0]["data"]["games"] == 8


def test_resume_takes_the_same_flags_again_and_refuses_others(data, out):
    changes = {"rate": 0.002, "seed": 0, "start_from": "fast", "preset": "large"}
    for name, value in (changes | {"width": 256, "batch_size": 64}).items():
        with pytest.raises(TrainingError, match=f"cannot take --[a-z-]+ {value}, because"):
            fit("tactician", out=out, resume=True, **{name: value})
    assert fit("tactician", data=data, out=out, resume=True, width=128, **FIRST)


def test_resume_tells_two_parents_of_one_name_apart(data, out, tmp_path):
    other = tmp_path / "other/tactician"
    fit("tactician", data=data, out=other, **FIRST | {"seed": 4})
    flags = {"data": data, "out": tmp_path / "child", "epochs": 0.1, "resume": True}
    for _ in range(2):
        fit("tactician", start_from=out, **flags)
    with pytest.raises(TrainingError, match="cannot take --from"):
        fit("tactician", start_from=other, **flags)


def test_start_up_is_not_charged_and_a_short_time_is_stretched(data, tmp_path, monkeypatch, caplog):
    learn, now = NnueLearner.learn, [0.0]

    def slow_to_start(self, *arguments):
        now[0] += 1 if now[0] else 1000
        return learn(self, *arguments)

    monkeypatch.setattr(NnueLearner, "learn", slow_to_start)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    for minutes, steps in ((1, 61), (0.01, LEAST_STEPS)):
        now[0], seen = 0, []
        flags = {"minutes": minutes, "preset": "small", "overwrite": True}
        fit("tactician", data=data, out=tmp_path, progress=seen.append, **flags)
        assert len(seen) == steps
        assert ("hardly learnt" in caplog.text) == (steps == LEAST_STEPS)


@pytest.mark.parametrize(
    ("flags", "width"), [("--preset large", 512), ("--preset sparse", 256), ("--width 384", 384)]
)
def test_a_tactician_has_the_width_asked_for(data, tmp_path, flags, width):
    line = ["fit", "tactician", "--data", str(data), "--out", str(tmp_path), "--epochs", "0.01"]
    assert CliRunner().invoke(commands, [*line, *flags.split()]).exit_code == 0
    assert load_nnue(tmp_path).rows.shape[1] == width


def test_sizes_replace_the_presets():
    spec = make_spec("policy", FitOptions(preset="large", width=20, depth=0, batch_size=7), 100)
    assert (spec.preset.trunk, spec.preset.batch_size) == (Trunk(20, 0, board_wide=True), 7)
    assert spec.command.endswith("--width 20 --depth 0 --batch-size 7")


@pytest.mark.parametrize(
    ("kind", "flags", "message"),
    [
        ("tactician", {"width": 100}, "one of 128, 256"),
        ("tactician", {"depth": 1}, "no --depth"),
        ("policy", {"preset": "sparse"}, "no policy preset"),
        ("policy", {"width": 64, "start_from": "fast"}, "drop --width"),
        ("policy", {"preset": "small", "start_from": "accurate"}, "can only grow"),
        ("policy", {"preset": "large", "start_from": "fast"}, "can only grow"),
        ("tactician", {"preset": "large", "start_from": "fast"}, "can only grow"),
        ("policy", {"preset": "attention", "width": 24}, "multiple of 16"),
        ("policy", {"batch_size": 0}, "from 1 to"),
    ],
)
def test_sizes_that_cannot_be_are_refused(kind, flags, message):
    with pytest.raises(TrainingError, match=message):
        make_spec(kind, FitOptions(**flags), 100)
