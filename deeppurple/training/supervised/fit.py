"""`deeppurple fit`: from a folder of shards to a model folder."""

import contextlib
import dataclasses
import logging
import math
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import sample, shuffled
from deeppurple.corpus.dataset.cache import Split, open_cache
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT
from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.corpus.shards.reader import describe_shards
from deeppurple.errors import DataError, TrainingError
from deeppurple.files import locked
from deeppurple.games.chess.features.board2array import RATED
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import METRICS, Card
from deeppurple.inference.nets import PREDICTOR
from deeppurple.inference.nnue import TACTICIAN
from deeppurple.inference.stages import inherit_logs
from deeppurple.places import RUNS, SHARDS
from deeppurple.training.core.prefetch import prefetched
from deeppurple.training.core.presets import PRESETS, Optimiser
from deeppurple.training.core.resume import identity, refuse_changes, starting_fit
from deeppurple.training.core.run import (
    CHECKPOINT,
    Examples,
    Metrics,
    Run,
    is_chief,
    load_checkpoint,
    mean_of,
    must_resume,
    save_checkpoint,
    write_metrics,
)
from deeppurple.training.core.schedule import (
    LEAST_STEPS,
    Budget,
    EarlyStopping,
    Progress,
    Tally,
    rate_share,
)
from deeppurple.training.supervised.spec import (
    FitOptions,
    FitSpec,
    command_line,
    make_spec,
    parent_of,
)

_ROUND_SHARE, _ROUND_SECONDS = 0.05, 60.0  # A round ends at the first of these,
_VALIDATION_COST = 0.2  # unless validating would then take more than this share of the time.
_VALIDATED_POSITIONS = 4096  # After every round.
_SCORED_POSITIONS = 40_000  # Once, for the card.
_REPORTED_STEPS = 50
_READ_AHEAD = 64  # Batches of records: an NNUE learns from dozens while a window of them is read.

_log = logging.getLogger(__name__)

Report = Callable[[Progress], None]


class FitRun(Run):
    """A subclass brings the task, which makes examples of records, and the learner."""

    stops_early = True  # On overfitting; and goes back to the best weights.

    def __init__(self, spec: FitSpec, splits: dict[str, Split], out: Path) -> None:
        super().__init__()
        self.spec, self.out, self.tally, self.rows = spec, out, Tally(), []
        self.task = self.new_task()
        self.train_split = splits["train"]
        # Read now: by the end, another preprocess may have replaced the shards.
        self.manifest = describe_shards(self.train_split.path.parent)
        self.identity = identity(splits)
        self._is_warm = False
        self.epoch = self.train_split.counts[self.task.flag]
        if not self.epoch:
            raise DataError(f"{spec.data}: no training position teaches a {spec.kind} net")
        self.budget = Budget(
            60 * (spec.minutes or math.inf),
            max(1, int(spec.epochs * self.epoch)) if spec.epochs else math.inf,
        )
        self.scored_on = "valid" if splits["valid"].counts[self.task.flag] else "train"
        self.validated, self.scored = self.hold_out(splits[self.scored_on])
        self.learner = self.new_learner(dataclasses.replace(spec.preset.optimiser, rate=spec.rate))

    @abstractmethod
    def new_task(self) -> Any: ...

    @abstractmethod
    def new_learner(self, optimiser: Optimiser) -> Any: ...

    @abstractmethod
    def inherit(self, folder: Path, card: Card) -> None:
        """Start from another model's weights."""

    @abstractmethod
    def export(self) -> Card: ...

    def hold_out(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """The records to validate on after every round, and those for the card's metrics."""
        scored = sample(split, self.task.flag, _SCORED_POSITIONS)
        return scored[:_VALIDATED_POSITIONS], scored

    def seen(self) -> int:
        """Positions learnt from so far. A stage goes on from where the earlier ones stopped."""
        return self.tally.positions + sum(one["positions"] for one in self.spec.earlier)

    def records(self) -> Iterator[np.ndarray]:
        size = min(self.spec.preset.batch_size, max(8, self.epoch // 16))
        flag, n_step_td = self.task.flag, self.task.n_step_td
        seed, balanced = self.spec.seed, self.spec.preset.planes == RATED
        return shuffled(self.train_split, flag, size, seed, self.seen(), n_step_td, balanced)

    def batches(self, records: Iterator[np.ndarray]) -> Iterator[Examples]:
        random = np.random.default_rng([self.spec.seed, self.tally.step])
        return (self.task.examples(one, random) for one in records)

    def finish(self, report: Report | None) -> Card:
        """Spend the rest of the budget, and export. Only the chief worker gets a card."""
        self._validation = [self.task.examples(one) for one in in_batches(self.validated, 256)]
        self._report, self._stopping = report, EarlyStopping()
        self._share = self.learner.agree(self.budget.share_spent(self.tally))[0]
        self._round_ended = self.tally.seconds
        self.validate()
        self.restart_clocks()
        try:
            with (
                prefetched(self.records(), _READ_AHEAD) as records,
                prefetched(self.batches(records), 1) as self._batches,
            ):
                self.train()
        except KeyboardInterrupt:
            self.save()
            raise
        if self._stopping.worse:
            self.learner.restore(self._stopping.best_variables)
            self.save()
        self._warn_if_short()
        card = self.export() if is_chief() else {}
        self.learner.agree(0)  # A worker that left first would take the cluster down.
        return card

    def _warn_if_short(self) -> None:
        if self.tally.step == LEAST_STEPS and self.tally.seconds > self.budget.seconds:
            _log.warning(f"The time was too short, so the fit ran on to {LEAST_STEPS} steps.")
        if self.tally.step <= LEAST_STEPS and not self.spec.earlier:
            _log.warning(f"The net has hardly learnt: it took only {self.tally.step} steps.")

    def read_clocks(self) -> None:
        """The first step compiles kernels and traces the graph, which the budget is spared."""
        if not self._is_warm:
            self._is_warm = True
            self.restart_clocks()
        super().read_clocks()

    def is_finished(self) -> bool:
        could_overfit = self.tally.positions > 2 * self.epoch
        return self._share >= 1 or (could_overfit and self._stopping.is_out_of_patience)

    def round(self) -> Iterator[Examples]:
        tally, first_share, began = self.tally, self._share, self.tally.seconds
        validating, is_due = began - self._round_ended, False
        while self._share < 1 and not is_due:
            asked = time.perf_counter()
            examples = next(self._batches)
            if self._is_warm:
                tally.waiting_seconds += time.perf_counter() - asked
            yield examples
            self._share, seconds, validating = self.learner.agree(
                self.budget.share_spent(tally), tally.seconds - began, validating
            )
            is_long = self._share - first_share >= _ROUND_SHARE or seconds >= _ROUND_SECONDS
            is_due = is_long and seconds * _VALIDATION_COST >= validating
            if self._report:
                self._report(self._progress())
        self._round_ended = tally.seconds

    def _progress(self) -> Progress:
        latest = (self.rows[-1] if self.rows else {}) | mean_of(self.steps[-_REPORTED_STEPS:])
        left = self.tally.seconds * (1 / self._share - 1) if self._share else 0.0
        return Progress(self._share, left, self.tally.positions, latest)

    def rate_share(self) -> float:
        return rate_share(self.tally.step, self._share)

    def validate(self) -> Metrics:
        metrics = self.learner.assess(self._validation)
        if self.stops_early:
            self._stopping.note(metrics["loss"], self.learner)
        return {f"valid_{name}": one for name, one in metrics.items()}

    def save(self) -> None:
        if is_chief():
            tally = vars(self.tally) | {"rows": self.rows}
            state = {"plan": dataclasses.asdict(self.spec), "tally": tally, "games": self.identity}
            save_checkpoint(self.out / CHECKPOINT, state, self.learner.variables())
            write_metrics(self.out / METRICS, self.rows)

    def card(self, encoder: Card, parameters: int, precision: str, metrics: Card) -> Card:
        return {
            "game": "chess",
            "kind": self.spec.kind,
            "encoder": {"version": ENCODER_VERSION, **encoder},
            "net": dataclasses.asdict(self.spec.preset),
            "parameters": parameters,
            "precision": precision,
            "training": [*self.spec.earlier, self.stage()],
            "figures": {"split": self.scored_on, "positions": len(self.scored), **metrics},
        }

    def stage(self) -> Card:
        """What the card says of this run."""
        return {
            "command": self.spec.command,
            "data": {name: one for name, one in self.manifest.items() if name != "shards"},
            "positions": self.tally.positions,
            "seconds": round(self.tally.seconds),
            "cpu_seconds": round(self.tally.cpu_seconds),
            "compute": self.learner.compute,
        }


_RATED_SHARE = 0.1  # With fewer rated positions, a net cannot learn what a rating means.

RunType = Callable[[FitSpec, dict[str, Split], Path], FitRun]


def fit(kind: str, *, net: Any = None, progress: Report | None = None, **flags: Any) -> Card:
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
        from deeppurple.training.custom.run import custom_run

        with custom_run(kind, net, options) as (options, run_type):
            return fit_in(out, kind, options, run_type, progress)


def run_type_of(kind: str, options: FitOptions) -> type[FitRun]:
    """Only the CNNs need TensorFlow."""
    if kind == TACTICIAN:
        from deeppurple.training.nnue.run import TacticianRun

        return TacticianRun
    from deeppurple.training.core.backend import use_threads
    from deeppurple.training.supervised.keras_run import KerasRun
    from deeppurple.training.supervised.predictor import PredictorRun

    use_threads(options.threads)
    return PredictorRun if kind == PREDICTOR else KerasRun


def fit_in(
    out: Path,
    kind: str,
    options: FitOptions,
    run_type: RunType | None,
    report: Report | None,
    command: str | None = None,
) -> Card:
    """The caller holds the lock on `out`. `command` is for the card, if it was not `fit`.

    With no `run_type`, that of `kind` is loaded, which takes seconds.
    """
    if must_resume(out, options.resume, options.overwrite):
        return _resume(kind, options, out, run_type or run_type_of(kind, options), report, command)
    with contextlib.ExitStack() as closing:
        with starting_fit(out, options) as options:
            run_type = run_type or run_type_of(kind, options)
            splits = closing.enter_context(open_cache(Path(options.data or SHARDS)))
            run = _new_run(out, kind, options, run_type, splits, command)
        return run.finish(report)


def _new_run(
    out: Path,
    kind: str,
    options: FitOptions,
    run_type: RunType,
    splits: dict[str, Split],
    command: str | None,
) -> FitRun:
    flag = TEACHES_MOVE if kind in ("policy", PREDICTOR) else TEACHES_RESULT
    positions = splits["train"].counts[flag]
    rated = command is None and splits["train"].rated >= _RATED_SHARE * max(positions, 1)
    spec = make_spec(kind, options, positions, rated)
    run = run_type(dataclasses.replace(spec, command=command or spec.command), splits, out)
    if options.start_from:
        parent, card = parent_of(kind, options.start_from)
        run.inherit(parent, card)
        if is_chief():
            inherit_logs(parent, len(spec.earlier), out)
    return run


def _resume(
    kind: str,
    options: FitOptions,
    out: Path,
    run_type: RunType,
    report: Report | None,
    command: str | None,
) -> Card:
    """Go on with the checkpoint's spec. A budget given again replaces its total."""
    state, arrays = load_checkpoint(out / CHECKPOINT)
    try:
        spec, rows = FitSpec.from_json(state["plan"]), state["tally"].pop("rows")
        tally = Tally(**state["tally"])
    except (KeyError, TypeError, AttributeError) as cause:
        raise TrainingError(f"{out / CHECKPOINT}: is not the checkpoint of a fit") from cause
    if spec.kind != kind:
        raise TrainingError(f"{out / CHECKPOINT}: belongs to a {spec.kind} net, not a {kind} net")
    refuse_changes(out, spec, options, command or command_line([], vars(options)))
    spec = dataclasses.replace(spec, data=str(options.data or spec.data))
    if options.minutes or options.epochs:
        spec = dataclasses.replace(spec, minutes=options.minutes, epochs=options.epochs)
    with open_cache(Path(spec.data)) as splits:
        if state.get("games", identity(splits)) != identity(splits):  # 1.0 did not note them.
            raise TrainingError(
                f"{spec.data}: these are not the games that the fit in {out} began with; give "
                "--data the old shards, or learn from these with --overwrite, or with --from and "
                "another --out"
            )
        run = run_type(spec, splits, out)
        run.tally, run.rows = tally, rows
        try:
            run.learner.restore(arrays)
        except ValueError as cause:
            raise TrainingError(f"{out / CHECKPOINT}: does not fit its own net") from cause
        return run.finish(report)
