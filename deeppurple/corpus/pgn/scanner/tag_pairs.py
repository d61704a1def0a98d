"""One tag pair, `[Name "value"]`, also when a quote or its closing bracket is missing."""

import functools
from typing import NamedTuple

import numpy as np

from deeppurple.corpus.pgn.scanner.tokens import character_at
from deeppurple.games.chess.notation.characters import (
    CLOSE_SQUARE,
    OPEN_SQUARE,
    SPACE,
    any_of,
    ends_line,
    line_end,
    peek,
    skip_blanks,
)
from deeppurple.jit import helper, inlined

_QUOTE, _BACKSLASH = b'"\\'
_ALPHANUMERIC = bytes(c for c in range(128) if chr(c).isalnum())
_IN_NAME = any_of(_ALPHANUMERIC + b"_+#=:-")
_SIGNS, _ENDS_NAME = any_of(b"=:"), any_of(b"=: ]")
_KEY_LETTERS = np.array([*bytes(range(256)).lower()]) * any_of(_ALPHANUMERIC)
_KEY_BASE, _KEY_MASK = 131, (1 << 55) - 1
_ENDS_PLAIN_TEXT = any_of(b'"\\[\r\n')
_BEFORE_TAG = any_of(" \t\x1a\ufeff".encode())  # Indents, and what joining files leaves.
_AROUND_VALUE = any_of(b" \"'")


class Tag(NamedTuple):
    """Where the parts of a tag lie in the text."""

    key: int  # See `tag_key`.
    name: int
    name_stop: int
    value: int  # 0 if this is no tag.
    value_stop: int
    stop: int


@functools.lru_cache(1024)
def tag_key(name: str) -> int:
    """Return a hash of a name's letters and digits, whatever their case."""
    letters = name.encode(errors="replace")
    return int(_key(letters, 0, len(letters)))


@helper
def _key(text: np.ndarray | bytes, start: int, stop: int) -> int:
    key = 0
    for at in range(start, stop):
        letter = _KEY_LETTERS[text[at]]
        if letter:
            key = (key * _KEY_BASE + letter) & _KEY_MASK
    return key


EVENT, FEN, VARIANT = map(tag_key, ("Event", "FEN", "Variant"))


@helper
def read_tag(text: np.ndarray, at: int) -> Tag:
    """Read the tag whose bracket is at `at`. Its value may hold quotes, escaped or not."""
    name, name_stop = _word(text, at + 1)
    second, second_stop = _word(text, name_stop)
    if second < second_stop and _opens_value(text, second_stop):  # [White Elo "1500"]
        name_stop = second_stop
    value = value_stop = stop = 0
    after = skip_blanks(text, name_stop)
    if name < name_stop and peek(text, after) == _QUOTE:
        value = after + 1
        value_stop, stop = _quoted_value(text, value)
    else:
        name_stop = _before_any_sign(text, name, name_stop)  # [Round=1]
    follows = character_at(text, name_stop)[0]
    if name < name_stop and not stop and (value or _ENDS_NAME[follows]):
        value, value_stop, stop = _loose_value(text, name_stop + _SIGNS[follows])
    return Tag(
        _key(text, name, name_stop), name, name_stop, value, value_stop, stop or line_end(text, at)
    )


@inlined
def starts_tag(text: np.ndarray, at: int) -> bool:
    return peek(text, at) == OPEN_SQUARE and _is_tag(text, at)


@helper
def _is_tag(text: np.ndarray, at: int) -> bool:
    """Prose may stand in brackets too, so a tag without quotes counts only where tags belong."""
    name, stop = _word(text, at + 1)
    is_quoted = peek(text, skip_blanks(text, stop)) == _QUOTE
    changes_the_rules = _key(text, name, _before_any_sign(text, name, stop)) in (FEN, VARIANT)
    return name < stop and (is_quoted or changes_the_rules or starts_tag_section(text, at))


@helper
def starts_tag_section(text: np.ndarray, at: int) -> bool:
    """Return whether the bracket at `at` starts a line, and a first tag or one of several."""
    before = at - 1
    while _BEFORE_TAG[peek(text, before)]:
        before -= 1
    if not ends_line(peek(text, before)):
        return False
    tag = read_tag(text, at)
    after = tag.stop
    while after < len(text) and character_at(text, after)[0] == SPACE:
        after += 1
    is_first = tag.key in (EVENT, FEN, VARIANT)
    return tag.value > 0 and (is_first or peek(text, after) == OPEN_SQUARE)


@helper
def is_tag_line(text: np.ndarray, at: int) -> bool:
    """Return whether the line from `at` on holds a flawless tag, and nothing but tags."""
    character, after = character_at(text, at)
    while character == SPACE and not ends_line(peek(text, at)):
        at = after
        character, after = character_at(text, at)
    if character != OPEN_SQUARE:
        return False
    name, stop = _word(text, after)
    quote = skip_blanks(text, stop)
    if name == stop or peek(text, quote) != _QUOTE:
        return False
    stop = _quoted_value(text, quote + 1)[1]
    following = peek(text, skip_blanks(text, stop))
    return stop > 0 and (ends_line(following) or following == OPEN_SQUARE)


@helper
def _word(text: np.ndarray, at: int) -> tuple[int, int]:
    start = stop = skip_blanks(text, at)
    while _IN_NAME[peek(text, stop)]:
        stop += 1
    return start, stop


@helper
def _before_any_sign(text: np.ndarray, at: int, stop: int) -> int:
    while at < stop and not _SIGNS[text[at]]:
        at += 1
    return at


@helper
def _opens_value(text: np.ndarray, at: int) -> bool:
    at = skip_blanks(text, at)
    return peek(text, at) == _QUOTE and peek(text, skip_blanks(text, at + 1)) != CLOSE_SQUARE


@helper
def _opens_another_tag(text: np.ndarray, at: int) -> bool:
    return text[at] == OPEN_SQUARE and _opens_value(text, _word(text, _word(text, at + 1)[1])[1])


@helper
def _quoted_value(text: np.ndarray, at: int) -> tuple[int, int]:
    """Return where the value and the tag stop, or zeros if no `"]` closes them on this line."""
    escaped = -1
    while True:
        while not _ENDS_PLAIN_TEXT[peek(text, at)]:
            at += 1
        if ends_line(peek(text, at)) or _opens_another_tag(text, at):
            return 0, 0
        closing = skip_blanks(text, at + 1)
        if text[at] == _QUOTE and peek(text, closing) == CLOSE_SQUARE:
            if at != escaped or ends_line(peek(text, skip_blanks(text, closing + 1))):
                return at, closing + 1
        elif text[at] == _BACKSLASH and at != escaped:
            escaped = at + 1
        at += 1


@helper
def _loose_value(text: np.ndarray, at: int) -> tuple[int, int, int]:
    """Read up to a bracket, the next tag or the line's end, and drop outer quotes and blanks."""
    start = stop = depth = 0
    while not ends_line(peek(text, at)) and not _opens_another_tag(text, at):
        character, after = character_at(text, at)
        depth += (character == OPEN_SQUARE) - (character == CLOSE_SQUARE)
        if depth < 0:
            return start or at, stop or at, after
        if not _AROUND_VALUE[character]:
            start, stop = start or at, after
        at = after
    if ends_line(peek(text, at)):  # A mail program may have wrapped the value.
        rest = at + 1 + (peek(text, at) != peek(text, at + 1) and ends_line(peek(text, at + 1)))
        value_stop, tag_stop = _quoted_value(text, rest)
        if tag_stop and peek(text, skip_blanks(text, rest)) != OPEN_SQUARE:
            return start or at, value_stop, tag_stop
    return start or at, stop or at, at
