import io
import os
import shutil
import subprocess
import sys

import chess
import chess.pgn
import click
import pytest

from deeppurple.cli import deeppurple
from deeppurple.errors import DataError, ModelError, RulesError
from deeppurple.frontends.terminal.chess_drawing import draw
from deeppurple.frontends.terminal.chess_game import show_short_game
from deeppurple.frontends.terminal.chess_moves import typed_move
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.inference.model import open_model
from deeppurple.places import SHIPPED_MODELS
from tests.support import boards_along, random_game

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/K3R3 w - - 0 1"
BUSY = "1n2k3/P7/8/8/8/2p5/1P1B4/R3K2R w K - 0 1"


@pytest.fixture
def play(tmp_path, monkeypatch, capsys):
    """Run the command in this process; return what it printed and the game that it saved."""
    monkeypatch.chdir(tmp_path)

    def play(typed, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        deeppurple.main(["play", "--simulations", "10", *flags], standalone_mode=False)
        saved = [path.read_text() for path in tmp_path.rglob("*.pgn")]
        return capsys.readouterr().out, chess.pgn.read_game(io.StringIO("".join(saved)))

    return play


def test_a_real_process_with_an_ascii_terminal_and_no_tensorflow(tmp_path):
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "deeppurple", "play", "--seconds", "0.02"],
        input="♞f3\n".encode() + b"\xff\x1b[2J\r\ne4\r\n",
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert finished.returncode == 0
    assert finished.stdout.decode("ascii").count("not a legal move") == 2
    assert b"\x1b" not in finished.stdout
    imported = {line.split("|")[-1].strip() for line in finished.stderr.decode().splitlines()}
    assert "onnxruntime" in imported and not imported & {"tensorflow", "keras"}
    (saved,) = (tmp_path / "runs" / "games").iterdir()
    assert "1. e4 " in saved.read_text() and '[Result "*"]' in saved.read_text()


def test_illegal_moves_hint_undo_and_resign(play):
    shown, game = play(f"undo\ne5\n--\n{'x' * 5000}\ne2e4\nhint\nundo\nfen\nmoves\nnf3\nresign\n")
    for words in ("no move to take back", "e5 is not", "-- is not", "longer than", "Hint: "):
        assert words in shown
    assert chess.STARTING_FEN in shown and "Na3 Nc3 Nf3 Nh3 a3" in shown
    assert "prior  visits" in shown and "White resigns: 0-1" in shown
    assert [game.headers[tag] for tag in ("White", "Result")] == ["Human", "0-1"]
    assert (game.next().san(), game.end().ply()) == ("Nf3", 2)


def test_leaving_at_once_saves_nothing(play):
    shown, game = play("quit\ne4\n")
    assert game is None and str(SHIPPED_MODELS / "fast" / "policy") in shown


def test_the_engine_mates_a_human_with_black(play):
    shown, game = play("", "--colour", "black", "--fen", MATE_IN_ONE, "--simulations", "2000")
    assert "White wins by checkmate: 1-0" in shown and "h  g  f" in shown
    assert (game.headers["FEN"], game.next().san()) == (MATE_IN_ONE, "Re8#")


def test_chances_are_shown_from_whites_side(play):
    fen = chess.Board(MATE_IN_ONE).mirror().fen()
    shown, _ = play("", "--fen", fen, "--simulations", "2000")
    row = next(line.split() for line in shown.splitlines() if line.startswith("Re1#"))
    assert row[3:6] == ["0%", "0%", "100%"]


def test_engine_against_engine_to_the_end(play, tmp_path):
    _, game = play("", "--colour", "none", "--level", "beginner", "--pgn", "new/game.pgn")
    assert not game.errors and (tmp_path / "new" / "game.pgn").is_file()
    assert game.headers["Result"] == outcome_of(game.end().board()).result()
    with pytest.raises(DataError, match="already exists"):
        play("", "--pgn", "new/game.pgn")


def test_a_rated_opponent_declines_an_early_draw_and_signs_its_rating(play):
    shown, game = play("draw\ne4\nhint\n", "--rating", "1250")
    assert "declines the draw" in shown and "People rated 1250 would play: " in shown
    assert str(SHIPPED_MODELS / "human" / "policy") in shown and "Hint: " in shown
    assert (game.headers["BlackElo"], game.end().ply()) == ("1250", 2)


@pytest.mark.parametrize(
    ("typed", "ending"),
    [("draw\n", "Draw by agreement: 1/2-1/2"), ("h3\ng3\nh4\ng4\nf3\n", "Black resigns: 1-0")],
)
def test_a_lost_rated_opponent_takes_a_draw_or_resigns(play, typed, ending):
    """Like people, it sometimes plays on: here, with about one seed in ten."""
    lost = "6k1/8/8/8/8/8/5PPP/RR1Q2K1 w - - 0 40"
    shown, game = play(typed, "--rating", "2200", "--seed", "0", "--fen", lost)
    assert ending in shown and ending.endswith(game.headers["Result"])


@pytest.mark.parametrize("flags", ["--rating 599", "--rating 900 --level club", "--human-time"])
def test_a_strength_that_makes_no_sense_is_refused(play, flags):
    with pytest.raises(click.UsageError):
        play("", *flags.split())


def test_a_game_that_cannot_be_saved_is_printed(play, tmp_path, capsys):
    (tmp_path / "runs").write_text("in the way")
    with pytest.raises(OSError, match="runs"):
        play("e4\n")
    assert '[Result "*"]\n\n1. e4 ' in capsys.readouterr().out


def test_the_users_net_is_taken_and_checked(play, tmp_path):
    policy = shutil.copytree(SHIPPED_MODELS / "fast" / "policy", tmp_path / "runs" / "policy")
    shown, _ = play("")
    assert f"Policy: runs{os.sep}policy\nValue: {SHIPPED_MODELS / 'fast' / 'value'}" in shown
    (policy / "model.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match=r"model\.onnx: corrupt"):
        play("")


def test_every_move_can_be_typed_both_ways():
    for board in list(boards_along(random_game(3, 120)))[::6]:
        for move in board.legal_moves:
            assert typed_move(board, board.san(move)) == typed_move(board, move.uci()) == move


@pytest.mark.parametrize(
    ("text", "move"),
    [
        *[("bxc3", "b2c3"), ("Bxc3", "d2c3"), ("be3", "d2e3"), ("0-0", "e1g1"), ("o-o", "e1g1")],
        *[("B2B4", "b2b4"), ("b2 b4", "b2b4"), ("a8=n", "a7a8n"), ("axb8Q+!", "a7b8q")],
    ],
)
def test_loose_spellings(text, move):
    assert typed_move(chess.Board(BUSY), text).uci() == move


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "promotes") for text in ("a8", "a7a8", "axb8")],
        *[(text, "not a legal") for text in ("Bb4", "b2e3", "B2E3", "0000")],
    ],
)
def test_a_move_is_never_guessed(text, cause):
    with pytest.raises(RulesError, match=cause):
        typed_move(chess.Board(BUSY), text)


def test_drawing():
    board = chess.Board()
    board.push_san("e4")
    assert draw(board, chess.WHITE).splitlines()[4] == "4  .  .  .  . [P] .  .  ."
    assert draw(board, chess.BLACK).splitlines()[0] == "1  R  N  B  K  Q  B  N  R"
    assert click.unstyle(draw(board, chess.WHITE, colour=True)).startswith("8  ♜  ♞  ♝  ♛  ♚")


def test_a_short_game_is_shown(capsys):
    board = show_short_game(open_model("fast"), moves=2, simulations=5)
    assert len(board.move_stack) == 4
    assert chess.Board().variation_san(board.move_stack) in capsys.readouterr().out
