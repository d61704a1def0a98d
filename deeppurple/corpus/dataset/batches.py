"""Shuffled batches of records, from a cache of any size, in bounded memory."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from deeppurple.corpus.dataset.balance import Balance
from deeppurple.corpus.dataset.cache import CHUNK, Split
from deeppurple.corpus.dataset.records import starts_game

# A pass over the cache takes every 13th position, so a game comes back only much later: all its
# positions share one result, which a value net would otherwise overfit. The stride is odd, so that
# both colours are taken.
STRIDE = 13
WINDOW = 512  # Chunks shuffled together: about 25,000 games.
TD_PLIES = tuple(range(8, 26, 2))  # How far ahead the target of n-step TD is.
_BALANCE_SAMPLE = 50_000


def shuffled(
    split: Split,
    flag: int,
    size: int,
    seed: int = 0,
    skip: int = 0,
    later: Sequence[int] = (),
    balanced: bool = False,
) -> Iterator[np.ndarray]:
    """Yield endless batches of the records that have `flag`, each record once an epoch.

    The stream begins about `skip` records in.

    With `later` a batch is (size, 2): beside each record is one from later in its game, by one of
    those numbers of plies, or with no flags if the game is over by then. A `balanced` stream
    leaves out records of the crowded rating bands, and so goes round the others sooner.
    """
    balance = Balance(sample(split, flag, _BALANCE_SAMPLE)) if balanced else None
    windows_per_pass = -(-split.chunks // WINDOW)

    def window(number: int) -> np.ndarray:
        sweep, place = divmod(number, windows_per_pass)
        order = np.random.default_rng([seed, 0, sweep]).permutation(split.chunks)
        phase = 5 * sweep % STRIDE  # Successive passes stay clear of neighbouring plies.
        records = _gather(split, flag, order[place::windows_per_pass], phase, STRIDE, later)
        random, rows = np.random.default_rng([seed, 1, number]), np.arange(len(records))
        if balance:
            rows = rows[balance.kept(records[:, 0] if later else records, random)]
        return records.take(rows[random.permutation(len(rows))], axis=0)

    epoch = split.counts[flag] * (balance.kept_share if balance else 1)
    first, fraction = divmod(skip * STRIDE * windows_per_pass / epoch, 1)
    waiting = window(int(first))
    waiting = waiting[round(fraction * len(waiting)) :]
    for number in itertools.count(int(first) + 1):
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
        waiting = _joined([waiting, window(number)])


def drawn_games(split: Split, flag: int, seed: int) -> Iterator[np.ndarray]:
    """Yield random games that have `flag`, balanced by rating. A chunk's edge cuts a few short."""
    balance, random = Balance(sample(split, flag, _BALANCE_SAMPLE)), np.random.default_rng(seed)
    while True:
        records = split.chunk(int(random.integers(split.chunks)))
        games = np.split(records, np.flatnonzero(starts_game(records)[1:]) + 1)
        game = games[random.integers(len(games))]
        if balance.kept(game[game["flags"] & flag != 0][:1], random).any():
            yield game


def sample(split: Split, flag: int, size: int) -> np.ndarray:
    """Return up to `size` records with `flag`, from many games. They are always the same ones."""
    order = np.random.default_rng(0).permutation(split.chunks)[:WINDOW]
    available = split.counts[flag] * min(1, WINDOW / max(split.chunks, 1))
    stride = min(max(1, int(available / size) - 1) | 1, CHUNK - 1)
    records = _gather(split, flag, order, 0, stride)
    return records[np.random.default_rng(0).permutation(len(records))[:size]]


def with_no_later(records: np.ndarray) -> np.ndarray:
    """Give the records the shape of a batch with `later` ones, as if every game ended there."""
    pairs = np.stack([records, records], axis=1)
    pairs[:, 1]["flags"] = 0
    return pairs


def _gather(
    split: Split, flag: int, chunks: np.ndarray, phase: int, stride: int, later: Sequence[int] = ()
) -> np.ndarray:
    kept = []
    for index in np.sort(chunks):
        chunk = split.chunk(index)
        rows = np.arange(phase, len(chunk), stride)
        rows = rows[chunk["flags"][rows] & flag != 0]
        kept.append(_paired(chunk, rows, later) if later else chunk.take(rows))
    return _joined(kept) if kept else split.chunk(0)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """NumPy copies records field by field, but plain bytes several times as fast."""
    layout = parts[0].dtype
    return np.concatenate([part.view(f"V{layout.itemsize}") for part in parts]).view(layout)


def _paired(chunk: np.ndarray, rows: np.ndarray, plies: Sequence[int]) -> np.ndarray:
    later = rows + np.take(plies, rows % len(plies))
    games, inside = np.cumsum(starts_game(chunk)), np.minimum(later, len(chunk) - 1)
    pairs = chunk.take(np.stack([rows, inside], axis=1))
    pairs["flags"][:, 1] *= (later == inside) & (games[inside] == games[rows])
    return pairs
