"""The characters and words of PGN. The text is UTF-8."""

import numpy as np

from deeppurple.games.chess.notation.characters import (
    CLOSE_ROUND,
    DOT,
    OPEN_ROUND,
    SPACE,
    ZERO,
    any_of,
    ends_line,
    line_end,
    peek,
    rank_named,
)
from deeppurple.jit import helper, inlined

OPEN_COMMENT, CLOSE_COMMENT, SEMICOLON, PERCENT, DOLLAR = b"{};%$"
ELLIPSIS, HALF, _UNKNOWN = 1, 2, 3  # Stand-ins for characters that ASCII lacks.
WORD_SIZE = 24

_BYTE_ORDER_MARK = 0xFEFF
_SPACES = "\t\n\v\f\r\x1a\xa0\u200b\u202f" + "".join(map(chr, range(0x2000, 0x200B)))
_LOOKALIKES = {
    **dict.fromkeys(_SPACES, " "),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict.fromkeys("±∓⩲⩱∞□‼⁇⁈⁉†‡→↑⇆⇄∆⌓⊕⊙⨀○", "!"),
    **dict.fromkeys("“”„", '"'),
    **dict(zip("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2, strict=True)),
    **{"\N{MULTIPLICATION SIGN}": "x", "…": chr(ELLIPSIS), "½": chr(HALF)},
}
_FOLDED = np.full(max(map(ord, _LOOKALIKES)) + 1, _UNKNOWN, np.uint8)
_FOLDED[32:127] = range(32, 127)
_FOLDED[[*map(ord, _LOOKALIKES)]] = [*map(ord, _LOOKALIKES.values())]
ENDS_WORD = any_of(b" {}()[;$")
_GLYPHS = any_of(b"+#!?=-/")
_PROMOTIONS = any_of(b"QRBNqrbn")


def spelling(word: str) -> int:
    """Return a word of up to seven characters as the number that `spelt` gives for it."""
    return int.from_bytes(word.replace("½", chr(HALF)).encode())


_EP, _EP_DOTTED = map(spelling, ("ep", "e.p."))


@helper
def spelt(word: np.ndarray) -> int:
    number = 0
    for letter in word[:7]:
        number = number << 8 | letter
    return number if len(word) <= 7 else -1


@inlined
def character_at(text: np.ndarray, at: int) -> tuple[int, int]:
    """Return the ASCII character that the one at `at` stands for, and where the next starts."""
    first = peek(text, at)
    return (_FOLDED[first] + 0, at + 1) if first < 0x80 else _wide_character_at(text, at)


@helper
def _wide_character_at(text: np.ndarray, at: int) -> tuple[int, int]:
    first, second, third = peek(text, at), peek(text, at + 1) ^ 0x80, peek(text, at + 2) ^ 0x80
    if 0xC2 <= first < 0xE0 and second < 64:
        point, at = (first & 31) << 6 | second, at + 2
    elif 0xE0 <= first < 0xF0 and max(second, third) < 64:
        point, at = (first & 15) << 12 | second << 6 | third, at + 3
    else:
        return _UNKNOWN, at + 1
    if point == _BYTE_ORDER_MARK:
        return SPACE, at
    return (_FOLDED[point] if point < len(_FOLDED) else _UNKNOWN), at


@inlined
def skip_space(text: np.ndarray, at: int) -> int:
    """Skip white space, `;` comments and `%` lines."""
    while at < len(text):
        character, after = character_at(text, at)
        if character == SPACE:
            at = after
        elif character == SEMICOLON or (character == PERCENT and ends_line(peek(text, at - 1))):
            at = line_end(text, at)
        else:
            break
    return at


@helper
def read_word(text: np.ndarray, at: int, word: np.ndarray) -> tuple[int, int]:
    """Copy the word at `at`, as ASCII, into `word`; return its length and where it stops.

    A move number and its dots make a word even with no space after them.
    """
    length, numeric, dotted = 0, True, False
    while True:
        character, after = character_at(text, at)
        is_dot = (character == DOT) | (character == ELLIPSIS)
        if length and (ENDS_WORD[character] or (dotted and not is_dot)):
            break
        dotted = numeric and is_dot
        numeric = dotted or (numeric and 0 <= character - ZERO <= 9)
        word[min(length, WORD_SIZE - 1)] = character
        length, at = length + 1, after
    if character == OPEN_ROUND and length < WORD_SIZE - 3 and rank_named(word[length - 1]) >= 0:
        piece, closing = character_at(text, after)
        if _PROMOTIONS[piece] and peek(text, closing) == CLOSE_ROUND:
            word[length], length, at = piece, length + 1, closing + 1
    if length > WORD_SIZE:
        word[0] = word[WORD_SIZE - 1] = _UNKNOWN
    return min(length, WORD_SIZE), at


@inlined
def bare_length(word: np.ndarray) -> int:
    """Return the length of a word without its check marks, glyphs and "e.p."."""
    return len(word) if rank_named(peek(word, len(word) - 1)) >= 0 else _before_marks(word)


@helper
def _before_marks(word: np.ndarray) -> int:
    stop = _before_glyphs(word, len(word))
    if rank_named(peek(word, stop - 1)) >= 0:
        return stop
    if spelt(word[:stop][-4:]) == _EP_DOTTED:
        return _before_glyphs(word, stop - 4)
    return _before_glyphs(word, stop - 2) if spelt(word[:stop][-2:]) == _EP else stop


@helper
def _before_glyphs(word: np.ndarray, stop: int) -> int:
    while _GLYPHS[peek(word, stop - 1)]:
        stop -= 1
    return stop
