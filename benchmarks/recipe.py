"""The default policy net at several batch sizes, with and without averaging its weights.

python -m benchmarks.recipe SHARDS [SECONDS]

Each size gets SECONDS of one thread. The average is over the last fifth of that time.
"""

import dataclasses
import sys
import tempfile
from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.cache import Split, open_cache
from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.inference.card import Card
from deeppurple.training.core import backend
from deeppurple.training.core.presets import PRESETS
from deeppurple.training.core.run import RunProgress
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.spec import FitOptions, make_spec

SIZES = (128, 256, 512)
AVERAGED_FROM, SNAPSHOTS = 0.8, 20
SCORED_POSITIONS = 16_000
DEFAULT = next(iter(PRESETS["policy"].values()))


class AveragingRun(KerasRun):
    stops_early = False
    snapshots: list[list[np.ndarray]]

    def snapshot(self, progress: RunProgress) -> None:
        if progress.share >= AVERAGED_FROM + (1 - AVERAGED_FROM) * len(self.snapshots) / SNAPSHOTS:
            self.snapshots.append(self.learner.net.get_weights())

    def export(self) -> Card:
        scored = [self.task.examples(one) for one in in_batches(self.scored[:SCORED_POSITIONS])]
        last = self.learner.assess(scored)["loss"]
        self.learner.net.set_weights([np.mean(one, 0) for one in zip(*self.snapshots, strict=True)])
        return {"last": last, "averaged": self.learner.assess(scored)["loss"]}


def trial(splits: dict[str, Split], size: int, seconds: float) -> str:
    """One row of the table."""
    spec = make_spec("policy", FitOptions(minutes=seconds / 60), 0)
    spec = dataclasses.replace(spec, preset=dataclasses.replace(DEFAULT, batch_size=size))
    with tempfile.TemporaryDirectory() as out:
        run = AveragingRun(spec, splits, Path(out))
        run.snapshots = []
        losses = run.finish(run.snapshot)
    speed = run.tally.positions / run.tally.cpu_seconds
    return f"| {size} | {speed:,.0f} | {losses['last']:.3f} | {losses['averaged']:.3f} |"


def main(shards: str, seconds: str = "60") -> None:
    backend.use_threads(1)
    print("| Batch | Positions/s | Loss | Loss, averaged weights |\n|---|---|---|---|")
    with open_cache(Path(shards)) as splits:
        for size in SIZES:
            print(trial(splits, size, float(seconds)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
