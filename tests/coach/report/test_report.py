import csv
import io
from datetime import date
from html.parser import HTMLParser
from itertools import combinations
from types import SimpleNamespace

import chess
import numpy as np
import pytest

from deeppurple.coach.report import classroom
from deeppurple.coach.report.html import report_html
from deeppurple.coach.report.pictures import LINE_STEPS, diagram_of
from deeppurple.coach.report.player import player_report
from deeppurple.coach.report.rating import ALL, STYLE_SPREAD, Reading, reading_of
from deeppurple.coach.report.selection import Selection, selected
from deeppurple.coach.report.text import report_text
from deeppurple.coach.report.themes import move_themes
from deeppurple.coach.review.people import RATING_GRID
from deeppurple.coach.store.database import MissingError
from deeppurple.coach.store.games import load_game, own_games
from deeppurple.coach.store.profiles import person_named
from deeppurple.coach.store.reviews import list_mistakes, load_review, review_games, save_review
from tests.coach.games import (
    ANN,
    HUNG_QUEEN,
    LEGALS_MATE,
    MARKUP,
    SCHOLARS_MATE,
    imported,
    pgn,
)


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
    kinds = {row["kind"]: [found["label"] for found in row["examples"]] for row in report["kinds"]}
    assert kinds["allowed mate"] == ["3... Nf6??"] * 2
    assert sum(map(len, kinds.values())) == len(own_mistakes(store, ann))
    (repeated,) = report["repeated"]
    assert (repeated["count"], repeated["mistakes"][0]["san"]) == (2, "Nf6")


def own_mistakes(store, player):
    return list_mistakes(store, player, "", slice(0, 1000))[0]


def test_the_peers_figures_are_those_of_the_reviews_and_each_error_has_one_kind(store, ann):
    report = player_report(store, ann)
    errors = sum(mistake["mark"] != "inaccuracy" for mistake in own_mistakes(store, ann))
    expected = sum(
        chance
        for game, side in own_games(store, ann)
        for risks in load_review(store, game.id)["risks"][side == chess.BLACK :: 2]
        for chance, _ in risks.values()
    )
    assert report["peers"]["errors"] == errors >= 3
    assert report["peers"]["expected"] == pytest.approx(expected, abs=0.051)
    for group in ("kind", "phase"):
        assert sum(row["errors"] for row in report["themes"] if row["group"] == group) == errors
    assert not report["weaknesses"] and "cannot tell" in report["headline"]
    assert report["focus"]["examples"][0]["kind"] == report["focus"]["name"]


def test_a_habit_is_named_with_its_positions_everywhere(store, ann, tmp_path):
    for day in range(1, 25):
        text = pgn(HUNG_QUEEN, ANN, f"Rival {day}", Date=f"2024.{2 + day // 9:02}.{day:02}")
        save_review(store, load_game(store, imported(store, text).games[0]), load_review(store, 3))
    report = player_report(store, ann)
    first = report["weaknesses"][0]
    assert first["errors"] >= 25 and first["cost"] > 10
    assert {mistake["san"] for mistake in first["examples"]} == {"Qxe5+"}
    months = report["trend"]["themes"][0]["months"]
    assert [month["games"] for month in months] == [4, 8, 9, 7]
    assert f"Weakness 1: {first['title']}" in report_text(report)
    assert f"Weakness 1: {first['title']}" in report_html(store, report)


def test_a_strength_is_shown_by_risky_positions_that_went_well(store, ann):
    review = load_review(store, 4)
    review["risks"][8] = {"missed fork": [0.8, 0.2]}  # At 5. Nxe5, which she played well.
    for number in range(30):
        (copy,) = imported(store, pgn(LEGALS_MATE, ANN, f"Rival {number}")).games
        save_review(store, load_game(store, copy), review | {"losses": [0] * 13, "mistakes": []})
    report = player_report(store, ann)
    strength = report["strength"]
    assert strength["errors"] == 0 > strength["cost"]
    assert [example["label"] for example in strength["examples"]] == 4 * ["5. Nxe5"]
    assert "You found a good move. About 80% of players" in report_html(store, report)


def test_the_situation_and_the_clock_give_a_move_its_themes():
    clocks = [600, 600, 604, 550, 500, 59, 497, 30]
    review = {"losses": [0] * 8, "phases": ["opening"] * 2 + ["ending"] * 6, "clocks": clocks}
    review["chances"] = [0.5, 0.5, 0.5, 0.5, 0.8, 0.8, 0.5, 0.6]
    game = SimpleNamespace(first=chess.WHITE, opening="", tags={"TimeControl": "600+5"})
    white, black = (move_themes(game, review, side) for side in (chess.WHITE, chess.BLACK))
    assert {ply: names[1:] for ply, names in (white | black).items() if names[1:]} == {
        2: ["quick moves"],
        4: ["converting a won game"],
        5: ["defending"],
        7: ["time trouble"],
    }


def test_the_clocks_of_a_daily_game_are_not_time_left(store):
    text = pgn(HUNG_QUEEN, ANN, "Bob", Site="Chess.com", TimeControl="1/259200")
    list(review_games(store, imported(store, text).games, workers=1))
    report = player_report(store, person_named(store, ANN))
    assert report["tables"]["clock"] == []
    assert not [row for row in report["themes"] if row["group"] == "clock"]


def test_summaries_that_are_missing_damaged_or_old_are_made_again(store, ann):
    before = player_report(store, ann)
    with store.open() as connection:
        connection.execute("DELETE FROM summaries WHERE game = 1")
        connection.execute("UPDATE summaries SET body = zeroblob(length(body)) WHERE game = 2")
        connection.execute("UPDATE summaries SET layout = '' WHERE game = 3")
    assert player_report(store, ann) == before


def test_games_are_chosen_by_date_and_speed(store, ann):
    imported(store, pgn(SCHOLARS_MATE, "Zed", ANN, TimeControl="180+2"))

    def chosen(*choice):
        return sorted(selected(store, ann, Selection(*choice)).games)

    assert chosen(date(2024, 1, 2), date(2024, 1, 3)) == [2, 3]
    assert chosen(None, date(2024, 1, 1)) == [1]
    assert chosen(None, None, ("blitz", "rapid")) == [5]
    with pytest.raises(MissingError, match="no blitz games since 2024-01-01"):
        chosen(date(2024, 1, 1), None, ("blitz",))


def test_a_rating_is_suggested_only_if_the_games_have_none(store):
    text = "".join(pgn(LEGALS_MATE, ANN, f"Rival {number}") for number in range(5))
    first, *others = imported(store, text).games
    list(review_games(store, [first], workers=1))
    for number in others:
        save_review(store, load_game(store, number), load_review(store, first))
    report = player_report(store, ann := person_named(store, ANN))
    assert [row["phase"] for row in report["suggested"]] == ["all", "opening"]
    assert "compared with players of 1500" in report["about"]
    rated = imported(store, pgn(LEGALS_MATE, ANN, "Bob", WhiteElo=1300)).games[0]
    save_review(store, load_game(store, rated), load_review(store, first))
    assert player_report(store, ann)["suggested"] == []


def test_a_diagram_steps_through_both_lines_and_shows_check(store, ann):
    mistake = next(found for found in own_mistakes(store, ann) if found["san"] == "Nf6")
    diagram = diagram_of(mistake)
    played, better = (line["steps"] for line in diagram["lines"])
    assert (diagram["start"]["status"], diagram["start"]["move"]) == ("Black to move", "f1c4")
    assert [(step["label"], step["check"], step["status"]) for step in played] == [
        ("3... Nf6", None, "White to move"),
        ("4. Qxf7#", "e8", "Black is checkmated"),
    ]
    assert [step["move"] for step in better] == mistake["better"]["moves"][:LINE_STEPS]


def parsed(page):
    """Return the page's tags, each with its attributes, and its pieces of text."""
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(page)
    assert not {tag for tag, _ in tags} & {"img", "script", "link"}
    return tags, texts


def test_the_page_keeps_names_as_text_and_fetches_nothing(store, ann):
    tags, texts = parsed(report_html(store, player_report(store, ann) | {"player": MARKUP}))
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in tags)
    assert MARKUP in texts
    assert any(f"{MARKUP} \N{EN DASH} {ANN}" in text for text in texts)


def test_pupils_are_told_from_their_opponents():
    accounts = [(pupil, f"{pupil}'s rival {n}") for pupil in ("Ann", "Bob") for n in range(20)]
    assert classroom.pupils_in(accounts + 9 * [("Ann", "Her friend")]) == ["Ann", "Bob"]
    assert classroom.pupils_in(combinations("ABCD", 2)) == ["A", "B", "C", "D"]
    assert classroom.pupils_in([("A", "B"), ("B", "A"), ("?", "?")]) == ["A", "B"]


def test_a_class_gets_a_table_and_each_pupil_a_report_and_a_worksheet(store, ann, tmp_path):
    pupils = [ann, *(person_named(store, name) for name in ("=Cy", MARKUP, "Dee"))]
    pupils[3] = pupils[3]._replace(name="Cy")  # A file's name cannot tell this from "=Cy".
    (folder := tmp_path / "class").mkdir()
    table = classroom.write_class(store, pupils, folder)
    assert sorted(folder.iterdir()) == sorted(classroom.class_paths(folder, pupils))
    assert [row["games"] for row in table["pupils"]] == [4, 1, 1, 1]
    tags, texts = parsed((folder / "index.html").read_text("utf-8"))
    links = {attributes["href"] for tag, attributes in tags if tag == "a"}
    assert len(links) == 8 and all((folder / link).exists() for link in links) and MARKUP in texts
    rows = list(csv.DictReader(io.StringIO((folder / "class.csv").read_text("utf-8-sig"))))
    assert (rows[0]["errors"], rows[1]["player"]) == (
        str(table["pupils"][0]["peers"]["errors"]),
        "'=Cy",
    )
    exercises, answers = (
        (folder / "o-hara-ann-worksheet.html").read_text("utf-8").split("<h2>Answers")
    )
    assert exercises.count("You played Nf6.") == 1 and "Qxf7#" not in exercises
    assert exercises.count("<figure>") == answers.count("<li>") and "Qxf7#" in answers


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
    ratings, margins = np.array([Reading(read, 200).suggestion(ALL) for read in readings]).T
    assert np.mean(abs(ratings - truths) <= margins) == pytest.approx(0.95, abs=0.012)
    assert np.std(ratings - truths) < 0.9 * np.std(readings - truths)


def test_overconfident_games_do_not_narrow_the_margin():
    readings = np.random.default_rng(0).normal(1500, 400, (100, 1))
    logs = -(((np.array(RATING_GRID) - readings) / 100) ** 2) / 2
    assert reading_of(logs).spread == pytest.approx(40, rel=0.25)
