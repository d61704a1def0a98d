import errno
import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from deeppurple.errors import DataError, TrainingError
from deeppurple.files import locked
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.inference.card import read_card
from deeppurple.inference.metrics import read_metrics
from deeppurple.inference.selfplay import find_net, load_net
from deeppurple.training.core.learner import Learner
from deeppurple.training.core.run import CHECKPOINT, Checkpoint, load_checkpoint
from deeppurple.training.selfplay.spec import SelfPlaySpec
from deeppurple.training.selfplay.train import SelfPlayRun, SelfPlayTally, train
from tests.quoridor_support import boards_along
from tests.ray_cluster import two_nodes
from tests.support import COMMAND

GAME, TINY = Quoridor.sized(3), {"games": 8, "channels": 4, "blocks": 1}
FIXTURE = Path(__file__).parents[2] / "fixtures" / "quoridor-run-v1"


def train_in(out, settings=None, **flags):
    tiny = {} if flags.get("resume") else TINY | {"curve_games": 2}
    return train(GAME, out, **tiny | {"workers": 1} | (settings or {}) | flags)


def stored(folder):
    return load_checkpoint(folder, Checkpoint[SelfPlaySpec, SelfPlayTally])


@pytest.fixture(scope="module")
def first_generation(tmp_path_factory):
    train_in(out := tmp_path_factory.mktemp("first"), generations=1)
    return out


@pytest.fixture
def out(first_generation, tmp_path):
    return shutil.copytree(first_generation, tmp_path / "run")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    train_in(out := tmp_path_factory.mktemp("unbroken"), generations=3)
    return out


def assert_same_run(found, expected):
    """The replay buffers are equal, and the weights nearly so. Graphs are arrays of bytes."""
    ours, theirs = (stored(folder).arrays for folder in (found, expected))
    for array, other in zip(ours, theirs, strict=True):
        if array.dtype != np.uint8:
            np.testing.assert_allclose(array, other, atol=1e-4, rtol=0)
    assert [row["generation"] for row in read_metrics(found)] == [1, 2, 3]
    assert load_net(found, GAME).content == next(a for a in ours if a.dtype == np.uint8).tobytes()


def test_a_small_board_is_measurably_learnt(tmp_path):
    settings = {"games": 96, "channels": 16}
    card = train_in(tmp_path, generations=6, settings=settings, board={"size": 5}, curve_games=40)
    first, *_, last = read_metrics(tmp_path)
    assert last["net_vs_greedy"] > first["net_vs_greedy"] + 0.15
    assert last["elo"] > 100
    for falling in ("policy_loss", "value_loss", "greedy_cross_entropy"):
        assert last[falling] < 0.9 * first[falling]
    assert {"mcts_vs_greedy", "mcts_vs_net", "seconds", "cpu_seconds"} <= last.keys()
    assert card["training"][0]["games"] == last["games"] == 6 * 2 * 96


def test_kill_9_loses_no_generation_and_two_workers_give_the_same_net(out, unbroken):
    flags = ["quoridor", "train", "--out", out, "--resume", "--generations", "3", "--workers", "2"]
    with subprocess.Popen([*COMMAND, *flags], stderr=subprocess.PIPE, text=True) as doomed:
        assert any(line.startswith("generation 2") for line in doomed.stderr)
        time.sleep(random.random())
        doomed.kill()
    assert stored(out).tally.generation >= 2
    train_in(out, resume=True)
    assert_same_run(out, unbroken)
    assert not list(out.glob(".partial*"))


@pytest.mark.parametrize("name", [CHECKPOINT, "card.json"])
def test_a_full_disk_stops_the_run_and_the_rerun_resumes(out, unbroken, name, monkeypatch):
    replace = Path.replace

    def replace_while_there_is_room(path, target):
        if target == out / name and stored(out).tally.generation == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(DataError, match=f"{name}: cannot write"):
        patch.setattr(Path, "replace", replace_while_there_is_room)
        train_in(out, resume=True, generations=3)
    train_in(out, resume=True)
    assert_same_run(out, unbroken)


def test_a_nan_stops_the_run_at_its_last_checkpoint(out, monkeypatch):
    before = (out / CHECKPOINT).read_bytes()
    monkeypatch.setattr("deeppurple.training.selfplay.games._TD_LAMBDA", np.nan)
    with pytest.raises(TrainingError, match="no longer a number"):
        train_in(out, resume=True, generations=2)
    assert (out / CHECKPOINT).read_bytes() == before
    assert load_net(out, GAME).game == GAME


def test_two_commands_cannot_share_a_folder(out):
    with locked(out), pytest.raises(DataError, match="another deeppurple command"):
        train_in(out, resume=True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({}, "--resume, --overwrite"),
        ({"resume": True, "board": {"size": 5}}, "began with --size 3"),
        (
            {"resume": True, "settings": {"bootstrap": "greedy"}},
            "--bootstrap greedy, because this run began without it",
        ),
        ({"overwrite": True, "board": {"size": 4}}, "3, 5, 7 or 9"),
        ({"resume": True, "settings": {"auxiliary": True}}, "began with --no-auxiliary"),
        ({"overwrite": True, "start_from": "quoridor"}, "keeps the net's channels"),
    ],
)
def test_a_trained_net_is_left_alone(out, flags, cause):
    before = {path.name: path.read_bytes() for path in out.glob("[!.]*")}
    with pytest.raises((TrainingError, ValueError), match=cause):
        train_in(out, **flags)
    assert {path.name: path.read_bytes() for path in out.glob("[!.]*")} == before


def test_an_overwrite_that_is_stopped_at_once_resumes_as_the_new_run(out, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SelfPlayRun, "round", Mock(side_effect=KeyboardInterrupt))
        train_in(out, overwrite=True, minutes=0.001, settings={"bootstrap": "greedy", "seed": 7})
    card = train_in(out, resume=True)
    assert card["training"][0]["command"].endswith("--bootstrap greedy --seed 7 --generations 1")


def test_a_run_stored_by_version_1_opens():
    """tests/released resumes one."""
    spec = stored(FIXTURE).spec
    assert (spec.board, spec.channels, spec.generations) == ({"size": 3, "walls": 1}, 4, 1)
    assert load_net(FIXTURE, GAME).game == Quoridor(3, 1)


def test_a_run_that_version_1_1_left_before_its_first_checkpoint_starts_again(out, monkeypatch):
    flags = {
        "game": "quoridor",
        "budget": {"minutes": None, "generations": 5, "cpu_minutes": None},
        "board": {"size": 5},
        "settings": TINY | {"seed": 7},
        "start_from": None,
    }
    (out / "started.json").write_text(json.dumps({"format": 1, "flags": flags}))
    monkeypatch.setattr(SelfPlayRun, "round", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        train_in(out, resume=True)
    spec, tally = stored(out).spec, stored(out).tally
    assert (spec.board["size"], spec.seed, spec.generations, tally.step) == (5, 7, 5, 0)
    assert not (out / "started.json").exists()


def test_a_run_goes_on_from_the_shipped_net_with_one_more_block(tmp_path):
    settings = {"games": 1, "channels": 32, "blocks": 5, "simulations": 8, "full_share": 1}
    card = train_in(
        tmp_path, generations=1, settings=settings, start_from="quoridor", curve_games=1
    )
    shipped, ours = (load_net(folder, GAME) for folder in (find_net(GAME, "quoridor"), tmp_path))
    states = np.array([board.state for board in boards_along(0)])[:-1]
    assert np.abs(ours.predict(states)[1] - shipped.predict(states)[1]).mean() < 0.03
    *earlier, last = card["training"]
    assert earlier == read_card(find_net(GAME, "quoridor"), "quoridor", 1)["training"]
    assert "--from quoridor --blocks 5" in last["command"]


def test_a_chosen_rate_falls_with_the_budget_to_the_usual_one(tmp_path, monkeypatch):
    shares, learn = [], Learner.learn

    def noting(learner, examples, share):
        shares.append(share)
        return learn(learner, examples, share)

    monkeypatch.setattr(Learner, "learn", noting)
    monkeypatch.setattr("deeppurple.training.selfplay.train._WARM_UP_STEPS", 1)
    card = train_in(tmp_path, generations=3, settings={"rate": 0.024})
    assert sorted(set(np.round(shares, 1)), reverse=True) == [4, 2, 1]  # Of the usual 0.004.
    assert shares == sorted(shares, reverse=True)
    assert "--rate 0.024" in card["training"][0]["command"]


def test_a_damaged_checkpoint_is_named(out):
    path = out / CHECKPOINT
    whole, arrays = path.read_bytes(), stored(out).arrays
    with np.load(path) as archive:
        state = json.loads(archive["state"].tobytes())

    def save(changes, arrays=arrays):
        np.savez(path, *arrays, state=np.frombuffer(json.dumps(state | changes).encode(), np.uint8))

    for damage, cause in [
        (lambda: path.write_bytes(whole[: len(whole) // 2]), "truncated"),
        (lambda: path.write_bytes(whole[:400] + bytes(200) + whole[600:]), "corrupt"),
        (lambda: save({"format": 3}), "newer"),
        (lambda: save({"spec": {}}), "missing required field `game`"),
        (lambda: save({"spec": state["spec"] | {"game": "connect4"}}), "belongs to connect4"),
        (lambda: save({"spec": state["spec"] | {"board": {"size": 9}}}), "does not fit its board"),
        (lambda: save({}, arrays[:-1]), "does not fit its own net"),
    ]:
        damage()
        with pytest.raises(TrainingError, match=f"{CHECKPOINT}: .*{cause}"):
            train_in(out, resume=True)


ON_RAY = """
import sys
from functools import partial
from pathlib import Path
from unittest.mock import Mock

from deeppurple.cli import main
from deeppurple.training.selfplay import train as quoridor
from tests.quoridor_support import timed_or_die_once

quoridor.timed = partial(timed_or_die_once, Path(sys.argv[1]) / "died")
flags = ["--out", sys.argv[1], "--resume", "--generations", "3", "--ray", sys.argv[2]]
main(["quoridor", "train", *flags])
"""


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray")
def test_two_ray_nodes_give_the_local_net_though_a_worker_is_killed(out, unbroken):
    with two_nodes() as (address, environment):
        command = [sys.executable, "-c", ON_RAY, out, address]
        subprocess.run(command, env=environment, check=True, timeout=600)
    assert (out / "died").exists()
    assert_same_run(out, unbroken)
