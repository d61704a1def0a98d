"""Scanning PGN text, which gives a record of every game in it, good or bad."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deeppurple.corpus import limits
from deeppurple.corpus.pgn.scanner import faults
from deeppurple.corpus.pgn.scanner.comments import comment_stop
from deeppurple.corpus.pgn.scanner.movetext import read_movetext, starts_movetext
from deeppurple.corpus.pgn.scanner.results import NO_RESULT
from deeppurple.corpus.pgn.scanner.tag_pairs import Tag, starts_tag, tag_key
from deeppurple.corpus.pgn.scanner.tag_section import obey_tag, read_tag_section
from deeppurple.corpus.pgn.scanner.tokens import OPEN_COMMENT, WORD_SIZE, skip_space
from deeppurple.games.bits import mix
from deeppurple.games.chess.notation.characters import as_array, ends_line, peek
from deeppurple.games.chess.notation.fen import read_fen
from deeppurple.games.chess.position import POSITION_SIZE, load, store
from deeppurple.games.chess.squares import MAX_MOVES
from deeppurple.jit import helper, kernel

_FIELDS = (
    *("start", "movetext", "movetext_stop", "plies", "result", "set_up"),
    *("comment", "comment_stop"),  # This is the last comment, if no move follows it.
    *("fault", "fault_start", "fault_stop", "move_number"),
)
RECORD = np.dtype([(field, np.int64) for field in _FIELDS])
TAG = np.dtype([(field, np.int64) for field in ("game", *Tag._fields[:-1])])

_GAMES_AT_ONCE = 4096
_TAGS_AT_ONCE = 16 * _GAMES_AT_ONCE
_USUAL_FEN = as_array(b"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")


class Scan(NamedTuple):
    """G consecutive games. Places are byte offsets into the text."""

    records: np.ndarray  # (G,) RECORD
    starts: np.ndarray  # (G, POSITION_SIZE) int64
    moves: np.ndarray  # (sum of the records' plies,) uint16; a bad game has none
    clocks: np.ndarray  # Beside the moves, uint32
    tags: np.ndarray  # (T,) TAG


def scan(text: np.ndarray, at: int, stop: int, partial: bool = False) -> tuple[Scan, int]:
    """Read a few thousand games that start from `at` up to `stop`, and say where to go on.

    With `partial`, a game needs no result, one from a FEN needs no moves, and a null move ends
    the main line.
    """
    room = Scan(
        np.zeros(_GAMES_AT_ONCE, RECORD),
        np.empty((_GAMES_AT_ONCE, POSITION_SIZE), np.int64),
        np.empty((len(text) - at) // 2 + 1, np.uint16),
        np.empty((len(text) - at) // 2 + 1, np.uint32),
        np.empty(_TAGS_AT_ONCE, TAG),
    )
    scratch = np.empty(WORD_SIZE, np.uint8), np.empty(MAX_MOVES, np.uint16)
    games, plies, tags, at = _scan(text, at, stop, partial, room, *scratch)
    sizes = (games, games, plies, plies, tags)
    return Scan(*(column[:size] for column, size in zip(room, sizes, strict=True))), at


def tag_values(text: bytes, tags: np.ndarray, name: str) -> Iterator[tuple[int, bytes]]:
    """Yield each game that has the tag, with its value as it stands in the text."""
    rows = np.flatnonzero(tags["key"] == tag_key(name))
    columns = (tags[column][rows].tolist() for column in ("game", "value", "value_stop"))
    return ((game, text[start:stop]) for game, start, stop in zip(*columns, strict=True))


def distinct_values(
    text: bytes, tags: np.ndarray, games: int, *names: str
) -> tuple[list[bytes], np.ndarray]:
    """Return the different values of some tags, and for each tag, which value each game has.

    Values recur, so Python need only look at a few of them. A missing tag has the value b"".
    """
    spans = np.zeros((len(names), games, 3), np.int64)  # Each is a value's hash, start and stop.
    for name, room in zip(names, spans, strict=True):
        _find_values(as_array(text), tags, tag_key(name), room)
    _, firsts, which = np.unique(spans[..., 0].ravel(), return_index=True, return_inverse=True)
    starts, stops = spans.reshape(-1, 3)[firsts, 1:].T.tolist()
    values = [text[start:stop] for start, stop in zip(starts, stops, strict=True)]
    return values, which.reshape(len(names), games)


@kernel
def _find_values(text: np.ndarray, tags: np.ndarray, key: int, spans: np.ndarray) -> None:
    for tag in tags:
        if tag["key"] == key:
            span = spans[tag["game"]]
            span[0], span[1], span[2] = 1, tag["value"], tag["value_stop"]
            for character in text[span[1] : span[2]]:
                span[0] = mix(span[0], character)


@kernel
def _scan(
    text: np.ndarray,
    at: int,
    stop: int,
    partial: bool,
    room: Scan,
    word: np.ndarray,
    legal: np.ndarray,
) -> tuple[int, int, int, int]:
    games = plies = tags = 0
    read_fen(_USUAL_FEN, room.starts[0])
    usual_start = load(room.starts[0])
    while games < len(room.records) and tags + limits.MAX_TAGS <= len(room.tags):
        at = _next_game(text, at, word)
        if at >= stop:
            break
        game, start = room.records[games], room.starts[games]
        game["start"], game["result"] = at, NO_RESULT
        store(usual_start, start)
        at, found = read_tag_section(text, at, game, room.tags[tags:], word)
        for tag in room.tags[tags : tags + found]:
            tag["game"] = games
            obey_tag(text, tag, game, start)
        moves, clocks = room.moves[plies:], room.clocks[plies:]
        at = read_movetext(text, at, game, load(start), moves, clocks, word, legal)
        is_a_position = game["fault"] == faults.NO_MOVES and game["set_up"]
        if partial and (game["fault"] in (faults.NO_TERMINATOR, faults.NULL_MOVE) or is_a_position):
            game["fault"] = faults.NONE
        if game["fault"]:
            game["plies"] = 0
        games, plies, tags = games + 1, plies + game["plies"], tags + found
    return games, plies, tags, at


@helper
def _next_game(text: np.ndarray, at: int, word: np.ndarray) -> int:
    """Skip titles, rules and prose, up to a tag or a line that starts with moves."""
    at = skip_space(text, at)
    while at < len(text) and not starts_tag(text, at):
        if text[at] == OPEN_COMMENT:
            at = comment_stop(text, at)[0]
        elif starts_movetext(text, at, word):
            break
        else:
            while not ends_line(peek(text, at)) and not starts_tag(text, at):
                at += 1
        at = skip_space(text, at)
    return at
