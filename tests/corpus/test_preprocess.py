import errno
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import zstandard

from deeppurple.corpus.preprocess import Filters, preprocess
from deeppurple.corpus.shards.reader import describe_shards, list_shards
from deeppurple.errors import DataError
from deeppurple.files import locked
from tests.pgn_support import archive, contents, games_in, lines_of, pgn, shrink

ROOT = Path(__file__).parents[2]
BAD = pgn("1. e5 *")
MIXED = archive(range(40)) + BAD + archive(range(20, 70)) + BAD + archive(range(10))
OPTIONS = {"filters": Filters(no_duplicates=True, max_games=65), "valid_share": 0.3}
REPLACING = OPTIONS | {"overwrite": True}


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    shrink(monkeypatch.setattr)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "games.pgn").write_text(MIXED)
    return tmp_path / "games.pgn"


@pytest.fixture
def unbroken(tmp_path, source):
    return contents(preprocess([source], tmp_path / "unbroken", workers=1, **OPTIONS).folder)


@pytest.fixture
def out(tmp_path):
    """A folder that holds the output of an earlier run."""
    (tmp_path / "old.pgn").write_text(archive(range(30, 60)))
    return preprocess([tmp_path / "old.pgn"], tmp_path / "out", zstd=True).folder


def text_of(folder, split="train"):
    return "".join(shard.read_text() for shard in list_shards(folder, split))


def test_lines_are_those_of_python_chess(tmp_path, source):
    summary = preprocess([source], tmp_path / "out", valid_share=0)
    lines = lines_of([*range(40), *range(20, 70), *range(10)])
    assert text_of(summary.folder) == lines
    assert len(list_shards(summary.folder, "train")) > 3
    manifest = describe_shards(summary.folder)
    counts = [manifest[name] for name in ("format", "games", "positions", "skipped", "inputs")]
    assert counts == [1, 100, lines.count("\n"), 2, ["games.pgn"]]
    assert tmp_path.name not in json.dumps(manifest)


def test_zstd_shards_hold_the_same_lines(tmp_path, source):
    packed = preprocess([source], tmp_path / "packed", zstd=True).folder
    text = b""
    for shard in list_shards(packed, "train"):
        with zstandard.open(shard) as stream:
            text += stream.read()
    assert text.decode() == text_of(preprocess([source], tmp_path / "plain").folder)


def test_the_skip_list_counts_lines_in_each_file(tmp_path, source):
    second = shutil.copy(source, tmp_path / "second.pgn")
    folder = preprocess([source, second], tmp_path / "out").folder
    lines = [number for number, line in enumerate(MIXED.split("\n"), 1) if line == "1. e5 *"]
    assert [*map(json.loads, (folder / "skipped.jsonl").read_text().splitlines())] == [
        {"file": file, "line": line, "cause": "illegal move 'e5'", "move": 1, "players": None}
        for file in ("games.pgn", "second.pgn")
        for line in lines
    ]


def test_no_game_is_on_both_sides_of_the_split(tmp_path, source):
    summary = preprocess([source], tmp_path / "out", valid_share=0.5)
    train, valid = games_in(summary.folder), games_in(summary.folder, "valid")
    assert 30 < len(valid) == summary.valid_games == 100 - len(train) < 70
    assert not set(train) & set(valid)


def test_the_count_of_games_applies_after_duplicates(tmp_path, source):
    summary = preprocess([source], tmp_path / "out", filters=OPTIONS["filters"], valid_share=0)
    assert text_of(summary.folder) == lines_of(range(65))
    assert summary.duplicates == 20
    assert describe_shards(summary.folder)["filters"] == {"max_games": 65, "no_duplicates": True}


@pytest.mark.parametrize("workers", [2, 5])
def test_output_is_the_same_for_any_number_of_workers(source, out, unbroken, workers):
    preprocess([source], out, workers=workers, **REPLACING)
    assert contents(out) == unbroken


@pytest.mark.parametrize(
    "text", [b"", BAD.encode(), zstandard.compress(MIXED.encode())[:9]], ids=len
)
def test_a_failed_run_leaves_earlier_output_alone(source, out, text):
    before, games = contents(out), games_in(out)
    source.write_bytes(text)
    with pytest.raises(DataError, match=r"games\.pgn: (no usable game|truncated)"):
        preprocess([source], out, overwrite=True)
    assert (contents(out), games_in(out)) == (before, games)


def test_other_files_or_settings_are_refused_before_any_work(tmp_path, source, out):
    before, old = contents(out), tmp_path / "old.pgn"
    for files, options in [([source], {}), ([old, source], {}), ([old], OPTIONS)]:
        with pytest.raises(DataError, match=r"holds 30 games.*--append.*--overwrite"):
            preprocess(files, out, zstd=True, progress=pytest.fail, **options)
    with pytest.raises(DataError, match="either --append or --overwrite"):
        preprocess([source], out, append=True, overwrite=True)
    assert contents(out) == before
    (out / "manifest.json").write_text("{")
    with pytest.raises(DataError, match=r"manifest\.json: not valid JSON.*--overwrite"):
        preprocess([old], out, zstd=True)


def test_the_same_command_may_be_repeated_unless_its_games_have_changed(tmp_path, out):
    old = tmp_path / "old.pgn"
    assert preprocess([old], out, zstd=True).games == 30
    old.write_text(archive(range(30, 60)).replace("[Round", '[WhiteElo "1500"]\n[Round'))
    assert preprocess([old], out, zstd=True).games == 30  # Only their facts differ.
    before = contents(out)
    old.write_text(archive(range(30)))
    with pytest.raises(DataError, match="--overwrite"):
        preprocess([old], out, zstd=True)
    assert contents(out) == before
    assert len(games_in(out) + games_in(out, "valid")) == 30
    assert not (out / ".unfinished").exists()


def test_overwriting_leaves_nothing_of_the_old_shards(source, out, unbroken):
    preprocess([source], out, **REPLACING)
    assert contents(out) == unbroken
    assert [path.name for path in out.iterdir() if path.is_dir()] == []


def test_appending_adds_the_games_that_the_folder_lacks(tmp_path, source, caplog):
    (tmp_path / "old.pgn").write_text(archive(range(30)) + BAD)
    out = preprocess([tmp_path / "old.pgn"], tmp_path / "out", valid_share=0.3, append=True).folder
    source.write_text(archive(range(20, 60)) + BAD)
    summary = preprocess([source], out, zstd=True, append=True)
    assert (summary.earlier_games, summary.games, summary.duplicates) == (30, 30, 10)
    assert "Keeping the validation share" in caplog.text

    (tmp_path / "all.pgn").write_text(archive(range(60)) + BAD * 2)
    whole = preprocess([tmp_path / "all.pgn"], tmp_path / "whole", valid_share=0.3).folder
    assert all(games_in(out, split) == games_in(whole, split) for split in ("train", "valid"))
    ours, theirs = describe_shards(out), describe_shards(whole)
    assert all(ours[key] == theirs[key] for key in ("games", "positions", "valid_games", "skipped"))
    assert ours["inputs"] == ["old.pgn", "games.pgn"]
    assert len((out / "skipped.jsonl").read_text().splitlines()) == 2

    before = contents(out)
    assert preprocess([source], out, append=True).games == 0
    assert contents(out) == before
    assert [path.name for path in out.iterdir() if path.is_dir()] == []


def test_other_peoples_game_with_the_same_moves_is_a_new_one(tmp_path, source):
    source.write_text(pgn(WhiteElo=1200))
    preprocess([source], tmp_path / "out")
    source.write_text(pgn(WhiteElo=1200) + pgn(WhiteElo=1300))
    only_once = Filters(no_duplicates=True)
    assert preprocess([source], tmp_path / "out", append=True, filters=only_once).games == 0
    assert preprocess([source], tmp_path / "out", append=True).games == 1


def test_shards_of_the_first_format_can_be_appended_to(tmp_path, source, caplog):
    out = shutil.copytree(ROOT / "tests/fixtures/shards-v1", tmp_path / "v1")
    source.write_text(pgn(White="A", WhiteElo=1500) + pgn("1. d4 *", White="A"))
    summary = preprocess([source], out, filters=Filters(player="A"), append=True)
    assert (summary.games, summary.duplicates) == (1, 1)
    assert len(games_in(out) + games_in(out, "valid")) == 4
    preprocess([source], out, append=True)
    assert "had other filters: {'player': 'A'}" in caplog.text


def test_an_interrupted_append_leaves_the_old_games_and_resumes(tmp_path, source, out):
    before, twin = games_in(out), shutil.copytree(out, tmp_path / "twin")
    interrupt(source, out, after=25, append=True)
    assert games_in(out) == before
    steps = []
    preprocess([source], out, progress=steps.append, append=True, **OPTIONS)
    assert steps[0].games > 10
    assert contents(out) == contents(preprocess([source], twin, append=True, **OPTIONS).folder)


def test_lines_made_by_another_tool_are_not_replaced(tmp_path, source):
    (tmp_path / "train-00000.txt").write_text("theirs")
    with pytest.raises(DataError, match="would replace"):
        preprocess([source], tmp_path)
    assert (tmp_path / "train-00000.txt").read_text() == "theirs"


def test_a_second_command_on_the_folder_is_refused(source, out):
    with locked(out), pytest.raises(DataError, match="another deeppurple command"):
        preprocess([source], out)


def test_a_small_disk_gets_a_warning_that_points_to_zstd(source, out, monkeypatch, caplog):
    preprocess([source], out, overwrite=True)
    assert "--zstd" not in caplog.text
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2 * len(MIXED)))
    preprocess([source], out)
    assert "--zstd" in caplog.text


def interrupt(source, out, after=50, **options):
    def stop(progress):
        if progress.games > after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        preprocess([source], out, progress=stop, **OPTIONS, **options)


def test_a_rerun_does_only_what_is_left(tmp_path, source, unbroken):
    interrupt(source, tmp_path / "new")
    with pytest.raises(DataError, match="has not finished"):
        list_shards(tmp_path / "new", "train")
    steps = []
    preprocess([source], tmp_path / "new", progress=steps.append, **OPTIONS)
    assert steps[0].games > 30
    assert contents(tmp_path / "new") == unbroken


def test_a_run_that_another_version_began_resumes(tmp_path, source, unbroken):
    interrupt(source, tmp_path / "new")
    checkpoint = tmp_path / "new/.unfinished/checkpoint.json"
    state = json.loads(checkpoint.read_text())
    state["recipe"]["version"], state["tally"]["line"] = "1.1.0", 1  # Only 1.0 and 1.1 had these.
    checkpoint.write_text(json.dumps(state))
    steps = []
    preprocess([source], tmp_path / "new", progress=steps.append, **OPTIONS)
    assert steps[0].games > 30
    assert contents(tmp_path / "new") == unbroken


def test_a_changed_input_starts_again(source, out):
    interrupt(source, out, overwrite=True)
    source.write_text(archive(range(3)))
    assert preprocess([source], out, **REPLACING).games == 3


def assert_old_or_new_or_refused(out, before, unbroken):
    try:
        list_shards(out, "train")
    except DataError:
        assert (out / ".unfinished/manifest.json").exists()  # The new output is whole.
    else:
        assert contents(out) in (before, unbroken)


def test_a_disk_that_fills_at_any_step_loses_nothing(tmp_path, source, out, unbroken, monkeypatch):
    before, replace = contents(out), Path.replace
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for step in itertools.count():
        steps_left = iter(range(step))

        def replace_while_there_is_room(path, target, steps_left=steps_left):
            if next(steps_left, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return replace(path, target)

        folder = shutil.copytree(out, tmp_path / str(step))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_while_there_is_room)
            try:
                preprocess([source], folder, **REPLACING)
                break
            except DataError as error:
                assert os.strerror(errno.ENOSPC) in str(error)
        assert_old_or_new_or_refused(folder, before, unbroken)
        preprocess([source], folder, **REPLACING)
        assert contents(folder) == unbroken
    assert step > 20


DOOMED_RUN = """
import os, signal, sys, threading, time
from deeppurple.corpus.preprocess import Filters, preprocess
from tests.pgn_support import shrink

def doom(progress):
    threading.Timer(float(sys.argv[3]), os.kill, (os.getpid(), signal.SIGKILL)).start()
    time.sleep(0.002)

shrink()
filters = Filters(no_duplicates=True, max_games=65)
preprocess([sys.argv[1]], sys.argv[2], filters=filters, valid_share=0.3, progress=doom,
           overwrite=True)
time.sleep(10)  # A quick machine may finish before the timer.
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_kill_9_at_random_moments_gives_the_bytes_of_an_unbroken_run(source, out, unbroken):
    before, chooser = contents(out), random.Random(0)
    for _ in range(3):
        command = [sys.executable, "-c", DOOMED_RUN, source, out, str(chooser.uniform(0, 0.03))]
        assert subprocess.run(command, cwd=ROOT).returncode == -signal.SIGKILL
        assert_old_or_new_or_refused(out, before, unbroken)
    preprocess([source], out, **REPLACING)
    assert contents(out) == unbroken
