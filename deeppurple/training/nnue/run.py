"""`deeppurple fit tactician`: an NNUE, small enough to score millions of positions a second."""

from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.batches import TD_PLIES, with_no_later
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.examples import Examples
from deeppurple.corpus.dataset.records import TEACHES_RESULT
from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.games.chess.features.piece_square import PLANE_COUNTS
from deeppurple.inference.card import Card, save_files
from deeppurple.inference.move_head import MOVES_FILE, packed_head, unpacked_head
from deeppurple.inference.nnue import BIASES, WEIGHTS_FILE, load_nnue, packed, unpacked
from deeppurple.training import migrations
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.nnue.examples import nnue_examples
from deeppurple.training.nnue.learner import NnueLearner
from deeppurple.training.supervised.fit import FitRun

_MOST_ENCODING_THREADS = 2  # More could make batches faster than one core learns from them.
# The move head has a rate of its own. It is lower with few positions, which it would overfit.
_HEAD_RATE, _AMPLE_POSITIONS = 4e-3, 1_000_000
_CARD_METRICS = "accuracy", "loss", "move_loss"


class TacticianTask:
    flag = TEACHES_RESULT
    later = TD_PLIES

    def __init__(self, planes: str) -> None:
        self.plane_count = PLANE_COUNTS[planes]

    def examples(self, records: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        """Without later records, as in validation, the target is the result alone."""
        if records.ndim == 1:
            records = with_no_later(records)
        now, later = np.ascontiguousarray(records.T)
        return nnue_examples(now, later, self.plane_count, random or np.random.default_rng(0))


class TacticianRun(FitRun):
    task: TacticianTask
    learner: NnueLearner
    stops_early = False  # Results are only part of what it learns, so they cannot say what is best.

    def use_threads(self, threads: int) -> None:
        """One core learns, and the others make its batches."""
        self.encoding_threads = min(threads - 1, _MOST_ENCODING_THREADS)

    def new_task(self) -> TacticianTask:
        return TacticianTask(self.spec.preset.planes)

    def new_learner(self, optimiser: Optimiser) -> NnueLearner:
        width = self.spec.preset.trunk.width
        head_rate = _HEAD_RATE * min(self.distinct_positions() / _AMPLE_POSITIONS, 1)
        return NnueLearner(optimiser, self.task.plane_count, width, self.spec.seed, head_rate)

    def distinct_positions(self) -> float:
        return min(self.epoch, self.most_positions)

    def hold_out(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """It is quick enough to validate on all of the card's positions."""
        _, scored = super().hold_out(split)
        return scored, scored

    def inherit(self, folder: Path, card: Card) -> None:
        """Inputs that the parent lacks start at zero, and so change nothing."""
        parent, weights = load_nnue(folder), self.learner.weights
        rows = unpacked(parent.rows)
        weights[: len(rows[:BIASES])], weights[BIASES:] = rows[:BIASES], rows[BIASES:]
        self.learner.head[:] = unpacked_head(parent.head)

    def restore_variables(self, variables: list[np.ndarray]) -> None:
        self.learner.restore(migrations.with_move_head(variables, self.learner.variables()))

    def export(self) -> Card:
        scores = self.learner.assess(map(self.task.examples, in_batches(self.scored, 256)))
        metrics = {name: round(scores[name], 5) for name in _CARD_METRICS}
        weights, head = self.learner.weights, self.learner.head
        encoder = {"planes": self.spec.preset.planes}
        card = self.card(encoder, weights.size + head.size, "int16", metrics)
        files = {WEIGHTS_FILE: packed(weights), MOVES_FILE: packed_head(head)}
        return save_files(self.out, files, card)
