"""Counting lines of play: the usual check of a move generator."""

import numpy as np

from deeppurple.games.quoridor.moves import legal_actions
from deeppurple.games.quoridor.position import POSITION_SIZE, load, play, store
from deeppurple.games.quoridor.squares import MAX_ACTIONS
from deeppurple.jit import kernel


def perft(state: np.ndarray, depth: int) -> int:
    """Count the lines that are `depth` plies long. Only reaching the goal ends a line early."""
    if depth == 0:
        return 1
    actions, replies = np.empty((2, MAX_ACTIONS), np.int64)
    children = np.empty((MAX_ACTIONS, POSITION_SIZE), np.int64)
    count = expand(state, actions, children)
    if depth == 1:
        return count
    if depth == 2:
        return _count_actions(children[:count], replies)
    return sum(perft(child, depth - 1) for child in children[:count])


@kernel
def expand(state: np.ndarray, actions: np.ndarray, children: np.ndarray) -> int:
    """Write the legal actions and the positions that they lead to; return how many."""
    position = load(state)
    count = legal_actions(position, actions)
    for index in range(count):
        store(play(position, actions[index]), children[index])
    return count


@kernel
def _count_actions(positions: np.ndarray, scratch: np.ndarray) -> int:
    total = 0
    for row in range(len(positions)):
        total += legal_actions(load(positions[row]), scratch)
    return total
