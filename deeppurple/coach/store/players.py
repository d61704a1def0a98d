"""Which of the names in the games are one player's, and which rows of the store are theirs."""

import json
from collections import Counter
from typing import Any, NamedTuple

from deeppurple.coach.store.database import MissingError, Store
from deeppurple.corpus.pgn.names import matches, resembles
from deeppurple.corpus.pgn.players import NameCounts, doubtful, listed, spellings_of, suggestions
from deeppurple.errors import DataError

# This starts a query that takes Person.values. `own` has a row for each side that they played.
OWN = """
WITH own AS (
    SELECT game, side FROM sides WHERE name IN (SELECT value FROM json_each(:spellings))
    AND (:games IS NULL OR game IN (SELECT value FROM json_each(:games)))
)
"""
_NOBODY = ("", "?")
_COMMON_SHARE = 0.8  # Of the games; a few of other people's may have strayed in.
_MOST_LISTED = 20


class Person(NamedTuple):
    name: str
    spellings: tuple[str, ...]  # Every name under which they play.
    games: tuple[int, ...] | None = None  # If given, only these of their games count.
    id: int = 0  # The id of their profile, under which their drills are scheduled.
    ratings: tuple[tuple[str, int], ...] = ()  # Each scale and the rating that they stated on it.

    @property
    def values(self) -> dict[str, Any]:
        games = None if self.games is None else json.dumps(self.games)
        return {"spellings": json.dumps(self.spellings), "games": games}


def name_counts(store: Store) -> Counter[str]:
    return Counter(dict(map(tuple, store.rows("SELECT name, count(*) FROM sides GROUP BY name"))))


def player_named(name: str, names: NameCounts) -> Person:
    """Find every spelling that is surely theirs. A name just as the games have it always works."""
    similar = {other: games for other, games in names.items() if resembles(name, other)}
    try:
        spellings = tuple(spellings_of(name, similar, doubtful(name, similar)))
    except DataError:
        if name not in names and any(matches(name, other) for other in similar):
            raise
        spellings = ()
    if name in names:
        return Person(name, tuple(dict.fromkeys([name, *spellings])))
    if not spellings:
        raise MissingError(f"no player is named {name!r}{suggestions(name, names)}")
    return Person(spellings[0], spellings)


def common_name(names: Counter[str]) -> str | None:
    """Return the one player who is in nearly all of the games, if there is one."""
    if not (ranked := commonest(names)):
        return None
    first = next(iter(ranked))
    spellings = player_named(first, names).spellings
    games = sum(names[name] for name in spellings)
    runner_up = max((count for name, count in ranked.items() if name not in spellings), default=0)
    return first if games > runner_up and games >= _COMMON_SHARE * names.total() / 2 else None


def only_player(names: Counter[str]) -> str:
    """Return the name that is common to the games, or ask the user to choose one."""
    if (name := common_name(names)) is None:
        known = listed(commonest(names), _MOST_LISTED) or "none is given"
        raise DataError(f"no one name is common to the games; choose with --player: {known}")
    return name


def commonest(names: Counter[str]) -> dict[str, int]:
    return {name: games for name, games in names.most_common() if name not in _NOBODY}
