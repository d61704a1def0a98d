"""`deeppurple.train`. The CNNs' fits are skipped here; test_training_docs.py runs them."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import zstandard

import deeppurple
from deeppurple import DataError, Filters, TrainingError, fit, preprocess, train
from deeppurple.places import SAMPLE_ARCHIVE, SHIPPED_MODELS
from deeppurple.training import pipeline
from deeppurple.training.improve.rounds import Improvement

QUICK = {"minutes": 0.0001, "games": 0}


@pytest.fixture(autouse=True)
def games(tmp_path, monkeypatch):
    def fit_only_the_nnue(kind, out, **flags):
        if kind == "tactician":
            return fit(kind, out=out, **flags)
        shutil.copytree(SHIPPED_MODELS / "fast" / kind, out, dirs_exist_ok=True)
        return {}

    monkeypatch.setattr(pipeline, "fit", fit_only_the_nnue)
    monkeypatch.setattr("deeppurple.training.improve.rounds._GAMES", 4)
    monkeypatch.chdir(tmp_path)
    with zstandard.open(SAMPLE_ARCHIVE, "rt") as archive:
        texts = ["[Event " + text for text in archive.read(60_000).split("[Event ")[1:]]
    (tmp_path / "old.pgn").write_text("".join(texts[:10]))
    (tmp_path / "new.pgn").write_text("".join(texts[10:16]))


def stored_files(tmp_path):
    return {path: path.read_bytes() for path in tmp_path.glob("runs/**/[!.]*") if path.is_file()}


def weights_of(result):
    return result.cards["tactician"]["sha256"]


def games_of(result):
    return result.cards["tactician"]["training"][0]["data"]["games"]


def test_resume_keeps_the_shards_and_refuses_other_games(tmp_path):
    first = train(["old.pgn"], **QUICK)
    assert first.shards.games == games_of(first) == 10
    before = stored_files(tmp_path)
    with pytest.raises(TrainingError, match=r"cannot take files new\.pgn .* with files old\.pgn"):
        train(["new.pgn"], resume=True)
    with pytest.raises(TrainingError, match="cannot take --max-games 3"):
        train(["old.pgn"], filters=Filters(max_games=3), resume=True)
    assert stored_files(tmp_path) == before
    shutil.rmtree(tmp_path / "runs/shards")
    assert weights_of(train(["old.pgn"], resume=True, games=0)) == weights_of(first)
    (tmp_path / "old.pgn").unlink()
    assert weights_of(train(out="runs", resume=True, games=0)) == weights_of(first)


@pytest.mark.parametrize("flags", [{}, {"resume": True}, {"filters": Filters(player="DeepPurple")}])
def test_shards_that_preprocess_made_are_not_replaced_unasked(tmp_path, flags):
    preprocess(["old.pgn"])
    before = stored_files(tmp_path)
    with pytest.raises(DataError, match="--overwrite"):
        train(["new.pgn"], **flags)
    assert stored_files(tmp_path) == before


def test_resuming_an_overwrite_does_not_take_the_older_nets_for_its_own(monkeypatch):
    train(["old.pgn"], **QUICK)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "fit", Mock(side_effect=KeyboardInterrupt))
        train(["new.pgn"], overwrite=True, **QUICK)
    assert games_of(train(["new.pgn"], resume=True, games=0)) == 6


def test_a_run_of_version_1_1_goes_on_from_its_checkpoints_and_its_self_play(tmp_path, monkeypatch):
    """That version stored no train.json, and ran self-play in the model's own folder."""
    first = train(["old.pgn"], **QUICK)
    (tmp_path / "runs/train.json").unlink()
    assert weights_of(train(["old.pgn"], resume=True, games=0)) == weights_of(first)
    (tmp_path / "runs/train.json").unlink()
    flags = {"model": "runs", "teach": "tactician", "minutes": 0.001, "nodes": 10}
    improvement = Improvement(Path("runs"), threads=1, report=Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        improvement.run(flags, overwrite=True)
    monkeypatch.setattr("deeppurple.workers.usable_cores", lambda: 1)
    result = train(["old.pgn"], resume=True, games=0)
    assert len(result.cards["tactician"]["training"]) == 3
    assert result.self_play_kept and not (tmp_path / "runs/self-play").exists()


@pytest.mark.parametrize(
    ("minutes", "for_games", "epochs"),
    [(None, None, None), (1, 0.7, None), (15, 10.5, 4), (60, 15, 4), (240, 15, 4)],
)
def test_a_long_run_leaves_time_for_self_play(minutes, for_games, epochs):
    spec = pipeline.TrainSpec(files=("games.pgn",), filters=Filters(), minutes=minutes)
    flags = spec.fits()["tactician"]
    assert (flags["minutes"], flags.get("epochs")) == (for_games, epochs)


@pytest.mark.parametrize("score", [0.49, 0.5])
def test_self_play_is_kept_only_if_it_tests_no_worse(tmp_path, monkeypatch, score):
    """The match is played, and then its score is set, since two games could end either way."""
    play, matches = pipeline._Pipeline._play_match, []

    def play_with_score(*arguments):
        matches.append(play(*arguments[:-1], workers=1))
        return matches[-1] | {"score": score}

    monkeypatch.setattr(pipeline._Pipeline, "_play_match", play_with_score)
    monkeypatch.setattr(pipeline, "_LEAST_SELF_PLAY", 0.001)
    monkeypatch.setattr("deeppurple.workers.usable_cores", lambda: 1)
    result = train(["old.pgn"], minutes=0.03, games=0)
    assert [matches[0][key] for key in ("a", "b")] == [str(Path("runs/self-play")), "runs"]
    assert result.self_play_kept == (score >= 0.5)
    for _ in range(2):
        card = json.loads((tmp_path / "runs/tactician/card.json").read_text())
        assert card == result.cards["tactician"]
        assert ["own_positions" in stage for stage in card["training"]] == [False, True, True][
            : 3 if score >= 0.5 else 1
        ]
        deeppurple.Engine("runs").warm_up()
        result = train(out="runs", resume=True, games=0)
    assert len(matches) == 1
