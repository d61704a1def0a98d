"""Choosing, joining and fingerprinting games in bulk."""

from collections.abc import Sequence

import numpy as np

from deeppurple.corpus.games import FACTS, LEARN_BOTH, Games
from deeppurple.corpus.migrations import widened as widened
from deeppurple.games.bits import mix
from deeppurple.games.chess.position import POSITION_SIZE, key, load
from deeppurple.jit import kernel


def bare_games(
    starts: np.ndarray, offsets: np.ndarray, moves: np.ndarray, results: np.ndarray
) -> Games:
    """Games of which nothing else is known."""
    learn, facts = np.full(len(results), LEARN_BOTH, np.uint8), np.zeros(len(results), FACTS)
    return Games(starts, offsets, moves, results, learn, facts, np.zeros(len(moves), np.uint32))


NO_GAMES = bare_games(
    np.zeros((0, POSITION_SIZE), np.int64),
    np.zeros(1, np.int64),
    np.zeros(0, np.uint16),
    np.zeros(0, np.uint8),
)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def chosen(games: Games, keep: np.ndarray) -> Games:
    """The games for which the mask `keep` is true."""
    if keep.all():
        return games
    lengths = np.diff(games.offsets)
    plies = np.repeat(keep, lengths)
    return Games(
        games.starts[keep],
        offsets_of(lengths[keep]),
        games.moves[plies],
        games.results[keep],
        games.learn[keep],
        games.facts[keep],
        games.clocks[plies],
    )


def joined(parts: Sequence[Games]) -> Games:
    columns = zip(NO_GAMES, *parts, strict=True)
    games = Games(*map(np.concatenate, columns))
    lengths = [np.diff(part.offsets) for part in (NO_GAMES, *parts)]
    return games._replace(offsets=offsets_of(np.concatenate(lengths)))


def fingerprints(games: Games) -> np.ndarray:
    """A 64-bit hash of each game's first position and moves."""
    hashes = np.empty(len(games.results), np.int64)
    _fingerprint(games, hashes)
    return hashes


@kernel
def _fingerprint(games: Games, hashes: np.ndarray) -> None:
    for game in range(len(hashes)):
        digest = key(load(games.starts[game]))
        for move in games.moves[games.offsets[game] : games.offsets[game + 1]]:
            digest = mix(digest, move)
        hashes[game] = digest


class SeenGames:
    """A set of fingerprints at 8 bytes each: sorted runs, merged as they grow alike in size."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def add(self, hashes: np.ndarray) -> np.ndarray:
        """Remember `hashes`, and return a mask of those that are met for the first time."""
        run, firsts = np.unique(hashes, return_index=True)
        for earlier in self._runs:
            unseen = earlier.take(earlier.searchsorted(run), mode="clip") != run
            run, firsts = run[unseen], firsts[unseen]
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort()
        if len(run):
            self._runs.append(run)
        new = np.zeros(len(hashes), bool)
        new[firsts] = True
        return new
