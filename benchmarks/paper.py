"""The paper's nets beside ours at equal training time, and what each family of planes is worth.

python -m benchmarks.paper SHARDS OUT [MINUTES]

Each net gets MINUTES on one thread. All but the last learn among all 4,096 outputs, as the paper's
did, and none has the move head. Finished runs in OUT are kept, so a stopped comparison goes on.
"""

import contextlib
import dataclasses
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeppurple.corpus.dataset.scoring import Predict
from deeppurple.files import locked
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import CARD, Card, read_card
from deeppurple.measure.plots import plot_runs, save_picture
from deeppurple.training.core import backend
from deeppurple.training.core.learner import policy_objective, unmasked_policy_objective
from deeppurple.training.core.presets import Preset
from deeppurple.training.core.run import Examples
from deeppurple.training.supervised.fit import fit_in
from deeppurple.training.supervised.keras_run import KerasRun, PolicyTask
from deeppurple.training.supervised.spec import FitOptions


class Trial(NamedTuple):
    preset: str
    planes: str
    blank: str = ""  # Planes whose whole names match are left empty.
    masked: bool = False


TRIALS = {
    "paper, 3 layers": Trial("paper3", "paper"),
    "paper, 5 layers": Trial("paper5", "paper"),
    "paper, 13 layers": Trial("paper13", "paper"),
    "ours, no sliding attacks": Trial("residual", "paper", r"\w+_(bishop|rook|queen)_attacks"),
    "ours, no pins": Trial("residual", "paper", r"\w+_pinned"),
    "ours, paper planes": Trial("residual", "paper"),
    "ours, rich planes": Trial("residual", "rich"),
    "ours, rich planes, masked": Trial("residual", "rich", masked=True),
}


class Blinkered(PolicyTask):
    def __init__(self, preset: Preset, trial: Trial) -> None:
        super().__init__(dataclasses.replace(preset, lists_moves=False), None)
        self.objective = policy_objective if trial.masked else unmasked_policy_objective
        self.shown = np.uint8([not re.fullmatch(trial.blank, name) for name in self.encoder.names])

    def examples(self, records: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        examples = super().examples(records, random)
        examples["planes"] *= self.shown
        return examples

    def score(self, predict: Predict, records: np.ndarray) -> dict[str, float]:
        return super().score(lambda planes: predict(planes * self.shown), records)


def card_of(trial: Trial, shards: str, out: Path, minutes: float) -> Card:
    class TrialRun(KerasRun):
        def new_task(self) -> Blinkered:
            return Blinkered(self.spec.preset, trial)

    if (out / CARD).exists():
        return read_card(out, "chess", ENCODER_VERSION)
    flags = {"preset": trial.preset, "planes": trial.planes, "resume": True}
    flags |= {"rate": 0.005, "batch_size": 256} if trial.preset == "residual" else {}
    with locked(out):
        return fit_in(out, "policy", FitOptions(shards, minutes=minutes, **flags), TrialRun, None)


def main(shards: str, out: str, minutes: str = "3") -> None:
    backend.use_threads(1)
    print("| Net | Parameters | Positions seen | Top-1, legal | Top-1, unmasked | Loss, legal |")
    for name, trial in TRIALS.items():
        card = card_of(trial, shards, Path(out, name), float(minutes))
        figures, seen = card["figures"], card["training"][-1]["positions"]
        scores = f"{figures['top1']:.1%} | {figures['unmasked_top1']:.1%} | {figures['loss']:.3f}"
        print(f"| {name} | {card['parameters']:,} | {seen:,} | {scores} |", flush=True)
    with contextlib.chdir(out):
        unmasked = [name for name, trial in TRIALS.items() if not trial.masked]
        save_picture(plot_runs(*unmasked), Path("paper.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
