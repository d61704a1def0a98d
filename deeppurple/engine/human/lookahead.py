"""A shallow alpha-beta score for every legal move, at several depths.

People find the move that is best at some depth, and stronger people at a greater one.
"""

import threading
from pathlib import Path

import numpy as np

from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.games.chess.facts import OVER_THE_BOARD
from deeppurple.games.chess.features.conditions import Conditions
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.games.chess.state import whole_states
from deeppurple.inference.model import checksum
from deeppurple.inference.nnue import LOGIT, load_nnue
from deeppurple.limit import Limit

# Depth 0 is the static evaluation after the move, and depth 1 is a quiescence search after it.
WIDE_DEPTHS, DEEP_DEPTHS = (0, 1, 2, 3), (5, 7)
DEPTHS = (*WIDE_DEPTHS, *DEEP_DEPTHS)
# Masters over the board get these in place of DEEP_DEPTHS. They predict online games no better.
_MASTER, _MASTERS_DEPTHS = 2200, (6, 9)
UNSEARCHED = -32768
_WIDE_MARGIN, _DEEP_MARGIN = 600, 400  # A move that is further behind the best gets only a bound.
_MOST_CANDIDATES, _LEAST_PRIOR = 5, 0.04


class Lookahead:
    """Threads may share one: each gets a search of its own."""

    def __init__(self, nnue_folder: Path) -> None:
        self._nnue, self._local = load_nnue(nnue_folder), threading.local()
        self.identity = f"NNUE {checksum(nnue_folder)} at depths {DEPTHS}"

    def scores(
        self, states: np.ndarray, moves: np.ndarray, priors: np.ndarray, conditions: np.ndarray
    ) -> np.ndarray:
        """Return (N, K, len(DEPTHS)) int16 scores for (N, K) `moves`, in the NNUE's units.

        Only the candidates get the deep searches: the likeliest moves by `priors`, and the best.
        """
        scores = np.full((*moves.shape, len(DEPTHS)), UNSEARCHED, np.int16)
        for row, state in enumerate(whole_states(states)):
            likeliest = np.argsort(-priors[row], kind="stable")
            if len(legal := likeliest[moves[row, likeliest] != NO_MOVE]):
                deep = _deep_depths(Conditions(*conditions[row]))
                scores[row, legal] = self._score(state, moves[row, legal], priors[row, legal], deep)
        return scores

    def _score(
        self, state: np.ndarray, moves: np.ndarray, priors: np.ndarray, depths: tuple[int, int]
    ) -> np.ndarray:
        scores = np.full((len(DEPTHS), len(moves)), UNSEARCHED, np.int16)
        wide, deep = np.split(scores, [len(WIDE_DEPTHS)])
        candidates = (np.arange(len(moves)) < _MOST_CANDIDATES) & (priors >= _LEAST_PRIOR)
        search = self._cleared()
        wide[:] = search.score_moves(state, moves, WIDE_DEPTHS, _WIDE_MARGIN)
        candidates[[0, wide[-1].argmax()]] = True
        deep[:, candidates] = search.score_moves(state, moves[candidates], depths, _DEEP_MARGIN)
        return scores.T

    def best(self, state: np.ndarray, moves: np.ndarray, nodes: int) -> tuple[int, int]:
        """Return the best of `moves`, or of all moves if there are none, and its score."""
        (line,) = self._cleared().analyse(state, Limit(nodes=nodes), only=moves.tolist())
        return line.moves[0], line.score

    def _cleared(self) -> AlphaBeta:
        """Return this thread's search, cleared so that earlier positions cannot affect it."""
        if not hasattr(self._local, "search"):
            self._local.search = AlphaBeta(self._nnue, megabytes=1)
        self._local.search.clear()
        return self._local.search


def _deep_depths(conditions: Conditions) -> tuple[int, int]:
    is_master = conditions.venue == OVER_THE_BOARD and conditions.rating >= _MASTER
    return _MASTERS_DEPTHS if is_master else DEEP_DEPTHS


def chances_of(scores: np.ndarray) -> np.ndarray:
    """Turn a search's scores into expected scores, from 0 to 1."""
    return 0.5 + np.tanh(scores / LOGIT / 2) / 2


def filled(scores: np.ndarray) -> np.ndarray:
    """Return `scores` as floats, with no gaps.

    A move that was not searched deeply stays as far behind the best as it was at the depth before.
    """
    full = scores.astype(np.float32)
    for depth in range(len(WIDE_DEPTHS), len(DEPTHS)):
        before, now = full[..., depth - 1], full[..., depth]
        guess = before - before.max(1, keepdims=True) + now.max(1, keepdims=True)
        now[:] = np.where(scores[..., depth] == UNSEARCHED, guess, now)
    return full
