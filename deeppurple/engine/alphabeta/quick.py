"""Searches so short that Python would cost as much again, and whole games of them."""

from typing import NamedTuple

import numpy as np

from deeppurple.engine.alphabeta.iteration import iterate
from deeppurple.engine.alphabeta.root import FIRST_ITERATION, AlphaBeta
from deeppurple.engine.alphabeta.thread_data import MAX_PLY, ROOT_MOVE
from deeppurple.games.chess.game import outcome_of
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.position import load
from deeppurple.games.chess.squares import EVERYWHERE, MAX_MOVES
from deeppurple.games.chess.state import HISTORY, advance
from deeppurple.games.interface import UNDECIDED
from deeppurple.inference.nnue import LOGIT, Nnue
from deeppurple.jit import helper, kernel

PLY = np.dtype([("state", "i8", (HISTORY + 1,)), ("move", "i8"), ("score", "i8")])
_MOST_OVERRUN = 4  # A search is cut off at this multiple of the nodes asked for.
_DECIDED, _DECIDED_PLIES = 6 * LOGIT, 6  # A game ends once its scores stay beyond this,
_LEVEL, _LEVEL_PLIES = 20, 16  # or within this.


class Played(NamedTuple):
    plies: np.ndarray  # PLY
    outcome: int  # For the mover after the last ply. UNDECIDED if the game was cut short.


class QuickSearch(AlphaBeta):
    def __init__(self, nnue: Nnue, nodes: int) -> None:
        """A move takes about so many `nodes`: no iteration is begun that would be wasted."""
        super().__init__(nnue, megabytes=1)
        self._nodes, self._roots = nodes, np.zeros(MAX_MOVES, ROOT_MOVE)

    def play(self, state: np.ndarray, most_plies: int) -> Played:
        """Play both sides from a whole state, for at most `most_plies`."""
        plies, tables = np.empty(most_plies, PLY), (self._stack, self.table, self._threads)
        count, outcome = _play(state.copy(), self._nodes, plies, self._roots, *tables)
        return Played(plies[:count], outcome)

    def choose(self, state: np.ndarray, actions: np.ndarray, biases: np.ndarray) -> Played:
        """Play one ply: the legal action whose score, less its root bias, is highest."""
        order = biases.argsort()
        self.begin(state, actions[order])
        self.moves["bias"] = biases[order]
        self.limit_nodes(_MOST_OVERRUN * self._nodes)
        for depth in range(1, MAX_PLY):
            if not self.deepen(depth) or 2 * self.nodes >= self._nodes:
                break
        best = self.moves[self.moves["is_line"].argmax()]
        ply = state[: HISTORY + 1], best["move"], best["score"]
        return Played(np.array([ply], PLY), UNDECIDED)


@kernel
def _play(
    state: np.ndarray,
    nodes: int,
    plies: np.ndarray,
    roots: np.ndarray,
    stack: np.ndarray,
    table: np.ndarray,
    threads: np.ndarray,
) -> tuple[int, int]:
    actions, count, decided, level = stack[0]["moves"], 0, 0, 0
    while True:
        moves = roots[: legal_moves(load(state), EVERYWHERE, EVERYWHERE, actions)]
        outcome = outcome_of(state, len(moves) > 0)
        is_over = outcome != UNDECIDED or decided == _DECIDED_PLIES or level == _LEVEL_PLIES
        if is_over or count == len(plies):
            return count, outcome
        for index, move in enumerate(moves):
            move["move"], move["is_line"], move["depth"] = actions[index], index == 0, 0
        best, ply = _search(state, moves, nodes, stack, table, threads), plies[count]
        for word in range(HISTORY + 1):
            ply["state"][word] = state[word]
        ply["move"], ply["score"], count = best["move"], best["score"], count + 1
        advance(state, best["move"])
        decided = decided + 1 if abs(best["score"]) > _DECIDED else 0
        level = level + 1 if abs(best["score"]) <= _LEVEL else 0


@helper
def _search(
    state: np.ndarray,
    moves: np.ndarray,
    nodes: int,
    stack: np.ndarray,
    table: np.ndarray,
    threads: np.ndarray,
) -> np.void:
    thread, margin = threads[0], 0 * nodes  # A literal 0 would compile `iterate` twice.
    thread["nodes"], thread["node_limit"] = 0, FIRST_ITERATION
    for depth in range(1, MAX_PLY):
        iterate(state, moves, depth, margin, stack, table, threads)
        thread["node_limit"] = _MOST_OVERRUN * nodes
        if 2 * thread["nodes"] >= nodes:
            break
    best = 0
    while not moves[best]["is_line"]:
        best += 1
    return moves[best]
