"""`deeppurple fit`: from a folder of shards to a model folder.

`fit` makes or resumes the run's spec, and `FitRun` trains by it. What depends on the kind of net
is in a subclass: see keras_run.py for the policy and value CNNs.
"""

import contextlib
import dataclasses
import logging
import math
import time
import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np

from deeppurple.corpus.dataset.batches import sample, shuffled
from deeppurple.corpus.dataset.cache import Split, open_cache
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT, moves_of
from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.corpus.shards.reader import describe_shards
from deeppurple.errors import DataError, TrainingError
from deeppurple.files import locked
from deeppurple.games.chess.features.board2array import RATED
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import Card, EncoderCard, StageCard
from deeppurple.inference.model import PREDICTOR
from deeppurple.inference.nnue import TACTICIAN
from deeppurple.inference.stages import inherit_logs
from deeppurple.places import RUNS, SHARDS, usable_cores
from deeppurple.training import migrations
from deeppurple.training.core.prefetch import in_parallel, prefetched
from deeppurple.training.core.presets import PRESETS, Optimiser
from deeppurple.training.core.run import (
    Checkpoint,
    Examples,
    Flags,
    Metrics,
    Reporter,
    RunProgress,
    RunTally,
    Trainable,
    TrainingRun,
    is_chief,
    load_checkpoint,
    mean_of,
    must_resume,
)
from deeppurple.training.supervised.spec import (
    FitOptions,
    FitSpec,
    make_spec,
    parent_of,
    resumed_spec,
)

LEAST_STEPS = 40  # However short its time, a fit takes this many steps.
_WARM_UP_STEPS, _DECAY_SHARE = 60, 0.7
# A round ends after this share of the budget or this many seconds, whichever comes first. It goes
# on for longer if validating would otherwise take more than its share of the time.
_ROUND_SHARE, _ROUND_SECONDS, _VALIDATION_SHARE = 0.05, 60.0, 0.2
_VALIDATED_POSITIONS, _SCORED_POSITIONS = 4096, 16_000  # After every round; once, for the card.
_PATIENCE, _NOISE = 4, 0.005  # A fit stops after so many validations worse than the best by this.
_RATED_SHARE = 0.1  # With fewer rated positions, a net cannot learn what a rating means.
_READ_AHEAD = 64  # Batches. An NNUE learns from dozens while the next part of the cache is read.
_REPORTED_STEPS = 50
_FINGERPRINT_CHUNKS = 64

_log = logging.getLogger(__name__)

RunType = Callable[[FitSpec, dict[str, Split], Path], "FitRun"]


def fit(kind: str, *, net: Any = None, progress: Reporter | None = None, **flags: Any) -> Card:
    """Train a "policy", "value", "tactician" or "predictor" net, and return its card.

    `flags` are those of `deeppurple fit`, with `start_from` for `--from`. `net` is a Keras model
    to train in place of a preset.
    """
    if kind not in PRESETS:
        raise TrainingError(f"no kind of net {kind!r}; choose from {', '.join(PRESETS)}")
    options = FitOptions(**flags)
    out = Path(options.out or RUNS / kind)
    with locked(out) if is_chief() else contextlib.nullcontext():
        if net is None:
            return fit_in(out, kind, options, None, progress)
        from deeppurple.training.custom.net import custom_run

        with custom_run(kind, net, options) as (options, run_type):
            return fit_in(out, kind, options, run_type, progress)


def fit_in(
    out: Path,
    kind: str,
    options: FitOptions,
    run_type: RunType | None,
    report: Reporter | None,
    command: str | None = None,
) -> Card:
    """Start or resume a fit in `out`, which the caller has locked.

    `improve` gives its own `command` for the card, and its nets keep the planes that they have.
    """
    options = FitOptions(**migrations.with_started_flags(out, vars(options)))
    checkpoint, data = None, options.data or SHARDS
    if must_resume(out, options.resume, options.overwrite):
        checkpoint = load_checkpoint(out, Checkpoint[FitSpec, FitTally])
        checkpoint.spec = resumed_spec(checkpoint.spec, kind, options, out)
        data = checkpoint.spec.data
    run_type = run_type or _run_type_of(kind, options.threads)
    with open_cache(Path(data)) as splits:
        if checkpoint:
            _check_same_games(checkpoint.spec, splits, out)
            run = run_type(checkpoint.spec, splits, out)
            run.restore(checkpoint)
        else:
            run = run_type(_new_spec(kind, options, splits, command), splits, out)
            run.begin()
        run.use_threads(options.threads or usable_cores())
        return run.finish(report)


def _run_type_of(kind: str, threads: int | None) -> RunType:
    """Import the class only now, since Keras takes seconds to load and the NNUE needs none."""
    if kind == TACTICIAN:
        from deeppurple.training.nnue.run import TacticianRun

        return TacticianRun
    from deeppurple.training.core.backend import use_threads
    from deeppurple.training.supervised.keras_run import KerasRun
    from deeppurple.training.supervised.predictor import PredictorRun

    use_threads(threads)
    return PredictorRun if kind == PREDICTOR else KerasRun


def _new_spec(
    kind: str, options: FitOptions, splits: dict[str, Split], command: str | None
) -> FitSpec:
    flag = TEACHES_MOVE if kind in ("policy", PREDICTOR) else TEACHES_RESULT
    positions = splits["train"].counts[flag]
    rated = command is None and splits["train"].rated >= _RATED_SHARE * max(positions, 1)
    on_gpu = command is None and kind in ("policy", "value") and _has_gpu()
    spec, games = make_spec(kind, options, positions, rated, on_gpu), _fingerprint(splits)
    return dataclasses.replace(spec, command=command or spec.command, fingerprint=games)


def _has_gpu() -> bool:
    from deeppurple.training.core.backend import framework

    return framework.has_gpu()


def _fingerprint(splits: dict[str, Split]) -> list[int]:
    """Tell one set of games from another, however they are stored and wherever they lie."""
    facts = []
    for split in splits.values():
        checksum = 0
        for index in range(0, split.chunks, split.chunks // _FINGERPRINT_CHUNKS + 1):
            checksum = zlib.crc32(moves_of(split.chunk(index)).astype("<u2").tobytes(), checksum)
        facts += [*split.counts.values(), checksum]
    return facts


def _check_same_games(spec: FitSpec, splits: dict[str, Split], out: Path) -> None:
    if spec.fingerprint not in (None, _fingerprint(splits)):
        raise TrainingError(
            f"{spec.data}: these are not the games that the fit in {out} began with; give --data "
            "the old shards, or learn from these with --overwrite, or with --from and another --out"
        )


def rate_share(step: int, share_spent: float) -> float:
    """The learning rate warms up, holds, and then falls linearly to zero as the budget ends."""
    warm_up = max((step + 1) / _WARM_UP_STEPS, share_spent * 10)
    return max(0.0, min(1.0, warm_up, (1 - share_spent) / _DECAY_SHARE))


class FitTask(Protocol):
    """Turns the cache's records into examples for one kind of net."""

    flag: int  # The flag of the records that can teach it.

    @property
    def later(self) -> tuple[int, ...]:
        """If each record comes with a later one from its game, by how many plies it may be."""

    def examples(self, records: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        """They are for training if `random` is given, and otherwise for validation."""


@dataclasses.dataclass
class FitTally(RunTally):
    waiting_seconds: float = 0.0  # For the next batch.


class FitRun(TrainingRun[FitSpec, FitTally]):
    """One stage of supervised training, from cached positions to a saved model."""

    stops_early = True  # Whether to stop on overfitting, and go back to the best weights.
    encoding_threads = 1  # They make batches while the net learns. With 0, the two take turns.

    def __init__(self, spec: FitSpec, splits: dict[str, Split], out: Path) -> None:
        super().__init__(spec, FitTally(), out)
        self.task, self.train_split = self.new_task(), splits["train"]
        # Read it now, since another `preprocess` may have replaced the shards by the end.
        self.manifest = describe_shards(self.train_split.path.parent)
        self.epoch = self.train_split.counts[self.task.flag]
        if not self.epoch:
            raise DataError(f"{spec.data}: no training position teaches a {spec.kind} net")
        self.most_positions = max(1, int(spec.epochs * self.epoch)) if spec.epochs else math.inf
        self.scored_on = "valid" if splits["valid"].counts[self.task.flag] else "train"
        self.validated, self.scored = self.hold_out(splits[self.scored_on])
        self.learner = self.new_learner(dataclasses.replace(spec.preset.optimiser, rate=spec.rate))
        self._is_warm = False
        self._best_loss, self._best_variables, self._worse_rounds = math.inf, list[np.ndarray](), 0

    @abstractmethod
    def new_task(self) -> FitTask: ...

    @abstractmethod
    def new_learner(self, optimiser: Optimiser) -> Trainable: ...

    @abstractmethod
    def inherit(self, folder: Path, card: Card) -> None:
        """Start from another model's weights."""

    @abstractmethod
    def export(self) -> Card:
        """Save the trained net as a model."""

    def use_threads(self, threads: int) -> None:
        """Share out the cores that the fit may use. Keras has been told of them already."""

    def hold_out(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """The records to validate on after every round, and those for the card's metrics."""
        scored = sample(split, self.task.flag, _SCORED_POSITIONS)
        return scored[:_VALIDATED_POSITIONS], scored

    def begin(self) -> None:
        """Take any parent's weights, and write checkpoint 0. Until then, `out` is as it was."""
        if self.spec.start_from:
            parent, card = parent_of(self.spec.kind, self.spec.start_from)
            self.inherit(parent, card)
            if is_chief():
                inherit_logs(parent, len(self.spec.earlier), self.out)
        self.save()

    def finish(self, report: Reporter | None) -> Card:
        """Spend the rest of the budget, and export. In a cluster, only the chief gets a card."""
        self._report, self._round_ended = report, self.tally.seconds
        self._share = self.learner.agree(self._share_spent())[0]
        # With no games held out there is nothing to validate on, but a log keeps its columns.
        validates = self.scored_on == "valid" or any("valid_loss" in row for row in self.rows)
        batches = in_batches(self.validated, 256) if validates else ()
        self._validation = [self.task.examples(records) for records in batches]
        first_loss = self._validate_at_start()
        self.restart_clocks()
        try:
            with self._batches() as self._upcoming:
                self.train()
        except KeyboardInterrupt:
            self.save()
            raise
        if self._worse_rounds:
            self.learner.restore(self._best_variables)
            self._worse_rounds = 0
            self.save()
            if self._best_loss == first_loss:
                _log.warning("The net only got worse, so it is left as it was. Try a lower --rate.")
        self._warn_if_short()
        card = self.export() if is_chief() else Card()
        self.learner.agree(0)  # A worker that left first would take the cluster down.
        return card

    def _validate_at_start(self) -> float:
        """Return the loss to beat. A resumed fit may have passed its best weights already."""
        if self._best_variables:
            latest = self.learner.variables()
            self.learner.restore(self._best_variables)
            self.validate()
            self.learner.restore(latest)
        self.validate()
        return self._best_loss

    def arrays(self) -> list[np.ndarray]:
        """While the net is worse than it has been, its best variables follow its latest."""
        return super().arrays() + (self._best_variables if self._worse_rounds else [])

    def restore_arrays(self, arrays: list[np.ndarray]) -> None:
        count = len(self.learner.variables())
        if best := arrays[count:]:
            self.restore_variables(best)
            self._best_variables = self.learner.variables()
        self.restore_variables(arrays[:count])

    def restore_variables(self, variables: list[np.ndarray]) -> None:
        self.learner.restore(variables)

    def seen(self) -> int:
        """Positions learnt from so far. A stage reads on from where the earlier ones stopped."""
        return self.tally.positions + sum(stage["positions"] for stage in self.spec.earlier)

    def records(self) -> Iterator[np.ndarray]:
        """An endless stream of batches of records."""
        size = min(self.spec.preset.batch_size * self.spec.batch_multiple, max(8, self.epoch // 16))
        flag, later = self.task.flag, self.task.later
        seed, balanced = self.spec.seed, self.spec.preset.planes == RATED
        return shuffled(self.train_split, flag, size, seed, self.seen(), later, balanced)

    def examples(self, records: np.ndarray, random: np.random.Generator) -> Examples:
        return self.task.examples(records, random)

    @contextlib.contextmanager
    def _batches(self) -> Iterator[Iterator[Examples]]:
        """Each step has its own random numbers, so the batches do not depend on the threads."""

        def encode(numbered: tuple[int, np.ndarray]) -> Examples:
            step, records = numbered
            return self.examples(records, np.random.default_rng([self.spec.seed, step]))

        numbered = enumerate(self.records(), self.tally.step)
        if not self.encoding_threads:
            yield map(encode, numbered)
            return
        with (
            prefetched(numbered, _READ_AHEAD) as ahead,
            in_parallel(encode, ahead, self.encoding_threads) as batches,
        ):
            yield batches

    def round(self) -> Iterator[Examples]:
        tally, first_share, began = self.tally, self._share, self.tally.seconds
        validating, is_due = began - self._round_ended, False
        while self._share < 1 and not is_due:
            asked = time.perf_counter()
            examples = next(self._upcoming)
            if self._is_warm:
                tally.waiting_seconds += time.perf_counter() - asked
            yield examples
            self._share, seconds, validating = self.learner.agree(
                self._share_spent(), tally.seconds - began, validating
            )
            is_long = self._share - first_share >= _ROUND_SHARE or seconds >= _ROUND_SECONDS
            is_due = is_long and seconds * _VALIDATION_SHARE >= validating
            if self._report:
                self._report(self._progress())
        self._round_ended = tally.seconds

    def _share_spent(self) -> float:
        """The budget ends with the time or the positions, but time lasts for LEAST_STEPS."""
        minutes = self.tally.seconds / 60 / (self.spec.minutes or math.inf)
        of_time = min(minutes, self.tally.step / LEAST_STEPS)
        return min(1.0, max(of_time, self.tally.positions / self.most_positions))

    def _progress(self) -> RunProgress:
        latest = (self.rows[-1] if self.rows else {}) | mean_of(self.steps[-_REPORTED_STEPS:])
        left = self.tally.seconds * (1 / self._share - 1) if self._share else 0.0
        return RunProgress(self.spec.kind, self._share, left, self.tally.positions, latest)

    def rate_share(self) -> float:
        return rate_share(self.tally.step, self._share)

    def read_clocks(self) -> None:
        """The first step compiles kernels and traces the graph, so its time is not counted."""
        if not self._is_warm:
            self._is_warm = True
            self.restart_clocks()
        super().read_clocks()

    def validate(self) -> Metrics:
        if not self._validation:
            return {}
        metrics = self.learner.assess(self._validation)
        if self.stops_early:
            is_worse = metrics["loss"] > self._best_loss + _NOISE
            self._worse_rounds = self._worse_rounds + 1 if is_worse else 0
            if metrics["loss"] < self._best_loss:
                self._best_loss, self._best_variables = metrics["loss"], self.learner.variables()
        return {f"valid_{name}": value for name, value in metrics.items()}

    def is_finished(self) -> bool:
        overfits = self.tally.positions > 2 * self.epoch and self._worse_rounds >= _PATIENCE
        return self._share >= 1 or overfits

    def _warn_if_short(self) -> None:
        seconds = 60 * (self.spec.minutes or math.inf)
        if self.tally.step == LEAST_STEPS and self.tally.seconds > seconds:
            _log.warning(f"The time was too short, so the fit ran on to {LEAST_STEPS} steps.")
        if self.tally.step <= LEAST_STEPS and not self.spec.earlier:
            _log.warning(f"The net has hardly learnt: it took only {self.tally.step} steps.")

    def card(self, encoder: Flags, parameters: int, precision: str, metrics: Metrics) -> Card:
        return {
            "game": "chess",
            "kind": self.spec.kind,
            "encoder": cast(EncoderCard, {"version": ENCODER_VERSION, **encoder}),
            "net": dataclasses.asdict(self.spec.preset),
            "parameters": parameters,
            "precision": precision,
            "training": self.stages(),
            "figures": {"split": self.scored_on, "positions": len(self.scored), **metrics},
        }

    def stages(self) -> list[StageCard]:
        stage: StageCard = {
            "command": self.spec.command,
            "kind": self.spec.kind,
            # The NNUE always makes most of its own targets.
            "teacher": bool(self.spec.teacher) or self.spec.kind == TACTICIAN,
            "data": {name: value for name, value in self.manifest.items() if name != "shards"},
            "positions": self.tally.positions,
            "seconds": round(self.tally.seconds),
            "cpu_seconds": round(self.tally.cpu_seconds),
            "compute": self.learner.compute,
        }
        return [*self.spec.earlier, stage]
