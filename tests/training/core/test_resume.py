"""--overwrite, --resume and budgets. The NNUE stands for every kind: it needs no TensorFlow."""

import json
import shutil
import time

import pytest
from click.testing import CliRunner

from deeppurple import DataError, Filters, TrainingError, fit, preprocess
from deeppurple.cli import deeppurple as commands
from deeppurple.cli import train
from deeppurple.inference.nnue import load_nnue
from deeppurple.places import SAMPLE_ARCHIVE
from deeppurple.training.core.presets import Trunk
from deeppurple.training.core.schedule import LEAST_STEPS
from deeppurple.training.nnue.learner import NnueLearner
from deeppurple.training.supervised import fit as fitting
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


@pytest.mark.parametrize("stage", [(fitting, "open_cache"), (NnueLearner, "learn")])
def test_an_overwrite_killed_before_its_first_checkpoint_is_what_resumes(data, out, stage):
    old = (out / "model.bin").read_bytes()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(*stage, kill)
        fit("tactician", data=data, out=out, overwrite=True, epochs=0.2, seed=9)
    assert (out / "model.bin").read_bytes() == old
    assert command_of(fit("tactician", out=out, resume=True)).endswith("--epochs 0.2 --seed 9")
    assert not (out / "started.json").exists()


def test_an_overwrite_that_is_refused_leaves_the_old_run_to_resume(out):
    with pytest.raises(DataError, match="nowhere"):
        fit("tactician", data="nowhere", out=out, overwrite=True)
    assert command_of(fit("tactician", out=out, resume=True)).endswith("--seed 3")


def test_a_killed_train_does_not_take_the_nets_it_had_yet_to_overwrite(out, monkeypatch):
    monkeypatch.setattr(train, "_preprocess", kill)
    line = ["train", "games.pgn", "--out", str(out.parent), "--minutes", "0.0001", "--overwrite"]
    with pytest.raises(Killed):
        CliRunner().invoke(commands, line)
    assert command_of(fit("tactician", out=out, resume=True)).endswith("--minutes 7e-05")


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
        with pytest.raises(TrainingError, match=f"cannot change --[a-z-]+ to {value}"):
            fit("tactician", out=out, resume=True, **{name: value})
    assert fit("tactician", data=data, out=out, resume=True, width=128, **FIRST)


def test_resume_tells_two_parents_of_one_name_apart(data, out, tmp_path):
    other = tmp_path / "other/tactician"
    fit("tactician", data=data, out=other, **FIRST | {"seed": 4})
    flags = {"data": data, "out": tmp_path / "child", "epochs": 0.1, "resume": True}
    for _ in range(2):
        fit("tactician", start_from=out, **flags)
    with pytest.raises(TrainingError, match="cannot change --from"):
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
    plan = make_spec("policy", FitOptions(preset="large", width=20, depth=0, batch_size=7), 100)
    assert (plan.preset.trunk, plan.preset.batch_size) == (Trunk(20, 0, board_wide=True), 7)
    assert plan.command.endswith("--width 20 --depth 0 --batch-size 7")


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
