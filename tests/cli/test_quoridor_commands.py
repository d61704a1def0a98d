import json

import pytest
from click.testing import CliRunner

from deeppurple.cli import deeppurple as commands
from tests.support import assert_refused, run


@pytest.fixture(autouse=True)
def no_users_net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(arguments, typed=""):
    result = CliRunner().invoke(commands, f"quoridor {arguments}", typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_perft():
    assert invoke("perft 2") == "16677\n"
    assert json.loads(invoke("perft 1 --size 5 --moves c2 --json")) == {"depth": 1, "nodes": 35}


def test_a_match_reports_clean_json():
    summary = json.loads(invoke("match --p1 greedy --p2 random --games 6 --workers 1 --json"))
    assert (summary["p1_wins"], summary["p2_wins"], summary["draws"]) == (6, 0, 0)
    assert summary["p1_first"]["p1_win_interval"] == pytest.approx([0.4385, 1], abs=1e-4)


def test_a_match_is_resumed_only_with_the_same_players():
    flags = "match --p1 random --p2 mcts --workers 1 --out match --simulations"
    invoke(f"{flags} 16 --games 2")
    assert "+0 =0 -4, 0.0%, Elo at most" in invoke(f"{flags} 16 --games 4")
    refusal = CliRunner().invoke(commands, f"quoridor {flags} 8").exception
    assert "simulations was 16, now 8" in str(refusal)
    assert "H0 accepted" in invoke(f"{flags} 8 --sprt 0 300 --overwrite")


def test_a_human_can_play_a_match():
    flags = "match --p1 human --p2 greedy --size 3 --walls 0 --games 3 --json"
    summary = json.loads(invoke(flags, "b2\nb1\nquit\n"))
    assert (summary["games"], summary["p1_wins"], summary["p1_second"]["p1_wins"]) == (2, 1, 1)


def test_the_engine_draws_its_probabilities_before_it_moves():
    screen = invoke("play --simulations 50", "e2\n")
    picture = screen[screen.index("Player 1>") : screen.index("Likeliest")]
    assert "%" in picture
    assert screen.index("Likeliest") < screen.index("Player 2 plays")


def test_bad_input_is_explained_and_the_game_goes_on():
    typed = b"undo\nb3\n\xff\x1b[2J\n" + b"x" * 5000 + b"\nhelp\nmoves\na1\nundo\nB2\r\na3\nb3\n"
    screen = invoke("play --p1 human --p2 human --size 3", typed)
    for words in ("no move to take back", "b3 is illegal", "build a wall", "a1 c1 b2 a1v"):
        assert words in screen
    assert "is not a move" in screen and "longer than 1,000 bytes" in screen
    assert "\x1b" not in screen
    assert screen.endswith("Moves: b2 a3 b3\nPlayer 1 wins.\n")


def test_two_engines_play_to_the_end():
    assert invoke("play --p1 random --p2 greedy --seed 0").endswith("Player 2 wins.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["play", "--size", "5"], "quoridor train --size 5"),
        (["match", "--model", "nowhere"], "nowhere: no such folder"),
        (["perft", "1", "--moves", "e2 e2"], "move 2: e2 is illegal"),
        (["perft", "1", "--size", "0"], "not 0"),
    ],
)
def test_mistakes_get_one_line(arguments, cause):
    assert_refused(run("quoridor", *arguments), cause)
