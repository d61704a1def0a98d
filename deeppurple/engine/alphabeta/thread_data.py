"""What one search thread keeps. A record of fixed size is passed to a kernel as one pointer."""

from typing import Any

import numpy as np

from deeppurple.engine.alphabeta.parameters import PARAMETERS
from deeppurple.games.chess.features.piece_square import MOST_PLANES
from deeppurple.games.chess.features.quiet_moves import CASES, ENDS, SQUARE_MAPS
from deeppurple.games.chess.features.threats import ATTACK_MAPS
from deeppurple.games.chess.position import POSITION_SIZE
from deeppurple.games.chess.squares import KING, MAX_MOVES, POLICY_SIZE
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.inference.nnue import BLOCK, MAX_BLOCKS, row_count

MAX_PLY = 96
MATE = 30_000  # A mate scores this, less the plies that it takes.
MATE_BOUND = MATE - 500  # Any score beyond this is a mate.
TABLEBASE_WIN = 25_000  # Less the plies that it takes to reach the tables.
PIECE_TOS = 16 * 64  # A move as its piece's colour, its kind and its target.
NULL_MOVE = 0  # The piece-to index of a pass.
TABLE_MOVE, GOOD_CAPTURES, ALL = 1, 2, 3  # The move picker's stages.
CORRECTIONS, CORRECTION_BITS = 4, 14
MIRRORINGS = 4  # Either colour's view is mirrored or not.

HISTORIES = [
    ("history", "i2", (8 * POLICY_SIZE,)),  # By colour and threats, then from and to.
    ("continuation_history", "i2", (PIECE_TOS, PIECE_TOS)),
    ("capture_history", "i2", (KING, PIECE_TOS)),  # By victim.
    ("correction_history", "i2", (CORRECTIONS * 2 << CORRECTION_BITS,)),  # By kind and colour.
]
THREAD = np.dtype(
    [
        ("weights", "i2", (MAX_BLOCKS, row_count(MOST_PLANES), BLOCK)),
        ("end_weights", "i1", (MAX_BLOCKS, ENDS, 2, BLOCK)),  # The move head's.
        ("clipped", "u1", (MAX_BLOCKS, 2, BLOCK)),  # The hidden layer, as that head reads it.
        ("case_logits", "i4", (CASES,)),
        ("origin_logits", "i4", (64,)),
        ("logits", "i4", (MAX_MOVES,)),  # Of the quiet moves that are being scored.
        ("accumulators", "i2", (MIRRORINGS, MAX_PLY + 2, MAX_BLOCKS, 2, BLOCK)),
        ("accumulated", "i8", (MIRRORINGS, MAX_PLY + 2, MOST_PLANES)),  # The inputs of each.
        ("planes", "i8", (MOST_PLANES,)),  # The inputs of the position that is being scored.
        ("differences", "i8", (MOST_PLANES,)),
        ("changes", "i2", (64 * MOST_PLANES, 4)),
        ("attacks", "i8", (MAX_PLY + 2, *ATTACK_MAPS)),  # The static eval leaves them, by ply.
        ("pawn_wins", "i8", (2, 64, 64)),  # See `endings.pawn_wins`.
        *HISTORIES,
        ("keys", "i8", (FIFTY_MOVES + MAX_PLY + 2,)),  # The game's hashes, then the line's.
        ("root", "i8"),  # The index of the root's hash in `keys`.
        ("plane_count", "i8"),  # The number of the NNUE's input planes.
        ("blocks", "i8"),  # The number of blocks in its hidden layer.
        ("depth", "i8"),  # The depth of this iteration.
        ("nodes", "i8"),
        ("node_limit", "i8"),  # Another thread halts the search by making this 0.
        ("tablebase", "i8"),  # The address of a function that probes Syzygy tables,
        ("tablebase_men", "i8"),  # the most men that they hold, or 0,
        ("probed", "i8", (POSITION_SIZE,)),  # and the position that it is asked about.
        ("failed_low", "i8"),  # Whether the best move has just turned out worse than it seemed.
        *[(name, "i8" if value.scale == 1 else "f8") for name, value in PARAMETERS.items()],
        ("reductions", "f8", (MAX_PLY + 2, MAX_MOVES + 1)),  # By depth and move count.
    ],
    align=True,
)
_PV = [("pv_length", "i8"), ("pv", "i2", (MAX_PLY + 4,))]  # The principal variation.
# The search stack has a frame for each ply. Ply 0 is the root; the three before it lie at the end.
FRAME = np.dtype(
    [
        ("key", "i8"),
        ("table_key", "i8"),
        ("reversible", "i8"),  # Plies since a capture, a pawn move or a null move.
        ("in_check", "?"),
        ("cut_node", "?"),  # Whether some move here probably refutes the last one.
        ("excluded_move", "i8"),
        ("table_move", "i8"),
        ("killer", "i8"),  # The quiet move that last cut at this ply.
        ("static_eval", "i8"),
        ("corrections", "i8", (CORRECTIONS,)),  # Its places in the correction history.
        ("piece_to", "i8"),  # The move made here.
        ("history_place", "i8"),  # Its place in the history if it is quiet, or else 0.
        ("count", "i8"),  # How many moves have been picked, with it.
        ("reduction", "i8"),  # The plies by which its next search is reduced.
        ("square_maps", "i8", SQUARE_MAPS),
        ("depth", "i8"),
        ("stage", "i8"),
        ("waiting", "i8"),  # How many `moves` there are,
        ("failed", "i8"),  # and how many `failures`.
        ("moves", "i8", (MAX_MOVES,)),  # Those still to try.
        ("failures", "i8", (MAX_MOVES,)),  # Those tried in vain.
        *_PV,
    ],
    align=True,
)
ROOT_MOVE = np.dtype(
    [
        ("move", "i8"),
        ("bias", "i8"),  # Taken off its score when moves are compared.
        ("is_line", "i8"),  # Whether it is among the best. Other scores may be upper bounds.
        ("score", "i8"),
        ("depth", "i8"),
        ("since", "i8"),  # The depth from which it has been among the best.
        ("nodes", "i8"),
        *_PV,
    ],
    align=True,
)
# Each of these is one record of the dtypes above. Type checkers cannot see into those.
Thread = Any
Frame = Any
RootMove = Any
