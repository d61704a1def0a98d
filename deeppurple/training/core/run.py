"""What every training run shares: the loop, and the checkpoint that resumes it."""

import json
import os
import time
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from deeppurple.errors import DeepPurpleError, TrainingError
from deeppurple.files import atomic, check_format, read_json, write_bytes
from deeppurple.inference.card import CARD
from deeppurple.inference.metrics import METRICS_FORMAT

Examples = dict[str, np.ndarray]
Metrics = dict[str, float]
DIVERGED = "the loss is no longer a number; the last checkpoint is intact"


class Run(ABC):
    """Training goes in rounds: some steps, a validation, a row of the log and a checkpoint."""

    learner: Any  # Its `learn(examples, rate_share)` takes a step, and returns Metrics.
    tally: Any  # Counts `step`, `positions`, `seconds` and `cpu_seconds`. Each row has it all.
    rows: list[Metrics]

    def __init__(self) -> None:
        self.steps: list[Metrics] = []  # Of this round.
        self.restart_clocks()

    def train(self) -> None:
        while not self.is_finished():
            self.steps = []
            for examples in self.round():
                self.steps.append(self.learner.learn(examples, self.rate_share()))
                self.tally.step += 1
                self.tally.positions += len(examples["planes"])
                self.read_clocks()
            metrics = mean_of(self.steps) | self.validate()
            self.read_clocks()
            row = vars(self.tally) | metrics
            self.rows.append({name: round(one, 5) for name, one in row.items()})
            self.save()
            self.read_clocks()

    @abstractmethod
    def is_finished(self) -> bool: ...

    @abstractmethod
    def round(self) -> Iterator[Examples]:
        """The batches of the next round: one at least."""

    @abstractmethod
    def rate_share(self) -> float:
        """Of the peak learning rate, for the next step."""

    @abstractmethod
    def validate(self) -> Metrics: ...

    @abstractmethod
    def save(self) -> None: ...

    def read_clocks(self) -> None:
        """Charge the tally with the time since the last reading."""
        wall, cpu = self.wall_read_at, self.cpu_read_at
        self.restart_clocks()
        self.tally.seconds += self.wall_read_at - wall
        self.tally.cpu_seconds += self.cpu_read_at - cpu

    def restart_clocks(self) -> None:
        self.wall_read_at: float = time.perf_counter()
        self.cpu_read_at: float = time.process_time()


def mean_of(steps: list[Metrics]) -> Metrics:
    return {name: sum(step[name] for step in steps) / len(steps) for name in steps[0]}


CHECKPOINT = "checkpoint.npz"
CHECKPOINT_FORMAT = 1
STARTED = "started.json"  # A run that has no checkpoint yet. Any checkpoint beside it is older.


def is_chief() -> bool:
    """Whether this is the one worker of any cluster in TF_CONFIG that writes files."""
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        leader = "chief" if "chief" in config.get("cluster", {}) else "worker"
        task = config.get("task", {})
        return task.get("type", leader) == leader and int(task.get("index", 0)) == 0
    except (ValueError, TypeError, AttributeError) as cause:
        raise TrainingError(f"TF_CONFIG does not describe a cluster: {cause}") from cause


def must_resume(out: Path, resume: bool, overwrite: bool) -> bool:
    """Whether to go on from the checkpoint in `out`, or to start anew. Nothing is replaced unasked.

    A run that was killed before its first checkpoint resumes from nothing, even if it was to
    overwrite a run that has one.
    """
    is_finished = (out / CARD).exists()
    is_taken = is_finished or (out / CHECKPOINT).exists()
    if is_taken and not (resume or overwrite) and is_chief():
        refuse_to_replace(out, "a trained model" if is_finished else "an unfinished fit")
    return is_taken and resume and not (out / STARTED).exists()


def refuse_to_replace(out: Path, found: str) -> NoReturn:
    raise TrainingError(f"{out}: holds {found}; pass --resume, --overwrite or another --out")


@contextmanager
def starting(out: Path, flags: dict[str, Any]) -> Iterator[None]:
    """Note at once that a new run has begun. One that is refused in this block never did."""
    if not is_chief():
        yield
        return
    path = out / STARTED
    before = path.read_bytes() if path.exists() else None
    note = json.dumps({"format": CHECKPOINT_FORMAT, "flags": flags}, default=str)
    write_bytes(path, note.encode())
    try:
        yield
    except DeepPurpleError:
        if before is None:
            path.unlink()
        else:
            write_bytes(path, before)
        raise


def flags_started_with(out: Path) -> dict[str, Any]:
    """Those of a run that was stopped before its first checkpoint, if there is one."""
    path = out / STARTED
    flags = read_json(path, CHECKPOINT_FORMAT, TrainingError).get("flags") if path.exists() else {}
    if not isinstance(flags, dict):
        raise TrainingError(f"{path}: 'flags' is missing")
    return flags


def save_checkpoint(path: Path, state: dict[str, Any], arrays: list[np.ndarray]) -> None:
    """`state` is anything that JSON can hold. Arrays that hold a NaN are refused."""
    if not all(np.isfinite(array).all() for array in arrays):
        raise TrainingError("the weights are no longer numbers; the last checkpoint is intact")
    text = json.dumps({"format": CHECKPOINT_FORMAT, **state})
    with atomic(path) as scratch:
        np.savez(scratch, *arrays, state=np.frombuffer(text.encode(), np.uint8))
    path.with_name(STARTED).unlink(missing_ok=True)


def load_checkpoint(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            state = json.loads(stored["state"].tobytes())
            check_format(path, state.pop("format", None), CHECKPOINT_FORMAT, TrainingError)
            return state, [stored[f"arr_{index}"] for index in range(len(stored.files) - 1)]
    except FileNotFoundError:
        raise TrainingError(f"{path}: no checkpoint to resume from") from None
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as cause:
        raise TrainingError(f"{path}: the checkpoint is corrupt or truncated: {cause}") from cause


def write_metrics(path: Path, rows: list[dict[str, float]]) -> None:
    """One JSON object a line. Rewritten whole, so a reader never meets half a line."""
    lines = (json.dumps({"format": METRICS_FORMAT, **row}) + "\n" for row in rows)
    write_bytes(path, "".join(lines).encode())
