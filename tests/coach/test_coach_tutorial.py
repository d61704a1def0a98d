"""The commands of docs/tutorial-coach.md, run in order on a few short games."""

import re
import shlex
from pathlib import Path

from xopen import xopen

from deeppurple.cli import deeppurple
from tests.coach.games import HUNG_QUEEN, pgn
from tests.coach.sites import local_sites

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial-coach.md"
PUZZLE = "one,6k1/5ppp/2r5/8/8/8/5PPP/3R2K1 b - - 0 1,c6b6 d1d8,700,80,90,100,mate\n"


def first_words(line):
    """Return how a line starts, whatever its numbers are."""
    return " ".join(re.findall(r"[A-Za-z]+", line)[:2]).removesuffix("s")


def test_the_tutorials_commands_print_and_write_what_it_says(store, tmp_path, monkeypatch, capsys):
    """Installing is left out, and the browser tests start the server."""
    monkeypatch.chdir(tmp_path)
    Path("club.pgn").write_text(pgn(HUNG_QUEEN, "PlayerA", "PlayerE"))
    with xopen("lichess_db_puzzle.csv.zst", "w") as puzzles:
        puzzles.write(PUZZLE)
    blocks, printed = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text("utf-8"), re.S), ""
    with local_sites(monkeypatch) as sites:
        sites.add("lichess", "Pupil08", range(3), moves=HUNG_QUEEN)
        for language, block in blocks:
            if language == "text":
                # Indented lines, and the rows of the class table, depend on the games.
                shown = re.findall(r"^(?!\w+\d )[A-Z].*", block, re.M)
                starts = set(map(first_words, printed.splitlines()))
                assert shown and set(map(first_words, shown)) <= starts
            elif block.startswith("deeppurple review"):
                deeppurple.main(shlex.split(block)[1:], standalone_mode=False)
                printed = capsys.readouterr().out
    assert "Qxe5+" in Path("report.html").read_text("utf-8")
    assert {"coach.zip", "index.html", "playera-worksheet.html"} <= {
        path.name for path in tmp_path.rglob("*")
    }
