import itertools
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from filelock import FileLock

from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.workers import start_workers
from tests.support import heed_ctrl_c
from tests.worker_tasks import die, die_once, refuse_three

KINDS = [{"count": 1}, {"count": 3, "threads": True}, {"count": 2}]


@pytest.mark.parametrize("kind", KINDS)
def test_results_come_in_order_from_a_few_tasks_ahead(kind):
    tasks = itertools.count()
    with start_workers(**kind) as pool:
        results = pool.map(str, pool.map(partial(pow, 2), tasks))
        assert list(itertools.islice(results, 30)) == [str(2**n) for n in range(30)]
    assert next(tasks) <= 40


@pytest.mark.parametrize("kind", KINDS)
def test_an_error_comes_after_the_results_before_it(kind):
    with start_workers(**kind) as pool:
        for function, tasks in [(refuse_three, range(9)), (abs, map(refuse_three, range(9)))]:
            results = []
            with pytest.raises(DataError, match="three"):
                results.extend(pool.map(function, tasks))
            assert results == [0, 1, 2]


def test_a_killed_worker_loses_nothing(tmp_path):
    with start_workers(2) as pool:
        assert list(pool.map(partial(die_once, tmp_path / "died"), range(9))) == list(range(9))
    assert (tmp_path / "died").exists()


def test_a_task_that_kills_every_worker_is_an_error():
    with start_workers(2) as pool, pytest.raises(DeepPurpleError, match="died 4 times"):
        list(pool.map(die, [0]))


SHORT_OF_TOOLS = """
import sys
from deeppurple.workers import start_workers
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.sendto") and print(event))
with start_workers(2) as pool:
    print(next(pool.map(abs, range(-1, -99, -1))))
"""


def test_workers_stop_quietly_without_pgrep_and_leave_nothing_behind(tmp_path):
    folders = dict.fromkeys(("PATH", "HOME", "TMPDIR"), str(tmp_path))
    command, root = [sys.executable, "-c", SHORT_OF_TOOLS], Path(__file__).parents[1]
    finished = subprocess.run(command, cwd=root, env=os.environ | folders, capture_output=True)
    assert (finished.returncode, finished.stdout.split(), finished.stderr) == (0, [b"1"], b"")
    assert not list(tmp_path.iterdir())


BUSY_PARENT = """
import sys
from deeppurple.workers import start_workers
from tests.support import heed_ctrl_c
from tests.worker_tasks import hold_lock
with start_workers(2) as pool:
    list(pool.map(hold_lock, sys.argv[1:]))
"""


@pytest.mark.parametrize("ending", ["kill", "interrupt"])
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_busy_workers_die_with_their_parent(tmp_path, ending):
    locks = [tmp_path / "first", tmp_path / "second"]
    command = [sys.executable, "-c", BUSY_PARENT, *locks]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], preexec_fn=heed_ctrl_c) as parent:
        while parent.poll() is None and not all(x.with_suffix(".held").exists() for x in locks):
            time.sleep(0.05)
        assert parent.poll() is None
        os.kill(parent.pid, signal.SIGKILL if ending == "kill" else signal.SIGINT)
        parent.wait(30)
    for lock in locks:
        with FileLock(lock, timeout=30):  # Only the death of its holder frees it.
            pass
