"""Reading the tags of one game. `game` is its `scan.RECORD`, and `tags` are its `scan.TAG`s."""

from typing import Any

import numpy as np

from deeppurple.corpus import limits
from deeppurple.corpus.pgn.scanner import faults
from deeppurple.corpus.pgn.scanner.comments import comment_stop
from deeppurple.corpus.pgn.scanner.faults import fail
from deeppurple.corpus.pgn.scanner.movetext import starts_movetext
from deeppurple.corpus.pgn.scanner.results import STARTS_RESULT, is_decided, read_result
from deeppurple.corpus.pgn.scanner.tag_pairs import FEN, Tag, read_tag, tag_key
from deeppurple.corpus.pgn.scanner.tokens import OPEN_COMMENT, character_at, skip_space
from deeppurple.games.chess.notation.characters import (
    CR,
    LF,
    OPEN_SQUARE,
    SPACE,
    line_end,
    peek,
    skip_blanks,
)
from deeppurple.games.chess.notation.fen import is_playable, read_fen
from deeppurple.games.chess.position import key, load, store
from deeppurple.jit import helper

_RESULT = tag_key("Result")
_NAMING_A_GAME = tuple(map(tag_key, ("Event", "Site", "Date", "Round", "White", "Black", "Result")))


@helper
def read_tag_section(
    text: np.ndarray, at: int, game: Any, tags: np.ndarray, word: np.ndarray
) -> tuple[int, int]:
    """Read up to the movetext or the next game; return where that is, and the tags kept.

    A tag may be written twice, but a game may also be nothing but tags. So a repeat starts a new
    game only if it looks like the start of one: after a blank line, or with more that differ.
    """
    found = gap = before_gap = 0
    while peek(text, at) == OPEN_SQUARE:
        tag = read_tag(text, at)
        earlier = _place_of(tag.key, tags[:found])
        if earlier >= 0:
            differs = _differs(text, tag, tags[earlier])
            names_a_game = tag.key in _NAMING_A_GAME or (tag.key == FEN and earlier == 0)
            if earlier < before_gap and names_a_game and (earlier == 0 or differs):
                game["fault"] *= game["fault_start"] < gap
                return gap, before_gap
            if earlier == 0 and not game["fault"] and _names_another_game(text, tag, tags[:found]):
                return at, found
        if tag.stop - at > limits.MAX_TAG_BYTES:
            fail(game, faults.LONG_TAG, at, tag.stop)
        elif not tag.value:
            fail(game, faults.MALFORMED_TAG, at, tag.stop)
        elif found == limits.MAX_TAGS:
            fail(game, faults.MANY_TAGS, at, tag.stop)
        else:
            row = tags[found]
            row["key"], row["name"], row["name_stop"], row["value"], row["value_stop"] = tag[:5]
            found += 1
        at = skip_space(text, tag.stop)
        if peek(text, at) != OPEN_SQUARE:
            at = _past_remarks(text, tag.stop, at, word)
        if _has_blank_line(text, tag.stop, at):
            gap, before_gap = at, found
    return at, found


@helper
def obey_tag(text: np.ndarray, tag: Any, game: Any, start: np.ndarray) -> None:
    """Note the result in `game`, or the first position in `start`."""
    value = text[tag["value"] : tag["value_stop"]]
    if tag["key"] == _RESULT:
        result = read_result(value, 0)[0]
        if not is_decided(game["result"]):
            game["result"] = result
        elif is_decided(result) and result != game["result"]:
            fail(game, faults.CONFLICTING_TAG, tag["name"], tag["value_stop"] + 1)
    elif tag["key"] == FEN and skip_blanks(value, 0) < len(value):
        earlier = load(start)
        is_read = read_fen(value, start)
        if not (is_read and is_playable(load(start))):
            fault = faults.IMPOSSIBLE_FEN if is_read else faults.MALFORMED_FEN
            fail(game, fault, tag["value"], tag["value_stop"])
            store(earlier, start)  # The moves are still read, by kernels that check no bounds.
        elif game["set_up"] and key(load(start)) != key(earlier):
            fail(game, faults.CONFLICTING_TAG, tag["name"], tag["value_stop"] + 1)
        game["set_up"] = True


@helper
def _place_of(wanted: int, tags: np.ndarray) -> int:
    for place in range(len(tags)):
        if tags[place]["key"] == wanted:
            return place
    return -1


@helper
def _differs(text: np.ndarray, tag: Tag, earlier: Any) -> bool:
    ours, theirs = text[tag.value : tag.value_stop], text[earlier["value"] : earlier["value_stop"]]
    differs = len(ours) != len(theirs)
    for at in range(min(len(ours), len(theirs))):
        differs |= ours[at] != theirs[at]
    return differs


@helper
def _names_another_game(text: np.ndarray, tag: Tag, tags: np.ndarray) -> bool:
    """Return whether a repeat of the first tag is followed by a new Site, Date, player or so."""
    for _ in _NAMING_A_GAME:
        at = skip_space(text, tag.stop)
        if peek(text, at) != OPEN_SQUARE:
            break
        tag = read_tag(text, at)
        earlier = _place_of(tag.key, tags)
        if tag.key in _NAMING_A_GAME and earlier > 0 and _differs(text, tag, tags[earlier]):
            return True
    return False


@helper
def _past_remarks(text: np.ndarray, tag_stop: int, at: int, word: np.ndarray) -> int:
    """Return where the tags go on after comments or a stray line of prose, or else `at`."""
    after = at
    while peek(text, after) == OPEN_COMMENT:
        stop, closed = comment_stop(text, after)
        if not closed:
            return at
        after = skip_space(text, stop)
    if after == at and not _has_blank_line(text, tag_stop, at):
        is_movetext = STARTS_RESULT[character_at(text, at)[0]] or starts_movetext(text, at, word)
        after = at if is_movetext else skip_space(text, line_end(text, at))
    return after if peek(text, after) == OPEN_SQUARE else at


@helper
def _has_blank_line(text: np.ndarray, start: int, stop: int) -> bool:
    line_ends = 0
    for at in range(start, stop):
        if text[at] == LF or (text[at] == CR and peek(text, at + 1) != LF):
            line_ends += 1
            if line_ends > 1:
                return True
        elif character_at(text, at)[0] != SPACE:
            line_ends = 0
    return False
