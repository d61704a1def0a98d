"""Which moves are legal, and what they lead to."""

import numpy as np

from deeppurple.games.bits import count, has, lowest, without_lowest
from deeppurple.games.chess.attacks import BETWEEN, KING_ATTACKS, pawn_attacks, piece_attacks
from deeppurple.games.chess.position import Position, attackers, checkers, kind_at, pieces, shields
from deeppurple.games.chess.squares import (
    BACK_RANKS,
    BISHOP,
    BLACK,
    EVERYWHERE,
    KING,
    KNIGHT,
    NO_PIECE,
    PAWN,
    QUEEN,
    RANK_1,
    RANK_3,
    RANK_6,
    RANK_8,
    ROOK,
    WHITE,
    forward,
    move_of,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.jit import helper, inlined


@helper
def legal_moves(position: Position, origins: int, targets: int, moves: np.ndarray) -> int:
    """Write the legal moves from `origins` to `targets` into `moves`; return how many."""
    occupied = position.ours | position.theirs
    king = lowest(position.kings & position.ours)
    checking = checkers(position)
    pinned = shields(position, position.ours)
    origins &= position.ours
    targets &= ~position.ours
    allowed = targets & _answers_to_check(king, checking)
    found = 0
    for kind in range(PAWN, KING):
        movers = pieces(position, kind) & origins
        while movers:
            origin = lowest(movers)
            if kind == PAWN:
                reach = _pawn_reach(position, origin) & allowed
            else:
                reach = piece_attacks(kind, position.turn, origin, occupied) & allowed
            if has(pinned, origin):
                reach = _along_pin(reach, king, origin)
            found = _append(moves, found, origin, reach, kind == PAWN)
            movers = without_lowest(movers)
    if position.en_passant & targets:
        movers = en_passant_capturers(position, position.en_passant) & origins
        while movers:
            found = _append(moves, found, lowest(movers), position.en_passant, True)
            movers = without_lowest(movers)
    if has(origins, king):
        reach = _safe_for_king(position, KING_ATTACKS[king] & targets)
        if not checking:
            reach |= _castling_targets(position, king) & targets
        found = _append(moves, found, king, reach, False)
    return found


@helper
def _answers_to_check(king: int, checking: int) -> int:
    if not checking:
        return EVERYWHERE
    return checking | BETWEEN[king, lowest(checking)] if count(checking) == 1 else 0


@helper
def _pawn_reach(position: Position, origin: int) -> int:
    empty = ~(position.ours | position.theirs)
    single = forward(1 << origin, position.turn) & empty
    third_rank = RANK_3 if position.turn == WHITE else RANK_6
    double = forward(single & third_rank, position.turn) & empty
    return single | double | pawn_attacks(1 << origin, position.turn) & position.theirs


@helper
def _along_pin(reach: int, king: int, origin: int) -> int:
    kept = reach & BETWEEN[king, origin]
    while reach:
        if has(BETWEEN[king, lowest(reach)], origin):
            kept |= 1 << lowest(reach)
        reach = without_lowest(reach)
    return kept


@inlined
def _safe_for_king(position: Position, squares: int) -> int:
    occupied = position.theirs | position.ours & ~position.kings
    safe = 0
    while squares:
        if not attackers(position, lowest(squares), occupied) & position.theirs:
            safe |= 1 << lowest(squares)
        squares = without_lowest(squares)
    return safe


@helper
def _castling_targets(position: Position, king: int) -> int:
    rooks = position.castling & position.ours
    targets = 0
    while rooks:
        rook = lowest(rooks)
        target = king + 2 if rook > king else king - 2
        walk = BETWEEN[king, target] | 1 << target
        blocked = BETWEEN[king, rook] & (position.ours | position.theirs)
        if not blocked and _safe_for_king(position, walk) == walk:
            targets |= 1 << target
        rooks = without_lowest(rooks)
    return targets


@helper
def en_passant_capturers(position: Position, target: int) -> int:
    """Return our pawns that can legally capture en passant on the bitboard `target`."""
    victim = forward(target, position.turn ^ 1)
    king = lowest(position.kings & position.ours)
    candidates = pawn_attacks(target, position.turn ^ 1) & position.pawns & position.ours
    legal = 0
    while candidates:
        capturer = 1 << lowest(candidates)
        occupied = (position.ours | position.theirs) ^ capturer ^ victim | target
        if not attackers(position, king, occupied) & position.theirs:
            legal |= capturer
        candidates ^= capturer
    return legal


@inlined
def _append(moves: np.ndarray, found: int, origin: int, reach: int, is_pawn: bool) -> int:
    while reach:
        target = lowest(reach)
        if is_pawn and has(BACK_RANKS, target):
            for promotion in range(QUEEN, PAWN, -1):
                moves[found] = move_of(origin, target, promotion)
                found += 1
        else:
            moves[found] = move_of(origin, target, NO_PIECE)
            found += 1
        reach = without_lowest(reach)
    return found


@helper
def is_capture(position: Position, move: int) -> bool:
    en_passant = position.en_passant if has(position.pawns, origin_of(move)) else 0
    return has(position.theirs | en_passant, target_of(move))


@helper
def is_quiet(position: Position, move: int) -> bool:
    return not (is_capture(position, move) or promotion_of(move))


@inlined
def play(position: Position, move: int) -> Position:
    """Return the position after a legal move."""
    origin, target = origin_of(move), target_of(move)
    left, reached = 1 << origin, 1 << target
    mover = kind_at(position, origin)
    lands_as = promotion_of(move) or mover
    captured = reached & position.theirs
    castling = position.castling & ~(left | reached)
    rook_hop = 0
    if mover == PAWN and reached == position.en_passant:
        captured = forward(reached, position.turn ^ 1)
    elif mover == KING:
        castling &= RANK_8 if position.turn == WHITE else RANK_1
        if abs(target - origin) == 2:
            rook = origin + 3 if target > origin else origin - 4
            rook_hop = 1 << rook | BETWEEN[origin, target]
    stays = ~(left | captured)
    after = Position(
        position.pawns & stays | (reached if lands_as == PAWN else 0),
        position.knights & stays | (reached if lands_as == KNIGHT else 0),
        position.bishops & stays | (reached if lands_as == BISHOP else 0),
        position.rooks & stays ^ rook_hop | (reached if lands_as == ROOK else 0),
        position.queens & stays | (reached if lands_as == QUEEN else 0),
        position.kings & stays | (reached if lands_as == KING else 0),
        position.theirs & stays,
        position.ours & stays ^ rook_hop | reached,
        castling,
        0,
        position.turn ^ 1,
        0 if mover == PAWN or captured else position.halfmove_clock + 1,
        position.fullmove_number + (position.turn == BLACK),
    )
    if mover == PAWN and abs(target - origin) == 16:
        return offering_en_passant(after, BETWEEN[origin, target])
    return after


@helper
def offering_en_passant(position: Position, target: int) -> Position:
    """Return the position with the bitboard `target` as its en passant square, if that is legal."""
    return Position(
        position.pawns,
        position.knights,
        position.bishops,
        position.rooks,
        position.queens,
        position.kings,
        position.ours,
        position.theirs,
        position.castling,
        target if en_passant_capturers(position, target) else 0,
        position.turn,
        position.halfmove_clock,
        position.fullmove_number,
    )


@helper
def null_move(position: Position) -> Position:
    """Return the position after the mover passes."""
    pawns, knights, bishops, rooks, queens, kings = position[:6]
    return Position(
        pawns, knights, bishops, rooks, queens, kings, position.theirs, position.ours,
        position.castling, 0, position.turn ^ 1, position.halfmove_clock, position.fullmove_number,
    )  # fmt: skip
