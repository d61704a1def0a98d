import json
from html.parser import HTMLParser

import click
import numpy as np
import pytest

from deeppurple import DeepPurpleError
from deeppurple.cli import deeppurple
from deeppurple.coach.report.html import report_html
from deeppurple.coach.report.player import player_report
from deeppurple.coach.report.rating import ALL, STYLE_SPREAD, Reading, reading_of
from deeppurple.coach.review.people import RATING_GRID
from tests.coach.games import ANN, ANNS_GAMES, MARKUP, SCHOLARS_MATE, pgn
from tests.pgn_support import read_pgn


def columns(rows, *names):
    return {row["name"]: tuple(row[name] for name in names) for row in rows}


def test_results_and_errors_are_the_players_own(store, ann):
    report = player_report(store, ann)
    tables = report["tables"]
    assert (report["games"], report["rating"], report["overall"]["moves"]) == (4, 1220, 16)
    assert columns(tables["colour"], "wins", "losses", "moves") == {
        "White": (1, 1, 10),
        "Black": (0, 2, 6),
    }
    assert columns(tables["opening"], "games", "blunders") == {
        "King's Pawn Game, as Black": (2, 2),
        "King's Pawn Game, as White": (1, 1),
        "Philidor Defense, as White": (1, 0),
    }
    assert columns(tables["phase"], "moves") == {"opening": (16,)}
    assert columns(tables["clock"], "moves", "blunders") == {
        "2 to 10 min": (1, 0),
        "1 to 2 min": (1, 0),
        "under 10 s": (1, 1),
    }
    assert report["suggested"] == []  # Too few moves.


def test_kinds_and_repeated_positions(store, ann):
    report = player_report(store, ann)
    kinds = {kind["kind"]: [one["label"] for one in kind["examples"]] for kind in report["kinds"]}
    assert kinds == {"allowed mate": ["3... Nf6??"] * 2, "hung piece": ["3. Qxe5+??"]}
    (repeated,) = report["repeated"]
    assert (repeated["count"], repeated["mistakes"][0]["san"]) == (2, "Nf6")


def test_the_page_keeps_names_as_text_and_fetches_nothing(store, ann):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(report_html(store, player_report(store, ann) | {"player": MARKUP}))
    assert not {tag for tag, _ in tags} & {"img", "script", "link"}
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in tags)
    assert MARKUP in texts
    assert any(text.startswith(f"{MARKUP} \N{EN DASH} {ANN}") for text in texts)


@pytest.mark.parametrize("truth", [900, 1500, 2200])
def test_the_reading_closes_in_on_the_truth(truth):
    """Each game is one noisy reading of the rating."""
    readings = np.random.default_rng(truth).normal(truth, 400, (400, 1))
    logs = -(((np.array(RATING_GRID) - readings) / 400) ** 2) / 2
    few, many = reading_of(logs[:4]), reading_of(logs)
    assert many.spread == pytest.approx(400 / np.sqrt(400), rel=0.2)
    assert abs(many.rating - truth) < 3 * many.spread
    assert few.suggestion(ALL)[1] > many.suggestion(ALL)[1] > 1.96 * many.spread


def test_the_margin_holds_for_95_in_100_simulated_players():
    random = np.random.default_rng(0)
    truths = random.normal(1500, 500, 4000)
    readings = random.normal(truths, np.hypot(STYLE_SPREAD[ALL], 200))
    ratings, margins = np.array([Reading(one, 200).suggestion(ALL) for one in readings]).T
    assert np.mean(abs(ratings - truths) <= margins) == pytest.approx(0.95, abs=0.012)
    assert np.std(ratings - truths) < 0.9 * np.std(readings - truths)


def test_overconfident_games_do_not_narrow_the_margin():
    readings = np.random.default_rng(0).normal(1500, 400, (100, 1))
    logs = -(((np.array(RATING_GRID) - readings) / 100) ** 2) / 2
    assert reading_of(logs).spread == pytest.approx(40, rel=0.25)


@pytest.fixture
def review(store, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ann.pgn").write_text(ANNS_GAMES)
    (tmp_path / "one.pgn").write_text(pgn(SCHOLARS_MATE, "Bob", ANN, Date="2025.01.01"))

    def review(*arguments):
        deeppurple.main(["review", *arguments], standalone_mode=False)
        return capsys.readouterr().out

    return review


def test_the_command_reports_on_the_files_or_on_all_that_is_kept(ann, review, tmp_path):
    flags = "--out", "new/report.html", "--study", "study.pgn", "--json"
    report = json.loads(review("ann.pgn", "ann.pgn", *flags))
    assert (report["player"], report["games"], report["unreviewed"]) == (ANN, 4, 0)
    assert "Allowed mate" in (tmp_path / "new/report.html").read_text("utf-8")
    assert len(read_pgn(tmp_path / "study.pgn").games) >= 2
    assert json.loads(review("one.pgn", "--player", "ann o'hara", "--json"))["games"] == 1
    assert review().splitlines()[3].split()[:4] == ["All", "games", "5", "1/0/4"]
    assert review("--export", "all.zip") == "Wrote all.zip\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no games are kept"),
        (["none.pgn"], "no such file"),
        (["one.pgn"], "choose with --player: 'Bob'"),
        (["ann.pgn", "--player", "Zed"], "no player is named 'Zed'"),
        (["ann.pgn", "--out", "./ann.pgn"], "being read"),
    ],
)
def test_refusals(review, arguments, cause):
    with pytest.raises((DeepPurpleError, click.UsageError), match=cause):
        review(*arguments)
