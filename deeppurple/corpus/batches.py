"""Shuffled batches of records, from a cache of any size, in bounded memory."""

import itertools
from collections.abc import Iterator

import numpy as np

from deeppurple.corpus.cache import CHUNK, Split

# A pass over the cache takes every 13th position, so a game comes back only much later: all its
# positions share one result, which a value net would otherwise learn by heart. Odd, so that both
# colours are taken.
STRIDE = 13
WINDOW = 512  # Chunks shuffled together: about 25,000 games.


def shuffled(
    split: Split, flag: int, size: int, seed: int = 0, skip: int = 0
) -> Iterator[np.ndarray]:
    """Endless batches of the records that have `flag`, each once an epoch, from about `skip` on."""
    windows_per_epoch = STRIDE * -(-split.chunks // WINDOW)
    first, fraction = divmod(skip * windows_per_epoch / split.counts[flag], 1)
    waiting = _window(split, flag, seed, int(first))
    waiting = waiting[round(fraction * len(waiting)) :]
    for window in itertools.count(int(first) + 1):
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
        waiting = np.concatenate([waiting, _window(split, flag, seed, window)])


def _window(split: Split, flag: int, seed: int, window: int) -> np.ndarray:
    windows_per_pass = -(-split.chunks // WINDOW)
    sweep, place = divmod(window, windows_per_pass)
    order = np.random.default_rng([seed, 0, sweep]).permutation(split.chunks)
    phase = 5 * sweep % STRIDE  # Successive passes stay clear of neighbouring plies.
    records = _gather(split, flag, order[place::windows_per_pass], phase, STRIDE)
    return records[np.random.default_rng([seed, 1, window]).permutation(len(records))]


def sample(split: Split, flag: int, size: int) -> np.ndarray:
    """Up to `size` records with `flag`, spread over many games; always the same ones."""
    order = np.random.default_rng(0).permutation(split.chunks)[:WINDOW]
    available = split.counts[flag] * min(1, WINDOW / max(split.chunks, 1))
    stride = min(max(1, int(available / size) - 1) | 1, CHUNK - 1)
    records = _gather(split, flag, order, 0, stride)
    return records[np.random.default_rng(0).permutation(len(records))[:size]]


def _gather(split: Split, flag: int, chunks: np.ndarray, phase: int, stride: int) -> np.ndarray:
    pieces = (split.chunk(index)[phase::stride] for index in np.sort(chunks))
    kept = [piece[piece["flags"] & flag != 0] for piece in pieces]
    return np.concatenate(kept) if kept else split.chunk(0)
