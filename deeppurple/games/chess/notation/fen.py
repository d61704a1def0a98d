"""FEN in kernels: written as python-chess writes it, read as `boards.board_from_fen` reads it."""

import re

import numpy as np

from deeppurple.games.bits import count, has, lowest, without_lowest
from deeppurple.games.chess.moves import offering_en_passant
from deeppurple.games.chess.notation.characters import (
    DASH,
    KIND_OF_CAPITAL,
    LOWER_CASE,
    NO_NUMBER,
    PIECE_LETTERS,
    SLASH,
    SPACE,
    ZERO,
    peek,
    put,
    put_eight,
    rank_named,
    read_number,
    read_square,
    skip_blanks,
    write_number,
    write_square,
)
from deeppurple.games.chess.position import (
    POSITION_SIZE,
    Position,
    attackers,
    kind_at,
    load,
    store,
    white_pieces,
)
from deeppurple.games.chess.squares import (
    BACK_RANKS,
    BLACK,
    PAWN,
    RANK_1,
    RANK_3,
    RANK_6,
    RANK_8,
    WHITE,
    forward,
)
from deeppurple.jit import helper, inlined

LONGEST_FEN = 93  # The board takes 71 bytes, the flags 10 and the counters 12.
MAX_COUNTER = 99_999

_OURS, _THEIRS, _CASTLING, _EN_PASSANT, _TURN, _HALFMOVES, _FULLMOVES = range(6, POSITION_SIZE)
_TURN_LETTERS = tuple(b"wb")
_CASTLING_LETTERS = tuple(b"KQkq")
_ROOK_FILE_LETTERS = tuple(b"HAha")  # As Shredder writes them.
_CORNERS = (7, 0, 63, 56)
_E1, _E8 = 4, 60
_MALFORMED = -1  # This stands for a place in the text, and each field's reader passes it on.
_RANK_TEXTS, _RANK_LENGTHS = 64, 72  # Where these follow the squares' letters in a FEN's memo.


def _rank_layout(occupied: int) -> list[int]:
    """Return, for a rank with these files occupied, the bit at which each file's letter goes in
    its text. The text's digits follow, packed with gaps for the letters, and then its length."""
    squares = bytes(1 - (occupied >> file & 1) for file in range(8))
    text = re.sub(b"\1+", lambda empty: b"%d" % len(empty[0]), squares)
    gaps = (8 * place for place, byte in enumerate(text) if not byte)
    shifts = [0 if is_empty else next(gaps) for is_empty in squares]
    return [*shifts, int.from_bytes(text, "little"), len(text)]


_RANK_LAYOUTS = np.array([_rank_layout(occupied) for occupied in range(256)])


def fen_memo() -> np.ndarray:
    """Return room in which `write_fen` keeps each square's letter and each rank's text."""
    return np.zeros(_RANK_LENGTHS + 8, np.int64)


@inlined
def _update_memo(memo: np.ndarray, position: Position, stale: int) -> None:
    occupied, squares = position.ours | position.theirs, stale
    black = occupied & ~white_pieces(position)
    while squares:
        square = lowest(squares)
        letter = PIECE_LETTERS[kind_at(position, square)] * has(occupied, square)
        memo[square & 63] = letter | LOWER_CASE * has(black, square)
        squares = without_lowest(squares)
    while stale:
        rank = lowest(stale) >> 3 & 7
        files = occupied >> 8 * rank & RANK_1
        packed = _RANK_LAYOUTS[files, 8]
        for file in range(8):
            packed |= memo[8 * rank + file] << _RANK_LAYOUTS[files, file]
        memo[_RANK_TEXTS + rank], memo[_RANK_LENGTHS + rank] = packed, _RANK_LAYOUTS[files, 9]
        stale &= ~(RANK_1 << 8 * rank)


@inlined
def write_fen(text: np.ndarray, at: int, position: Position, memo: np.ndarray, stale: int) -> int:
    """`stale` holds the squares that changed since the last call, which are few after a move."""
    _update_memo(memo, position, stale)
    for rank in range(7, -1, -1):
        put_eight(text, at, memo[_RANK_TEXTS + rank])
        at = put(text, at + memo[_RANK_LENGTHS + rank], SLASH if rank else SPACE)
    at = put(text, put(text, at, _TURN_LETTERS[position.turn]), SPACE)
    for right in range(4):
        if has(position.castling, _CORNERS[right]):
            at = put(text, at, _CASTLING_LETTERS[right])
    if not position.castling:
        at = put(text, at, DASH)
    at = put(text, at, SPACE)
    if position.en_passant:
        at = write_square(text, at, lowest(position.en_passant))
    else:
        at = put(text, at, DASH)
    at = write_number(text, put(text, at, SPACE), position.halfmove_clock)
    return write_number(text, put(text, at, SPACE), position.fullmove_number)


@helper
def read_fen(text: np.ndarray, row: np.ndarray) -> bool:
    """Store the FEN that fills `text` in `row`. Return False if it is malformed.

    Fields after the turn may be missing. Check `is_playable` before moving from the position.
    """
    row[:] = 0
    at = _read_board(text, skip_blanks(text, 0), row)
    at = _read_turn(text, _next_field(text, at), row)
    at = _read_castling(text, _next_field(text, at), row)
    at = _read_en_passant(text, _next_field(text, at), row)
    at = _read_counter(text, _next_field(text, at), row, _HALFMOVES)
    at = _read_counter(text, _next_field(text, at), row, _FULLMOVES)
    row[_FULLMOVES] = max(row[_FULLMOVES], 1)
    return _next_field(text, at) == len(text)


@helper
def _next_field(text: np.ndarray, at: int) -> int:
    after = skip_blanks(text, at)
    return after if after > at or at == len(text) else _MALFORMED


@helper
def _read_board(text: np.ndarray, at: int, row: np.ndarray) -> int:
    for rank in range(7, -1, -1):
        file = 0
        while file < 8:
            letter = peek(text, at)
            kind = KIND_OF_CAPITAL[letter & ~LOWER_CASE]
            side = _THEIRS if letter & LOWER_CASE else _OURS
            if kind:
                row[kind - PAWN] |= 1 << 8 * rank + file
                row[side] |= 1 << 8 * rank + file
                file += 1
            elif rank_named(letter) >= 0 and rank_named(peek(text, at + 1)) < 0:
                file += letter - ZERO
            else:
                return _MALFORMED
            at += 1
        if file > 8 or (rank and peek(text, at) != SLASH):
            return _MALFORMED
        at += rank > 0
    return at


@helper
def _read_turn(text: np.ndarray, at: int, row: np.ndarray) -> int:
    if peek(text, at) == _TURN_LETTERS[BLACK]:
        row[_TURN], row[_OURS], row[_THEIRS] = BLACK, row[_THEIRS], row[_OURS]
    return at + 1 if peek(text, at) == _TURN_LETTERS[row[_TURN]] else _MALFORMED


@helper
def _read_castling(text: np.ndarray, at: int, row: np.ndarray) -> int:
    """Rights whose king or rook has left home are dropped."""
    if peek(text, at) == DASH:
        return at + 1
    claimed = 0
    for _ in range(4):
        letter = peek(text, at)
        for right in range(4):
            if letter == _CASTLING_LETTERS[right] or letter == _ROOK_FILE_LETTERS[right]:
                claimed |= 1 << _CORNERS[right]
                at += 1
    position = load(row)
    white = white_pieces(position)
    at_home = white & RANK_1 if has(position.kings & white, _E1) else 0
    at_home |= ~white & RANK_8 if has(position.kings & ~white, _E8) else 0
    row[_CASTLING] = claimed & position.rooks & at_home
    return at


@helper
def _read_en_passant(text: np.ndarray, at: int, row: np.ndarray) -> int:
    """A square on which no capture is legal is dropped."""
    square = read_square(text, at)
    if square < 0:
        return at + (peek(text, at) == DASH)
    position = load(row)
    target = 1 << square & (RANK_6 if position.turn == WHITE else RANK_3)
    crossed = target | forward(target, position.turn)
    pushed = forward(target, position.turn ^ 1) & position.pawns & position.theirs
    if pushed and not crossed & (position.ours | position.theirs) and is_playable(position):
        store(offering_en_passant(position, target), row)
    return at + 2


@helper
def _read_counter(text: np.ndarray, at: int, row: np.ndarray, field: int) -> int:
    number, at = read_number(text, at)
    row[field] = 0 if number == NO_NUMBER else number
    return at


@helper
def is_playable(position: Position) -> bool:
    """Return whether the other kernels, which check no bounds, may be given this position."""
    if not (_material_fits(position, position.ours) and _material_fits(position, position.theirs)):
        return False
    if position.pawns & BACK_RANKS or not counters_fit(position):
        return False
    their_king = lowest(position.kings & position.theirs)
    return not attackers(position, their_king, position.ours | position.theirs) & position.ours


@helper
def counters_fit(position: Position) -> bool:
    return max(position.halfmove_clock, position.fullmove_number) <= MAX_COUNTER


@helper
def _material_fits(position: Position, side: int) -> bool:
    promoted = max(0, count(position.queens & side) - 1)
    for pair in (position.knights, position.bishops, position.rooks):
        promoted += max(0, count(pair & side) - 2)
    return count(position.kings & side) == 1 and promoted + count(position.pawns & side) <= 8
