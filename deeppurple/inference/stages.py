"""The stages that trained a net, and the log of each.

metrics.jsonl is the last stage's log. Stage N before it keeps its own as metrics-N.jsonl.
"""

import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deeppurple.errors import DeepPurpleError
from deeppurple.files import read_json, write_bytes
from deeppurple.inference.card import CARD, METRICS, MODEL_FORMAT
from deeppurple.inference.metrics import Log, read_log
from deeppurple.inference.migrations import stages_in_checkpoint, with_kind_and_teacher
from deeppurple.inference.model import ROLES

_UNREADABLE = (DeepPurpleError, OSError, EOFError, zipfile.BadZipFile)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)
_COUNTS = ("generation", "games", "examples", "simulations", "step", "positions")
_RUNNING = (*_COUNTS, "seconds", "cpu_seconds", "elo")


class Stage(NamedTuple):
    command: str
    kind: str | None  # A value net's first stages may have trained a policy net.
    teacher: bool | None  # Whether a net made its training targets; None if that is not known.
    games: int | None  # How many it learnt from. This tells one set of data from another.
    positions: int
    seconds: float
    log: Log | None  # None if it was not kept.


def read_stages(folder: Path) -> list[Stage]:
    """Return a net's stages, oldest first. Only the last one's log has to exist."""
    log = read_log(folder)
    positions, seconds = (_latest(log, name) for name in ("positions", "seconds"))
    for describe in (_from_checkpoint, _from_card):
        try:
            kind, (*earlier, last) = describe(folder)
            stages = [_earlier(folder, n, entry, kind) for n, entry in enumerate(earlier, 1)]
            return [*stages, Stage(*_described(last, kind), int(positions), seconds, log)]
        except _UNREADABLE + _MALFORMED:
            continue  # The curves are worth showing even if the stages cannot be read.
    return [Stage("", None, None, None, int(positions), seconds, log)]


def selfplay_log(folder: Path) -> Log:
    """Join the logs of a net's stages into one, as if they had been a single run.

    Each stage counts from zero and rates the net that it starts from 0, so the totals and the Elo
    of the stages before it are added. If a stage's log is missing, the joined log starts after it.
    """
    logs: list[Log] = []
    for stage in read_stages(folder):
        logs = [*logs, stage.log] if stage.log else []
    whole, before = Log([], {}, logs[-1].cut_short), dict.fromkeys(_RUNNING, 0.0)
    for log in logs:
        for name, places in log.not_finite.items():
            whole.not_finite.setdefault(name, []).extend(len(whole.rows) + at for at in places)
        for row in log.rows:
            whole.rows.append({name: row[name] + before.get(name, 0) for name in row})
        before = {name: _latest(whole, name) for name in _RUNNING}
    return whole


def inherit_logs(parent: Path, stages: int, out: Path) -> None:
    """Copy the parent's logs into `out`. `stages` is how many stages trained the parent."""
    out.mkdir(parents=True, exist_ok=True)
    for number in range(1, stages + 1):
        source = parent / METRICS if number == stages else _log_path(parent, number)
        if source.is_file():
            write_bytes(_log_path(out, number), source.read_bytes())


def _log_path(folder: Path, number: int) -> Path:
    return folder / f"metrics-{number}.jsonl"


def _from_checkpoint(folder: Path) -> tuple[str | None, list[dict[str, Any]]]:
    """Until a run ends, its folder has no card, or the card of the net that it will replace."""
    with np.load(folder / "checkpoint.npz", allow_pickle=False) as stored:
        return stages_in_checkpoint(json.loads(stored["state"].tobytes()))


def _from_card(folder: Path) -> tuple[str | None, list[dict[str, Any]]]:
    card = read_json(folder / CARD, MODEL_FORMAT)
    return card["kind"], card["training"]


def _earlier(folder: Path, number: int, entry: dict[str, Any], kind: str | None) -> Stage:
    positions = int(entry["positions"])
    try:
        log: Log | None = read_log(_log_path(folder, number))
    except DeepPurpleError:
        log = None
    if log and _latest(log, "positions") != positions:
        log = None  # It was left by an earlier net in this folder.
    return Stage(*_described(entry, kind), positions, int(entry.get("seconds", 0)), log)


def _described(entry: dict[str, Any], kind: str | None) -> tuple[str, str | None, bool, int | None]:
    entry = with_kind_and_teacher(entry, kind)
    games = int(data["games"]) if isinstance(data := entry.get("data"), dict) else None
    return (
        entry["command"],
        entry["kind"] if entry["kind"] in ROLES else None,
        entry["teacher"],
        games,
    )


def _latest(log: Log, name: str) -> float:
    return next((row[name] for row in reversed(log.rows) if name in row), 0)
