import json

import chess
import chess.pgn
import pytest

from deeppurple import DeepPurpleError
from deeppurple.cli import deeppurple
from deeppurple.coach.review.position import percentages
from tests.coach.games import LEGALS_MATE, SCHOLARS_MATE, game_of
from tests.pgn_support import read_pgn

BLACK_MATES = "r3k3/8/8/8/8/8/5PPP/6K1 b - - 0 1"
MISSED_MATE = (
    '[White "A \\"B\\""]\n[FEN "r3k3/8/8/8/8/8/5PPP/R5K1 b - - 0 1"]\n\n1... Ke7 2. Rxa8 *'
)
RELEASED_KEYS = {"fen", "move", "san", "masters", "wdl", "loss", "mark", "best"}


@pytest.fixture
def analyse(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def analyse(*arguments):
        deeppurple.main(
            ["analyse", *map(str, arguments), "--policy", "fast"], standalone_mode=False
        )
        return capsys.readouterr()

    return analyse


def test_tables_are_from_whites_side_and_json_from_the_movers(analyse):
    table = analyse(*BLACK_MATES.split(), "--nodes", 100).out  # A FEN needs no quotes.
    assert table.splitlines()[2].split()[:3] == ["Ra1#", "#-1", "0/0/100"]
    report = json.loads(analyse(BLACK_MATES, "--nodes", 100, "--json").out)
    assert (report["wdl"], report["lines"][0]["mate"]) == ([1, 0, 0], 1)
    assert set(report["masters"]) == {move.uci() for move in chess.Board(BLACK_MATES).legal_moves}
    assert sum(report["masters"].values()) == pytest.approx(1, abs=0.01)


def test_nodes_are_those_of_the_alpha_beta_search(analyse):
    report = json.loads(analyse(chess.STARTING_FEN, "--nodes", 20_000, "--json").out)
    assert report["nodes"] == pytest.approx(20_000, rel=0.05)
    assert [line["nodes"] for line in report["lines"]] == [0, 0, 0]  # MCTS would count visits.


def test_out_keeps_the_users_notes_and_says_what_it_could_not(analyse, tmp_path):
    (tmp_path / "in.pgn").write_text("1. e4 {Mine} e5 (1... c5 2. Ke3 d6) 2. Nf3 *")
    (tmp_path / "out.pgn").write_text("old")
    said = analyse("in.pgn", "--nodes", 100, "--out", "out.pgn", "--overwrite")
    assert "Game 1: " in said.err and "Ke3" in said.err
    assert all(kept in (tmp_path / "out.pgn").read_text() for kept in ("Mine", "c5"))


def test_a_finished_game_has_no_lines(analyse):
    assert analyse("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1").out == "The game is over: stalemate.\n"


def test_percentages_add_up():
    assert percentages((0.335, 0.33, 0.335)) == "34/32/34"
    assert percentages((1 / 3, 1 / 3, 1 / 3)) == "33/34/33"


def test_the_command_annotates_a_game(analyse, tmp_path):
    (tmp_path / "in.pgn").write_text(f"{LEGALS_MATE}\n\n{MISSED_MATE}\n")
    flags = ["--game", 2, "--nodes", 100, "--out", "out.pgn", "--json"]
    (report,) = json.loads(analyse("in.pgn", *flags).out)["games"]
    assert (report["moves"][0]["mark"], report["black"]["blunder"]) == ("blunder", 1)
    assert set(report["moves"][0]) == RELEASED_KEYS
    played, better = game_of((tmp_path / "out.pgn").read_text()).variations
    assert (played.san(), played.nags, better.san()) == ("Ke7", {chess.pgn.NAG_BLUNDER}, "Rxa1#")
    assert read_pgn(tmp_path / "out.pgn").games[0].headers["White"] == 'A "B"'


def test_every_game_is_read_and_a_bad_one_is_named(analyse, tmp_path):
    (tmp_path / "in.pgn").write_text(f"{SCHOLARS_MATE}\n\n1. e4 e4 *\n\n{MISSED_MATE}\n")
    said = analyse("in.pgn", "--nodes", 50, "--out", "out.pgn", "--json")
    report = json.loads(said.out)
    games = report.pop("games")
    assert [len(game["moves"]) for game in games] == [7, 2]
    assert report == {}
    assert "line 3" in said.err
    assert len(read_pgn(tmp_path / "out.pgn").games) == 2


def test_the_table_says_why(analyse, tmp_path):
    (tmp_path / "in.pgn").write_text(SCHOLARS_MATE)
    assert "3... Nf6??     It ignores the threat of 4. Qxf7#. " in analyse("in.pgn").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["8/8/8/8/8/8/8/K7 w - -"], "no king"),
        (["none.pgn"], "no such file"),
        (["in.pgn", "--game", "2"], "line 3"),
        (["in.pgn", "--game", "3"], "no game number 3"),
        (["in.pgn", "--out", "./in.pgn"], "also an input"),
        (["in.pgn", "--out", "bad.pgn"], "add --overwrite"),
        (["in.pgn", "--engine", "no-such-engine"], "no such program"),
        (["bad.pgn"], "bad.pgn: holds no usable game.*illegal move"),
    ],
)
def test_refusals(analyse, tmp_path, arguments, cause):
    (tmp_path / "in.pgn").write_text(f"{LEGALS_MATE}\n\n1. e4 e4 *\n")
    (tmp_path / "bad.pgn").write_text("1. e4 e4 *\n")
    with pytest.raises(DeepPurpleError, match=cause):
        analyse(*arguments)
