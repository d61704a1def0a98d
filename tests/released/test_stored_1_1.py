"""The formats that version 1.1 added must open and resume. See ../fixtures/README.md.

These tests use only the public API and the command line, so no refactoring should touch them.
"""

import csv
import json
import os
import shutil
import zipfile
from pathlib import Path

import chess
import pytest

from deeppurple import Dataset, Engine, Limit, evaluate, fit

STORED = Path(__file__).resolve().parents[1] / "fixtures/release-1.1"
CACHED_AT = 1_700_000_000  # A cache knows its shards by their times, which git does not keep.


@pytest.fixture(autouse=True)
def stored(scratch_folder, monkeypatch):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    for path in Path("shards").iterdir():
        os.utime(path, (CACHED_AT, CACHED_AT))
    monkeypatch.setenv("DEEPPURPLE_DATA", str(Path("coach").resolve()))


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def rated_planes(shards):
    return [batch["planes"].tobytes() for batch in Dataset(shards, planes="rated").batches(113)]


def test_a_cache_and_an_index_keep_the_facts_of_their_games(run):
    run("preprocess games.pgn --out fresh --valid-share 0")
    expected, cache = rated_planes("fresh"), Path("shards/positions.h5")
    assert len(expected) == 3
    assert rated_planes("shards") == expected
    assert cache.stat().st_mtime == CACHED_AT
    cache.unlink()
    assert rated_planes("shards") == expected


@pytest.mark.parametrize(("model", "value_loss"), [("model.deeppurple", 0.52), ("improved", 0.6)])
def test_rated_nets_predict_as_they_did(model, value_loss):
    report = evaluate("games.pgn", model)
    assert report["policy"]["loss"] == pytest.approx(2.28, abs=0.02)
    assert report["value"]["loss"] == pytest.approx(value_loss, abs=0.02)


def test_a_predictor_corrects_its_policy_as_it_did():
    shutil.move("predictor", "improved")
    report = evaluate("games.pgn", "improved", search=True)
    # It also sees the search's scores, which a better search may change.
    assert report["policy"]["loss"] == pytest.approx(1.15, abs=0.3)


def test_a_tactician_with_threat_inputs_lends_all_its_weights():
    fit("tactician", data="shards", out="next", start_from="improved", rate=1e-9, epochs=0.1)
    assert Path("next/model.bin").read_bytes() == Path("improved/tactician/model.bin").read_bytes()


def test_mcts_takes_its_priors_from_the_playing_policy():
    def priors():
        analysis = Engine("improved").analyse(chess.Board(), Limit(simulations=200), lines=3)
        return [line.prior for line in analysis.lines]

    playing = priors()
    shutil.rmtree("improved/playing")
    assert priors() != pytest.approx(playing, abs=0.01)


def test_improve_goes_on_with_the_labels_that_it_has(run):
    """These minutes leave time for one more batch, which is about half of what is stored."""
    before = read_json("improved/tactician/card.json")["training"]
    run("improve --model model --out improved --resume --minutes 0.078 --threads 1")
    *old, new = read_json("improved/tactician/card.json")["training"]
    assert old == before
    assert new["own_positions"] > old[-1]["own_positions"]


def test_a_fit_killed_before_its_first_checkpoint_keeps_its_flags():
    card = fit("tactician", out="started", resume=True)
    fit("tactician", data="shards", out="fresh", preset="small", epochs=3, seed=5)
    assert "--seed 5" in card["training"][0]["command"]
    assert Path("started/model.bin").read_bytes() == Path("fresh/model.bin").read_bytes()


def test_a_match_goes_on(run):
    before = Path("match/games.pgn").read_bytes()
    line = "match model.deeppurple random --nodes 200 --book games.pgn --games 3 --out match --json"
    summary = json.loads(run(line))
    assert summary["games"] == 3
    assert summary["wins"] >= 2
    after = Path("match/games.pgn").read_bytes()
    assert after.startswith(before)
    assert after.count(b"[Round ") == 3


def test_a_tuning_run_goes_on_from_its_values(run):
    line = "tune model.deeppurple --parameter lmr_base --nodes 200 --book games.pgn --out tune"
    summary = json.loads(run(f"{line} --games 6 --rate 0.000001 --json"))
    assert (summary["games"], summary["parameters"]["lmr_base"]["value"]) == (6, 85)


def test_the_coach_keeps_its_games_reviews_repertoire_and_schedules(run):
    run("review --export all.zip")
    with zipfile.ZipFile("all.zip") as archive:
        archive.extractall("all")
    assert Path("all/games.pgn").read_text("utf-8").split() == Path("games.pgn").read_text().split()
    mistakes = read_csv("all/mistakes.csv")
    assert len(mistakes) == 37
    assert (mistakes[0]["label"], mistakes[0]["kinds"]) == ("7... Nd5??", "hung piece")
    assert {row["deck"]: row["due"][:19] for row in read_csv("all/drills.csv")} == {
        "mistakes": "2027-01-01T11:36:23",
        "Queen pawn": "2027-01-01T11:45:23",
    }
    (repertoire,) = Path("all").glob("repertoire-*.pgn")
    assert "1. d4 d5 ( 1... Nf6 2. c4 ) 2. c4" in repertoire.read_text("utf-8")
