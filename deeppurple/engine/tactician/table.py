"""The transposition table: what earlier searches found out about a position."""

from typing import NamedTuple

import numpy as np

from deeppurple.engine.tactician.memory import DECIDED
from deeppurple.jit import helper

FLOOR, CEILING, EXACT = 1, 2, 3
_KEPT_LEAD = 4  # An entry this much deeper is not replaced by one for the same position.
_ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("move", "i2"),
        ("score", "i2"),
        ("standing", "i2"),
        ("depth", "i1"),
        ("bound", "i1"),
    ],
    align=True,
)


class Known(NamedTuple):
    move: int  # Or NO_MOVE.
    score: int
    standing: int  # The net's own score.
    depth: int
    bound: int  # What the score is; if 0, nothing above is known.


def new_table(size: int) -> np.ndarray:
    """The largest within `size` bytes."""
    return np.zeros(1 << (size // _ENTRY.itemsize).bit_length() - 1, _ENTRY)


@helper
def recall(table: np.ndarray, key: int, ply: int) -> Known:
    entry = table[key & (len(table) - 1)]
    found, score = int(entry["key"] == key), _seen_from(entry["score"], -ply)
    move, bound = found * entry["move"], found * entry["bound"]
    return Known(move, score, entry["standing"], entry["depth"], bound)


@helper
def remember(table: np.ndarray, key: int, ply: int, found: Known) -> None:
    entry = table[key & (len(table) - 1)]
    if entry["key"] != key or entry["depth"] < found.depth + _KEPT_LEAD:
        entry["key"], entry["move"], entry["score"] = key, found.move, _seen_from(found.score, ply)
        entry["standing"], entry["depth"], entry["bound"] = found.standing, found.depth, found.bound


@helper
def settles(known: Known, alpha: int, beta: int) -> bool:
    """Whether the known score answers a search between `alpha` and `beta`."""
    needed = FLOOR if known.score >= beta else CEILING if known.score <= alpha else EXACT
    return known.bound & needed == needed


@helper
def best_guess(known: Known, standing: int) -> int:
    return known.score if known.bound & (FLOOR if known.score > standing else CEILING) else standing


@helper
def bound_of(score: int, alpha: int, beta: int) -> int:
    return FLOOR if score >= beta else EXACT if score > alpha else CEILING


@helper
def _seen_from(score: int, plies_on: int) -> int:
    """A mate is so many plies nearer from further down the line."""
    return score + plies_on * ((score > DECIDED) - (score < -DECIDED))
