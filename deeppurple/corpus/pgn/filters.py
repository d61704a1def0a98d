"""Choosing which games to keep, by their tags."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeppurple.corpus.games import LEARN_BLACK, LEARN_BOTH, LEARN_WHITE
from deeppurple.corpus.pgn.names import matches, resembles
from deeppurple.corpus.pgn.pages import Page
from deeppurple.corpus.pgn.tags import Day, date_range, rating, speed, tag_text
from deeppurple.errors import DataError
from deeppurple.games.chess.facts import SPEEDS

TIME_CONTROLS = SPEEDS[1:]

_COLOURS = {"White": LEARN_WHITE, "Black": LEARN_BLACK}
_DATE = re.compile(r"(\d{4})(?:[./-](\d\d?|\?\?)(?:[./-](\d\d?|\?\?))?)?")
_BLANK = re.compile(r"[-?.*/ 0]*|unrated|unr|none|unknown|n/a", re.IGNORECASE)
_BOTS = {  # Each key is what follows White or Black in a tag's name.
    "": r"(lichess )?(ai|a\.i\.|stockfish|computer) level \d.*",
    "Title": "bot",
    "Type": "program",
    "IsComp": "yes",
}
_COMMONEST = 3  # How many of a page's commonest names to offer when a player is unknown.


@dataclass(frozen=True)
class Filters:
    """Which games to keep. Every filter is off by default.

    A game that lacks the tag that a filter needs is left out.
    """

    max_games: int | None = None
    min_elo: int | None = None  # Both players must be in the range.
    max_elo: int | None = None
    player: str | None = None  # Keep this player's games, and learn only this player's moves.
    exclude_players: tuple[str, ...] = ()
    time_controls: tuple[str, ...] = ()  # Any of TIME_CONTROLS.
    since: str | None = None  # 2015, 2015-06 or 2015-06-30; both ends are included.
    until: str | None = None
    no_bots: bool = False
    no_duplicates: bool = False

    def __post_init__(self) -> None:
        if self.max_games is not None and self.max_games < 1:
            raise DataError("the number of games to keep must be at least 1")
        if self.max_elo is not None and (self.min_elo or 0) > self.max_elo:
            raise DataError(f"no Elo is at least {self.min_elo} and at most {self.max_elo}")
        for name in self.names:
            if not name.strip() or name.encode(errors="replace").decode() != name:
                raise DataError(f"the player's name {name!r} is empty or not valid text")
        for name in set(self.time_controls) - set(TIME_CONTROLS):
            raise DataError(f"unknown time control {name!r}: use {', '.join(TIME_CONTROLS)}")
        first, last = _period(self.since, self.until)
        if first > last:
            raise DataError(f"no date is from {self.since} on and up to {self.until}")

    @property
    def names(self) -> tuple[str, ...]:
        return (*(() if self.player is None else (self.player,)), *self.exclude_players)


def colours_to_learn(
    page: Page, filters: Filters, namesakes: frozenset[str]
) -> tuple[np.ndarray, Counter[str]]:
    """Return whose moves to learn in each game, or 0, and count the games left out by cause.

    `namesakes` are spellings that match `filters.player` but may be someone else.
    """
    keep, left_out = page.good, Counter[str]()
    learn = np.full(len(keep), 0 if filters.player else LEARN_BOTH, np.uint8)
    if filters.player:
        plays = _each(page, [*_COLOURS], _is_player, filters.player, namesakes)
        for is_player, bit in zip(plays, _COLOURS.values(), strict=True):
            learn[is_player != 0] |= bit
        left_out["other players"] = int((keep & (learn == 0)).sum())
        keep &= learn > 0
    for causes in _objections(page, filters):
        passes = causes == ""
        left_out.update(causes[keep & ~passes])
        keep &= passes
    return learn * keep, +left_out


def _objections(page: Page, filters: Filters) -> Iterator[np.ndarray]:
    """For each tag that a filter looks at, yield why it rules out each game, or "" if not."""
    if filters.exclude_players:
        yield from _each(page, [*_COLOURS], _against_name, filters.exclude_players)
    if filters.no_bots:
        for suffix, pattern in _BOTS.items():
            tags = [colour + suffix for colour in _COLOURS]
            yield from _each(page, tags, _against_bot, re.compile(pattern, re.IGNORECASE))
    if filters.min_elo is not None or filters.max_elo is not None:
        tags = [f"{colour}Elo" for colour in _COLOURS]
        yield from _each(page, tags, _against_rating, filters.min_elo, filters.max_elo)
    if filters.time_controls:
        yield from _each(page, ["TimeControl"], _against_speed, filters.time_controls)
    if filters.since or filters.until:
        period = _period(filters.since, filters.until)
        causes = _each(page, ["Date", "UTCDate"], _against_date, *period)
        yield np.where(causes[0] == "no date", causes[1], causes[0])


def names_of_interest(page: Page, wanted: tuple[str, ...]) -> Counter[str]:
    """Count the games of everyone whose name resembles a wanted one, and of the commonest few."""
    found: Counter[str] = Counter()
    if wanted:
        names, which = page.values("White", "Black")
        played = np.bincount(which.ravel())
        is_similar = np.fromiter(map(_judge(_resembles_any, wanted), names), bool)
        commonest = np.argsort(-played, kind="stable")[:_COMMONEST]
        for index in sorted({*commonest, *np.flatnonzero(is_similar)}):
            if names[index]:
                found[tag_text(names[index])] += int(played[index])
    return found


def is_among(name: str, players: tuple[str, ...]) -> bool:
    """Return whether the name, or a partner in a team like "Shirov/Kramnik", may be a player."""
    if not _resembles_any(name, players):
        return False
    partners = [part.strip() for part in re.split(r"[/&+]", name)]
    return any(
        matches(player, partner) or (len(partners) > 1 and matches(partner, player))
        for player in players
        for partner in {name, *partners}
    )


def _each(page: Page, tags: list[str], test: Callable[..., object], *settings: Any) -> np.ndarray:
    """Return what `test` says of each game's value, in a row for each of the tags."""
    values, which = page.values(*tags)
    return np.array([*map(_judge(test, *settings), values)], object)[which]


@functools.lru_cache(16)
def _judge(test: Callable[..., object], *settings: Any) -> Callable[[bytes], object]:
    """Return the test as a function of a tag's raw value, which remembers its answers."""
    return functools.lru_cache(1 << 15)(lambda value: test(tag_text(value), *settings))


def _resembles_any(name: str, players: tuple[str, ...]) -> bool:
    return any(resembles(player, name) for player in players)


def _is_player(name: str, player: str, namesakes: frozenset[str]) -> bool:
    return name not in namesakes and resembles(player, name) and matches(player, name)


def _against_name(name: str, players: tuple[str, ...]) -> str:
    return "excluded player" if is_among(name, players) else ""


def _against_bot(tag: str, pattern: re.Pattern[str]) -> str:
    return "bot" if pattern.fullmatch(tag) else ""


def _against_rating(tag: str, least: int | None, most: int | None) -> str:
    if not (elo := rating(tag)):
        return _unknown("rating", tag)
    fits = (least is None or elo >= least) and (most is None or elo <= most)
    return "" if fits else "rating out of range"


def _against_speed(tag: str, wanted: tuple[str, ...]) -> str:
    if not (found := speed(tag)):
        return _unknown("time control", tag)
    return "" if found in wanted else "other speed"


def _against_date(tag: str, first: Day, last: Day) -> str:
    """A partial date fits only if every day that it may stand for does."""
    if not (days := date_range(tag)):
        return _unknown("date", tag)
    if first <= days[0] and days[1] <= last:
        return ""
    return "date out of range" if days[1] < first or last < days[0] else "date too vague"


def _unknown(what: str, tag: str) -> str:
    return f"no {what}" if _BLANK.fullmatch(tag) else f"unreadable {what}"


def _period(since: str | None, until: str | None) -> tuple[Day, Day]:
    first, _ = _days("0000" if since is None else since)
    return first, _days("9999" if until is None else until)[1]


def _days(date: str) -> tuple[Day, Day]:
    """Return the first and last day of a year, a month or a day, as an option gives it."""
    if parts := _DATE.fullmatch(date):
        year, month, day = (int(part.strip("?") or 0) for part in parts.groups(""))
        if month <= 12 and day <= 31:
            return (year, month or 1, day or 1), (year, month or 12, day or 31)
    raise DataError(f"bad date {date!r}: write 2015, 2015-06 or 2015-06-30")


NO_FILTERS = Filters()
