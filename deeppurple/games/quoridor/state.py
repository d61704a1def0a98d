"""A position with its history, and the two rules that make every game end.

A game is drawn when a position stands for the third time, or after 4 plies for each square of
the board. A state is one int64 row:

| words | content                                                           |
|-------|-------------------------------------------------------------------|
| 0-13  | the position                                                      |
| 14    | how often it has stood before                                     |
| 15    | whether any position has stood twice since the last wall          |
| 16    | how many keys follow                                              |
| 17-   | where the pawns stood in earlier positions, back to the last wall |
"""

import numpy as np

from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, Leaves, Paths
from deeppurple.games.quoridor.moves import legal_actions
from deeppurple.games.quoridor.position import (
    POSITION_SIZE,
    QuoridorPosition,
    is_lost,
    load,
    play,
    store,
)
from deeppurple.games.quoridor.race import race
from deeppurple.games.quoridor.squares import (
    SQUARES,
    VERTICAL,
)
from deeppurple.jit import helper, kernel

PLIES_PER_SQUARE = 4

REPETITIONS, HAS_REPEATED, KEY_COUNT, KEYS = range(POSITION_SIZE, POSITION_SIZE + 4)
STATE_SIZE = KEYS + PLIES_PER_SQUARE * SQUARES


@kernel
def follow(states: np.ndarray, paths: Paths, leaves: Leaves) -> None:
    for row in range(len(paths.starts)):
        start, state = states[paths.starts[row]], leaves.states[row]
        for word in range(KEYS + start[KEY_COUNT]):
            state[word] = start[word]
        for ply in range(paths.lengths[row]):
            _advance(state, paths.actions[row, ply])
        position = load(state)
        drawn = state[REPETITIONS] >= 2 or _plies_left(position) <= 0
        leaves.counts[row] = 0 if drawn else legal_actions(position, leaves.actions[row])
        leaves.outcomes[row], leaves.distances[row] = _outcome(state)


@helper
def _plies_left(position: QuoridorPosition) -> int:
    return PLIES_PER_SQUARE * position.size * position.size - position.ply


@helper
def _key(position: QuoridorPosition) -> int:
    return position.mover.pawn * SQUARES + position.rival.pawn


@helper
def _advance(state: np.ndarray, action: int) -> None:
    before = load(state)
    after = play(before, action)
    store(after, state)
    if action >= VERTICAL:
        state[REPETITIONS] = state[HAS_REPEATED] = state[KEY_COUNT] = 0
        return
    state[KEYS + state[KEY_COUNT]] = _key(before)
    state[KEY_COUNT] += 1
    state[REPETITIONS] = 0
    for index in range(state[KEY_COUNT] - 2, -1, -2):
        if state[KEYS + index] == _key(after):
            state[REPETITIONS] += 1
            state[HAS_REPEATED] = True


@helper
def _outcome(state: np.ndarray) -> tuple[int, int]:
    """A first repetition counts as a draw: what was worth repeating once will be again."""
    position = load(state)
    if is_lost(position):
        return LOSS, 0
    if state[REPETITIONS] or _plies_left(position) <= 0:
        return DRAW, 0
    outcome, plies = race(position)
    # The runner's way might lead through a position that has already stood twice.
    if state[HAS_REPEATED] or plies > _plies_left(position):
        return UNDECIDED, 0
    return outcome, plies
