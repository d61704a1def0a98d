"""A run's labels on disk, and the NNUE's fit on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from deeppurple.corpus.dataset.batches import shuffled
from deeppurple.corpus.dataset.cache import CACHE_NAME, Split, write_cache
from deeppurple.corpus.dataset.records import RECORD
from deeppurple.corpus.migrations import widened
from deeppurple.errors import DataError
from deeppurple.files import atomic
from deeppurple.inference.card import StageCard
from deeppurple.training.core.run import Examples
from deeppurple.training.nnue.examples import label_examples
from deeppurple.training.nnue.run import TacticianRun
from deeppurple.training.supervised.fit import LEAST_STEPS, FitRun
from deeppurple.training.supervised.spec import FitSpec

_BATCH_SIZE, _EPOCHS = 4096, 2  # With more epochs, the NNUE overfits the labels.


class LabelStore:
    """There is a file for each batch. They are gathered into a cache for a net to learn from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.paths = sorted(folder.glob("[0-9]*.npy"))

    def add(self, records: np.ndarray) -> None:
        number = int(self.paths[-1].stem) + 1 if self.paths else 0
        path = self.folder / f"{number:07}.npy"
        with atomic(path) as scratch:
            np.save(scratch, records)
        self.paths.append(path)

    def clear(self) -> None:
        while self.paths:
            self.paths.pop().unlink()

    @contextmanager
    def gathered(self) -> Iterator[Split]:
        path = self.folder / CACHE_NAME
        write_cache(path, (("train", _read(batch)) for batch in self.paths), fingerprint="labels")
        try:
            with h5py.File(path, "r", locking=False) as cache:
                yield Split(cache["train"], path)
        finally:
            path.unlink()


def _read(path: Path) -> np.ndarray:
    try:
        return widened(np.load(path, allow_pickle=False), RECORD)
    except (ValueError, TypeError, EOFError) as cause:
        raise DataError(f"{path}: is damaged; delete it and pass --resume") from cause


class LabelRun(FitRun):
    """A fit that learns from the search's labels. It still validates on human games."""

    stops_early = False  # Those games are not what it learns from, so they cannot say what is best.

    def __init__(self, labels: Split, spec: FitSpec, splits: dict[str, Split], out: Path) -> None:
        self.labels = labels
        super().__init__(spec, splits, out)
        self.label_count = labels.counts[self.task.flag]
        if not self.label_count:
            raise DataError(f"{labels.path.parent}: no label teaches a {spec.kind} net")

    def stages(self) -> list[StageCard]:
        *earlier, stage = super().stages()
        return [*earlier, stage | {"teacher": True, "own_positions": self.label_count}]


class NnueLabelRun(LabelRun, TacticianRun):
    def __init__(self, labels: Split, spec: FitSpec, splits: dict[str, Split], out: Path) -> None:
        super().__init__(labels, spec, splits, out)
        self.most_positions = _EPOCHS * self.label_count

    def distinct_positions(self) -> float:
        return self.labels.counts[self.task.flag]

    def records(self) -> Iterator[np.ndarray]:
        seed = self.spec.seed + len(self.spec.earlier)
        size = min(_BATCH_SIZE, 1 + _EPOCHS * self.label_count // LEAST_STEPS)
        return shuffled(self.labels, self.task.flag, size, seed, self.tally.positions)

    def examples(self, records: np.ndarray, random: np.random.Generator) -> Examples:
        return label_examples(records, self.task.plane_count)
