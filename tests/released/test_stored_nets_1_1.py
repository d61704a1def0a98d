"""A likeness and a user's own nets, as version 1.1 stored them. See ../fixtures/README.md.

These tests use only the public API, so no refactoring should touch them.
"""

import json
import shutil
from pathlib import Path

import chess
import pytest

from deeppurple import Engine, Limit, evaluate, fit

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
GAMES = FIXTURES / "release-1.1/games.pgn"


@pytest.fixture(autouse=True)
def stored(scratch_folder):
    shutil.copytree(FIXTURES / "release-1.1-nets", ".", dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "release-1.1/shards", "shards")


def test_a_likeness_predicts_as_it_did():
    assert evaluate([GAMES], "likeness")["policy"]["loss"] == pytest.approx(1.9516, abs=0.005)


def test_a_likeness_opens_as_its_player_did():
    """Its book has 25 games with 1. e4 and 15 with 1. d4."""
    analysis = Engine("likeness", rating=1650).analyse(chess.Board(), Limit(seconds=0.1), lines=2)
    priors = {line.move.uci(): line.prior for line in analysis.lines}
    assert priors == pytest.approx({"e2e4": 25 / 42, "d2d4": 15 / 42}, abs=0.04)


def test_a_users_own_nets_predict_as_they_did_and_play():
    report = evaluate([GAMES], "own")
    assert report["policy"]["loss"] == pytest.approx(3.1323, abs=0.002)
    assert report["value"]["loss"] == pytest.approx(1.0597, abs=0.002)
    assert Engine("own").play(chess.Board(), Limit(simulations=20)) in chess.Board().legal_moves


def test_the_fit_of_a_users_own_net_resumes_without_the_keras_model():
    before = json.loads(Path("own/policy/card.json").read_text("utf-8"))
    card = fit("policy", out="own/policy", resume=True, epochs=3)
    assert card["net"]["architecture"] == before["net"]["architecture"]
    assert card["training"][0]["positions"] > before["training"][0]["positions"]
    assert card["figures"]["loss"] < before["figures"]["loss"]


def test_an_exported_net_lends_all_its_weights():
    fit("value", data="shards", out="next/value", start_from="own", rate=1e-9, epochs=0.1)
    assert evaluate([GAMES], "next")["value"]["loss"] == pytest.approx(1.0597, abs=0.002)


def test_the_fit_of_a_predictor_resumes():
    shutil.copytree(FIXTURES / "release-1.1/improved", "improved")
    (stage,) = fit("predictor", out="predictor-run", resume=True, epochs=2)["training"]
    first, *_ = map(json.loads, Path("predictor-run/metrics.jsonl").read_text().splitlines())
    assert first["accuracy"] > 0.3
    assert stage["positions"] > first["positions"]
