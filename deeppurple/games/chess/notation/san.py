"""Moves as text, in kernels. One reader takes SAN, long algebraic and UCI."""

import numpy as np

from deeppurple.games.bits import count, has, lowest, wrapping_subtract
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.notation.characters import (
    CLOSE_ROUND,
    DASH,
    KIND_OF_CAPITAL,
    LOWER_CASE,
    OPEN_ROUND,
    PIECE_LETTERS,
    ZERO,
    any_of,
    eight_bytes,
    file_named,
    peek,
    put,
    rank_named,
    read_square,
    write_square,
)
from deeppurple.games.chess.position import Position, attackers, pieces
from deeppurple.games.chess.squares import (
    BACK_RANKS,
    EVERYWHERE,
    FILE_A,
    KING,
    NO_MOVE,
    NO_PIECE,
    PAWN,
    RANK_1,
    RANK_3,
    RANK_6,
    WHITE,
    forward,
    move_of,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.jit import helper, inlined

UNREADABLE, ILLEGAL, AMBIGUOUS = -1, -2, -3  # What `read_move` returns instead of a move.
LONGEST_UCI = 5

_CASTLES = any_of(b"Oo0")
_JOINS_SQUARES = any_of(b"x-:")
_JOINS_PROMOTION = any_of(b"=/")
_CHECKS, _BLANKS, _CAPTURES = any_of(b"+#"), any_of(b" \r\n"), ord("x")
_SQUARES_NAMED = np.zeros(256, np.int64)  # The squares of the file or rank that a byte names.
_SQUARES_NAMED[[*b"abcdefgh"]] = FILE_A << np.arange(8)
_SQUARES_NAMED[[*b"12345678"]] = RANK_1 << 8 * np.arange(8)
_EACH_BYTE = 0x0101010101010101


@helper
def write_uci(text: np.ndarray, at: int, move: int) -> int:
    at = write_square(text, write_square(text, at, origin_of(move)), target_of(move))
    if promotion_of(move):
        at = put(text, at, PIECE_LETTERS[promotion_of(move)] | LOWER_CASE)
    return at


@inlined
def read_plain_move(text: np.ndarray, at: int, position: Position) -> tuple[int, int]:
    """Read the SAN at `at` quickly, if it is plain. Return the move and where its word stops.

    Anything else gives NO_MOVE, and is left to `read_move`: castling, promotion, en passant, other
    notations, glyphs, and a move that is illegal or that two pieces could make but for a pin.
    """
    if at + 8 > len(text):
        return NO_MOVE, at
    # The word ends at the first byte below "0", which is the first to borrow in this subtraction.
    borrows = wrapping_subtract(eight_bytes(text, at), ZERO * _EACH_BYTE) & _EACH_BYTE << 7
    length = lowest(borrows) >> 3
    if not 2 <= length <= 5:
        return NO_MOVE, at
    stop = at + length
    file, rank = file_named(text[stop - 2]), rank_named(text[stop - 1])
    kind = KIND_OF_CAPITAL[text[at]]
    is_piece, captures = kind > PAWN, text[max(at, stop - 3)] == _CAPTURES
    hints = length - 2 - is_piece - captures  # The "b" of Nbd7 is one, and so is the "e" of exd5.
    stop += _CHECKS[text[stop]]
    has_mover = is_piece | ((hints == captures) & (file_named(text[at]) >= 0))
    # Here and below, & and | stand for "and" and "or", whose jumps the processor cannot predict.
    if not (has_mover & (min(file, rank, hints) >= 0) & (hints <= 1) & _BLANKS[text[stop]]):
        return NO_MOVE, at
    target, occupied = 8 * rank + file, position.ours | position.theirs
    if is_piece | captures:
        origins = attackers(position, target, occupied) & pieces(position, max(kind, PAWN))
        origins &= _SQUARES_NAMED[text[at + is_piece]] | hints - 1
        targets = ~position.ours if is_piece else position.theirs & ~BACK_RANKS
    else:
        behind = forward(1 << target, position.turn ^ 1)
        crossed = behind & ~occupied & (RANK_3 if position.turn == WHITE else RANK_6)
        origins = (behind | forward(crossed, position.turn ^ 1)) & position.pawns
        targets = ~occupied & ~BACK_RANKS
    origins &= position.ours
    king = target if kind == KING else lowest(position.kings & position.ours) & 63
    checks = attackers(position, king, occupied & ~origins | 1 << target) & position.theirs
    if (count(origins) != 1) | (not has(targets, target)) | (checks & ~(1 << target) != 0):
        return NO_MOVE, at
    return move_of(lowest(origins), target, NO_PIECE), stop


@helper
def read_move(word: np.ndarray, position: Position, scratch: np.ndarray) -> int:
    """Return the one legal move that `word` names.

    The word has no check mark, and `scratch` has room for MAX_MOVES.
    """
    if _CASTLES[peek(word, 0)]:
        return _read_castling(word, position, scratch)
    promotion, stop = _read_promotion(word)
    kind = KIND_OF_CAPITAL[peek(word, 0)]
    target = read_square(word, stop - 2)
    if target < 0:
        return _read_short_capture(word, position, scratch)
    at = int(kind != NO_PIECE)
    file = file_named(peek(word, at)) if at < stop - 2 else -1
    at += file >= 0
    rank = rank_named(peek(word, at))
    at += rank >= 0
    if at + (at > 0 and _JOINS_SQUARES[peek(word, at)]) != stop - 2:
        return UNREADABLE
    origins = FILE_A << file if file >= 0 else EVERYWHERE
    origins &= RANK_1 << 8 * rank if rank >= 0 else EVERYWHERE
    names_origin = min(file, rank) >= 0
    if kind or not names_origin:
        origins &= pieces(position, kind or PAWN)
    if kind <= PAWN and file < 0:
        origins &= FILE_A << (target & 7)
    move = _only_move(position, origins, 1 << target, promotion, scratch)
    if move == ILLEGAL and has(position.castling & position.ours, target) and not promotion:
        return _read_king_takes_rook(word, position, origins, target, scratch)
    castles = move > 0 and kind == KING and abs(origin_of(move) - target) == 2
    return ILLEGAL if castles and not names_origin else move


@helper
def _read_short_capture(word: np.ndarray, position: Position, scratch: np.ndarray) -> int:
    """Read a pawn's capture that names only the two files, as in cd, cxd or cd=Q."""
    second = 1 + _JOINS_SQUARES[peek(word, 1)]
    origin, target = file_named(peek(word, 0)), file_named(peek(word, second))
    promotion, stop = _read_promotion(word[second + 1 :])
    if min(origin, target) < 0 or abs(origin - target) != 1 or stop:
        return UNREADABLE
    pawns = position.pawns & FILE_A << origin
    return _only_move(position, pawns, FILE_A << target, promotion, scratch)


@helper
def _read_promotion(word: np.ndarray) -> tuple[int, int]:
    """Return the kind in e8=Q, e8Q, e8q, e8/Q or e8(Q), and where the square before it stops."""
    stop = len(word)
    bracketed = peek(word, stop - 1) == CLOSE_ROUND and peek(word, stop - 3) == OPEN_ROUND
    kind = KIND_OF_CAPITAL[peek(word, stop - 1 - bracketed) & ~LOWER_CASE]
    if kind == NO_PIECE:
        return NO_PIECE, stop
    stop -= 3 if bracketed else 1
    return kind, stop - _JOINS_PROMOTION[peek(word, stop - 1)]


@helper
def _read_castling(word: np.ndarray, position: Position, scratch: np.ndarray) -> int:
    letters, at = 1, 1
    while at < len(word):
        at += word[at] == DASH
        if not _CASTLES[peek(word, at)]:
            return UNREADABLE
        letters, at = letters + 1, at + 1
    if not 2 <= letters <= 3:
        return UNREADABLE
    king = lowest(position.kings & position.ours)
    if not has(FILE_A << 4, king):
        return ILLEGAL
    target = king + (2 if letters == 2 else -2)
    return _only_move(position, 1 << king, 1 << target, NO_PIECE, scratch)


@helper
def _read_king_takes_rook(
    word: np.ndarray, position: Position, origins: int, rook: int, scratch: np.ndarray
) -> int:
    """Read castling as Chess960 programs write it: e1h1 or Kxh1. A mere Kh1 is likely a slip."""
    king = position.kings & origins
    if not king or len(word) <= len("Kh1"):
        return ILLEGAL
    target = lowest(position.kings & position.ours) + (2 if rook & 7 else -2)
    return _only_move(position, king, 1 << target, NO_PIECE, scratch)


@helper
def _only_move(
    position: Position, origins: int, targets: int, promotion: int, scratch: np.ndarray
) -> int:
    found = ILLEGAL
    for index in range(legal_moves(position, origins, targets, scratch)):
        if promotion_of(scratch[index]) == promotion:
            found = scratch[index] if found == ILLEGAL else AMBIGUOUS
    return found
