"""Endings against a bare king, which masters resign and so no archive teaches."""

from deeppurple.games.bits import count, lowest
from deeppurple.games.chess.attacks import KING_ATTACKS, group_attacks
from deeppurple.games.chess.position import Position, pieces, white_pieces
from deeppurple.games.chess.squares import (
    BLACK,
    FILE_A,
    FILE_H,
    KING,
    LIGHT_SQUARES,
    PAWN,
    RANK_1,
    RANK_8,
    WHITE,
    east,
    forward,
    west,
)
from deeppurple.jit import helper


@helper
def mates_by_force(position: Position, side: int) -> bool:
    """Return whether `side` has mating pieces against a bare king."""
    if count((position.ours | position.theirs) & ~side) > 1:
        return False
    light, dark = position.bishops & LIGHT_SQUARES, position.bishops & ~LIGHT_SQUARES
    colours = (light != 0) + (dark != 0) + (position.knights != 0)
    return position.rooks | position.queens != 0 or colours >= 2


@helper
def holds_by_force(position: Position, side: int) -> bool:
    """Return whether `side` is a bare king that draws: against two knights, or from the corner
    against rook's pawns with no bishop that covers it."""
    if count(side) > 1 or position.rooks | position.queens:
        return False
    if not position.pawns:
        return count(position.knights) <= 2 and not position.bishops
    file = FILE_A if position.pawns & FILE_A else FILE_H
    corner = file & (RANK_1 if side == white_pieces(position) else RANK_8)
    right_bishops = position.bishops & (LIGHT_SQUARES if corner & LIGHT_SQUARES else ~LIGHT_SQUARES)
    is_home = side & (corner | KING_ATTACKS[lowest(corner)]) != 0
    return is_home and not (position.knights | right_bishops | position.pawns & ~file)


@helper
def cornered(position: Position, side: int) -> float:
    """Return a measure that rises from 0 towards 1 as `side` boxes the bare king in, near a corner
    where it can be mated."""
    hunter, prey = lowest(position.kings & side), lowest(position.kings & ~side)
    apart = abs(hunter % 8 - prey % 8) + abs(hunter // 8 - prey // 8)
    file, rank = prey % 8 - 3.5, prey // 8 - 3.5
    outwards = abs(file) + abs(rank)
    if not position.rooks | position.queens and count(position.bishops) == 1:
        # The king has to be driven along the edge, even where that gives it more room.
        towards = abs(file - rank if position.bishops & LIGHT_SQUARES else file + rank)
        return (7 * towards + outwards + 14 - apart + 8 - _room(position, side) ** 0.5) / 76
    return (2 * outwards + 14 - apart + 2 * (8 - _room(position, side) ** 0.5)) / 40


@helper
def _room(position: Position, side: int) -> int:
    """Return how many squares the bare king could walk to if `side` stood still."""
    colour = WHITE if side == white_pieces(position) else BLACK
    closed = side
    for kind in range(PAWN, KING + 1):
        closed |= group_attacks(kind, colour, pieces(position, kind) & side, side)[0]
    room, before = position.kings & ~side, 0
    while room != before:
        before, wide = room, room | east(room) | west(room)
        room |= (wide | forward(wide, WHITE) | forward(wide, BLACK)) & ~closed
    return count(room)
