"""The formats that version 1.2 added must open and resume. See ../fixtures/README.md.

These tests use only the public API and the command line, so no refactoring should touch them.
"""

import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from deeppurple import evaluate, train

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def stored(scratch_folder):
    shutil.copytree(FIXTURES / "release-1.2", ".", dirs_exist_ok=True)
    shutil.copy(FIXTURES / "release-1.1/games.pgn", ".")


def rows_of(archive, name):
    with zipfile.ZipFile(archive) as files:
        return list(csv.DictReader(io.StringIO(files.read(name).decode("utf-8-sig"))))


def check_predictions(model):
    report = evaluate("games.pgn", model)
    assert report["policy"]["loss"] == pytest.approx(1.42, abs=0.02)
    assert report["value"]["loss"] == pytest.approx(0.595, abs=0.02)


def test_a_policy_that_lists_moves_and_a_pooled_value_net_predict_as_they_did():
    check_predictions("trained")


def test_a_predictor_corrects_its_policy_as_it_did():
    shutil.move("predictor", "trained")
    report = evaluate("games.pgn", "trained", search=True)
    # It also sees the search's scores, which a better search may change.
    assert report["policy"]["loss"] == pytest.approx(1.09, abs=0.15)


def test_a_finished_train_gives_the_same_nets_from_its_checkpoints():
    nnue = {path: path.read_bytes() for path in Path("trained/tactician").glob("model.*")}
    assert len(nnue) == 2
    for path in Path("trained").glob("*/model.*"):
        path.unlink()
    train(out="trained", resume=True, games=0)
    check_predictions("trained")
    assert {path: path.read_bytes() for path in nnue} == nnue


def test_a_match_goes_on(run):
    before = Path("match/games.pgn").read_bytes()
    line = "match trained random --nodes 200 --book games.pgn --games 3 --out match --json"
    summary = json.loads(run(line))
    assert summary["games"] == 3
    assert summary["wins"] >= 2
    assert Path("match/games.pgn").read_bytes().startswith(before)


def test_a_backup_restores_the_games_reviews_and_schedules(run, monkeypatch):
    monkeypatch.setenv("DEEPPURPLE_DATA", str(Path("coach").resolve()))
    run("review --restore backup.zip")
    run("review --export again.zip")
    for name, count, columns in (
        ("mistakes.csv", 46, ("label", "kinds", "better")),
        ("drills.csv", 2, ("deck", "position", "due", "player")),
    ):
        before, after = (
            sorted([row[column] for column in columns] for row in rows_of(archive, name))
            for archive in ("backup.zip", "again.zip")
        )
        assert len(before) == count
        assert after == before
