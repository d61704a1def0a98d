import errno
import os
import subprocess
import time
from pathlib import Path

import pytest

from deeppurple.errors import DataError
from deeppurple.files import check_outputs, write_bytes, writing
from tests.support import COMMAND


@pytest.fixture
def open_elsewhere(monkeypatch):
    """Makes `os.replace` fail so many times, as on Windows while a reader has the file open."""
    refusals, replace = [0], os.replace

    def refusing(source, target):
        if refusals[0]:
            refusals[0] -= 1
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    return refusals


def test_a_write_waits_for_a_reader_but_not_for_ever(tmp_path, open_elsewhere):
    open_elsewhere[0] = 5
    write_bytes(tmp_path / "log", b"first")
    open_elsewhere[0] = 1000
    with pytest.raises(DataError, match="log: cannot write: Permission denied"):
        write_bytes(tmp_path / "log", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_only_an_error_that_names_no_file_is_given_one(tmp_path):
    with pytest.raises(DataError, match="big: cannot write: File too large"):  # noqa: SIM117
        with writing(tmp_path / "big"):
            raise OSError(errno.EFBIG, "File too large")
    with pytest.raises(FileNotFoundError, match="other"), writing(tmp_path / "big"):
        (tmp_path / "other").read_bytes()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_redirected_output_that_does_not_fit_is_named():
    with Path("/dev/full").open("w") as full:
        said = subprocess.run([*COMMAND, "--version"], stdout=full, stderr=subprocess.PIPE).stderr
    assert said.startswith(b"error: standard output: cannot write: No space")


def test_an_output_replaces_a_file_only_when_asked(tmp_path):
    old = tmp_path / "old.pgn"
    old.write_text("kept")
    check_outputs([tmp_path / "new.pgn", None])
    with pytest.raises(DataError, match=r"old\.pgn: already exists; add --overwrite"):
        check_outputs([old])
    check_outputs([old], overwrite=True)


def test_an_output_never_replaces_an_input_or_another_output(tmp_path):
    source, link = tmp_path / "games.pgn", tmp_path / "link.pgn"
    source.write_text("kept")
    link.hardlink_to(source)
    with pytest.raises(DataError, match="is also an input"):
        check_outputs([link], [source], overwrite=True)
    with pytest.raises(DataError, match="named for two outputs"):
        check_outputs([tmp_path / "a", tmp_path / "a"], overwrite=True)
