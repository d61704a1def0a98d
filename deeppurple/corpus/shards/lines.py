"""Shard lines, `FEN:move:result`, written and read by kernels."""

from typing import NamedTuple

import numpy as np

from deeppurple.corpus.games import RESULT_TEXTS, Games
from deeppurple.corpus.limits import MAX_SHARD_LINE_BYTES
from deeppurple.corpus.pgn.scanner.results import read_result
from deeppurple.corpus.pgn.scanner.tokens import bare_length
from deeppurple.games.chess.moves import play
from deeppurple.games.chess.notation.characters import (
    CLOSE_SQUARE,
    COLON,
    CR,
    LF,
    OPEN_SQUARE,
    any_of,
    as_array,
    eight_bytes,
    ends_line,
    peek,
    put,
    put_eight,
)
from deeppurple.games.chess.notation.fen import (
    LONGEST_FEN,
    counters_fit,
    fen_memo,
    is_playable,
    read_fen,
    write_fen,
)
from deeppurple.games.chess.notation.san import LONGEST_UCI, read_move, write_uci
from deeppurple.games.chess.position import (
    POSITION_SIZE,
    Position,
    load,
    pieces,
    store,
    white_pieces,
)
from deeppurple.games.chess.squares import EVERYWHERE, KING, MAX_MOVES, PAWN
from deeppurple.jit import helper, inlined, kernel

# Whether a line's position is the one that the move of the line before leads to.
UNRELATED, FOLLOWS_BUT_FOR_COUNTERS, FOLLOWS = range(3)

CAUSES = (
    "",
    "not a FEN:move:result line",
    f"longer than {MAX_SHARD_LINE_BYTES} bytes",
    "malformed FEN",
    "impossible position",
    "not a legal move",
    f"the result is none of {', '.join(RESULT_TEXTS)}",
)
_SOUND, _NO_FIELDS, _TOO_LONG, _BAD_FEN, _IMPOSSIBLE, _BAD_MOVE, _BAD_RESULT = range(len(CAUSES))

_ENDINGS = np.array([int.from_bytes(f":{text}".encode(), "little") for text in RESULT_TEXTS])
_ENDING_LENGTHS = np.array([1 + len(text) for text in RESULT_TEXTS])
_LONGEST_LINE = LONGEST_FEN + 1 + LONGEST_UCI + len(":1/2-1/2\n")
_SHORTEST_LINE = len("k7/8/8/8/8/8/8/K7 w:e4:*")
_COUNTERS = 2
_PADDING = any_of(b" \t\x1a" + bytes([OPEN_SQUARE, CLOSE_SQUARE]) + "\ufeff".encode())


def write_lines(games: Games) -> np.ndarray:
    """Return the games' lines, as bytes."""
    text = np.empty(len(games.moves) * _LONGEST_LINE, np.uint8)
    return text[: _write_lines(games, text, fen_memo())]


def fen_of(position: np.ndarray) -> str:
    text = np.empty(LONGEST_FEN, np.uint8)
    return text[: _write_one_fen(position, text, fen_memo())].tobytes().decode()


@kernel
def _write_one_fen(position: np.ndarray, text: np.ndarray, memo: np.ndarray) -> int:
    return write_fen(text, 0, load(position), memo, EVERYWHERE)


@kernel
def _write_lines(games: Games, text: np.ndarray, memo: np.ndarray) -> int:
    at = 0
    for game in range(len(games.results)):
        position, result, stale = load(games.starts[game]), games.results[game], EVERYWHERE
        for move in games.moves[games.offsets[game] : games.offsets[game + 1]]:
            at = _write_ending(text, write_fen(text, at, position, memo, stale), move, result)
            after = play(position, move)
            stale = (position.ours ^ after.theirs) | (position.theirs ^ after.ours)
            position = after
    return at


@inlined
def _write_ending(text: np.ndarray, at: int, move: int, result: int) -> int:
    """Write what follows the FEN in a line."""
    at = write_uci(text, put(text, at, COLON), move)
    put_eight(text, at, _ENDINGS[result])
    return put(text, at + _ENDING_LENGTHS[result], LF)


class Plies(NamedTuple):
    """N lines, each with a legal move in a playable position."""

    positions: np.ndarray  # (N, POSITION_SIZE) int64
    moves: np.ndarray  # (N,) uint16
    results: np.ndarray  # (N,) uint8
    links: np.ndarray  # (N,) uint8: UNRELATED ... FOLLOWS
    lines: np.ndarray  # (N,) int64: where in the file

    @staticmethod
    def empty(size: int) -> "Plies":
        columns = (np.empty(size, kind) for kind in (np.uint16, np.uint8, np.uint8, np.int64))
        return Plies(np.empty((size, POSITION_SIZE), np.int64), *columns)


def read_lines(text: bytes, line: int, expected: np.ndarray) -> tuple[Plies, int, str]:
    """Read whole lines, the first of which is number `line`, up to the first bad one.

    `expected` is the position that the last move read leads to; it is kept up to date.
    Return the plies, the number of the line at which reading stopped, and any fault in it.
    """
    room = Plies.empty(len(text) // _SHORTEST_LINE + 1)
    scratch = np.empty(MAX_MOVES, np.uint16), np.empty(_LONGEST_LINE, np.uint8), fen_memo()
    found, line, fault = _read_lines(as_array(text), line, expected, room, *scratch)
    return Plies(*(column[:found] for column in room)), line, CAUSES[fault]


@kernel
def _read_lines(
    text: np.ndarray,
    line: int,
    expected: np.ndarray,
    room: Plies,
    legal: np.ndarray,
    ours: np.ndarray,
    memo: np.ndarray,
) -> tuple[int, int, int]:
    at = found = 0
    in_memo = load(memo)  # The memo starts as zeros, and so does this position.
    while at < len(text):
        # Most lines go on with a game. Writing the expected line is quicker than parsing its FEN.
        position = load(expected)
        if found and counters_fit(position):
            size = write_fen(ours, 0, position, memo, _changes(in_memo, position))
            move, in_memo = read_move(text[at + size + 1 :][:4], position, legal), position
            size = _write_ending(ours, size, max(move, 0), room.results[found - 1])
            if move > 0 and _starts_with(text[at:], ours[:size]):
                room.moves[found], room.results[found] = move, room.results[found - 1]
                room.links[found], room.lines[found] = FOLLOWS, line
                store(position, room.positions[found])
                store(play(position, move), expected)
                at, found, line = at + size, found + 1, line + 1
                continue
        start = at
        while at < len(text) and not ends_line(text[at]):
            at += 1
        if at - start > MAX_SHARD_LINE_BYTES:
            return found, line, _TOO_LONG
        content = text[start:at]
        if len(content[_unpadded(content)]):
            fault = _read_line(content, expected, room, found, legal)
            if fault:
                return found, line, fault
            room.lines[found] = line
            found += 1
        at += 2 if peek(text, at) == CR and peek(text, at + 1) == LF else 1
        line += 1
    return found, line, _SOUND


@inlined
def _changes(before: Position, after: Position) -> int:
    """Return the squares whose pieces differ."""
    squares = white_pieces(before) ^ white_pieces(after)
    for kind in range(PAWN, KING + 1):
        squares |= pieces(before, kind) ^ pieces(after, kind)
    return squares


@inlined
def _starts_with(text: np.ndarray, start: np.ndarray) -> bool:
    """`start` has at least eight bytes."""
    if len(text) < len(start):
        return False
    last, differences = len(start) - 8, 0
    for at in range(0, len(start), 8):
        differences |= eight_bytes(text, min(at, last)) ^ eight_bytes(start, min(at, last))
    return not differences


@helper
def _read_line(
    text: np.ndarray, expected: np.ndarray, room: Plies, row: int, legal: np.ndarray
) -> int:
    second = _last_colon(text)
    first = _last_colon(text[: max(second, 0)])
    if first < 0:
        return _NO_FIELDS
    fen, word, ending = text[:first], text[first + 1 : second], text[second + 1 :]
    if not read_fen(fen[_unpadded(fen)], room.positions[row]):
        return _BAD_FEN
    position = load(room.positions[row])
    if not is_playable(position):
        return _IMPOSSIBLE
    word = word[_unpadded(word)]
    move = read_move(word[: bare_length(word)], position, legal)
    if move < 0:
        return _BAD_MOVE
    ending = ending[_unpadded(ending)]
    result, stop = read_result(ending, 0)
    if result < 0 or stop < len(ending):
        return _BAD_RESULT
    room.moves[row], room.results[row], room.links[row] = move, result, _link(position, expected)
    store(play(position, move), expected)
    return _SOUND


@helper
def _link(position: Position, expected: np.ndarray) -> int:
    for field in range(POSITION_SIZE):
        if position[field] != expected[field]:
            return UNRELATED if field < POSITION_SIZE - _COUNTERS else FOLLOWS_BUT_FOR_COUNTERS
    return FOLLOWS


@helper
def _last_colon(text: np.ndarray) -> int:
    at = len(text) - 1
    while at >= 0 and text[at] != COLON:
        at -= 1
    return at


@helper
def _unpadded(text: np.ndarray) -> slice:
    start, stop = 0, len(text)
    while start < stop and _PADDING[text[start]]:
        start += 1
    while start < stop and _PADDING[text[stop - 1]]:
        stop -= 1
    return slice(start, stop)
