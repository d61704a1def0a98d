"""The curves of every log on disk."""

import functools
import math
import time
from pathlib import Path

from starlette.routing import Route

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.catalog import Catalog, Stamp, stamp
from deeppurple.frontends.web.limits import MAX_POINTS, MAX_RUNS
from deeppurple.frontends.web.messages import Json
from deeppurple.frontends.web.routing import get
from deeppurple.inference.card import CARD, METRICS
from deeppurple.inference.metrics import Log
from deeppurple.inference.stages import Stage, read_stages

_CURVES = (
    *("loss", "valid_loss", "accuracy", "valid_accuracy"),
    *("policy_loss", "value_loss", "mcts_vs_greedy", "net_vs_greedy", "elo"),
)
_PATIENCE = 3
_SHORTEST_SILENCE = 30  # In seconds, as is the next.
_LONGEST_START = 150  # A run may read its data or validate for this long without writing a row.


def routes(catalog: Catalog) -> list[Route]:
    return [get("/api/training", functools.partial(runs, catalog))]


def runs(catalog: Catalog) -> Json:
    """List the user's runs, the latest first, and then the shipped nets."""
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
    age, card = round(time.time() - written[0] / 1e9), stamp(folder / CARD)
    stages = _stages(folder, written, card)
    has_new_card = card is not None and card[0] >= written[0]
    return {"name": name, "age": age, "state": _state(stages, age, has_new_card), **stages}


def _state(stage: Json, age: int, has_new_card: bool) -> str:
    """Tell whether a run is "training", has "finished", or has "stopped" before its end.

    A fit writes its card last. Self-play writes one after every generation, so it has finished
    once its log has been silent for several times as long as its latest rows took.
    """
    curves = stage["curves"] or {}
    seconds = [point[1] for point in next(iter(curves.values()), [])[-2:]]
    pause = _PATIENCE * (seconds[-1] - seconds[0]) if seconds else 0
    if has_new_card and ("policy_loss" not in curves or age > max(pause, _SHORTEST_SILENCE)):
        return "finished"
    return "training" if age <= max(pause, _LONGEST_START) else "stopped"


@functools.lru_cache(2 * MAX_RUNS)
def _stages(folder: Path, *_: Stamp) -> Json:
    """Describe the last stage, and under `earlier` those before it."""
    try:
        *earlier, last = map(_stage, read_stages(folder))
    except DeepPurpleError as error:
        return {"curves": {}, "error": str(error)}
    return last | {"earlier": earlier}


def _stage(stage: Stage) -> Json:
    facts = {name: value for name, value in stage._asdict().items() if name != "log"}
    return facts | (_curves(stage.log) if stage.log else {"curves": None})


def _curves(log: Log) -> Json:
    """A curve is a list of [positions, seconds, value]. Its gaps are where it was not a number."""
    curves, gaps = {}, {}
    for name in _CURVES:
        points = [[row.get(key) for key in ("positions", "seconds", name)] for row in log.rows]
        if points := [point for point in points if None not in point]:
            curves[name] = _thinned(points)
        if places := log.not_finite.get(name):
            gaps[name] = _thinned([log.rows[place].get("positions", 0) for place in places])
    return {"curves": curves, "gaps": gaps, "cut_short": log.cut_short}


def _thinned(points: list) -> list:
    return points[:: -math.ceil(len(points) / MAX_POINTS)][::-1]
