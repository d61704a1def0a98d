"""Reading and writing bytes of text in kernels."""

import numpy as np

from deeppurple.jit import helper, inlined

LF, CR, TAB, SPACE = b"\n\r\t "
ZERO, ONE, DASH, SLASH, COLON, DOT = b"01-/:."
OPEN_ROUND, CLOSE_ROUND, OPEN_SQUARE, CLOSE_SQUARE = b"()[]"
LOWER_CASE = 32  # The bit that tells "a" from "A".
NO_NUMBER = -1
_LARGEST_NUMBER = 1 << 40
_FIRST_FILE = ord("a")

PIECE_LETTERS = np.frombuffer(b" PNBRQK", np.uint8)
KIND_OF_CAPITAL = np.zeros(256, np.int64)
KIND_OF_CAPITAL[PIECE_LETTERS[1:]] = range(1, 7)


def any_of(characters: bytes) -> np.ndarray:
    """Return a table that says of each byte whether it is one of `characters`."""
    return np.isin(np.arange(256), list(characters))


def as_array(text: bytes) -> np.ndarray:
    return np.frombuffer(text, np.uint8)


@helper
def peek(text: np.ndarray, at: int) -> int:
    """Return the byte at `at`, or a line end outside the text, so no reader can run off it."""
    return text[at] if 0 <= at < len(text) else LF


@helper
def ends_line(character: int) -> bool:
    return (character == LF) | (character == CR)


@helper
def line_end(text: np.ndarray, at: int) -> int:
    while not ends_line(peek(text, at)):
        at += 1
    return at


@helper
def skip_blanks(text: np.ndarray, at: int) -> int:
    while peek(text, at) == SPACE or peek(text, at) == TAB:
        at += 1
    return at


@helper
def file_named(character: int) -> int:
    return character - _FIRST_FILE if 0 <= character - _FIRST_FILE < 8 else -1


@helper
def rank_named(character: int) -> int:
    return character - ONE if 0 <= character - ONE < 8 else -1


@helper
def read_square(text: np.ndarray, at: int) -> int:
    """Return the square named at `at`, or -1."""
    file, rank = file_named(peek(text, at)), rank_named(peek(text, at + 1))
    return 8 * rank + file if min(file, rank) >= 0 else -1


@helper
def read_number(text: np.ndarray, at: int) -> tuple[int, int]:
    """Return the digits at `at` as a number, or NO_NUMBER, and the place where they stop."""
    number, start = 0, at
    while 0 <= peek(text, at) - ZERO <= 9:
        number = min(10 * number + peek(text, at) - ZERO, _LARGEST_NUMBER)
        at += 1
    return (number if at > start else NO_NUMBER), at


@helper
def put(text: np.ndarray, at: int, character: int) -> int:
    """Write one byte. Like every writer, return the place where the next byte goes."""
    text[np.uint64(at)] = character  # An unsigned index needs no test for being negative.
    return at + 1


@inlined
def eight_bytes(text: np.ndarray, at: int) -> int:
    """Return the eight bytes at `at` as a little-endian number. This compiles to one load."""
    packed = 0
    for index in range(8):
        packed |= (text[np.uint64(at + index)] + 0) << 8 * index
    return packed


@inlined
def put_eight(text: np.ndarray, at: int, packed: int) -> None:
    """Write what `eight_bytes` would read back. This compiles to one store."""
    for index in range(8):
        put(text, at + index, packed >> 8 * index)


@helper
def write_square(text: np.ndarray, at: int, square: int) -> int:
    return put(text, put(text, at, _FIRST_FILE + (square & 7)), ONE + (square >> 3))


@helper
def write_number(text: np.ndarray, at: int, number: int) -> int:
    if number < 100:  # Nearly all are, and this way needs no loop.
        put(text, at, ZERO + number // 10)
        return put(text, at + (number >= 10), ZERO + number % 10)
    stop, rest = at + 1, number
    while rest >= 10:
        stop, rest = stop + 1, rest // 10
    for place in range(stop - 1, at - 1, -1):
        text[place] = ZERO + number % 10
        number //= 10
    return stop
