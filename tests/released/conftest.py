import logging
import shlex

import pytest

from deeppurple import cli


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Checkpoints name their data and their teacher by relative paths."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command line, and returns what it printed."""
    log = logging.getLogger("deeppurple")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", log.propagate)
    level = log.level

    def run(line):
        with pytest.raises(SystemExit) as ending:
            cli.main(shlex.split(line))
        printed = capsys.readouterr()
        assert not ending.value.code, printed.err
        return printed.out

    yield run
    log.setLevel(level)
