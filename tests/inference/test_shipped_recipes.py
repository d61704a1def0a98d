import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from deeppurple.cli import deeppurple as commands
from deeppurple.inference.nets import SHIPPED, load_nets

MAKEFILE = Path(__file__).parents[2] / "models/Makefile"
pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


def flags_of(line):
    _, name, *words = shlex.split(line)
    command = commands.get_command(None, name)
    return command.make_context(name, words).params


@pytest.mark.parametrize("name", SHIPPED)
def test_a_cards_one_command_ends_with_the_stretch_that_made_its_net(name, tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy(MAKEFILE, tmp_path / "models")
    for net in filter(None, load_nets(name)):
        dry_run = [*shlex.split(net.card["reproduce"]), "--dry-run", "--no-print-directory"]
        lines = subprocess.check_output(dry_run, cwd=tmp_path, text=True).splitlines()
        stretch = net.card["training"][-1]
        planned, made = flags_of(lines[-1]), flags_of(stretch["command"])
        assert (planned["out"], planned["rate"]) == (made["out"], made["rate"])
        if planned.get("epochs"):
            epoch = stretch["data"]["positions"] - stretch["data"]["valid_positions"]
            assert planned["epochs"] * epoch == pytest.approx(stretch["positions"], rel=0.03)
