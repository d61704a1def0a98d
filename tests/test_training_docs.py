"""The examples of training in the docs, run as they are written but at toy size."""

import functools
import io
import json
import re
import shlex
from pathlib import Path

import chess.engine
import pytest
import zstandard

import deeppurple
from deeppurple.cli import deeppurple as commands
from deeppurple.places import SAMPLE_ARCHIVE
from tests.support import COMMAND

DOCS = Path(__file__).parents[1] / "docs"
MINUTES = 0.0001
# These come last on the command line, and so replace the page's own values.
TOY_FLAGS = {
    "fit": f"--minutes {MINUTES} --batch-size 16",
    "improve": f"--minutes {MINUTES} --nodes 10 --threads 1",
    "match": "--games 2 --nodes 50",
    "train": f"--minutes {MINUTES} --games 2",
}


@pytest.fixture(autouse=True)
def games(tmp_path, monkeypatch):
    """Every file that the pages name."""
    with zstandard.open(SAMPLE_ARCHIVE, "rt") as archive:
        texts = ["[Event " + text for text in archive.read(100_000).split("[Event ")[1:-1]]
    monkeypatch.chdir(tmp_path)
    for folder in ("games", "kingbase"):
        Path(folder).mkdir()
        Path(folder, "part.pgn").write_text(rated("".join(texts[:60])))
    Path("unseen.pgn").write_text(rated("".join(texts[60:64])))
    Path("games.pgn").write_text(
        re.sub(r'White ".*"', 'White "Polgar, Judit"', "".join(texts[:15]))
    )


def rated(text):
    return text.replace("[Result ", '[WhiteElo "2400"]\n[BlackElo "2400"]\n[Result ')


def blocks(page):
    """The language and the text of each block of code."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)


@pytest.fixture
def run_commands(capsys, monkeypatch):
    """Runs the `deeppurple` lines of a block in this process, so that Keras loads only once."""

    def run(block):
        for line in re.findall(r"^deeppurple (.*)", block, re.M):
            words = shlex.split(line, comments=True)
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"e4\nquit\n")))
            assert not commands.main(
                words + TOY_FLAGS.get(words[0], "").split(), standalone_mode=False
            )
        return capsys.readouterr().out

    return run


def shape_of(text):
    """The text without whatever differs from one run to the next."""
    text = re.sub(r", Elo .*|\((int8|float32)\)", "", text.replace("\\", "/"))
    return re.sub(r" +", " ", re.sub(r"[-+]?\d[\d,.]*", "N", text))


def test_the_tutorial_prints_what_it_says_and_ends_in_an_engine(run_commands):
    printed, compared = "", 0
    for language, block in blocks("tutorial-engine.md"):
        if language == "sh":
            printed = run_commands(block)
        elif language == "text":
            expected = [line for line in block.splitlines() if line != "..."]
            assert {*map(shape_of, expected)} <= {*map(shape_of, printed.splitlines())}, printed
            compared += 1
    assert compared == 2
    assert Path("policy.png").stat().st_size
    with chess.engine.SimpleEngine.popen_uci([*COMMAND, "uci"], timeout=300) as engine:
        engine.configure({"Model": str(Path("mine.deeppurple").resolve())})
        engine.ping()
        played = engine.play(chess.Board(), chess.engine.Limit(nodes=100))
    assert played.move in chess.Board().legal_moves


def test_the_commands_of_the_training_page_run(run_commands):
    printed = "".join(run_commands(block) for _, block in blocks("training.md"))
    # Only one of the player's games is held out, and one game has no margin.
    assert re.search(r"Top-1 on 1 unseen game .* gain [-+][\d.]+%$", printed, re.M)
    card = json.loads(Path("runs/judit/policy/card.json").read_text())
    assert card["figures"]["top1_gain_margin"] is None
    for net in ("second/value", "improved/tactician", "improved/value"):
        assert Path("runs", net, "card.json").exists()


@pytest.mark.parametrize("page", ["api.md", "own-net.md"])
def test_the_python_examples_of_training_run(page, monkeypatch, capsys):
    """These are the blocks marked `py`. test_docs.py runs those marked `python`."""
    from deeppurple.training.core.backend import keras

    def briefly(fit, *arguments, **flags):
        return fit(*arguments, **flags | {"minutes": MINUTES, "batch_size": 16})

    monkeypatch.setitem(vars(deeppurple), "fit", functools.partial(briefly, deeppurple.fit))
    layers = [keras.Input((8, 8, 80)), keras.layers.Flatten(), keras.layers.Dense(3)]
    names = {"value_net": keras.Sequential(layers)}
    if page == "own-net.md":
        deeppurple.preprocess(["kingbase"])
    for example in (block for language, block in blocks(page) if language == "py"):
        exec(example, names)
    top1 = re.search(r"^0\.\d+$", capsys.readouterr().out, re.M)
    assert 0 < float(top1[0]) < 1
