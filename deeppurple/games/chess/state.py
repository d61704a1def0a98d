"""A state: a position with the history that the rules and the planes need, as one int64 row.

| words | content                                                                    |
|-------|----------------------------------------------------------------------------|
| 0-12  | the position                                                               |
| 13    | the last three moves, 16 bits each, the latest lowest; bit 15 if it captured |
| 14    | how many keys follow                                                       |
| 15-   | the keys of earlier positions, back to the last capture or pawn move       |
"""

import numpy as np

from deeppurple.games.chess.moves import is_capture, play
from deeppurple.games.chess.position import POSITION_SIZE, Position, key, load, store
from deeppurple.jit import helper

FIFTY_MOVES = 100
HISTORY_MOVES = 3
CAPTURED = 1 << 15

HISTORY = POSITION_SIZE
KEY_COUNT = HISTORY + 1
KEYS = KEY_COUNT + 1
STATE_SIZE = KEYS + FIFTY_MOVES


@helper
def extended_history(history: int, position: Position, move: int) -> int:
    latest = move | (CAPTURED if is_capture(position, move) else 0)
    return (history << 16 | latest) & ((1 << 16 * HISTORY_MOVES) - 1)


@helper
def earlier_move(history: int, age: int) -> int:
    """Return the move `age` plies before the latest one, or NO_MOVE."""
    return history >> 16 * age & (CAPTURED - 1)


@helper
def copy_state(source: np.ndarray, copy: np.ndarray) -> None:
    for word in range(KEYS + source[KEY_COUNT]):
        copy[word] = source[word]


@helper
def advance(state: np.ndarray, move: int) -> None:
    before = load(state)
    after = play(before, move)
    store(after, state)
    state[HISTORY] = extended_history(state[HISTORY], before, move)
    if after.halfmove_clock == 0 or state[KEY_COUNT] == FIFTY_MOVES:
        state[KEY_COUNT] = 0
    else:
        state[KEYS + state[KEY_COUNT]] = key(before)
        state[KEY_COUNT] += 1


@helper
def repetitions(state: np.ndarray) -> int:
    """Return how often the position has stood on the board before."""
    current = key(load(state))
    seen = 0
    for index in range(state[KEY_COUNT] - 2, -1, -2):
        seen += state[KEYS + index] == current
    return seen


def whole_states(states: np.ndarray) -> np.ndarray:
    """Pad states that lack the keys for repetition to the full size."""
    return np.pad(states, ((0, 0), (0, STATE_SIZE - states.shape[1])))


def same_state(one: np.ndarray, other: np.ndarray) -> bool:
    words = KEYS + one[KEY_COUNT]
    return np.array_equal(one[:words], other[:words])
