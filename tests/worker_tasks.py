"""Tasks that workers can import."""

import os
import signal
import time
from pathlib import Path

from filelock import FileLock

from deeppurple.errors import DataError


def refuse_three(task):
    if task == 3:
        raise DataError("not three")
    return task


def die(_):
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def die_once(marker, task):
    if task == 3 and not marker.exists():
        marker.touch()
        die(task)
    return task


def hold_lock(path):
    with FileLock(path):
        Path(path).with_suffix(".held").touch()
        time.sleep(120)


def render_or_die_once(marker, *arguments):
    from deeppurple.corpus.preprocess import _render

    die_once(marker, 3)
    return _render(*arguments)


def ray_node_once_two_have_come(folder, _):
    import ray

    node = ray.get_runtime_context().get_node_id()
    (folder / node).touch()
    deadline = time.monotonic() + 60
    while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    return node
