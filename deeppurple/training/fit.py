"""`deeppurple fit`: from a folder of shards to a model folder."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from deeppurple.corpus.batches import sample, shuffled
from deeppurple.corpus.cache import Split, open_cache
from deeppurple.corpus.scoring import in_batches
from deeppurple.corpus.shards import describe_shards
from deeppurple.errors import DataError, TrainingError
from deeppurple.files import locked
from deeppurple.games.chess.planes import ENCODER_VERSION
from deeppurple.inference.model import CARD, METRICS, Card, Graph
from deeppurple.inference.nets import Net
from deeppurple.places import RUNS, SHARDS
from deeppurple.training import backend
from deeppurple.training.checkpoint import (
    CHECKPOINT,
    load_checkpoint,
    save_checkpoint,
    write_metrics,
)
from deeppurple.training.export import best_graph, load_net, save_model
from deeppurple.training.learner import Examples, Learner
from deeppurple.training.lessons import LESSONS
from deeppurple.training.loop import Budget, Loop, Progress, Tally
from deeppurple.training.plan import FitOptions, Plan, make_plan, parent_of

_CHECKED_POSITIONS = 4096  # Validated at every check.
_SCORED_POSITIONS = 40_000  # Validated once, through the exported graph.
_CALIBRATION_POSITIONS = 1024


def fit(kind: str, options: FitOptions, report: Callable[[Progress], None] | None = None) -> Card:
    """Train a policy or a value net; return its card."""
    out = Path(options.out or RUNS / kind)
    backend.use_threads(options.threads)
    with locked(out) if backend.is_chief() else contextlib.nullcontext():
        # A fit that was killed before its first checkpoint resumes from nothing.
        if options.resume and ((out / CHECKPOINT).exists() or (out / CARD).exists()):
            return _resume(kind, options, out, report)
        if backend.is_chief() and not options.overwrite:
            _refuse_to_overwrite(out)
        with open_cache(Path(options.data or SHARDS)) as splits:
            plan = make_plan(kind, options, splits["train"].counts[LESSONS[kind].flag])
            run = Run(plan, splits, out)
            if options.start_from:
                run.inherit(*parent_of(kind, options.start_from))
            return run.finish(report)


def _refuse_to_overwrite(out: Path) -> None:
    if (out / CARD).exists() or (out / CHECKPOINT).exists():
        found = "a trained model" if (out / CARD).exists() else "an unfinished fit"
        raise TrainingError(f"{out}: holds {found}; pass --resume, --overwrite or another --out")


def _resume(
    kind: str, options: FitOptions, out: Path, report: Callable[[Progress], None] | None
) -> Card:
    """Go on with the checkpoint's plan. A budget given again replaces its total."""
    state, arrays = load_checkpoint(out / CHECKPOINT)
    try:
        plan, tally = Plan.from_json(state["plan"]), Tally(**state["tally"])
    except (KeyError, TypeError) as cause:
        raise TrainingError(f"{out / CHECKPOINT}: is not the checkpoint of a fit") from cause
    if plan.kind != kind:
        raise TrainingError(f"{out / CHECKPOINT}: belongs to a {plan.kind} net, not a {kind} net")
    if options.minutes or options.epochs:
        plan = dataclasses.replace(plan, minutes=options.minutes, epochs=options.epochs)
    with open_cache(Path(options.data or plan.data)) as splits:
        run = Run(plan, splits, out, tally)
        try:
            run.learner.restore(arrays)
        except ValueError as cause:
            raise TrainingError(f"{out / CHECKPOINT}: does not fit its own net") from cause
        return run.finish(report)


class Run:
    def __init__(
        self, plan: Plan, splits: dict[str, Split], out: Path, tally: Tally | None = None
    ) -> None:
        self.plan, self.out, self.tally = plan, out, tally or Tally()
        teacher = Net(Path(plan.teacher), plan.kind) if plan.teacher else None
        self.lesson = LESSONS[plan.kind](plan.preset, teacher)
        self.train = splits["train"]
        self.epoch = self.train.counts[self.lesson.flag]
        if not self.epoch:
            raise DataError(f"{plan.data}: no training position teaches a {plan.kind} net")
        self.scored_on = "valid" if splits["valid"].counts[self.lesson.flag] else "train"
        self.held_out = sample(splits[self.scored_on], self.lesson.flag, _SCORED_POSITIONS)
        backend.keras.utils.set_random_seed(plan.seed)
        optimiser = dataclasses.replace(plan.preset.optimiser, rate=plan.rate)
        self.learner = Learner(self.lesson.build, self.lesson.objective, optimiser)

    def inherit(self, folder: Path, card: Card) -> None:
        """Take over the weights of every layer that the two nets share."""
        theirs = {layer.name: layer for layer in load_net(folder, card).layers}
        for layer in self.learner.net.layers:
            if layer.weights and layer.name in theirs:
                layer.set_weights(theirs[layer.name].get_weights())

    def finish(self, report: Callable[[Progress], None] | None) -> Card:
        minutes, epochs = self.plan.minutes, self.plan.epochs
        budget = Budget(
            minutes and 60 * minutes, max(1, int(epochs * self.epoch)) if epochs else None
        )
        checked = in_batches(self.held_out[:_CHECKED_POSITIONS], 256)
        validation = [self.lesson.examples(records) for records in checked]
        loop = Loop(self.learner, budget, self.tally, validation, self._save, report, self.epoch)
        loop.run(self.batches())
        card = self._export() if backend.is_chief() else {}
        self.learner.agree(0)  # A worker that left first would take the cluster down.
        return card

    def batches(self) -> Iterator[Examples]:
        # A later stretch goes on through the data from where the earlier ones stopped.
        seen = self.tally.positions + sum(one["positions"] for one in self.plan.earlier)
        size = min(self.plan.preset.batch_size, max(8, self.epoch // 16))
        random = np.random.default_rng([self.plan.seed, seen])
        for records in shuffled(self.train, self.lesson.flag, size, self.plan.seed, seen):
            yield self.lesson.examples(records, random)

    def _save(self) -> None:
        if backend.is_chief():
            state = {"plan": dataclasses.asdict(self.plan), "tally": vars(self.tally)}
            save_checkpoint(self.out / CHECKPOINT, state, self.learner.variables())
            write_metrics(self.out / METRICS, self.tally.rows)

    def _export(self) -> Card:
        net, lesson = self.learner.finished_net(), self.lesson
        calibration = sample(self.train, lesson.flag, _CALIBRATION_POSITIONS)
        graph, precision = best_graph(
            net,
            lesson.examples(calibration)["planes"],
            lambda graph: lesson.score(graph, self.held_out)[lesson.headline],
        )
        figures = lesson.score(Graph(graph), self.held_out)
        encoder = {"planes": lesson.encoder.planes, "history": lesson.encoder.history}
        card = {
            "game": "chess",
            "kind": self.plan.kind,
            "encoder": {"version": ENCODER_VERSION, **encoder},
            "net": dataclasses.asdict(self.plan.preset),
            "parameters": net.count_params(),
            "precision": precision,
            "training": [*self.plan.earlier, self._stretch()],
            "figures": {"split": self.scored_on, "positions": len(self.held_out), **figures},
        }
        return save_model(self.out, net, graph, card)

    def _stretch(self) -> Card:
        manifest = describe_shards(self.train.path.parent)
        return {
            "command": self.plan.command,
            "data": {name: one for name, one in manifest.items() if name != "shards"},
            "positions": self.tally.positions,
            "seconds": round(self.tally.seconds),
            "cpu_seconds": round(self.tally.cpu_seconds),
            "compute": backend.compute_policy(),
        }
