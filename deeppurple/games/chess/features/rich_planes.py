"""The rich planes, one bitboard each. Below `mark_rich_planes`, the mover is always White."""

from functools import partial

import numpy as np

from deeppurple.games.bits import has, lowest
from deeppurple.games.chess.attacks import (
    KING_ATTACKS,
    and_ahead,
    group_attacks,
    pawn_attacks,
    piece_attacks,
)
from deeppurple.games.chess.features.paper_planes import ATTACKS, full_if, mark_pieces, of_kind
from deeppurple.games.chess.features.planes import RICH, index_in
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.position import Position, checkers, kind_at, mirrored, pieces, shields
from deeppurple.games.chess.see import VALUES, hanging, see_at_least
from deeppurple.games.chess.squares import (
    BISHOP,
    BLACK,
    EVERYWHERE,
    KING,
    KNIGHT,
    MIRROR_MOVE,
    NO_MOVE,
    PAWN,
    WHITE,
    forward,
    origin_of,
    target_of,
)
from deeppurple.games.chess.state import CAPTURED, HISTORY_MOVES, earlier_move
from deeppurple.jit import helper

_at = partial(index_in, RICH)
IN_CHECK = _at("our_in_check")
TURN = _at("white_to_move")
CHECKERS = _at("checkers")
CASTLING_ROOKS = _at("castling_rooks")
EN_PASSANT = _at("en_passant")
DOUBLE_ATTACKS = _at("our_double_attacks")
X_RAYS = _at("our_x_rays")
DISCOVERERS = _at("our_discoverers")
HANGING = _at("our_hanging")
KING_ZONE = _at("our_king_zone")
PASSED_PAWNS = _at("our_passed_pawns")
PAWN_SPAN = _at("our_pawn_span")
OPEN_FILES = _at("our_open_files")
LEGAL_TARGETS = _at("legal_targets")
SAFE_MOVERS = _at("safe_movers")
WINNING_CAPTURERS = _at("winning_capturers")
SAFE_TARGETS = _at("safe_pawn_targets")
THREATS = _at("pawn_threats")
FORKS = _at("forks")
CHECKS = _at("checks")
SAFE_CHECKS = _at("safe_checks")
FORCING_MOVERS = _at("forcing_movers")
THEIR_CHECKS = _at("their_checks")
THEIR_THREATS = _at("their_threats")
TEN_QUIET_PLIES = _at("ten_quiet_plies")
THIRTY_QUIET_PLIES = _at("thirty_quiet_plies")
MOVES = _at("move_1_from")
LAST_CAPTURE = _at("last_capture")
LAST_MOVER_ATTACKS = _at("last_mover_attacks")


@helper
def mark_rich_planes(
    position: Position, history: int, masks: np.ndarray, moves: np.ndarray
) -> None:
    """Fill `masks`, which starts empty. `moves` is scratch space."""
    flipped = position.turn == BLACK
    if flipped:
        position = mirrored(position)
    masks[DOUBLE_ATTACKS + WHITE], masks[DOUBLE_ATTACKS + BLACK] = mark_pieces(position, masks)
    masks[TURN] = full_if(not flipped)
    masks[CHECKERS] = checkers(position)
    masks[IN_CHECK] = position.kings & position.ours if masks[CHECKERS] else 0
    masks[CASTLING_ROOKS] = position.castling
    masks[EN_PASSANT] = position.en_passant
    masks[TEN_QUIET_PLIES] = full_if(position.halfmove_clock >= 10)
    masks[THIRTY_QUIET_PLIES] = full_if(position.halfmove_clock >= 30)
    for colour in range(WHITE, BLACK + 1):
        _mark_pressure(position, colour, masks)
        _mark_pawn_structure(position, colour, masks)
    for kind in range(PAWN, KING + 1):
        _mark_our_moves(position, kind, masks, moves)
    _mark_their_replies(position, masks)
    _mark_history(position, history, flipped, masks)


@helper
def _sides(position: Position, colour: int) -> tuple[int, int]:
    return (position.ours, position.theirs) if colour == WHITE else (position.theirs, position.ours)


@helper
def _attacked_by(colour: int, masks: np.ndarray) -> int:
    attacked = 0
    for kind in range(PAWN, KING + 1):
        attacked |= masks[of_kind(ATTACKS, colour, kind)]
    return attacked


@helper
def _mark_pressure(position: Position, colour: int, masks: np.ndarray) -> None:
    side, enemy = _sides(position, colour)
    for kind in range(BISHOP, KING):
        direct = masks[of_kind(ATTACKS, colour, kind)]
        sliders = pieces(position, kind) & side
        through, _ = group_attacks(kind, colour, sliders, (side | enemy) & ~direct)
        masks[X_RAYS + colour] |= through & ~direct
    attacked = side & ~position.kings & _attacked_by(colour ^ 1, masks)
    masks[HANGING + colour] = hanging(position, attacked, enemy)
    masks[DISCOVERERS + colour] = shields(position, enemy) & side
    masks[KING_ZONE + colour] = position.kings & side | KING_ATTACKS[lowest(position.kings & side)]


@helper
def _mark_pawn_structure(position: Position, colour: int, masks: np.ndarray) -> None:
    side, enemy = _sides(position, colour)
    advance = and_ahead(position.pawns & side, colour)
    span = pawn_attacks(advance, colour)
    masks[PAWN_SPAN + colour] = span
    masks[OPEN_FILES + colour] = ~and_ahead(advance, colour ^ 1)
    masks[PASSED_PAWNS + (colour ^ 1)] = position.pawns & enemy & ~(span | forward(advance, colour))


@helper
def _prey(position: Position, hunter: int, side: int, defended: int) -> int:
    worthwhile = ~defended
    for kind in range(KNIGHT, KING):
        if VALUES[kind] > VALUES[hunter]:
            worthwhile |= pieces(position, kind)
    return worthwhile & side & ~position.kings


@helper
def _mark_our_moves(position: Position, kind: int, masks: np.ndarray, moves: np.ndarray) -> None:
    movers = pieces(position, kind) & position.ours
    if not movers:
        return
    checking = threatening = forking = 0
    if kind != KING:
        # Attacks are symmetric: look outwards from the victims, as a piece of their colour.
        occupied, king = position.ours | position.theirs, position.kings & position.theirs
        prey = _prey(position, kind, position.theirs, _attacked_by(BLACK, masks))
        checking = piece_attacks(kind, BLACK, lowest(king), occupied)
        threatening, twice = group_attacks(kind, BLACK, prey, occupied)
        forking = twice | threatening & checking
    legal = safe = 0
    for move in moves[: legal_moves(position, movers, EVERYWHERE, moves)]:
        origin, target = origin_of(move), target_of(move)
        legal |= 1 << target
        if see_at_least(position, origin, target, 0):
            safe |= 1 << target
            masks[SAFE_MOVERS] |= 1 << origin
            if has(checking | threatening, target):
                masks[FORCING_MOVERS] |= 1 << origin
            if has(position.theirs, target) and see_at_least(position, origin, target, 1):
                masks[WINNING_CAPTURERS] |= 1 << origin
    masks[LEGAL_TARGETS] |= legal
    masks[SAFE_TARGETS + kind - PAWN] = safe
    if kind != KING:
        masks[THREATS + kind - PAWN] = safe & threatening
        masks[FORKS] |= safe & forking
        masks[CHECKS] |= legal & checking
        masks[SAFE_CHECKS] |= safe & checking


@helper
def _mark_their_replies(position: Position, masks: np.ndarray) -> None:
    occupied, king = position.ours | position.theirs, lowest(position.kings & position.ours)
    guarded = _attacked_by(WHITE, masks)
    for kind in range(KNIGHT, KING):
        reach = masks[of_kind(ATTACKS, BLACK, kind)] & ~guarded & ~position.theirs
        if reach:
            prey = _prey(position, kind, position.ours, guarded)
            masks[THEIR_CHECKS] |= reach & piece_attacks(kind, WHITE, king, occupied)
            masks[THEIR_THREATS] |= reach & group_attacks(kind, WHITE, prey, occupied)[0]


@helper
def _mark_history(position: Position, history: int, flipped: bool, masks: np.ndarray) -> None:
    for age in range(HISTORY_MOVES):
        move = earlier_move(history, age)
        if move == NO_MOVE:
            break
        move = move ^ MIRROR_MOVE if flipped else move
        masks[MOVES + 2 * age] = 1 << origin_of(move)
        masks[MOVES + 2 * age + 1] = 1 << target_of(move)
    if masks[MOVES + 1]:
        square, occupied = lowest(masks[MOVES + 1]), position.ours | position.theirs
        masks[LAST_CAPTURE] = masks[MOVES + 1] if history & CAPTURED else 0
        masks[LAST_MOVER_ATTACKS] = piece_attacks(
            kind_at(position, square), BLACK, square, occupied
        )
