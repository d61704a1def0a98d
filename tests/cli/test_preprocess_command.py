import json
import subprocess
import sys

import pytest

from deeppurple import preprocess
from tests.pgn_support import archive, lines_of, pgn, seeded
from tests.support import COMMAND, assert_refused, run


def test_the_headline_form(tmp_path):
    (tmp_path / "kingbase").mkdir()
    for seed in range(3):
        text = pgn(seeded(seed)[0], White="Möller, Zoë") + pgn("1. e5 *")
        (tmp_path / f"kingbase/{seed}.pgn").write_text(text, "cp1252", newline="\r\n")
    arguments = ("kingbase/*.pgn", "--valid-share", 0, "--player", "zoe moller")
    finished = run("preprocess", *arguments, cwd=tmp_path)
    assert "Wrote 3 games" in finished.stdout
    assert "'Möller, Zoë' (3)" in finished.stdout
    assert "skipped.jsonl" in finished.stdout
    assert (tmp_path / "runs/shards/train-00000.txt").read_bytes() == lines_of(range(3)).encode()


def test_new_games_are_appended_or_replace_the_old_only_when_asked(tmp_path):
    for seed in range(2):
        (tmp_path / f"{seed}.pgn").write_text(archive([seed]) + pgn(WhiteTitle="BOT"))
    preprocess([tmp_path / "0.pgn"], tmp_path / "runs/shards")
    said = run("preprocess", "1.pgn", "--append", "--no-bots", cwd=tmp_path).stdout
    assert "it holds 3." in said
    assert "Left out by the filters: 1 (bot: 1)." in said
    assert_refused(run("preprocess", "1.pgn", cwd=tmp_path), "3 games", "--append", "--overwrite")
    assert "Wrote 2 games" in run("preprocess", "1.pgn", "--overwrite", cwd=tmp_path).stdout


def test_standard_input_and_json(tmp_path):
    finished = run("preprocess", "-", "--out", tmp_path, "--json", stdin=archive(range(4)))
    summary = json.loads(finished.stdout)
    assert (summary["games"], summary["positions"]) == (4, lines_of(range(4)).count("\n"))


def test_a_missing_file_is_one_line(tmp_path):
    assert_refused(run("preprocess", "none/*.pgn", cwd=tmp_path), "*.pgn", "no such file")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
def test_a_write_that_fails_is_one_line(tmp_path):
    (tmp_path / "games.pgn").write_text(archive(range(4)) * 1000)
    limited = ["sh", "-c", 'ulimit -f 8000 && exec "$@"', "sh", *COMMAND, "preprocess", "games.pgn"]
    finished = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True)
    assert_refused(finished, "shards", "cannot write")
