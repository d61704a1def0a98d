"""Iterative deepening: the alpha-beta search as Python sees it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import chess.syzygy
import numpy as np

from deeppurple.engine.alphabeta.iteration import iterate
from deeppurple.engine.alphabeta.memory import aligned_zeros
from deeppurple.engine.alphabeta.move_head import install_head
from deeppurple.engine.alphabeta.nnue import install
from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.alphabeta.pruning import configure
from deeppurple.engine.alphabeta.syzygy import connect
from deeppurple.engine.alphabeta.table import new_table
from deeppurple.engine.alphabeta.thread_data import (
    FRAME,
    HISTORIES,
    MATE,
    MATE_BOUND,
    MAX_PLY,
    ROOT_MOVE,
    THREAD,
)
from deeppurple.games.chess.game import Chess
from deeppurple.games.interface import step
from deeppurple.inference.nnue import Nnue, expected_score
from deeppurple.limit import Limit

Actions = Sequence[int] | np.ndarray

_UNLIMITED = 1 << 62
FIRST_ITERATION = 100_000  # The first iteration's node limit, which it hardly ever nears.
_PAST_MATE = 4  # Plies searched beyond a mate, in case there is a quicker one.


class RootLine(NamedTuple):
    moves: tuple[int, ...]
    score: int
    depth: int

    @property
    def expected(self) -> float:
        """The mover's expected score, from 0 to 1."""
        return expected_score(self.score)

    @property
    def mate(self) -> int | None:
        """Moves to a forced mate; negative if the mover is mated."""
        plies = MATE - abs(self.score)
        if abs(self.score) <= MATE_BOUND:
            return None
        return (plies + 1) // 2 if self.score > 0 else -(plies // 2)


class AlphaBeta:
    """One search thread. `deepen` releases the GIL, and another thread may `halt` it.

    Helper threads (Lazy SMP) are further AlphaBetas that are given the first one's `table`.
    """

    def __init__(self, nnue: Nnue, megabytes: int = 4, table: np.ndarray | None = None) -> None:
        self.table = new_table(megabytes << 20) if table is None else table
        self._threads = aligned_zeros(1, THREAD)
        self._thread, self._stack = self._threads[0], np.zeros(MAX_PLY + 4, FRAME)
        install(nnue, self._thread)
        install_head(nnue.head, self._thread)
        self.configure(Parameters())
        self.moves: np.ndarray
        self.begin(np.empty(0, np.int64), [])

    def configure(self, parameters: Parameters) -> None:
        configure(parameters, self._thread)

    def use_tables(self, tables: chess.syzygy.Tablebase | None) -> None:
        """Probe these Syzygy tables from now on, or none."""
        self._callback = connect(tables, self._thread)

    def clear(self) -> None:
        """Forget every earlier search."""
        self.table.view(np.int64).fill(0)
        self.clear_histories()

    def clear_histories(self) -> None:
        for name, *_ in HISTORIES:
            self._thread[name].fill(0)
        self._stack.view(np.int64).fill(0)

    def analyse(
        self, state: np.ndarray, limit: Limit, only: Collection[int] = (), lines: int = 1
    ) -> list[RootLine]:
        """Return the best `lines`, among `only` these actions if any, within the nodes and
        depth."""
        root = step(Chess(), state[None])
        legal = root.actions[0, : root.counts[0]]
        self.begin(state, legal[np.isin(legal, list(only))] if len(only) else legal, lines)
        self.limit_nodes(limit.nodes)
        for depth in range(1, min(limit.depth or MAX_PLY, MAX_PLY) + 1):
            if not len(self.moves) or not self.deepen(depth) or self.is_proven:
                break
            if depth == 1:
                self.sort_by_score()
        return self.lines()

    def score_moves(
        self, state: np.ndarray, actions: Actions, depths: Sequence[int], margin: int
    ) -> np.ndarray:
        """Return (depths, actions) scores. They are exact within `margin` of the best, and upper
        bounds beyond it.

        Depth 0 is the static eval after the move, and depth 1 the quiescence search there.
        """
        self.begin(state, actions)
        scores = np.empty((len(depths), len(actions)), np.int64)
        for row, depth in zip(scores, depths, strict=True):
            self.deepen(depth, margin)
            row[:] = self.moves["score"]
        return scores

    def begin(self, state: np.ndarray, actions: Actions, lines: int = 1) -> None:
        """Start a search among these legal actions, of which the likeliest should come first."""
        self.state, self.moves = state, np.zeros(len(actions), ROOT_MOVE)
        self.moves["move"] = self.moves["pv"][:, 0] = actions
        self.moves["is_line"][:lines] = self.moves["pv_length"] = self.moves["since"] = 1
        self._thread["nodes"] = self._thread["failed_low"] = 0
        self.limit_nodes(None)

    def sort_by_score(self) -> None:
        self.moves = self.moves[np.argsort(-self.moves["score"], kind="stable")]

    def follow(self, leader: "AlphaBeta") -> None:
        """Take up another thread's search where it stands."""
        self.state, self.moves = leader.state, leader.moves.copy()
        self.limit_nodes(None)

    def limit_nodes(self, nodes: int | None) -> None:
        self._node_limit = _UNLIMITED if nodes is None else min(nodes, _UNLIMITED)
        self._thread["node_limit"] = self._node_limit

    def halt(self) -> None:
        self._thread["node_limit"] = self._node_limit = 0

    def deepen(self, depth: int, margin: int = 0) -> bool:
        """Run one iteration, and say whether there may be another."""
        if depth == 1:
            self._thread["node_limit"] = FIRST_ITERATION
        iterate(self.state, self.moves, depth, margin, self._stack, self.table, self._threads)
        if depth == 1:
            self._thread["node_limit"] = self._node_limit
        return self.nodes < self._node_limit

    def lines(self) -> list[RootLine]:
        """Return the lines, best first. Do not call this while `deepen` runs."""
        lines = [
            RootLine(tuple(pv[:length].tolist()), score, depth)
            for score, depth, length, pv in self._lines()[
                ["score", "depth", "pv_length", "pv"]
            ].tolist()
        ]
        return sorted(lines, key=lambda line: -line.score)

    @property
    def choice(self) -> np.void:
        """The ROOT_MOVE to play: the best once root bias is counted."""
        lines = self._lines()
        biases = lines["bias"] * (abs(lines["score"]) < MATE_BOUND)
        return lines[np.argmax(lines["score"] - biases)]

    @property
    def is_proven(self) -> bool:
        """Whether every line ends in a mate that more depth is unlikely to shorten."""
        lines = self._lines()
        return bool((lines["depth"] > MATE - abs(lines["score"]) + _PAST_MATE).all())

    @property
    def nodes(self) -> int:
        return int(self._thread["nodes"])

    @property
    def has_failed_low(self) -> bool:
        return bool(self._thread["failed_low"])

    def _lines(self) -> np.ndarray:
        return self.moves[self.moves["is_line"] != 0]
