"""A CNN's fit on the search's labels. Most are made as it learns, and some human games stay."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled, with_no_later
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.records import TEACHES_MOVE
from deeppurple.inference.card import Card
from deeppurple.training import migrations
from deeppurple.training.improve.labels import with_draws_of
from deeppurple.training.improve.leaves import PLIES, LeafLabeller
from deeppurple.training.improve.store import LabelRun
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.spec import FitSpec

_BATCHES = {"value": (32, 480), "policy": (64, 192)}  # Human positions, and labels.
_LEAF_SHARE = 0.8  # Of the labels in a batch, this share are MCTS leaves that are labelled afresh.


class CnnLabelRun(LabelRun, KerasRun):
    def __init__(
        self,
        labeller: LeafLabeller,
        labels: Split,
        spec: FitSpec,
        splits: dict[str, Split],
        out: Path,
    ) -> None:
        super().__init__(labels, spec, splits, out)
        self.labeller = labeller

    def records(self) -> Iterator[np.ndarray]:
        task, seed, step = self.task, self.spec.seed, self.tally.step
        begun_with = migrations.batch_begun_with(step, self.tally.positions)
        human, own = begun_with or _BATCHES[self.spec.kind]
        games = shuffled(self.train_split, task.flag, human, seed, self.seen(), task.n_step_td)
        stored = shuffled(self.labels, task.flag, own, seed, step * own)
        labelled = self._with_leaves(stored, int(own * _LEAF_SHARE))
        for played, searched in zip(games, labelled, strict=True):
            # A label has looked ahead already, so it gets no later record.
            yield np.concatenate([played, with_no_later(searched) if task.n_step_td else searched])

    def _with_leaves(self, labelled: Iterator[np.ndarray], count: int) -> Iterator[np.ndarray]:
        """Half of the leaves come from human games, and half from self-play, for its endings."""
        seed, half = self.spec.seed + 2, count // PLIES // 2
        games = shuffled(self.train_split, TEACHES_MOVE, half, seed, self.tally.step * half)
        random = np.random.default_rng([seed, self.tally.step])
        is_value = self.spec.kind == "value"
        label = self.labeller.values if is_value else self.labeller.moves
        for played, stored in zip(games, labelled, strict=True):
            leaves = label(np.concatenate([played, stored[-half:]]), random)
            records = np.concatenate([leaves, stored])[: len(stored)]
            yield with_draws_of(self.labeller.model, records) if is_value else records

    def card(self, *facts: Any) -> Card:
        card = super().card(*facts)
        if self.spec.kind == "value":
            card["knows_leaves"] = True
        return card
