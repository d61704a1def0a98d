"""The transposition table: what earlier searches found out about a position.

Entries come in pairs. The second is for quiescence searches, which are many and cheap, so that
they push out no deeper one. Threads share it without locks: an entry torn between two of them is
very rare, and its move is checked before it is played.
"""

from typing import NamedTuple

import numpy as np

from deeppurple.engine.alphabeta.memory import aligned_zeros, prefetch
from deeppurple.engine.alphabeta.thread_data import MATE_BOUND
from deeppurple.jit import helper

LOWER, UPPER, EXACT = 1, 2, 3  # What a score is: a bound on the truth, or both.
_KEPT_LEAD = 4  # An entry this much deeper is not replaced by one for the same position.
_ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("move", "i2"),
        ("score", "i2"),
        ("depth", "i1"),
        ("bound", "i1"),
        ("was_pv", "?"),
    ],
    align=True,
)


class TableEntry(NamedTuple):
    move: int  # Or NO_MOVE.
    score: int
    depth: int
    bound: int  # If 0, the table has nothing.
    was_pv: bool  # Whether the position has been on a principal variation.


def new_table(size: int) -> np.ndarray:
    """Return the largest empty table that fits in `size` bytes."""
    return aligned_zeros(1 << (size // _ENTRY.itemsize).bit_length() - 1, _ENTRY)


def fullness(table: np.ndarray) -> float:
    """Estimate the share of the entries that are in use, from the first thousand."""
    return np.count_nonzero(table[:1000]["bound"]) / 1000


@helper
def prefetch_entries(table: np.ndarray, key: int) -> None:
    prefetch(table, _pair_of(table, key))


@helper
def probe(table: np.ndarray, key: int, ply: int) -> TableEntry:
    first = _pair_of(table, key)
    entry = table[first + (table[first]["key"] != key)]
    found, score = int(entry["key"] == key), _seen_from(entry["score"], -ply)
    move, bound = found * entry["move"], found * entry["bound"]
    return TableEntry(move, score, entry["depth"], bound, found & entry["was_pv"] != 0)


@helper
def store(table: np.ndarray, key: int, ply: int, found: TableEntry) -> None:
    entry = table[_pair_of(table, key) + (found.depth == 0)]
    if entry["key"] != key or entry["depth"] < found.depth + _KEPT_LEAD:
        entry["key"], entry["move"], entry["score"] = key, found.move, _seen_from(found.score, ply)
        entry["depth"], entry["bound"], entry["was_pv"] = found.depth, found.bound, found.was_pv


@helper
def cuts_off(entry: TableEntry, alpha: int, beta: int) -> bool:
    """Return whether the entry's score answers a search between `alpha` and `beta`."""
    needed = LOWER if entry.score >= beta else UPPER if entry.score <= alpha else EXACT
    return entry.bound & needed == needed


@helper
def best_estimate(entry: TableEntry, static_eval: int) -> int:
    is_better = entry.bound & (LOWER if entry.score > static_eval else UPPER)
    return entry.score if is_better else static_eval


@helper
def bound_of(score: int, alpha: int, beta: int) -> int:
    return LOWER if score >= beta else EXACT if score > alpha else UPPER


@helper
def _pair_of(table: np.ndarray, key: int) -> int:
    return key & (len(table) - 2)


@helper
def _seen_from(score: int, plies_on: int) -> int:
    """Return a score as seen from `plies_on` further down the line, where a mate is that much
    nearer."""
    return score + plies_on * ((score > MATE_BOUND) - (score < -MATE_BOUND))
