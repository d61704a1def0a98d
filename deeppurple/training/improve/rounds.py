"""Rounds of labelling and fitting the NNUE, each with the last one's net; then the CNNs."""

import dataclasses
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled
from deeppurple.corpus.dataset.cache import Split, open_cache
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT
from deeppurple.errors import TrainingError
from deeppurple.files import locked, read_json, write_json
from deeppurple.games.chess.features.piece_square import THREAT_PLANES
from deeppurple.inference.card import CARD, MODEL_FORMAT, Card, copy_model
from deeppurple.inference.nets import PLAYING, Net, Nets, find_net, find_nets
from deeppurple.inference.nnue import TACTICIAN, Nnue, load_nnue
from deeppurple.places import IMPROVE_PROGRESS, SHARDS
from deeppurple.training.core.run import (
    CHECKPOINT,
    load_checkpoint,
    must_resume,
    refuse_to_replace,
)
from deeppurple.training.improve.labels import Batch, label
from deeppurple.training.improve.leaves import LeafLabeller
from deeppurple.training.improve.runs import taught_by
from deeppurple.training.improve.store import LabelStore
from deeppurple.training.supervised.fit import fit_in, run_type_of
from deeppurple.training.supervised.spec import FitOptions, command_line
from deeppurple.workers import start_workers

PROGRESS_FORMAT = 1
_SHARES = {TACTICIAN: 1.2, "value": 5.0, PLAYING: 5.0}  # Of the time: to learn,
_LABEL_SHARES = {TACTICIAN: 7.0, "value": 0.5, PLAYING: 0.3}  # and to label as much as it needs.
_RATES = {TACTICIAN: 6e-4, "value": 1.5e-3, PLAYING: 3e-3}
_LONGEST_ROUND = 1800.0  # Seconds of labelling. A short run has two rounds.
_GAMES, _POSITIONS = 80, 400  # In a batch. A game gives about 70 labels.
_MEN_AT_THE_START = 20  # The games reach endings by themselves.


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The flags of `deeppurple improve` that shape its result."""

    model: str
    data: str = str(SHARDS)
    minutes: float = 10.0
    nodes: int = 250
    teach: str = f"{TACTICIAN},value"
    rate: float | None = None
    seed: int = 0


@dataclasses.dataclass
class Progress:
    seconds: float = 0.0  # Of labelling.
    rounds: int = 0  # Whose labelling is over.
    taught: dict[str, int] = dataclasses.field(default_factory=dict)  # By kind: the last round.
    teaching: str = ""  # The kind whose checkpoint is of this round.


@dataclasses.dataclass
class Improvement:
    """`watch(title)` gives a context in which a function takes a fit's or a labelling's reports."""

    out: Path
    threads: int | None = None
    ray: str | None = None
    watch: Callable[[str], AbstractContextManager[Any]] = lambda _: nullcontext()

    def run(self, flags: dict[str, Any], resume: bool, overwrite: bool) -> dict[str, Card]:
        """Leave a whole model in `out`, and return the cards of the nets that were taught."""
        with locked(self.out):
            self.labels = LabelStore(self.out / "labels")
            if resume and (self.out / IMPROVE_PROGRESS).exists():
                self._load(flags)
            elif resume and (self.out / "value" / CHECKPOINT).exists():
                return self._finish_version_1(flags)
            else:
                self._begin(Recipe(**flags), overwrite)
            self._spend_the_time()
            self._save()  # A new budget is kept even if it left nothing to do.
            return {kind: read_json(self.out / kind / CARD, MODEL_FORMAT) for kind in self._kinds()}

    def _begin(self, recipe: Recipe, overwrite: bool) -> None:
        self.recipe, self.progress = recipe, Progress()
        asked = recipe.teach.split(",")
        if unknown := set(asked) - set(_SHARES):
            raise TrainingError(f"cannot teach {min(unknown)!r}; choose from {', '.join(_SHARES)}")
        sources = find_nets(recipe.model)
        if PLAYING in asked:
            sources.setdefault(PLAYING, sources["policy"])
        if (self.out / IMPROVE_PROGRESS).exists() and not overwrite:
            refuse_to_replace(self.out, "an earlier run")
        for kind in asked:
            if not _is_plain_copy(self.out / kind, sources.get(kind)):
                must_resume(self.out / kind, resume=False, overwrite=overwrite)
        with open_cache(Path(recipe.data)):  # Refuse missing shards before anything is replaced.
            (self.out / IMPROVE_PROGRESS).unlink(missing_ok=True)
        self.labels.clear()
        for kind in Nets._fields if overwrite else ():
            folder = self.out / kind
            if folder.resolve() not in [one.resolve() for one in sources.values()]:
                for path in (folder / CARD, folder / CHECKPOINT, *folder.glob("model.*")):
                    path.unlink(missing_ok=True)
        for kind, source in sources.items():
            copy_model(source, self.out / kind)
        if not self._kinds():
            raise TrainingError(f"{recipe.model}: has no {recipe.teach} net to teach")
        self._save()

    def _load(self, flags: dict[str, Any]) -> None:
        stored = read_json(self.out / IMPROVE_PROGRESS, PROGRESS_FORMAT, TrainingError)
        try:
            recipe, self.progress = Recipe(**stored["recipe"]), Progress(**stored["progress"])
        except (KeyError, TypeError) as cause:
            raise TrainingError(
                f"{self.out / IMPROVE_PROGRESS}: is not the record of a run"
            ) from cause
        for name in flags.keys() - {"minutes", "data"}:
            if flags[name] != getattr(recipe, name):
                raise TrainingError(f"{self.out}: --resume cannot change --{name} to {flags[name]}")
        self.recipe = dataclasses.replace(recipe, **flags)

    def _finish_version_1(self, flags: dict[str, Any]) -> dict[str, Card]:
        """Version 1.0 kept only the value net's checkpoint, and made its labels as it went."""
        spec = load_checkpoint(self.out / "value" / CHECKPOINT)[0].get("plan", {})
        data = spec.get("data", Recipe.data)
        self.recipe, self.progress = Recipe(**{"data": data, **flags}), Progress()
        self._label(until=0.0)
        return {"value": self._fit("value", flags.get("minutes"))}

    def _spend_the_time(self) -> None:
        kinds, progress = self._kinds(), self.progress
        labelling = max(_LABEL_SHARES[kind] for kind in kinds)
        minutes = self.recipe.minutes / (labelling + sum(_SHARES[kind] for kind in kinds))
        total = 60 * minutes * labelling
        length = min(total / 2, _LONGEST_ROUND) if TACTICIAN in kinds else total
        while True:
            if TACTICIAN in kinds and progress.taught.get(TACTICIAN, 0) < progress.rounds:
                self._teach(TACTICIAN, minutes * _SHARES[TACTICIAN] * length / total)
            if progress.seconds >= total and progress.rounds * length >= min(total, 2 * length):
                break
            self._label(until=min((progress.seconds // length + 1) * length, total))
            progress.rounds, progress.teaching = progress.rounds + 1, ""
            self._save()
        for kind in kinds:
            if progress.taught.get(kind, 0) < progress.rounds:
                self._teach(kind, minutes * _SHARES[kind])

    def _label(self, until: float) -> None:
        """One batch at least."""
        nnue = load_nnue(self._latest(TACTICIAN))
        began, first = time.monotonic() - self.progress.seconds, self.progress.seconds
        with (
            open_cache(Path(self.recipe.data)) as splits,
            start_workers(self.threads, ray=self.ray) as pool,
            self.watch("labels") as report,
        ):
            for records in pool.map(label, self._batches(nnue, splits["train"])):
                self.labels.add(records)
                self.progress.seconds = time.monotonic() - began
                if until:
                    self._save()
                if self.progress.seconds >= until:
                    return
                if report:
                    report((self.progress.seconds - first) / (until - first))

    def _batches(self, nnue: Nnue, games: Split) -> Iterator[Batch]:
        drawn = 2 * _POSITIONS
        seen = drawn * len(self.labels.paths)
        for records in shuffled(games, TEACHES_MOVE, drawn, self.recipe.seed + 1, seen):
            positions, rest = np.split(records, 2)
            men = np.bitwise_count(np.bitwise_or.reduce(rest["boards"].view("u8"), axis=1))
            openings = rest[np.argsort(men < _MEN_AT_THE_START, kind="stable")[:_GAMES]]
            yield Batch(nnue, self.recipe.nodes, openings, positions)

    def _teach(self, kind: str, minutes: float) -> None:
        if self.progress.teaching != kind:
            (self.out / kind / CHECKPOINT).unlink(missing_ok=True)
            self.progress.teaching = kind
            self._save()
        self._fit(kind, minutes)
        self.progress.taught[kind], self.progress.teaching = self.progress.rounds, ""
        self._save()

    def _fit(self, kind: str, minutes: float | None) -> Card:
        folder, fitted = self.out / kind, "policy" if kind == PLAYING else kind
        command = command_line(["improve"], {**vars(self.recipe), "out": self.out})
        labeller = None if kind == TACTICIAN else self._leaf_labeller()
        with locked(folder), self.labels.gathered() as labels, self.watch(kind) as report:
            options = self._options(kind, minutes, labels)
            run_type = taught_by(labels, labeller, run_type_of(fitted, options))
            return fit_in(folder, fitted, options, run_type, report, command)

    def _options(self, kind: str, minutes: float | None, labels: Split) -> FitOptions:
        recipe, folder = self.recipe, self.out / kind
        options = FitOptions(recipe.data, minutes=minutes, threads=self.threads)
        if (folder / CHECKPOINT).exists():
            return dataclasses.replace(options, resume=True)
        share = _rate_share(folder, labels) if kind == TACTICIAN else 1.0
        return dataclasses.replace(
            options,
            overwrite=True,
            start_from=folder,
            planes=THREAT_PLANES if kind == TACTICIAN else None,
            teacher=folder if kind == "value" else None,
            rate=recipe.rate or share * _RATES[kind],
            seed=recipe.seed,
        )

    def _leaf_labeller(self) -> LeafLabeller:
        playing = self.out / PLAYING
        policy = playing if (playing / CARD).exists() else self._latest("policy")
        nets = Nets(Net(policy, "policy"), Net(self._latest("value"), "value"))
        return LeafLabeller(nets, load_nnue(self._latest(TACTICIAN)), self.recipe.nodes)

    def _latest(self, kind: str) -> Path:
        """The model's own net, or the shipped one if it has none."""
        return self.out / kind if (self.out / kind / CARD).exists() else find_net("fast", kind)

    def _kinds(self) -> list[str]:
        asked = self.recipe.teach.split(",")
        return [kind for kind in _SHARES if kind in asked and (self.out / kind / CARD).exists()]

    def _save(self) -> None:
        stored = {"recipe": vars(self.recipe), "progress": vars(self.progress)}
        write_json(self.out / IMPROVE_PROGRESS, {"format": PROGRESS_FORMAT, **stored})


def _rate_share(nnue: Path, labels: Split) -> float:
    """At the full rate, a few labels would undo what the net has learnt from many."""
    stages = read_json(nnue / CARD, MODEL_FORMAT).get("training") or []  # The fit checks it.
    count = max(labels.counts[TEACHES_RESULT], 1)
    return count / max([count, *(stage.get("own_positions", 0) for stage in stages)])


def _is_plain_copy(folder: Path, source: Path | None) -> bool:
    """Whether `folder` holds only what `source` still has, so that nothing is lost with it."""
    if source is None or (folder / CHECKPOINT).exists() or not (folder / CARD).exists():
        return False
    is_elsewhere = folder.resolve() != source.resolve()
    return is_elsewhere and (folder / CARD).read_bytes() == (source / CARD).read_bytes()
