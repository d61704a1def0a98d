"""models/Makefile, end to end at toy size."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import chess
import pytest
import zstandard

from deeppurple import Engine, Limit
from deeppurple.cli import deeppurple as commands
from deeppurple.places import SAMPLE_ARCHIVE, SHIPPED_MODELS

CARDS = sorted(SHIPPED_MODELS.glob("*/*/card.json"))

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture(autouse=True)
def makefile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    shutil.copy(SHIPPED_MODELS / "Makefile", "models")


def run(*make):
    """In this process, so that TensorFlow loads once."""
    for line in subprocess.check_output([*make, "-sn"], text=True).replace("\\\n", "").splitlines():
        if line.startswith("deeppurple "):
            commands.main(shlex.split(line)[1:], standalone_mode=False)
        else:
            subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("game", ["quoridor", "connect4"])
def test_a_games_recipe_makes_a_net_of_the_shipped_shape(game, monkeypatch):
    # The matches behind the curves would take most of the time.
    monkeypatch.setattr("deeppurple.training.selfplay.train.measures", lambda *_: [curves])
    run("make", "-f", "models/Makefile", game, "TRIAL=--games 1 --generations 1 --workers 1")
    made, shipped = (
        json.loads((models / game / "card.json").read_text())
        for models in (Path("runs/models"), SHIPPED_MODELS)
    )
    for key in ("board", "encoder", "net", "parameters"):
        assert made[key] == shipped[key], key


def curves():
    return {"elo": 0, "net_vs_greedy": 0, "mcts_vs_greedy": 0}


def test_each_cards_one_command_makes_a_net_of_its_shape():
    with zstandard.open(SAMPLE_ARCHIVE, "rt") as archive:
        Path("toy.pgn").write_text("[Event ".join(archive.read(20_000).split("[Event ")[:7]))
    for path in CARDS:
        shipped = json.loads(path.read_text())
        run(*shlex.split(shipped["reproduce"]), "MASTERS=toy.pgn", "ONLINE=", "EPOCHS=0.1")
        made = json.loads(Path("runs/models", path.relative_to(SHIPPED_MODELS)).read_text())
        for key in ("kind", "encoder", "parameters"):
            assert made[key] == shipped[key], (path, key)
    for model in {path.parts[-3] for path in CARDS}:
        move = Engine(f"runs/models/{model}").play(chess.Board(), Limit(simulations=8))
        assert move in chess.Board().legal_moves
