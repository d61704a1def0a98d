"""The NNUE's inputs, as bitboards from each player's side.

A player's own pawns, knights ... king come first, then the opponent's, and then any threats. The
board is turned so that the player sits at the bottom, and mirrored to put its king on files a to d.
"""

import numpy as np

from deeppurple.games.bits import count, lowest, reverse_bits, reverse_bytes
from deeppurple.games.chess.features.threats import ATTACK_MAPS, THREATS, map_attacks, mark_threats
from deeppurple.games.chess.position import Position, load, side_of, white_pieces
from deeppurple.games.chess.squares import KING, MIRROR_SQUARE
from deeppurple.jit import helper, inlined, kernel

PIECES = 2 * KING
MOST_PLANES = PIECES + 2 * THREATS
THREAT_PLANES = "threats"
PLANE_COUNTS = {"placements": PIECES, THREAT_PLANES: MOST_PLANES}  # By a card's name for them.
PHASES = 4
# By colour: where each of White's planes comes in that player's view.
VIEW_ORDER = np.array(
    [range(MOST_PLANES), [*np.roll(range(PIECES), KING), *np.arange(PIECES, MOST_PLANES) ^ 1]]
)
_MIRROR_FILE = 7
_MOST_PIECES = 32


@helper
def flip_of(position: Position, colour: int) -> int:
    """Return the mask that turns a square into a player's view of it."""
    king = lowest(position.kings & side_of(position, colour))
    return MIRROR_SQUARE * colour ^ _MIRROR_FILE * (king >> 2 & 1)


@helper
def output_bucket(position: Position, colour: int) -> int:
    """Return which row of output weights reads a player's view. Each phase of the game has two, and
    the mover's comes first."""
    men = min(count(position.ours | position.theirs), _MOST_PIECES)
    phase = (men - 1) * PHASES // _MOST_PIECES
    return 2 * phase + (colour ^ position.turn)


@inlined
def mark_planes(position: Position, attacks: np.ndarray, planes: np.ndarray) -> None:
    """Fill in `attacks`, and `planes` in White's order and unturned. Their number is one of
    PLANE_COUNTS."""
    white = white_pieces(position)
    for kind in range(KING):
        planes[kind], planes[KING + kind] = position[kind] & white, position[kind] & ~white
    map_attacks(position, attacks)
    if len(planes) > PIECES:
        mark_threats(position, attacks, planes[PIECES:])


def nnue_inputs(states: np.ndarray, plane_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each state and colour, a bitboard for each plane and the output bucket."""
    views = np.empty((len(states), 2, plane_count), np.int64)
    buckets = np.empty((len(states), 2), np.int64)
    _mark(states, np.empty(ATTACK_MAPS, np.int64), np.empty(plane_count, np.int64), views, buckets)
    return views, buckets


@kernel
def _mark(
    states: np.ndarray,
    attacks: np.ndarray,
    planes: np.ndarray,
    views: np.ndarray,
    buckets: np.ndarray,
) -> None:
    for row in range(len(states)):
        position = load(states[row])
        mark_planes(position, attacks, planes)
        for colour in range(2):
            buckets[row, colour], flip = output_bucket(position, colour), flip_of(position, colour)
            for plane in range(len(planes)):
                views[row, colour, VIEW_ORDER[colour, plane]] = _flipped(planes[plane], flip)


@helper
def _flipped(squares: int, flip: int) -> int:
    if flip & _MIRROR_FILE:
        squares = reverse_bytes(reverse_bits(squares))
    return reverse_bytes(squares) if flip & MIRROR_SQUARE else squares
