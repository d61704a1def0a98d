"""What every kind of training shares: its spec, its checkpoint, resuming, and the loop."""

import dataclasses
import json
import math
import os
import shlex
import time
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec
import numpy as np

from deeppurple.errors import TrainingError
from deeppurple.files import as_record, atomic, check_format, write_bytes
from deeppurple.inference.card import CARD, METRICS, StageCard
from deeppurple.inference.metrics import METRICS_FORMAT
from deeppurple.training import migrations

CHECKPOINT, CHECKPOINT_FORMAT = "checkpoint.npz", 2
DIVERGED = "the loss is no longer a number; the last checkpoint is intact"
_BUDGET_FLAGS = ("minutes", "epochs", "generations", "cpu_minutes")

Examples = dict[str, np.ndarray]
Metrics = dict[str, float]
Flags = Mapping[str, Any]  # A command's flags, by their Python names. None means "not given".


class Trainable(Protocol):
    """A net with its optimiser. The Keras nets and the NNUE each have one."""

    compute: str  # The type of number that it computes in.

    def learn(self, examples: Examples, rate_share: float = 1.0) -> Metrics:
        """Take one step, at this share of the peak learning rate."""

    def assess(self, batches: Iterable[Examples]) -> Metrics:
        """Return the mean metrics of the batches, without learning from them."""

    def agree(self, *numbers: float) -> list[float]:
        """Return the mean of each number over all the workers of a cluster."""

    def variables(self) -> list[np.ndarray]:
        """Return copies of the weights and of the optimiser's state."""

    def restore(self, arrays: list[np.ndarray]) -> None:
        """Take back what `variables` returned. Raise ValueError if it does not fit."""


class RunProgress(NamedTuple):
    """How far one stage of a run has come. A `progress` function gets these."""

    stage: str  # The kind of net that is learning, or "preprocess", "labels" or "match".
    share: float  # From 0 to 1.
    seconds_left: float = 0.0
    positions: int = 0
    metrics: Metrics | None = None  # A net's recent loss and accuracy, and its last validation.


Reporter = Callable[[RunProgress], None]


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    """Everything that decides a run's result, with the defaults filled in.

    `fit`, self-play, `improve` and `train` each add their own fields. A spec is stored before the
    run's first step, so the names of its fields are keys in users' files.
    """

    minutes: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_positive(vars(self))

    def flags(self) -> Flags:
        """The value that each flag has in this run."""
        return vars(self)


Spec = TypeVar("Spec", bound=RunSpec)


def resume(spec: Spec, out: Path, flags: Flags) -> Spec:
    """Return the spec to go on with, when a stored run is resumed with these flags.

    A new budget replaces the old one, and the shards may have moved. Any other flag must have the
    value that the run began with.
    """
    given, began_with = only_given(flags), spec.flags()
    changes = {name: given.pop(name) for name in (*_BUDGET_FLAGS, "data") if name in given}
    for name, value in given.items():
        if value != (before := began_with.get(name, value)):
            began = "without it" if before in (None, ()) else f"with {_flag_text(name, before)}"
            raise TrainingError(
                f"{out}: --resume cannot take {_flag_text(name, value)}, because this run began "
                f"{began}; drop it, or start anew with --overwrite or another --out"
            )
    if "data" in changes:
        changes["data"] = str(changes["data"])
    if changes.keys() & _BUDGET_FLAGS:
        changes = dict.fromkeys(vars(spec).keys() & _BUDGET_FLAGS) | changes
    return dataclasses.replace(spec, **changes)


def must_resume(out: Path, resume: bool, overwrite: bool) -> bool:
    """Return whether to go on with the run in `out`. Refuse to replace one unasked."""
    is_finished = (out / CARD).exists()
    is_taken = is_finished or (out / CHECKPOINT).exists()
    if is_taken and not (resume or overwrite) and is_chief():
        found = "a trained model" if is_finished else "an unfinished fit"
        raise TrainingError(f"{out}: holds {found}; pass --resume, --overwrite or another --out")
    return is_taken and resume


def only_given(flags: Flags) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def check_positive(flags: Flags) -> None:
    for name, number in only_given(flags).items():
        if name in (*_BUDGET_FLAGS, "rate") and not 0 < number < math.inf:
            raise TrainingError(f"{name} must be a positive number, not {number}")


def command_line(command: str, flags: Flags) -> str:
    """The command that a card shows. It is only for people: nothing reads it back."""
    words = (_flag_text(name, value) for name, value in only_given(flags).items())
    return " ".join(["deeppurple", command, *words])


def _flag_text(name: str, value: object) -> str:
    """A flag as it is typed. An absolute path loses its folders, since cards get shared."""
    flag = "from" if name == "start_from" else name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if isinstance(value, tuple):
        return f"{name} {', '.join(value)}"
    shown = f"{value:g}" if isinstance(value, float) else str(value)
    return f"--{flag} {shlex.quote(Path(shown).name if Path(shown).is_absolute() else shown)}"


def is_chief() -> bool:
    """Whether this process writes the files. In a cluster (TF_CONFIG), only one worker does."""
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        leader = "chief" if "chief" in config.get("cluster", {}) else "worker"
        task = config.get("task", {})
        return task.get("type", leader) == leader and int(task.get("index", 0)) == 0
    except (ValueError, TypeError, AttributeError) as cause:
        raise TrainingError(f"TF_CONFIG does not describe a cluster: {cause}") from cause


@dataclass
class RunTally:
    """What a run has spent. The names are keys in checkpoints and in the log."""

    step: int = 0
    positions: int = 0  # Learnt from, counting repeats.
    seconds: float = 0.0
    cpu_seconds: float = 0.0


Counts = TypeVar("Counts", bound=RunTally)


@dataclass
class Checkpoint(Generic[Spec, Counts]):
    """All that a run needs to go on as if it had never stopped."""

    spec: Spec
    tally: Counts
    rows: list[dict[str, int | float]]  # The log.
    arrays: list[np.ndarray] = dataclasses.field(default_factory=list)


def load_checkpoint(out: Path, kind: type[Checkpoint[Spec, Counts]]) -> Checkpoint[Spec, Counts]:
    path = out / CHECKPOINT
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            state = json.loads(stored["state"].tobytes())
            arrays = [stored[f"arr_{index}"] for index in range(len(stored.files) - 1)]
        check_format(path, state["format"], CHECKPOINT_FORMAT, TrainingError)
        state, arrays = migrations.upgraded_checkpoint(state, arrays)
    except FileNotFoundError:
        raise TrainingError(f"{path}: no checkpoint to resume from") from None
    except (
        *(OSError, EOFError, RuntimeError, zipfile.BadZipFile),
        *(ValueError, LookupError, TypeError, AttributeError),
    ) as cause:
        raise TrainingError(f"{path}: the checkpoint is corrupt or truncated: {cause}") from cause
    return dataclasses.replace(as_record(path, state, kind, TrainingError), arrays=arrays)


class TrainingRun(ABC, Generic[Spec, Counts]):
    """The one training loop. It goes in rounds: some steps, a validation, a row of the log and
    a checkpoint. A subclass says what to learn from, how fast, and when to stop."""

    learner: Trainable

    def __init__(self, spec: Spec, tally: Counts, out: Path) -> None:
        self.spec, self.tally, self.out = spec, tally, out
        self.rows: list[Metrics] = []  # The log.
        self.steps: list[Metrics] = []  # The metrics of each step of this round.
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
            self.rows.append({name: round(value, 5) for name, value in row.items()})
            self.save()
            self.read_clocks()

    @abstractmethod
    def is_finished(self) -> bool: ...

    @abstractmethod
    def round(self) -> Iterator[Examples]:
        """Yield the batches of the next round. There is at least one."""

    @abstractmethod
    def rate_share(self) -> float:
        """The learning rate of the next step, as a share of the peak rate."""

    @abstractmethod
    def validate(self) -> Metrics: ...

    @abstractmethod
    def stages(self) -> list[StageCard]:
        """The stages of training so far, as the card lists them. This run is the last."""

    def arrays(self) -> list[np.ndarray]:
        """The arrays to keep in a checkpoint."""
        return self.learner.variables()

    def restore_arrays(self, arrays: list[np.ndarray]) -> None:
        self.learner.restore(arrays)

    def save(self) -> None:
        """Write the checkpoint and then the log, each of them whole or not at all."""
        if not is_chief():
            return
        arrays = self.arrays()
        if not all(np.isfinite(array).all() for array in arrays):
            raise TrainingError("the weights are no longer numbers; the last checkpoint is intact")
        state = {"spec": self.spec, "tally": self.tally, "rows": self.rows}
        state |= {"format": CHECKPOINT_FORMAT, "training": self.stages()}
        text = json.dumps(state, default=msgspec.to_builtins)
        with atomic(self.out / CHECKPOINT) as scratch:
            np.savez(scratch, *arrays, state=np.frombuffer(text.encode(), np.uint8))
        (self.out / migrations.STARTED).unlink(missing_ok=True)
        self.write_log()

    def write_log(self) -> None:
        lines = (json.dumps({"format": METRICS_FORMAT, **row}) + "\n" for row in self.rows)
        write_bytes(self.out / METRICS, "".join(lines).encode())

    def restore(self, checkpoint: Checkpoint[Spec, Counts]) -> None:
        self.tally, self.rows = checkpoint.tally, checkpoint.rows
        try:
            self.restore_arrays(checkpoint.arrays)
        except (ValueError, TypeError) as cause:
            raise TrainingError(f"{self.out / CHECKPOINT}: does not fit its own net") from cause

    def read_clocks(self) -> None:
        """Add the time since the last reading to the tally."""
        wall, cpu = self.wall_read_at, self.cpu_read_at
        self.restart_clocks()
        self.tally.seconds += self.wall_read_at - wall
        self.tally.cpu_seconds += self.cpu_read_at - cpu

    def restart_clocks(self) -> None:
        self.wall_read_at: float = time.perf_counter()
        self.cpu_read_at: float = time.process_time()


def mean_of(steps: list[Metrics]) -> Metrics:
    return {name: sum(step[name] for step in steps) / len(steps) for name in steps[0]}
