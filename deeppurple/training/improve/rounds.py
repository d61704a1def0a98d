"""`deeppurple improve`: rounds of labelling positions and fitting the NNUE, and then the CNNs."""

import dataclasses
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled
from deeppurple.corpus.dataset.cache import Split, open_cache
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT
from deeppurple.errors import TrainingError
from deeppurple.files import locked, read_record, write_json
from deeppurple.games.chess.features.piece_square import THREAT_PLANES
from deeppurple.inference.card import CARD, Card, copy_model, open_card
from deeppurple.inference.model import PLAYING, ROLES, choose_model, open_model
from deeppurple.inference.nnue import TACTICIAN, Nnue, load_nnue
from deeppurple.places import SHARDS
from deeppurple.training import migrations
from deeppurple.training.core.run import (
    CHECKPOINT,
    Checkpoint,
    Flags,
    Reporter,
    RunProgress,
    RunSpec,
    command_line,
    load_checkpoint,
    must_resume,
    only_given,
    resume,
)
from deeppurple.training.improve.labels import LabelTask, label
from deeppurple.training.improve.store import LabelStore, NnueLabelRun
from deeppurple.training.supervised.fit import FitTally, RunType, fit_in
from deeppurple.training.supervised.spec import FitOptions, FitSpec
from deeppurple.workers import start_workers

RECORD, _RECORD_FORMAT = "improve.json", 1
# The time is shared out in proportion to these: a share for each net to learn, and the largest of
# the nets' shares for labelling.
_SHARES = {TACTICIAN: 1.2, "value": 5.0, PLAYING: 5.0}
_LABEL_SHARES = {TACTICIAN: 7.0, "value": 0.5, PLAYING: 0.3}
_RATES = {TACTICIAN: 6e-4, "value": 1.5e-3, PLAYING: 3e-3}
_LONGEST_ROUND = 1800.0  # Seconds of labelling. A short run has two rounds.
_GAMES, _POSITIONS = 80, 400  # In a batch. A game gives about 70 labels.
_PIECES_AT_THE_START = 20  # Games start with at least so many, since they reach endings anyway.


@dataclasses.dataclass(frozen=True, kw_only=True)
class ImproveSpec(RunSpec):
    model: str
    data: str = str(SHARDS)
    minutes: float = 10.0
    nodes: int = 250
    teach: str = f"{TACTICIAN},value"
    rate: float | None = None


@dataclasses.dataclass
class _Rounds:
    seconds: float = 0.0  # Spent on labelling.
    rounds: int = 0  # How many have finished labelling.
    taught: dict[str, int] = dataclasses.field(default_factory=dict)  # Each net's last round.
    teaching: str = ""  # The net whose checkpoint belongs to this round.


@dataclasses.dataclass
class _StoredImprovement:
    recipe: ImproveSpec
    progress: _Rounds
    format: int = _RECORD_FORMAT


@dataclasses.dataclass
class Improvement:
    """A run of `improve`. Its folder `out` holds a whole model at every moment."""

    out: Path
    threads: int | None = None
    ray: str | None = None
    report: Reporter = lambda _: None

    def run(self, flags: Flags, resuming: bool = False, overwrite: bool = False) -> dict[str, Card]:
        """`flags` are the fields of ImproveSpec. Return the cards of the nets that learnt."""
        with locked(self.out):
            self.labels = LabelStore(self.out / "labels")
            if resuming and migrations.is_improve_1_0(self.out):
                return {"value": self._finish_value_net(only_given(flags))}
            if resuming and (path := self.out / RECORD).exists():
                stored = read_record(path, _StoredImprovement, _RECORD_FORMAT, TrainingError)
                self.spec, self.progress = resume(stored.recipe, self.out, flags), stored.progress
            else:
                model = choose_model(flags.get("model"), after_fit=True)
                spec = ImproveSpec(**only_given({**flags, "model": model.name}))
                self._begin(spec, model.folders, overwrite)
            self._spend_the_time()
            self._save()  # A new budget is kept even if it left nothing to do.
            return {kind: open_card(self.out / kind) for kind in self._kinds()}

    def _begin(self, spec: ImproveSpec, sources: dict[str, Path], overwrite: bool) -> None:
        """Copy the model's nets from `sources`. A run that is refused changes nothing."""
        self.spec, self.progress = spec, _Rounds()
        asked = spec.teach.split(",")
        if unknown := set(asked) - set(_SHARES):
            raise TrainingError(f"cannot teach {min(unknown)!r}; choose from {', '.join(_SHARES)}")
        if PLAYING in asked:
            sources.setdefault(PLAYING, sources["policy"])
        if not sources.keys() & asked:
            raise TrainingError(f"{spec.model}: has no {spec.teach} net to teach")
        if (self.out / RECORD).exists() and not overwrite:
            raise TrainingError(
                f"{self.out}: holds an earlier run; pass --resume, --overwrite or another --out"
            )
        for kind in asked:
            if not _is_plain_copy(self.out / kind, sources.get(kind)):
                must_resume(self.out / kind, resume=False, overwrite=overwrite)
        with open_cache(Path(spec.data)):
            (self.out / RECORD).unlink(missing_ok=True)
        self.labels.clear()
        for kind in ROLES if overwrite else ():
            folder = self.out / kind
            if folder.resolve() not in [source.resolve() for source in sources.values()]:
                for path in (folder / CARD, folder / CHECKPOINT, *folder.glob("model.*")):
                    path.unlink(missing_ok=True)
        for kind, source in sources.items():
            copy_model(source, self.out / kind)
        self._save()

    def _finish_value_net(self, flags: Flags) -> Card:
        """Resume a value net's fit that has no labels, on one new batch of them."""
        data = load_checkpoint(self.out / "value", Checkpoint[FitSpec, FitTally]).spec.data
        self.spec, self.progress = ImproveSpec(**{"model": "", "data": data, **flags}), _Rounds()
        self._label(until=0.0)
        return self._fit("value", flags.get("minutes"))

    def _spend_the_time(self) -> None:
        """Label and fit the NNUE in turns until the labelling time is spent, then fit the CNNs."""
        kinds, progress = self._kinds(), self.progress
        labelling = max(_LABEL_SHARES[kind] for kind in kinds)
        minutes = self.spec.minutes / (labelling + sum(_SHARES[kind] for kind in kinds))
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
        """Label until the run has spent so many seconds on it, and one batch at least."""
        nnue = self._nnue()
        began, first = time.monotonic() - self.progress.seconds, self.progress.seconds
        with (
            open_cache(Path(self.spec.data)) as splits,
            start_workers(self.threads, ray=self.ray) as pool,
        ):
            for records in pool.map(label, self._batches(nnue, splits["train"])):
                self.labels.add(records)
                self.progress.seconds = time.monotonic() - began
                if until:
                    self._save()
                if self.progress.seconds >= until:
                    return
                share = (self.progress.seconds - first) / (until - first)
                self.report(RunProgress("labels", share, until - self.progress.seconds))

    def _batches(self, nnue: Nnue, games: Split) -> Iterator[LabelTask]:
        drawn = 2 * _POSITIONS
        seen = drawn * len(self.labels.paths)
        for records in shuffled(games, TEACHES_MOVE, drawn, self.spec.seed + 1, seen):
            positions, rest = np.split(records, 2)
            pieces = np.bitwise_count(np.bitwise_or.reduce(rest["boards"].view("u8"), axis=1))
            openings = rest[np.argsort(pieces < _PIECES_AT_THE_START, kind="stable")[:_GAMES]]
            yield LabelTask(nnue, self.spec.nodes, openings, positions)

    def _teach(self, kind: str, minutes: float) -> None:
        if self.progress.teaching != kind:
            (self.out / kind / CHECKPOINT).unlink(missing_ok=True)
            self.progress.teaching = kind
            self._save()
        self._fit(kind, minutes)
        self.progress.taught[kind], self.progress.teaching = self.progress.rounds, ""
        self._save()

    def _fit(self, kind: str, minutes: float | None) -> Card:
        def report(progress: RunProgress) -> None:
            self.report(progress._replace(stage=kind))

        folder, fitted = self.out / kind, "policy" if kind == PLAYING else kind
        shown = {"model": self.spec.model, **vars(self.spec), "out": self.out}
        with locked(folder), self.labels.gathered() as labels:
            options, run_type = self._options(kind, minutes, labels), self._run_type(kind, labels)
            return fit_in(folder, fitted, options, run_type, report, command_line("improve", shown))

    def _run_type(self, kind: str, labels: Split) -> RunType:
        if kind == TACTICIAN:
            return partial(NnueLabelRun, labels)
        from deeppurple.training.core.backend import use_threads
        from deeppurple.training.improve.leaves import CnnLabelRun, LeafLabeller

        use_threads(self.threads)
        labeller = LeafLabeller(open_model(self.out), self._nnue(), self.spec.nodes)
        return partial(CnnLabelRun, labeller, labels)

    def _options(self, kind: str, minutes: float | None, labels: Split) -> FitOptions:
        spec, folder = self.spec, self.out / kind
        options = FitOptions(spec.data, minutes=minutes, threads=self.threads)
        if (folder / CHECKPOINT).exists():
            return dataclasses.replace(options, resume=True)
        share = _rate_share(folder, labels) if kind == TACTICIAN else 1.0
        return dataclasses.replace(
            options,
            overwrite=True,
            start_from=folder,
            planes=THREAT_PLANES if kind == TACTICIAN else None,
            teacher=folder if kind == "value" else None,
            rate=spec.rate or share * _RATES[kind],
            seed=spec.seed,
        )

    def _nnue(self) -> Nnue:
        """The model's latest NNUE, or the shipped one if it has none."""
        is_own = (self.out / TACTICIAN / CARD).exists()
        return load_nnue(self.out / TACTICIAN if is_own else open_model("fast").folder(TACTICIAN))

    def _kinds(self) -> list[str]:
        asked = self.spec.teach.split(",")
        return [kind for kind in _SHARES if kind in asked and (self.out / kind / CARD).exists()]

    def _save(self) -> None:
        write_json(self.out / RECORD, _StoredImprovement(self.spec, self.progress))


def _rate_share(nnue: Path, labels: Split) -> float:
    """At the full rate, a few labels would undo what the net has learnt from many."""
    stages = open_card(nnue).get("training", [])
    count = max(labels.counts[TEACHES_RESULT], 1)
    return count / max([count, *(stage.get("own_positions", 0) for stage in stages)])


def _is_plain_copy(folder: Path, source: Path | None) -> bool:
    """Whether `folder` holds only what `source` still has, so that nothing is lost with it."""
    if source is None or (folder / CHECKPOINT).exists() or not (folder / CARD).exists():
        return False
    is_elsewhere = folder.resolve() != source.resolve()
    return is_elsewhere and (folder / CARD).read_bytes() == (source / CARD).read_bytes()
