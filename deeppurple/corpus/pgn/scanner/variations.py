"""The whole movetext of a good game as a list of events: moves, marks, comments and brackets."""

from typing import Any

import numpy as np

from deeppurple.corpus.limits import MAX_VARIATION_DEPTH
from deeppurple.corpus.pgn.scanner import faults
from deeppurple.corpus.pgn.scanner.comments import comment_stop
from deeppurple.corpus.pgn.scanner.movetext import read_move_number, read_played
from deeppurple.corpus.pgn.scanner.results import read_result
from deeppurple.corpus.pgn.scanner.tokens import (
    DOLLAR,
    OPEN_COMMENT,
    PERCENT,
    SEMICOLON,
    WORD_SIZE,
    character_at,
    read_word,
)
from deeppurple.games.chess.moves import play
from deeppurple.games.chess.notation.characters import (
    CLOSE_ROUND,
    NO_NUMBER,
    OPEN_ROUND,
    SPACE,
    ends_line,
    line_end,
    peek,
    read_number,
)
from deeppurple.games.chess.position import POSITION_SIZE, load, store
from deeppurple.games.chess.squares import MAX_MOVES
from deeppurple.jit import helper, kernel

# A FAULT is a bad or null move. The variations right after it are alternatives to it, and are
# read as usual. The rest of its line cannot be played, and makes one UNPLAYABLE event.
MOVE, MARK, NAG, COMMENT, OPEN, CLOSE, FAULT, UNPLAYABLE, _NOTHING, _WORD = range(10)

# `value` is the move, the NAG's number or the fault. `ply` counts from White's first move as 2.
_EVENT = np.dtype([(field, np.int64) for field in ("kind", "value", "start", "stop", "ply")])
_LINE = np.dtype(  # A variation starts from `before`, the position before the line's last move.
    [("before", np.int64, POSITION_SIZE), ("after", np.int64, POSITION_SIZE), ("last", np.int64)]
)


def events_of(text: np.ndarray, record: Any, start: np.ndarray) -> np.ndarray:
    """`record` and `start` are the scanner's, which has checked that the brackets match."""
    at, stop = int(record["movetext"]), int(record["movetext_stop"])
    events, lines = np.empty(stop - at, _EVENT), np.zeros(MAX_VARIATION_DEPTH + 1, _LINE)
    lines["after"][0], lines["last"] = start, OPEN
    scratch = np.empty(WORD_SIZE, np.uint8), np.empty(MAX_MOVES, np.uint16)
    return events[: _read_events(text[:stop], at, lines, events, *scratch)]


@kernel
def _read_events(
    text: np.ndarray,
    at: int,
    lines: np.ndarray,
    events: np.ndarray,
    word: np.ndarray,
    legal: np.ndarray,
) -> int:
    found = depth = 0
    while at < len(text):
        start, line = at, lines[depth]
        position = load(line["after"])
        kind, value, length, at = _read_token(text, at, word)
        if kind == _WORD:
            move, fault = read_played(word[:length], position, legal)
            kind, value = (MOVE, move) if move else (FAULT, fault) if fault else (MARK, 0)
        if line["last"] == FAULT and length and kind != MARK:
            kind, value, at = UNPLAYABLE, 0, _end_of_line(text, at, word)
        elif kind == OPEN and line["last"] == OPEN:
            kind, value, at = UNPLAYABLE, faults.EARLY_VARIATION, _end_of_line(text, at, word) + 1
        elif kind == OPEN:
            depth += 1
            store(load(line["before"]), lines[depth]["after"])
            lines[depth]["last"] = OPEN
        elif kind == CLOSE:
            depth -= 1
        elif kind in (MOVE, FAULT):
            store(position, line["before"])
            store(play(position, value) if kind == MOVE else position, line["after"])
            line["last"] = kind
        if kind != _NOTHING:
            event = events[found]
            event["kind"], event["value"], event["start"], event["stop"] = kind, value, start, at
            event["ply"] = 2 * position.fullmove_number + position.turn
            found += 1
    return found


@helper
def _end_of_line(text: np.ndarray, at: int, word: np.ndarray) -> int:
    """Return the place of the bracket that closes the current variation, or the end of the text."""
    depth = 0
    while at < len(text):
        kind, _, _, stop = _read_token(text, at, word)
        depth += (kind == OPEN) - (kind == CLOSE)
        if depth < 0:
            break
        at = stop
    return at


@helper
def _read_token(text: np.ndarray, at: int, word: np.ndarray) -> tuple[int, int, int, int]:
    """Return a token's kind and value, its length if it is in `word`, and where it stops."""
    character, after = character_at(text, at)
    if character == SPACE:
        return _NOTHING, 0, 0, after
    if character == SEMICOLON or (character == PERCENT and ends_line(peek(text, at - 1))):
        return COMMENT if character == SEMICOLON else _NOTHING, 0, 0, line_end(text, at)
    if character == OPEN_COMMENT:
        return COMMENT, 0, 0, comment_stop(text, at)[0]
    if character in (OPEN_ROUND, CLOSE_ROUND):
        return OPEN if character == OPEN_ROUND else CLOSE, 0, 0, after
    number, stop = read_number(text, after)
    if character == DOLLAR and number != NO_NUMBER:
        return NAG, number, 0, stop
    result, stop = read_result(text, at)
    if result >= 0:  # A variation may end in one.
        return _NOTHING, 0, 0, stop
    length, stop = read_word(text, at, word)
    return _NOTHING if read_move_number(word[:length])[0] else _WORD, 0, length, stop
