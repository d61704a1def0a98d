"""Comments in braces, and the clocks in them."""

import numpy as np

from deeppurple.corpus.limits import MAX_COMMENT_BYTES
from deeppurple.corpus.pgn.scanner.tag_pairs import is_tag_line
from deeppurple.corpus.pgn.scanner.tokens import CLOSE_COMMENT, OPEN_COMMENT
from deeppurple.games.chess.notation.characters import (
    COLON,
    DOT,
    ZERO,
    any_of,
    ends_line,
    peek,
    skip_blanks,
)
from deeppurple.jit import helper, inlined

_MATTERS = any_of(b"{}\r\n")
_DEEPEST = 8  # This also bounds how often any text is searched for a closing brace.
_CLK = tuple(b"%clk")
_LONGEST_CLOCK = 1 << 28  # This is in seconds, and its tenths fit 32 bits.


@helper
def comment_stop(text: np.ndarray, start: int) -> tuple[int, bool]:
    """Return where the comment that opens at `start` stops, and whether it was closed.

    Braces inside it nest if they balance; otherwise the first `}` closes it, as the standard says.
    A line of tags inside it means that it was left open, and belongs to the next game.
    """
    at, depth, first_stop = start, 0, 0
    while at < len(text):
        character = text[at]
        depth += (character == OPEN_COMMENT) - (character == CLOSE_COMMENT)
        if not depth:
            return at + 1, True
        if character == CLOSE_COMMENT:
            first_stop = first_stop or at + 1
        if first_stop and (depth > _DEEPEST or at - start > MAX_COMMENT_BYTES):
            break
        if ends_line(character) and is_tag_line(text, at + 1):
            break
        at += 1
        while at < len(text) and not _MATTERS[text[at]]:
            at += 1
    return first_stop or at, first_stop > 0


@helper
def read_clock(comment: np.ndarray) -> int:
    """Return the time in `[%clk 0:02:59.9]` in tenths of a second, at least 1, or 0 for none."""
    for at in range(len(comment) - len(_CLK)):
        if (comment[at], comment[at + 1], comment[at + 2], comment[at + 3]) == _CLK:
            return _tenths(comment, skip_blanks(comment, at + len(_CLK)))
    return 0


@inlined
def _tenths(comment: np.ndarray, start: int) -> int:
    at, seconds, field = start, 0, 0
    while seconds + field < _LONGEST_CLOCK:
        character = peek(comment, at)
        if character == COLON:
            seconds, field = 60 * (seconds + field), 0
        elif 0 <= character - ZERO <= 9:
            field = 10 * field + character - ZERO
        else:
            tenth = peek(comment, at + 1) - ZERO
            tenth *= character == DOT and 0 <= tenth <= 9
            is_whole = at > start and comment[at - 1] != COLON
            return max(1, 10 * (seconds + field) + tenth) if is_whole else 0
        at += 1
    return 0
