"""All that the tactician remembers. Records of fixed size cost a kernel one pointer to pass."""

from typing import Any

import numpy as np

from deeppurple.games.chess.placements import ARMIES
from deeppurple.games.chess.squares import KING, MAX_MOVES, POLICY_SIZE
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.inference.tactician import ROWS, WIDTH

DEEPEST = 64  # Plies.
MATE = 30_000  # Less the plies that it takes.
DECIDED = MATE - 500  # Any score beyond this is a mate.
ARRIVALS = 16 * 64  # A move as its piece's colour, its kind and its target.
STRUCTURES = 1 << 14
VIEWS = 4  # Either colour's, mirrored or not.

MEMORY = np.dtype(
    [
        ("weights", "i2", (ROWS, WIDTH)),
        ("sums", "i2", (VIEWS, WIDTH)),  # The hidden layer, for the pieces in `armies`.
        ("armies", "i8", (VIEWS, ARMIES)),
        ("corrections", "i4", (2, STRUCTURES)),  # How far the net has erred, by colour and pawns.
        ("successes", "i2", (2, POLICY_SIZE)),  # How well a quiet move has done, by colour,
        ("follow_ups", "i2", (ARRIVALS, ARRIVALS)),  # and after another move.
        ("keys", "i8", (FIFTY_MOVES + DEEPEST + 2,)),  # Of the game and then the line searched.
        ("root", "i8"),  # Its place among those.
        ("depth", "i8"),  # Of this iteration.
        ("nodes", "i8"),
        ("halted", "i8"),  # Set by another thread.
    ],
    align=True,
)
# One for each ply of the line being searched. Ply 0 is the root, and two lie before it, at the end.
FRAME = np.dtype(
    [
        ("moves", "i8", (MAX_MOVES,)),  # Those still to try.
        ("failures", "i8", (MAX_MOVES,)),  # The quiet ones tried in vain.
        ("checking", "i8", (KING + 1,)),  # By kind: the squares from which it would give check.
        ("waiting", "i8"),  # How many of each.
        ("failed", "i8"),
        ("stage", "i8"),
        ("known", "i8"),  # The table's move.
        ("standing", "i8"),  # The net's score.
        ("arrival", "i8"),  # The move made here, or 0 for a pass.
    ],
    align=True,
)
Memory = Any  # One record of MEMORY,
Frame = Any  # and of FRAME.
