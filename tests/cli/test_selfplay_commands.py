import json
import re
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from deeppurple import plot_runs, read_metrics
from deeppurple.cli import deeppurple as commands
from deeppurple.errors import DeepPurpleError

PAGE = (Path(__file__).parents[2] / "docs/new-game.md").read_text("utf-8")
OTHERS = """
import dataclasses

class Endless(TicTacToe):
    name = "endless"

    def outcome(self, state):
        return UNDECIDED

@dataclasses.dataclass(frozen=True)
class Optional(TicTacToe):
    name = "optional"
    symmetries = ()
    free_cells: int = 9

    def legal_actions(self, state):
        return super().legal_actions(state)[: self.free_cells]

@dataclasses.dataclass(frozen=True)
class Clashing(TicTacToe):
    name = "clashing"
    seed: int = 0
"""
ENTRY_POINTS = """[deeppurple.games]
tictactoe = plugged_in:TicTacToe
endless = plugged_in:Endless
optional = plugged_in:Optional
clashing = plugged_in:Clashing
misnamed = plugged_in:TicTacToe
missing = nowhere:Game
stranger = builtins:dict
"""


@pytest.fixture(autouse=True)
def plug_in(tmp_path, monkeypatch):
    """The manual's game, installed as pip would."""
    site = tmp_path / "site"
    (info := site / "plugged_in-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: plugged_in\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (site / "plugged_in.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1] + OTHERS)
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("plugged_in", None)


def invoke(arguments, typed=""):
    flags = {"catch_exceptions": False, "standalone_mode": False}
    return CliRunner().invoke(commands, f"selfplay {arguments}", input=typed, **flags).stdout


def test_plug_ins_are_listed_with_the_built_in_games():
    assert {"connect4", "quoridor", "tictactoe"} <= set(invoke("--help").split())
    assert "deeppurple selfplay tictactoe perft 4" in invoke("tictactoe perft --help")


def test_a_plain_python_game_is_checked_counted_and_played():
    assert json.loads(invoke("tictactoe check --games 5 --json"))["faults"] == []
    assert invoke("tictactoe perft 6") == "54720\n"
    screen = invoke("tictactoe play --p1 human --p2 human", "a1\na1\nb1\na2\nb2\na3\n")
    assert "a1 is illegal: the legal moves are" in screen
    assert screen.endswith("Player 1 wins.\n")


def test_a_plain_python_game_is_learnt_resumed_and_drawn():
    flags = "--games 128 --channels 16 --blocks 1 --root gumbel --simulations 16 --auxiliary"
    invoke(f"tictactoe train --generations 1 {flags} --full-share 1 --reuse 20 --workers 1")
    card = json.loads(invoke("tictactoe train --generations 2 --resume --workers 1 --json"))
    assert (card["game"], card["training"][0]["games"]) == ("tictactoe", 512)
    assert [row["generation"] for row in read_metrics("runs/tictactoe")] == [1, 2]
    assert plot_runs("runs/tictactoe").axes
    summary = json.loads(invoke("tictactoe match --p1 net --p2 random --workers 1 --json"))
    assert summary["p1_wins"] > 3 * summary["p2_wins"]


def test_a_games_options_become_flags():
    assert invoke("optional perft 2 --free-cells 3") == "9\n"


def test_connect_four_plays_with_its_shipped_net():
    summary = json.loads(invoke("connect4 match --simulations 32 --games 10 --workers 1 --json"))
    assert summary["p1_wins"] >= 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("go train", "no game 'go'; there are clashing, connect4"),
        ("tictactoe match", "`deeppurple selfplay tictactoe train` makes one"),
        ("tictactoe match --model quoridor", "no such folder"),
        ("tictactoe match --p2 alphabeta", "not one of 'human', 'random', 'greedy', 'net'"),
        ("endless train", "no legal action.*selfplay endless check"),
        ("endless check", "endless has faults"),
        ("clashing match", "rename its option seed"),
        ("misnamed perft 1", "needs `name = 'misnamed'`"),
        ("missing perft 1", "nowhere:Game: cannot be loaded"),
        ("stranger perft 1", "is not a subclass"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    with pytest.raises((DeepPurpleError, click.UsageError), match=cause):
        invoke(arguments)
