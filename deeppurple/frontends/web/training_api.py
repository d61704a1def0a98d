"""The curves of every log on disk."""

import functools
import math
import time
from pathlib import Path

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.catalog import Catalog, Stamp, stamp
from deeppurple.frontends.web.limits import MAX_POINTS, MAX_RUNS
from deeppurple.frontends.web.messages import Json
from deeppurple.inference.metrics import read_metrics
from deeppurple.inference.model import METRICS

_CURVES = (
    *("loss", "valid_loss", "accuracy", "valid_accuracy"),
    *("policy_loss", "value_loss", "mcts_vs_greedy", "net_vs_greedy", "elo"),
)


def runs(catalog: Catalog) -> Json:
    """The user's runs, the latest first, and then the shipped nets."""
    logs = [
        (written, name, folder)
        for name, folder in catalog.logs().items()
        if (written := stamp(folder / METRICS))
    ]
    own = [log for log in logs if log[1].split("/")[0] == "runs"]
    return {
        "runs": [_run(*log) for log in sorted(own, reverse=True)[:MAX_RUNS]],
        "shipped": [_run(*log) for log in logs if log not in own],
    }


def _run(written: tuple[int, int], name: str, folder: Path) -> Json:
    return {"name": name, "age": round(time.time() - written[0] / 1e9), **_log(folder, written)}


@functools.lru_cache(2 * MAX_RUNS)
def _log(folder: Path, _: Stamp) -> Json:
    """Each curve is a list of [positions, seconds, value]."""
    try:
        rows = read_metrics(folder)
    except DeepPurpleError as error:
        return {"curves": {}, "error": str(error)}
    curves = {}
    for name in _CURVES:
        points = [[row.get(column) for column in ("positions", "seconds", name)] for row in rows]
        if points := [point for point in points if None not in point]:
            curves[name] = points[:: -math.ceil(len(points) / MAX_POINTS)][::-1]
    return {"curves": curves}
