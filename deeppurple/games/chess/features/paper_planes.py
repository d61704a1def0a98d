"""The paper's planes, one bitboard each. The rich set begins with the same ones."""

import numpy as np

from deeppurple.games.chess.attacks import group_attacks
from deeppurple.games.chess.features.planes import PAPER, index_in
from deeppurple.games.chess.position import Position, checkers, pieces, shields, white_pieces
from deeppurple.games.chess.squares import BLACK, EVERYWHERE, KING, PAWN, WHITE
from deeppurple.jit import helper

PIECES = index_in(PAPER, "white_pawns")
SIDES = index_in(PAPER, "white_pieces")
EMPTY = index_in(PAPER, "empty")
ATTACKS = index_in(PAPER, "white_pawn_attacks")
PINNED = index_in(PAPER, "white_pinned")
IN_CHECK = index_in(PAPER, "white_in_check")
TURN = index_in(PAPER, "white_to_move")
CASTLING = index_in(PAPER, "white_kingside")
_CASTLING_ROOKS = (7, 0, 63, 56)


@helper
def of_kind(first_plane: int, colour: int, kind: int) -> int:
    """Return the plane for one colour and kind, in a run of twelve."""
    return first_plane + KING * colour + kind - PAWN


@helper
def full_if(condition: bool) -> int:
    return EVERYWHERE if condition else 0


@helper
def mark_pieces(position: Position, masks: np.ndarray) -> tuple[int, int]:
    """Mark pieces, attacks and pins; return the squares that White, and Black, attack twice."""
    white = white_pieces(position)
    black = (position.ours | position.theirs) ^ white
    masks[EMPTY] = ~(white | black)
    return _mark_side(position, WHITE, white, masks), _mark_side(position, BLACK, black, masks)


@helper
def _mark_side(position: Position, colour: int, side: int, masks: np.ndarray) -> int:
    attacked = attacked_twice = 0
    for kind in range(PAWN, KING + 1):
        squares = pieces(position, kind) & side
        once, twice = group_attacks(kind, colour, squares, position.ours | position.theirs)
        masks[of_kind(PIECES, colour, kind)] = squares
        masks[of_kind(ATTACKS, colour, kind)] = once
        attacked_twice |= twice | attacked & once
        attacked |= once
    masks[SIDES + colour] = side
    masks[PINNED + colour] = shields(position, side) & side
    return attacked_twice


@helper
def mark_paper_planes(position: Position, masks: np.ndarray) -> None:
    mark_pieces(position, masks)
    if checkers(position):
        masks[IN_CHECK + position.turn] = position.kings & position.ours
    masks[TURN] = full_if(position.turn == WHITE)
    for right, rook in enumerate(_CASTLING_ROOKS):
        masks[CASTLING + right] = full_if(position.castling & 1 << rook != 0)
