"""Connect Four's rules on bitboards, as kernels.

Bit 7 * column + row is a cell, with row 0 at the bottom. Each column's seventh bit stays empty, so
no line wraps into the next column. A state is two words: the mover's stones, then the other's.
"""

import numpy as np

from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, Leaves, Paths
from deeppurple.jit import helper, kernel

ROWS, COLUMNS = 6, 7
STRIDE = ROWS + 1
BOTTOM = sum(1 << STRIDE * column for column in range(COLUMNS))
CELLS = BOTTOM * ((1 << ROWS) - 1)
PLANES = ("ours", "theirs", "playable", "our threats", "their threats", "our rows")

_STEPS = (1, STRIDE - 1, STRIDE, STRIDE + 1)  # Up, down and across, across, up and across.
_ODD_ROWS = BOTTOM * 0b010101  # The first, third and fifth.


@helper
def column_cells(column: int) -> int:
    return ((1 << ROWS) - 1) << STRIDE * column


@helper
def playable(stones: int) -> int:
    """Return the lowest free cell of each column. Adding 1 to a column carries up to that cell."""
    return (stones + BOTTOM) & CELLS


@helper
def has_four(stones: int) -> bool:
    for step in _STEPS:
        pairs = stones & stones >> step
        if pairs & pairs >> 2 * step:
            return True
    return False


@helper
def threats(own: int, other: int) -> int:
    """Return the free cells in which a stone would make four."""
    cells = 0
    for step in _STEPS:
        two_before, two_after = own << step & own << 2 * step, own >> step & own >> 2 * step
        cells |= two_before & (own << 3 * step | own >> step)
        cells |= two_after & (own >> 3 * step | own << step)
    return cells & CELLS & ~(own | other)


@helper
def safe_cells(ours: int, theirs: int) -> int:
    """Return the moves after which the other player cannot make four at once."""
    free, danger = playable(ours | theirs), threats(theirs, ours)
    forced = free & danger
    if forced:
        free = 0 if forced & forced - 1 else forced  # One stone stops only one threat.
    return free & ~(danger >> 1)


@helper
def drop(ours: int, theirs: int, column: int) -> tuple[int, int]:
    return theirs, ours | playable(ours | theirs) & column_cells(column)


@helper
def result(ours: int, theirs: int) -> int:
    if has_four(theirs):
        return LOSS
    return DRAW if ours | theirs == CELLS else UNDECIDED


@kernel
def follow(states: np.ndarray, paths: Paths, leaves: Leaves) -> None:
    for row in range(len(paths.starts)):
        ours, theirs = states[paths.starts[row]]
        for ply in range(paths.lengths[row]):
            ours, theirs = drop(ours, theirs, paths.actions[row, ply])
        leaves.states[row, 0], leaves.states[row, 1] = ours, theirs
        leaves.outcomes[row], leaves.counts[row] = result(ours, theirs), 0
        if leaves.outcomes[row] != UNDECIDED:
            continue
        free = playable(ours | theirs)
        for column in range(COLUMNS):
            if free & column_cells(column):
                leaves.actions[row, leaves.counts[row]] = column
                leaves.counts[row] += 1
        # A result that is known a ply or two early spares the search many simulations.
        if free & threats(ours, theirs):
            leaves.outcomes[row], leaves.distances[row] = WIN, 1
        elif not safe_cells(ours, theirs):
            leaves.outcomes[row], leaves.distances[row] = LOSS, 2


@kernel
def encode(states: np.ndarray, planes: np.ndarray) -> None:
    for index in range(len(states)):
        ours, theirs = states[index]
        free = playable(ours | theirs)
        # When the board fills up, the first player gets the odd rows and the second the even.
        our_rows = _ODD_ROWS << _stones_are_odd(ours | theirs)
        layers = (ours, theirs, free, threats(ours, theirs), threats(theirs, ours), our_rows)
        for row in range(ROWS):
            for column in range(COLUMNS):
                for plane, cells in enumerate(layers):
                    planes[index, row, column, plane] = cells >> STRIDE * column + row & 1


@helper
def _stones_are_odd(stones: int) -> int:
    for shift in (32, 16, 8, 4, 2, 1):
        stones ^= stones >> shift
    return stones & 1
