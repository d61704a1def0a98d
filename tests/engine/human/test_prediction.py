import csv
import doctest
import io
import json
import runpy
import sys
from pathlib import Path

import chess
import numpy as np
import pytest
from click.testing import CliRunner

from deeppurple import Board2Array, DataError, DeepPurpleError, Engine, RulesError, predict
from deeppurple.cli import deeppurple as commands
from deeppurple.engine.human import prediction
from deeppurple.games.chess.features.conditions import between
from deeppurple.games.chess.ratings import from_lichess, to_lichess
from tests.support import board_after, boards_along, random_game

BOARDS = list(boards_along(random_game(5, 90)))[::15]
FENS = [board.fen() for board in BOARDS]
MATED, STALEMATED = "R5k1/5ppp/8/8/8/8/8/K7 b - - 0 1", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"


def run(tmp_path, content, *flags):
    (tmp_path / "fens.txt").write_bytes(content)
    arguments = ["predict", str(tmp_path / "fens.txt"), "--rating", "1300", *flags]
    return CliRunner().invoke(commands, arguments, catch_exceptions=False).stdout


def test_the_docstring_runs():
    assert doctest.testmod(prediction) == (0, 2)


@pytest.mark.parametrize("search", [False, True])
def test_it_gives_the_human_models_answer_for_boards_and_fens(human, search):
    boards = [*BOARDS, *map(chess.Board, FENS), chess.Board("8/P6k/8/8/8/8/8/K7 w - - 0 60")]
    found = predict([*BOARDS, *FENS, boards[-1]], 1400, 1700, search=search)
    expected = human.probabilities(boards, between(1400, 1700), search)
    for board, got, shares in zip(boards, found, expected, strict=True):
        assert got["fen"] == board.fen()
        assert set(got["moves"]) == {move.uci() for move in board.legal_moves}
        assert got["moves"] == pytest.approx({m.uci(): p for m, p in shares.items()}, abs=1e-5)
        assert list(got["moves"].values()) == sorted(got["moves"].values(), reverse=True)
    assert np.allclose([got["wdl"] for got in found], human.wdl(boards, between(1400, 1700)))


@pytest.mark.parametrize("search", [False, True])
def test_a_finished_game_has_its_result(search):
    found = predict([MATED, STALEMATED], 1500, search=search)
    assert [(got["moves"], got["wdl"]) for got in found] == [({}, [0, 0, 1]), ({}, [0, 1, 0])]
    assert predict([], 1500, search=search) == []


def test_each_position_keeps_its_own_rating_across_batches():
    ratings = np.linspace(600, 2400, 130).astype(int)
    found = predict([FENS[1]] * len(ratings), ratings)
    for index in (0, 129):
        assert found[index]["moves"] == pytest.approx(predict(FENS[1], ratings[index])[0]["moves"])
    assert found[0]["moves"] != found[-1]["moves"]


def test_the_speed_and_the_site_count():
    usual = predict(FENS, 800)
    assert predict(FENS, 800, speed="bullet") != usual
    assert (
        predict(FENS, 800, site="chesscom") == predict(FENS, to_lichess(800, "chesscom")) != usual
    )


def test_the_conversion_goes_both_ways():
    for rating in range(400, 2400, 97):
        assert abs(from_lichess(to_lichess(rating, "chesscom"), "chesscom") - rating) <= 1
    assert to_lichess(800, "chesscom") > 800 == to_lichess(800, "lichess")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rating": 0}, "rating must be from 100"),
        ({"rating": float("nan")}, "not nan"),
        ({"rating": "1500"}, "one number"),
        ({"rating": [1500]}, "one for each of 2"),
        ({"rating": 1500, "opponent_rating": [1500, 99_999]}, "opponent_rating .* not 99999"),
        ({"rating": 1500, "speed": "fast"}, "no speed 'fast'"),
        ({"rating": 1500, "site": "fide"}, "no site 'fide'"),
    ],
)
def test_wrong_conditions_are_refused(arguments, message):
    with pytest.raises(DeepPurpleError, match=message):
        predict(FENS[:2], **arguments)


@pytest.mark.parametrize("wrong", ["", "e4", "8/8/8/8/8/8/8/8 w - - 0 1", None, chess.Board(None)])
def test_a_wrong_position_is_named(wrong):
    with pytest.raises(RulesError, match=r"positions\[1\]"):
        predict([FENS[0], wrong], 1500)


def test_popularity_is_the_prediction_at_each_rating():
    board = board_after("e4")
    ratings, curves = prediction.popularity(board, "chesscom")
    assert (ratings[0], ratings[-1], set(curves)) == (400, 2400, set(board.legal_moves))
    assert np.allclose(np.sum(list(curves.values()), 0), 1, atol=1e-4)
    sicilian = curves[board.parse_san("c5")]
    found = predict([board] * len(ratings), ratings, site="chesscom", search=True)
    assert sicilian == pytest.approx([got["moves"]["c7c5"] for got in found], abs=0.03)
    assert sicilian[-1] > 2 * sicilian[0]
    assert prediction.popularity(chess.Board(MATED))[1] == {}


def test_the_rated_planes_take_ratings():
    planes = Board2Array("rated").named(FENS[0], rating=2200, opponent_rating=1600, speed="blitz")
    names = "our_rating", "their_rating", "blitz", "rapid"
    assert [planes[name][0, 0] for name in names] == [192, 128, 192, 128]
    with pytest.raises(DeepPurpleError, match="'rated' planes"):
        Board2Array("rich")(FENS[0], rating=1500)


def test_the_example_agrees_with_predict(monkeypatch, capsys):
    flags = [FENS[1], "--rating", "700", "--site", "chesscom"]
    monkeypatch.setattr(sys, "argv", ["onnx_alone.py", *flags])
    runpy.run_path(Path(__file__).parents[3] / "examples/onnx_alone.py", run_name="__main__")
    *moves, result = map(str.split, capsys.readouterr().out.splitlines())
    (expected,) = predict(FENS[1], 700, site="chesscom")
    assert [move for move, _ in moves] == list(expected["moves"])[:5]
    assert [float(share) for _, share in moves] == pytest.approx(
        list(expected["moves"].values())[:5], abs=1e-3
    )
    assert list(map(float, result[1::2])) == pytest.approx(expected["wdl"], abs=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_prints_what_predict_returns(tmp_path, encoding):
    text = f'FEN\r\n# Two positions\r\n"{FENS[1]}"\r\n\r\n {MATED} '.encode(encoding)
    flags = ["--opponent-rating", "900", "--speed", "blitz", "--site", "chesscom", "--search"]
    expected = predict([FENS[1], MATED], 1300, 900, "blitz", "chesscom", search=True)
    assert json.loads(run(tmp_path, text, *flags, "--json")) == expected
    *rows, mated = csv.DictReader(io.StringIO(run(tmp_path, text, *flags)))
    shares = {row["move"]: float(row["probability"]) for row in rows}
    assert shares == pytest.approx(expected[0]["moves"], rel=1e-4)
    assert list(mated.values()) == [MATED, "", "", "0.0000", "0.0000", "1.0000"]


def test_the_command_names_a_wrong_line(tmp_path):
    with pytest.raises(RulesError, match=r"fens\.txt, line 3: bad FEN"):
        run(tmp_path, f"{FENS[0]}\n\n1. e4 e5\n".encode())
    with pytest.raises(DataError, match="no FEN"):
        run(tmp_path, b"\n")


def test_an_engine_on_chesscoms_scale_plays_nearly_as_its_lichess_equal():
    """Only the predictor tells the sites apart."""
    engines = Engine(rating=400, site="chesscom"), Engine(rating=770), Engine(rating=1500)
    gaps = np.zeros(2)
    for board in list(boards_along(random_game(3, 20))):
        ours, *others = (engine.probabilities(board) for engine in engines)
        gaps += [sum(abs(ours[move] - other[move]) for move in ours) for other in others]
    assert 0 < gaps[0] < gaps[1] / 3
    with pytest.raises(DeepPurpleError, match="com rating is from 400 to 2400"):
        Engine(rating=399, site="chesscom")
