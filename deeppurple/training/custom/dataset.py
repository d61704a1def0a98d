"""Shards as batches of plain arrays, for any framework and any training loop."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled
from deeppurple.corpus.dataset.cache import SPLITS, open_cache
from deeppurple.corpus.dataset.examples import Examples, policy_examples
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT, wdl_of
from deeppurple.errors import DataError
from deeppurple.games.chess.features.board2array import Board2Array
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.places import SHARDS


class Dataset:
    """The positions of the "train" or "valid" split of a folder of shards.

    A batch is a dict of arrays:

        planes  (N, 8, 8, planes) uint8, as `encoder` makes them
        legal   (N, 4096) bool: which policy outputs stand for legal moves
        move    (N,) int32: the policy output of the move played
        value   (N, 3) float32: the mover's win, draw and loss; zeros if the game has no result
    """

    def __init__(
        self,
        shards: str | Path = SHARDS,
        split: str = "train",
        *,
        planes: str = "rich",
        history: bool = True,
    ) -> None:
        if split not in SPLITS:
            raise DataError(f"no split {split!r}; choose from {', '.join(SPLITS)}")
        self.encoder = Board2Array(planes, history)
        self._folder, self._split = Path(shards), split
        with open_cache(self._folder) as splits:
            self._positions = splits[split].counts[TEACHES_MOVE]
        if not self._positions:
            raise DataError(f"{shards}: the {split} split is empty; see preprocess --valid-share")

    def __len__(self) -> int:
        return self._positions

    def batches(self, size: int = 256, seed: int = 0) -> Iterator[Examples]:
        """Yield one epoch: every position once, shuffled, in bounded memory."""
        if size < 1:
            raise DataError(f"a batch holds one position at least, not {size}")
        with open_cache(self._folder) as splits:
            stream = shuffled(splits[self._split], TEACHES_MOVE, min(size, len(self)), seed)
            for left in range(len(self), 0, -size):
                yield self._batch(next(stream)[:left])

    def tf_data(self, size: int = 256, seed: int = 0) -> Any:
        """Return `batches` as a `tf.data.Dataset`, which is shuffled anew for each epoch."""
        import tensorflow as tf

        signature = {
            name: tf.TensorSpec((None, *array.shape[1:]), array.dtype)
            for name, array in next(self.batches(size)).items()
        }
        seeds = itertools.count(seed)
        epoch = tf.data.Dataset.from_generator(
            lambda: self.batches(size, next(seeds)), output_signature=signature
        )
        steps = -(-len(self) // size)
        return epoch.apply(tf.data.experimental.assert_cardinality(steps)).prefetch(2)

    def _batch(self, records: np.ndarray) -> Examples:
        examples = policy_examples(self.encoder, records)
        actions, (rows, columns) = examples["actions"], examples["legal"].nonzero()
        legal = np.zeros((len(records), POLICY_SIZE), bool)
        legal[rows, actions[rows, columns]] = True
        has_result = records["flags"] & TEACHES_RESULT != 0
        return {
            "planes": examples["planes"],
            "legal": legal,
            "move": actions[np.arange(len(records)), examples["policy"].argmax(1)],
            "value": wdl_of(records) * has_result[:, None],
        }
