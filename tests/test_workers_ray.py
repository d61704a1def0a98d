import importlib.util
import socket
import subprocess
import sys

import pytest
from platformdirs import user_cache_dir

from deeppurple.corpus.preprocess import preprocess
from deeppurple.errors import DeepPurpleError
from deeppurple.workers import start_workers
from tests.pgn_support import archive, contents, pgn
from tests.ray_cluster import two_nodes
from tests.support import assert_refused, run

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray")

DRIVER = """
import sys
from functools import partial
from pathlib import Path

import pytest

from deeppurple.cli import main
from deeppurple.corpus import preprocess
from deeppurple.errors import DataError
from deeppurple.workers import start_workers
from tests import worker_tasks as tasks

with start_workers(ray=sys.argv[1]) as pool:
    nodes = pool.map(partial(tasks.ray_node_once_two_have_come, Path("nodes").resolve()), [0, 1])
    assert pool.count == len(set(nodes)) == 2
    with pytest.raises(DataError, match="^not three$"):
        list(pool.map(tasks.refuse_three, [3]))
    preprocess._render = partial(tasks.render_or_die_once, Path("died").resolve())
    main(["preprocess", "games.pgn", "--out", "ray", "--ray", sys.argv[1]])
"""


def test_two_nodes_give_the_local_shards_though_a_worker_is_killed(tmp_path):
    (tmp_path / "games.pgn").write_text((archive(range(50)) + pgn("1. e5 *")) * 200)
    (tmp_path / "nodes").mkdir()
    (home := tmp_path / "home").mkdir()
    local = preprocess([tmp_path / "games.pgn"], tmp_path / "local").folder
    with two_nodes() as (address, environment):
        command = [sys.executable, "-c", DRIVER, address]
        folders = {"HOME": str(home), "TMPDIR": str(home), "XDG_CACHE_HOME": user_cache_dir()}
        subprocess.run(command, cwd=tmp_path, env=environment | folders, check=True, timeout=600)
    assert not list(home.iterdir())
    assert (tmp_path / "died").exists()
    assert contents(tmp_path / "ray") == contents(local)


def test_no_cluster_is_ever_started(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)  # So that a fault here could not start one.
    with pytest.raises(DeepPurpleError, match="running cluster"), start_workers(ray="local"):
        pass


def test_an_address_where_nothing_listens_is_refused(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        finished = run("preprocess", "-", "--ray", address, cwd=tmp_path)
    assert_refused(finished, address, "cannot join a Ray cluster")
