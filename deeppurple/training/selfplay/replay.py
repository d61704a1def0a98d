"""The replay buffer: self-play's recent examples, and batches drawn from them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deeppurple.games.rules import Rules

_LEAST_KEPT, _MOST_KEPT, _SHARE_KEPT = 3_000, 200_000, 0.3


class Replay(NamedTuple):
    """Examples, oldest first. Only positions are kept, and each batch is encoded when drawn."""

    positions: np.ndarray  # (N, position_size) int64
    legal: np.ndarray  # (N, actions) bool
    policy: np.ndarray  # (N, actions) float16: the search's policy
    value: np.ndarray  # (N, 3) float16: W/D/L for the mover
    endings: np.ndarray  # The mover's last position in the game, or (N, 0) if that is not learnt.

    @classmethod
    def empty(cls, game: Rules, auxiliary: bool) -> "Replay":
        words, actions = game.position_size, len(game.moves)
        widths = words, actions, actions, 3, words * auxiliary
        kinds = "i8", "?", "f2", "f2", "i8"
        return cls._make(np.empty((0, n), kind) for n, kind in zip(widths, kinds, strict=True))

    @classmethod
    def joined(cls, parts: Iterable["Replay"]) -> "Replay":
        return cls._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

    @property
    def size(self) -> int:
        return len(self.positions)

    def fits(self, game: Rules, auxiliary: bool) -> bool:
        """Whether stored examples are safe to hand to the game's kernels."""
        for array, empty in zip(self, Replay.empty(game, auxiliary), strict=True):
            if (array.dtype, array.shape) != (empty.dtype, (self.size, empty.shape[1])):
                return False
        return all(game.is_own_board(rows) for rows in (self.positions, self.endings) if rows.size)

    def recent(self, ever_made: int, fresh: int) -> "Replay":
        """Early examples go stale quickly, so the window starts small and grows with the run."""
        kept = max(min(_LEAST_KEPT + int(_SHARE_KEPT * ever_made), _MOST_KEPT), fresh)
        return Replay._make(array[-kept:] for array in self)

    def batch(self, game: Rules, size: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        """Random examples for the learner, each under a random one of the game's symmetries."""
        rows, views = (random.integers(most, size=size) for most in (self.size, game.view_count))
        planes, indices = game.views(self.positions[rows], views)
        batch = {
            "planes": planes,
            "actions": indices.astype(np.int32),
            "legal": self.legal[rows],
            "policy": self.policy[rows].astype(np.float32),
            "value": self.value[rows].astype(np.float32),
        }
        if self.endings.size:
            ending = game.views(self.endings[rows], views)[0] / game.plane_units
            batch["ending"] = np.minimum(ending, 1).astype(np.float32)
        return batch
