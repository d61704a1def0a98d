"""The recipes for the shipped nets: models/Makefile, and benchmarks/recipe.py for a GPU."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import zstandard

from benchmarks.recipe import main as recipe
from deeppurple.cli import deeppurple as commands
from deeppurple.inference.model import open_model
from deeppurple.places import SAMPLE_ARCHIVE, SHIPPED_MODELS
from deeppurple.training.core.presets import Trunk
from deeppurple.training.supervised.spec import FitOptions, make_spec

CARDS = sorted(SHIPPED_MODELS.glob("*/*/card.json"))
FAST = f"{SHIPPED_MODELS.as_posix()}/fast/"

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture(autouse=True)
def makefile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    shutil.copy(SHIPPED_MODELS / "Makefile", "models")


def lines_of(*make):
    return subprocess.check_output([*make, "-sn"], text=True).replace("\\\n", "").splitlines()


def run(*make):
    """In this process, so that TensorFlow loads once."""
    for line in lines_of(*make):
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


@pytest.mark.parametrize("path", CARDS, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_each_cards_one_command_plans_a_net_of_its_shape(path):
    """The shipped `fast` nets stand in for those that the recipe would have trained first."""
    shipped, specs = json.loads(path.read_text()), []
    for line in lines_of(*shlex.split(shipped["reproduce"])):
        if line.startswith("deeppurple "):
            name, *words = shlex.split(re.sub(r"runs/models/(fast|teacher)/", FAST, line))[1:]
            flags = commands.get_command(None, name).make_context(name, words).params
            if flags.pop("kind", None) == shipped["kind"]:
                specs.append(flags)
    flags = {name: specs[-1][name] for name in ("preset", "planes", "start_from", "width")}
    teacher = "fast" if specs[-1]["teacher"] else None
    preset = make_spec(shipped["kind"], FitOptions(teacher=teacher, **flags), 10**6).preset
    assert preset.trunk == Trunk(**shipped["net"]["trunk"])
    if shipped["kind"] != "tactician":  # `improve` adds its threat inputs.
        assert preset.planes == shipped["net"]["planes"]


def toy_archive():
    with zstandard.open(SAMPLE_ARCHIVE, "rt") as archive:
        Path("toy.pgn").write_text("[Event ".join(archive.read(20_000).split("[Event ")[:7]))
    return Path("toy.pgn")


def test_a_recipe_runs_with_the_net_that_it_needs():
    run("make", "-f", "models/Makefile", "fast-policy", f"MASTERS={toy_archive()}", "EPOCHS=0.1")
    made, shipped = (open_model(model).policy.card for model in ("runs/models/fast", "fast"))
    for key in ("kind", "encoder", "parameters"):
        assert made[key] == shipped[key], key


def test_the_gpu_recipe_goes_on_in_slices_even_without_its_shards():
    flags = ["out", "--masters", str(toy_archive()), "--net", "accurate/value", "--scale", "2"]
    recipe.main([*flags, "--minutes", "0"], standalone_mode=False)
    shutil.rmtree("out/shards")
    recipe.main(flags, standalone_mode=False)
    first, second = map(json.loads, Path("out/slices.jsonl").read_text().splitlines())
    assert 0 < first["share_done"] < second["share_done"] == 1
    assert second["positions_per_second"] > 0
    assert open_model("out/accurate").value.card["training"][-1]["positions"] == second["positions"]
