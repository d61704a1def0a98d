"""What the tactician's net sees: which piece stands where, from each player's side.

A player's own pawns, knights ... king come first, then the opponent's, 64 squares each. The board
is turned so that the player sits at the bottom, and mirrored so that its king is on files a to d.
"""

import numpy as np

from deeppurple.games.bits import count, lowest, without_lowest
from deeppurple.games.chess.position import Position, load
from deeppurple.games.chess.squares import KING, MIRROR_SQUARE
from deeppurple.jit import helper, kernel

ARMIES = 2 * KING
PLACEMENTS = 64 * ARMIES
PHASES = 4
NOWHERE = -1
_MIRROR_FILE = 7
_MOST_PIECES = 32


@helper
def view_of(position: Position, colour: int) -> tuple[int, int]:
    """A player's pieces, and the mask that turns a square into that player's view of it."""
    side = position.ours if colour == position.turn else position.theirs
    return side, MIRROR_SQUARE * colour ^ _MIRROR_FILE * (lowest(position.kings & side) >> 2 & 1)


@helper
def army_of(position: Position, side: int, army: int) -> int:
    return position[army % KING] & (side if army < KING else ~side)


@helper
def phase_of(position: Position) -> int:
    return (count(position.ours | position.theirs) - 1) * PHASES // _MOST_PIECES


def placements(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2, 32) placements, then NOWHERE, the mover's view first; and each state's phase."""
    views = np.full((len(states), 2, _MOST_PIECES), NOWHERE, np.int16)
    phases = np.empty(len(states), np.int64)
    _mark(states, views, phases)
    return views, phases


@kernel
def _mark(states: np.ndarray, views: np.ndarray, phases: np.ndarray) -> None:
    for row in range(len(states)):
        position = load(states[row])
        phases[row] = phase_of(position)
        for view in range(2):
            side, turning = view_of(position, position.turn ^ view)
            placed = 0
            for army in range(ARMIES):
                squares = army_of(position, side, army)
                while squares:
                    views[row, view, placed] = 64 * army + (lowest(squares) ^ turning)
                    squares, placed = without_lowest(squares), placed + 1
