"""From the tags of games to their facts: ratings, year, venue, speed and termination."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from deeppurple.corpus.games import FACTS
from deeppurple.corpus.pgn.scanner.scan import RECORD, TAG, distinct_values
from deeppurple.corpus.pgn.scanner.tag_pairs import tag_key
from deeppurple.corpus.pgn.tags import read_rating, read_year, speed, tag_text, time_control
from deeppurple.games.chess.facts import (
    ABANDONED,
    BLITZ,
    BULLET,
    CHESSCOM,
    CLASSICAL,
    CORRESPONDENCE,
    NORMAL,
    ONLINE,
    OTHER,
    OVER_THE_BOARD,
    RAPID,
    SPEEDS,
    TIME_FORFEIT,
    ULTRABULLET,
    Facts,
)
from deeppurple.games.chess.notation.characters import LOWER_CASE, as_array
from deeppurple.jit import helper, kernel


@helper
def _letters_in(value: Any) -> int:
    """Return a bit for each letter in `value`, in any case. Other characters share those bits."""
    letters = 0
    for character in value:
        letters |= 1 << (character & 31)
    return letters


def _keywords(meanings: dict[int, str]) -> np.ndarray:
    """Return a row for each word: its code, letters, length and bytes. The first found decides."""
    pairs = [
        (code, word) for code, words in meanings.items() for word in words.encode().split(b"|")
    ]
    return np.array([[code, _letters_in(word), len(word), *word.ljust(16)] for code, word in pairs])


# The Week in Chess marks an online event with INT, and gives FIDE ratings all the same.
_SITES = _keywords(
    {
        OVER_THE_BOARD: " int|broadcast|/events/",
        ONLINE: "lichess|fics|freechess",
        CHESSCOM: "chess.com",
    }
)
_SERVER_EVENTS = _keywords(
    {ONLINE: "rated blitz game|rated rapid game|rated bullet", CHESSCOM: "live chess"}
)
_EVENT_SPEEDS = _keywords(
    {
        ULTRABULLET: "ultrabullet",
        BULLET: "bullet",
        BLITZ: "blitz|titled tue",
        RAPID: "rapid",
        CLASSICAL: "classical",
        CORRESPONDENCE: "correspondence",
    }
)
# Chess.com writes "NAME won on time", and the name may hold any word.
_TERMINATIONS = _keywords(
    {
        NORMAL: "by checkmate|by resignation",
        TIME_FORFEIT: "time forfeit|on time|timeout|out of time|outoftime",
        ABANDONED: "abandon|disconnect|stalled",
        OTHER: "infraction|illegal|death|emergency|forfeit|cheat",
    }
)
# FICS and ICC have no such tag, and say how a game ended in its last comment.
_LAST_WORDS = _keywords(
    {TIME_FORFEIT: "on time|out of time|time forfeit", ABANDONED: "disconnect|left the game"}
)
_WHITE_ELO, _BLACK_ELO, _DATE, _UTC_DATE, _SITE, _EVENT, _TERMINATION = map(
    tag_key, ("WhiteElo", "BlackElo", "Date", "UTCDate", "Site", "Event", "Termination")
)


def facts_of(tags: Mapping[str, str]) -> Facts:
    """Return the facts of one game."""
    text, rows = b"", np.zeros(len(tags), TAG)
    for row, (name, value) in zip(rows, tags.items(), strict=True):
        row["key"], row["value"] = tag_key(name), len(text)
        text += value.encode(errors="replace")
        row["value_stop"] = len(text)
    return Facts(*read_facts(text, rows, np.zeros(1, RECORD))[0].item())


def read_facts(text: bytes, tags: np.ndarray, records: np.ndarray) -> np.ndarray:
    """Return each game's FACTS, from the `tags` and `records` that a scan of `text` found."""
    facts = np.zeros(len(records), FACTS)
    _read_facts(as_array(text), tags, records, facts)
    # Time controls have too many forms for a kernel, but a page has few different ones.
    controls, (which,) = distinct_values(text, tags, len(records), "TimeControl")
    timings = [*map(_timing, controls)]
    facts["seconds"], facts["increment"], speeds = np.array(timings, int).reshape(-1, 3)[which].T
    facts["speed"] = np.where(speeds, speeds, facts["speed"])
    return facts


@functools.lru_cache(4096)
def _timing(value: bytes) -> tuple[int, int, int]:
    tag = tag_text(value)
    seconds, increment = time_control(tag) or (0, 0)
    code = SPEEDS.index(speed(tag) or "unknown")
    return min(round(seconds), 0xFFFF_FFFF), min(round(increment), 0xFFFF), code


@kernel
def _read_facts(text: np.ndarray, tags: np.ndarray, records: np.ndarray, facts: np.ndarray) -> None:
    for tag in tags:
        key, game = tag["key"], facts[tag["game"]]
        value: Any = text[tag["value"] : tag["value_stop"]]
        if key == _WHITE_ELO:
            game["white_rating"] = read_rating(value)
        elif key == _BLACK_ELO:
            game["black_rating"] = read_rating(value)
        elif key == _DATE or (key == _UTC_DATE and not game["year"]):
            game["year"] = read_year(value) or game["year"] + 0
        elif key == _SITE and len(value) > 1:
            game["venue"] = _meaning(value, _SITES) or game["venue"] + 0 or OVER_THE_BOARD
        elif key == _EVENT:
            game["speed"] = _meaning(value, _EVENT_SPEEDS)
            game["venue"] = game["venue"] + 0 or _meaning(value, _SERVER_EVENTS)
        elif key == _TERMINATION and len(value) > 1:
            game["termination"] = _meaning(value, _TERMINATIONS) or NORMAL
    for index, record in enumerate(records):
        if record["comment_stop"] and not facts[index]["termination"]:
            comment = text[record["comment"] : record["comment_stop"]]
            facts[index]["termination"] = _meaning(comment, _LAST_WORDS)


@helper
def _meaning(value: np.ndarray, keywords: np.ndarray) -> int:
    """Return the code of the first keyword that `value` holds, in any case, or else 0."""
    letters = _letters_in(value)
    for row in range(len(keywords)):
        if keywords[row, 1] & ~letters:
            continue
        length = keywords[row, 2]
        for start in range(len(value) - length + 1):
            same = 0
            while same < length and value[start + same] | LOWER_CASE == keywords[row, 3 + same]:
                same += 1
            if same == length:
                return keywords[row, 0]
    return 0
