"""What version 1.0 stored must open and resume. See ../fixtures/README.md.

These tests use only the public API and the command line, so no refactoring should touch them.
They look inside a checkpoint only as 1.0 wrote it.
"""

import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import chess
import chess.pgn
import h5py
import numpy as np
import pytest

from deeppurple import Engine, Limit, evaluate, fit, plot_runs, preprocess, read_metrics

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
CACHED_AT = 1_700_000_000  # A cache knows its shards by their times, which git does not keep.
SOURCES = [FIXTURES / "preprocess-v1" / name for name in ("first.pgn", "second.pgn")]
LOGS = sorted(path.parent.relative_to(FIXTURES) for path in FIXTURES.glob("*-v1/**/metrics.jsonl"))


@pytest.fixture
def shards():
    folder = copied("mid-run-v1/shards")
    for path in folder.iterdir():
        os.utime(path, (CACHED_AT, CACHED_AT))
    return folder


def copied(fixture, name=None):
    return Path(shutil.copytree(FIXTURES / fixture, name or Path(fixture).name))


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def read_checkpoint(folder):
    with np.load(folder / "checkpoint.npz") as stored:
        arrays = dict(stored)
    return json.loads(arrays["state"].tobytes()), arrays


def keras_weights(folder):
    with zipfile.ZipFile(folder / "model.keras") as archive:
        content = io.BytesIO(archive.read("model.weights.h5"))
    with h5py.File(content) as file:
        names = []
        file.visit(names.append)
        return [file[name][()] for name in names if isinstance(file[name], h5py.Dataset)]


def check_went_on(folder, state, card):
    """The log and the counts continue, and the net still knows what it had learnt."""
    tally, rows = state["tally"], read_metrics(folder)
    old, new = rows[: len(tally["rows"])], rows[len(tally["rows"]) :]
    assert old == tally["rows"]
    assert new[0]["step"] > tally["step"]
    batch = tally["positions"] // tally["step"]
    assert card["training"][-1]["positions"] == new[-1]["positions"] == new[-1]["step"] * batch
    assert card["training"][-1]["command"] == state["plan"]["command"]
    untrained, trained = old[0]["valid_loss"], old[-1]["valid_loss"]
    assert new[0]["valid_loss"] < trained + (untrained - trained) / 4


def test_plain_shards_are_read_whole():
    card = fit("policy", data=copied("shards-v1"), out="policy", epochs=1, preset="small")
    # Player A made eight of the training moves and two of those held out.
    assert card["training"][0]["positions"] == 8
    assert (card["figures"]["split"], card["figures"]["positions"]) == ("valid", 2)
    assert card["training"][0]["data"]["games"] == 3


def test_a_cache_is_used_and_holds_what_its_compressed_shards_do(shards):
    cache = shards / "positions.h5"
    cached = fit("tactician", data=shards, out="cached", epochs=1)
    assert cache.stat().st_mtime == CACHED_AT
    cache.unlink()
    rebuilt = fit("tactician", data=shards, out="rebuilt", epochs=1)
    assert cached["figures"]["positions"] == read_json(shards / "manifest.json")["positions"]
    assert cached["figures"] == rebuilt["figures"]
    assert Path("cached/model.bin").read_bytes() == Path("rebuilt/model.bin").read_bytes()


def test_the_cache_of_shards_since_touched_does_not_get_in_the_way():
    folder = copied("shards-v1")
    shutil.copy(FIXTURES / "cache-v1/positions.h5", folder)
    assert fit("tactician", data=folder, out="net", epochs=1)["figures"]["positions"] == 8


def test_a_policy_and_a_value_net_predict_as_they_did():
    report = evaluate(SOURCES, FIXTURES / "model-v1")
    assert (report["games"], report["positions"]) == (6, 339)
    assert report["policy"]["loss"] == pytest.approx(3.1312, abs=0.002)
    assert report["value"]["loss"] == pytest.approx(1.0988, abs=0.002)


@pytest.mark.parametrize("kind", ["policy", "value"])
def test_a_keras_file_lends_all_its_weights(kind, shards):
    stored = FIXTURES / "model-v1" / kind
    card = fit(kind, data=shards, out=kind, start_from=stored, rate=1e-9, epochs=0.1, seed=7)
    assert card["training"][:-1] == read_json(stored / "card.json")["training"]
    inherited = keras_weights(Path(kind))
    for old in keras_weights(stored):
        assert any(old.shape == new.shape and np.allclose(old, new, atol=1e-6) for new in inherited)


def test_a_tactician_lends_all_its_weights(shards):
    stored = FIXTURES / "tactician-v1"
    card = fit("tactician", data=shards, out="next", start_from=stored, rate=1e-9, epochs=0.1)
    assert card["training"][:-1] == read_json(stored / "card.json")["training"]
    assert Path("next/model.bin").read_bytes() == (stored / "model.bin").read_bytes()


def test_the_chess_nets_play_together():
    model = copied("model-v1")
    copied("tactician-v1", model / "tactician")
    board = chess.Board("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    assert Engine(model).play(board, Limit(seconds=1)) == chess.Move.from_uci("a1a8")


def test_a_quoridor_net_plays_on_its_own_board(run):
    copied("quoridor-run-v1", "net")
    line = "quoridor match --p1 net --p2 random --model net --size 3 --games 2 --workers 1 --json"
    summary = json.loads(run(line))
    assert summary["p1_wins"] + summary["p2_wins"] + summary["draws"] == 2


@pytest.mark.parametrize("folder", LOGS, ids=Path.as_posix)
def test_a_log_is_read_whole_and_drawn(folder):
    lines = (FIXTURES / folder / "metrics.jsonl").read_text("utf-8").splitlines()
    rows = read_metrics(FIXTURES / folder)
    assert [{"format": 1, **row} for row in rows] == [json.loads(line) for line in lines]
    curves = [line for axes in plot_runs(FIXTURES / folder).axes for line in axes.lines]
    losses = [row.get("policy_loss", row["loss"]) for row in rows]
    assert losses in [list(curve.get_ydata()) for curve in curves]


def test_a_match_goes_on(run):
    folder = copied("match-v1", "match")
    before = (folder / "games.pgn").read_bytes()
    summary = json.loads(
        run("match random random --nodes 16 --ending KR-K --games 3 --out match --json")
    )
    assert summary["games"] == 3
    assert summary["endings"]["insufficient material"] >= 2
    assert (folder / "games.pgn").read_bytes().startswith(before)
    with (folder / "games.pgn").open() as games:
        rounds = [tags["Round"] for tags in iter(lambda: chess.pgn.read_headers(games), None)]
    assert rounds == ["1", "2", "3"]


def test_an_interrupted_preprocess_goes_on():
    """The fixture's files have been copied, so the checkpoint is given their paths and times."""
    folder = copied("preprocess-v1").resolve()
    files = [folder / source.name for source in SOURCES]
    checkpoint = folder / "shards/.unfinished/checkpoint.json"
    state = read_json(checkpoint)
    inputs = [(ascii(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    state["recipe"]["inputs"] = inputs
    checkpoint.write_text(json.dumps(state))
    games = []
    preprocess(files, folder / "shards", valid_share=0, progress=lambda at: games.append(at.games))
    assert games == [6]  # A fresh start would report the first file's three as well.
    preprocess(files, Path("fresh"), valid_share=0)
    resumed, fresh = (
        b"".join(path.read_bytes() for path in sorted(out.glob("train-*.txt")))
        for out in (folder / "shards", Path("fresh"))
    )
    assert resumed == fresh
    assert resumed.count(b"\n") == 339


@pytest.mark.parametrize("kind", ["policy", "value", "tactician"])
def test_an_interrupted_fit_goes_on_to_the_end_of_its_budget(kind, shards):
    folder = copied(f"mid-run-v1/{kind}")
    state, _ = read_checkpoint(folder)
    tally, positions = state["tally"], []
    card = fit(kind, out=folder, resume=True, progress=lambda at: positions.append(at.positions))
    batch = tally["positions"] // tally["step"]
    budget = int(state["plan"]["epochs"] * read_json(shards / "manifest.json")["positions"])
    assert positions == list(range(tally["positions"] + batch, budget + batch, batch))
    check_went_on(folder, state, card)


@pytest.mark.usefixtures("shards")
def test_an_interrupted_improve_goes_on(run):
    copied("model-v1", "model")
    folder = copied("mid-run-v1/improved") / "value"
    state, _ = read_checkpoint(folder)
    run("improve --model model --out improved --resume")
    card = read_json(folder / "card.json")
    check_went_on(folder, state, card)
    assert card["training"][-1]["seconds"] >= 60 * state["plan"]["minutes"]


def test_interrupted_self_play_goes_on(run):
    folder = copied("mid-run-v1/quoridor")
    state, arrays = read_checkpoint(folder)
    # So short a run stays near its first weights. Mark one kernel, to tell the two apart.
    kernel = next(array for array in arrays.values() if array.ndim == 4)
    kernel *= -1
    np.savez(folder / "checkpoint.npz", **arrays)
    card = json.loads(run("quoridor train --out quoridor --resume --workers 1 --json"))
    *old, new = read_metrics(folder)
    assert old == state["rows"]
    assert (new["generation"], new["games"]) == (8, 128)
    assert new["step"] > state["tally"]["step"]
    assert card["training"][0]["generation"] == 8
    changes = [
        np.linalg.norm(one - kernel) for one in keras_weights(folder) if one.shape == kernel.shape
    ]
    assert 0 < min(changes) < np.linalg.norm(kernel) / 4
