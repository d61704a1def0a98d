"""Fits that learn from the search's labels. A CNN's batches keep some human games too."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled, with_no_later
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.examples import Examples
from deeppurple.corpus.dataset.records import TEACHES_MOVE
from deeppurple.errors import DataError
from deeppurple.inference.card import Card
from deeppurple.inference.nnue import TACTICIAN
from deeppurple.training.core.schedule import LEAST_STEPS, Budget
from deeppurple.training.improve.labels import with_draws_of
from deeppurple.training.improve.leaves import PLIES, LeafLabeller
from deeppurple.training.nnue.examples import label_examples
from deeppurple.training.supervised.spec import FitSpec

_BATCHES = {"value": (32, 480), "policy": (64, 192)}  # Human positions, and labels.
_VERSION_1_BATCH = (128, 64)  # Of the value net. A run that began so goes on so.
_LEAF_SHARE = 0.8  # Of a CNN's labels, which are MCTS leaves and labelled afresh.
_NNUE_BATCH, _NNUE_EPOCHS = 4096, 2  # With more epochs, it learns the labels by heart.


def taught_by(labels: Split, labeller: LeafLabeller | None, base: Any) -> Any:
    """The kind of Run that `base` is, learning from `labels` too, and from any `labeller`."""

    class TaughtRun(base):
        stops_early = False  # Human games are only part of its data, so cannot say what is best.

        def __init__(self, spec: FitSpec, splits: dict[str, Split], out: Path) -> None:
            super().__init__(spec, splits, out)
            if not (count := labels.counts[self.task.flag]):
                raise DataError(f"{labels.path.parent}: no label teaches a {spec.kind} net")
            if spec.kind == TACTICIAN:
                self.budget: Budget = Budget(self.budget.seconds, _NNUE_EPOCHS * count)

        def batches(self, records: Iterator[np.ndarray]) -> Iterator[Examples]:
            if self.spec.kind != TACTICIAN:
                return super().batches(records)
            return (label_examples(one, self.task.plane_count) for one in records)

        def records(self) -> Iterator[np.ndarray]:
            if self.spec.kind != TACTICIAN:
                return self._with_games()
            flag, seed = self.task.flag, self.spec.seed + len(self.spec.earlier)
            size = min(_NNUE_BATCH, 1 + int(self.budget.positions) // LEAST_STEPS)
            return shuffled(labels, flag, size, seed, self.tally.positions)

        def _with_games(self) -> Iterator[np.ndarray]:
            (human, own), spec, task = _BATCHES[self.spec.kind], self.spec, self.task
            if 0 < self.tally.positions == self.tally.step * sum(_VERSION_1_BATCH):
                human, own = _VERSION_1_BATCH
            games = shuffled(
                self.train_split, task.flag, human, spec.seed, self.seen(), task.n_step_td
            )
            labelled = shuffled(labels, task.flag, own, spec.seed, self.tally.step * own)
            if labeller:
                labelled = self._with_leaves(labelled, labeller, int(own * _LEAF_SHARE))
            for played, searched in zip(games, labelled, strict=True):
                if task.n_step_td:  # A label has looked ahead already: it gets no later record.
                    searched = with_no_later(searched)
                yield np.concatenate([played, searched])

        def _with_leaves(
            self, labelled: Iterator[np.ndarray], labeller: LeafLabeller, count: int
        ) -> Iterator[np.ndarray]:
            """Half start in human games, and half in self-play, which has more endings."""
            seed, half = self.spec.seed + 2, count // PLIES // 2
            games = shuffled(self.train_split, TEACHES_MOVE, half, seed, self.tally.step * half)
            random = np.random.default_rng([seed, self.tally.step])
            is_value = self.spec.kind == "value"
            label = labeller.values if is_value else labeller.moves
            for played, stored in zip(games, labelled, strict=True):
                leaves = label(np.concatenate([played, stored[-half:]]), random)
                records = np.concatenate([leaves, stored])[: len(stored)]
                yield with_draws_of(labeller.nets, records) if is_value else records

        def card(self, *facts: Any) -> Card:
            knows_leaves = labeller and self.spec.kind == "value"
            return super().card(*facts) | ({"knows_leaves": True} if knows_leaves else {})

        def stage(self) -> Card:
            return super().stage() | {"own_positions": labels.counts[self.task.flag]}

    return TaughtRun
