"""The README's commands, as real processes."""

import json
import re

import pytest
import zstandard

from deeppurple.cli import COMMANDS
from deeppurple.inference.model import open_model
from deeppurple.places import SAMPLE_ARCHIVE
from tests.support import assert_refused, run


def test_from_a_folder_of_windows_files_to_a_game(tmp_path):
    text = zstandard.open(SAMPLE_ARCHIVE, "rt").read()
    games = re.split(r"(?=\[Event )", re.sub(r'\[White ".*"\]', '[White "Réti, Richard"]', text))
    (tmp_path / "kingbase").mkdir()
    for number in range(3):
        part = "".join(games[1 + 20 * number :][:20]).replace("\n", "\r\n")
        (tmp_path / f"kingbase/part{number}.pgn").write_bytes(part.encode("cp1252"))
    made = run("preprocess", "kingbase/*.pgn", "--json", cwd=tmp_path)
    assert json.loads(made.stdout)["games"] == 60
    for kind in ("policy", "value"):
        fitted = run("fit", kind, "--epochs", 1, "--json", cwd=tmp_path)
        assert json.loads(fitted.stdout)["kind"] == kind
        assert re.search(r"loss [\d.]+, accuracy [\d.]+%.* left", fitted.stderr)
        assert not re.search(r"absl|\.cc:\d+\]", fitted.stderr)
    played = run("play", stdin="e4\nresign\n", cwd=tmp_path)
    assert played.returncode == 0
    assert re.search(r"runs.policy(.|\n)*runs.value", played.stdout + played.stderr)
    assert_refused(run("train", "kingbase", cwd=tmp_path), "holds a trained model")


def test_the_sample_run_keeps_to_its_own_folder(tmp_path):
    finished = run("train", "--minutes", 0.01, "--max-games", 20, "--games", 2, cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["sample"]
    nets = open_model(tmp_path / "runs/sample").load()
    assert list(nets.own) == ["policy", "value", "tactician"]
    score = re.search(r"shipped engine.*\+(\d) =(\d) -(\d)", finished.stdout)
    assert sum(map(int, score.groups())) == 2
    assert "deeppurple play --model" in finished.stdout


def test_a_fit_without_shards_says_so(tmp_path):
    assert_refused(run("fit", "policy", cwd=tmp_path), "shards")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert re.search(r"Examples?:\s+deeppurple", run(command, "--help").stdout)
