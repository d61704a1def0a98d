"""The NNUE's second output: a policy over quiet moves, by which the search orders and prunes them.

A move's logit is the sum of three terms. Each of its two ends has a row of weights that reads the
hidden layer, and its facts pick one entry of a table.
"""

from typing import NamedTuple

import numpy as np

from deeppurple.games.chess.features.quiet_moves import CASES, ENDS, FACTS, OUTRANKED

MOVES_FILE = "model.moves"
END_ONE, CASE_ONE = 64, 16  # What 1.0 is in the two parts of that file.


class MoveHead(NamedTuple):
    """The weights are int8 in a file and in the search, and float32 in training."""

    ends: np.ndarray  # (ENDS, 2, width). The mover's view comes first.
    cases: np.ndarray  # (CASES,)

    @classmethod
    def within(cls, weights: np.ndarray) -> "MoveHead":
        """Return views of the two parts of a flat array."""
        return cls(weights[:-CASES].reshape(ENDS, 2, -1), weights[-CASES:])


def head_size(width: int) -> int:
    return ENDS * 2 * width + CASES


def untrained_head(width: int) -> np.ndarray:
    """Return flat weights that know only the rules of thumb: check, threaten, and hang nothing."""
    facts = np.arange(CASES) >> np.arange(FACTS)[:, None] & 1
    was_outranked, was_attacked, was_guarded = facts[:OUTRANKED]
    outranked, attacked, guarded, checks, threatens = facts[OUTRANKED:]
    hung, hangs = was_outranked | was_attacked & ~was_guarded, outranked | attacked & ~guarded
    weights = np.zeros(head_size(width), np.float32)
    weights[-CASES:] = checks + threatens / 2 + 2 * (hung - hangs)
    return weights


def packed_head(weights: np.ndarray) -> bytes:
    """Round flat trained weights to the content of a moves file."""
    return (weights * _scales(weights)).round().clip(-127, 127).astype(np.int8).tobytes()


def unpacked_head(head: MoveHead) -> np.ndarray:
    weights = np.append(head.ends, head.cases)
    return weights / _scales(weights)


def _scales(weights: np.ndarray) -> np.ndarray:
    return np.repeat([END_ONE, CASE_ONE], [len(weights) - CASES, CASES])
