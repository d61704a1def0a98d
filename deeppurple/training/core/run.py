"""One stage of supervised training, from cached positions to a saved model, for any learner."""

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
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.corpus.shards.reader import describe_shards
from deeppurple.errors import DataError
from deeppurple.games.chess.features.board2array import RATED
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.model import METRICS, Card
from deeppurple.training.core.checkpoint import CHECKPOINT, is_chief, save_checkpoint, write_metrics
from deeppurple.training.core.loop import Examples, Loop, Metrics, mean_of
from deeppurple.training.core.plan import Plan
from deeppurple.training.core.prefetch import prefetched
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.core.resume import identity
from deeppurple.training.core.schedule import (
    LEAST_STEPS,
    Budget,
    EarlyStopping,
    Progress,
    Tally,
    rate_share,
)

_ROUND_SHARE, _ROUND_SECONDS = 0.05, 60.0  # A round ends at the first of these,
_VALIDATION_COST = 0.2  # unless validating would then take more than this share of the time.
_VALIDATED_POSITIONS = 4096  # After every round.
_SCORED_POSITIONS = 40_000  # Once, for the card.
_REPORTED_STEPS = 50
_READ_AHEAD = 64  # Batches of records: an NNUE learns from dozens while a window of them is read.

_log = logging.getLogger(__name__)

Report = Callable[[Progress], None]


class Run(Loop):
    """A subclass brings the task, which makes examples of records, and the learner."""

    stops_early = True  # On overfitting; and goes back to the best weights.

    def __init__(self, plan: Plan, splits: dict[str, Split], out: Path) -> None:
        super().__init__()
        self.plan, self.out, self.tally, self.rows = plan, out, Tally(), []
        self.task = self.new_task()
        self.train_split = splits["train"]
        # Read now: by the end, another preprocess may have replaced the shards.
        self.manifest = describe_shards(self.train_split.path.parent)
        self.identity = identity(splits)
        self._is_warm = False
        self.epoch = self.train_split.counts[self.task.flag]
        if not self.epoch:
            raise DataError(f"{plan.data}: no training position teaches a {plan.kind} net")
        self.budget = Budget(
            60 * (plan.minutes or math.inf),
            max(1, int(plan.epochs * self.epoch)) if plan.epochs else math.inf,
        )
        self.scored_on = "valid" if splits["valid"].counts[self.task.flag] else "train"
        self.validated, self.scored = self.hold_out(splits[self.scored_on])
        self.learner = self.new_learner(dataclasses.replace(plan.preset.optimiser, rate=plan.rate))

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
        return self.tally.positions + sum(one["positions"] for one in self.plan.earlier)

    def records(self) -> Iterator[np.ndarray]:
        size = min(self.plan.preset.batch_size, max(8, self.epoch // 16))
        flag, n_step_td = self.task.flag, self.task.n_step_td
        seed, balanced = self.plan.seed, self.plan.preset.planes == RATED
        return shuffled(self.train_split, flag, size, seed, self.seen(), n_step_td, balanced)

    def batches(self, records: Iterator[np.ndarray]) -> Iterator[Examples]:
        random = np.random.default_rng([self.plan.seed, self.tally.step])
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
        if self.tally.step <= LEAST_STEPS and not self.plan.earlier:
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
            state = {"plan": dataclasses.asdict(self.plan), "tally": tally, "games": self.identity}
            save_checkpoint(self.out / CHECKPOINT, state, self.learner.variables())
            write_metrics(self.out / METRICS, self.rows)

    def card(self, encoder: Card, parameters: int, precision: str, metrics: Card) -> Card:
        return {
            "game": "chess",
            "kind": self.plan.kind,
            "encoder": {"version": ENCODER_VERSION, **encoder},
            "net": dataclasses.asdict(self.plan.preset),
            "parameters": parameters,
            "precision": precision,
            "training": [*self.plan.earlier, self.stage()],
            "figures": {"split": self.scored_on, "positions": len(self.scored), **metrics},
        }

    def stage(self) -> Card:
        """What the card says of this run."""
        return {
            "command": self.plan.command,
            "data": {name: one for name, one in self.manifest.items() if name != "shards"},
            "positions": self.tally.positions,
            "seconds": round(self.tally.seconds),
            "cpu_seconds": round(self.tally.cpu_seconds),
            "compute": self.learner.compute,
        }
