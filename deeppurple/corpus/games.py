"""Many games as a few arrays, which is how every reader hands them over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deeppurple.games.bits import mix
from deeppurple.games.chess.position import POSITION_SIZE, key, load
from deeppurple.jit import kernel

WHITE_WON, DRAWN, BLACK_WON, UNFINISHED = range(4)
RESULT_TEXTS = ("1-0", "1/2-1/2", "0-1", "*")

LEARN_WHITE, LEARN_BLACK = 1, 2  # 1 << colour
LEARN_BOTH = LEARN_WHITE | LEARN_BLACK

FACTS = np.dtype(  # `games.chess.facts.Facts`, packed.
    [
        ("white_rating", "<u2"),
        ("black_rating", "<u2"),
        ("year", "<u2"),
        ("seconds", "<u4"),
        ("increment", "<u2"),
        ("venue", "u1"),
        ("speed", "u1"),
        ("termination", "u1"),
    ]
)


class Games(NamedTuple):
    """G whole games, every move of which is legal."""

    starts: np.ndarray  # (G, POSITION_SIZE) int64: the first position of each
    offsets: np.ndarray  # (G + 1,) int64: game g is moves[offsets[g] : offsets[g + 1]]
    moves: np.ndarray  # (plies,) uint16
    results: np.ndarray  # (G,) uint8: WHITE_WON ... UNFINISHED
    learn: np.ndarray  # (G,) uint8: whose moves to learn from
    facts: np.ndarray  # (G,) FACTS
    clocks: np.ndarray  # (plies,) uint32: the mover's time after the move, in tenths; 0 if unknown


def bare_games(
    starts: np.ndarray, offsets: np.ndarray, moves: np.ndarray, results: np.ndarray
) -> Games:
    """Return games whose facts and clocks are unknown, with both sides' moves to be learnt."""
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
    """Return the games for which the mask `keep` is true."""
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
    """Return a 64-bit hash of each game's first position and moves."""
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
    """A set of fingerprints at 8 bytes each. It keeps sorted runs, and merges similar sizes."""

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
