"""Profiles: one person's accounts, spellings, stated ratings and drill schedules.

A profile holds only the names that the user chose. Their other spellings are worked out from the
games each time, since a namesake who turns up later can make an abbreviation doubtful.
"""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import chess

from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.games import NEWEST_FIRST, load_game
from deeppurple.coach.store.players import OWN, Person, commonest, name_counts, player_named
from deeppurple.errors import DataError

_FEWEST_OPPONENTS = 3  # Whoever has met this many people has had their own games imported.
_MOST_PEOPLE = 200


class Directory:
    """The profiles as they stand, and the names in the games."""

    def __init__(self, connection: sqlite3.Connection, counts: Counter[str]) -> None:
        self._connection, self._counts = connection, counts
        self._owners = dict(map(tuple, connection.execute("SELECT name, person FROM names")))
        accounts = connection.execute("SELECT name FROM accounts")
        self._usernames = {name.lower() for (name,) in accounts}

    def find(self, name: str) -> int | None:
        """Return the id of the profile that holds this name or another spelling of it."""
        if name in self._owners:
            return self._owners[name]
        spellings = set(self._spellings(name))
        for known, number in self._owners.items():
            if known.lower() == name.lower() and known.lower() in self._usernames:
                return number
            if known in spellings and known.lower() not in self._usernames:
                return number
        return None

    def find_or_add(self, name: str) -> int:
        if (number := self.find(name)) is None:
            number = self.add(name if self._is_username(name) else self._as_spelt(name))
        return number

    def add(self, name: str) -> int:
        """Give a name a new profile of its own."""
        query = "INSERT INTO people VALUES (NULL, ?)"
        number = self._connection.execute(query, [name]).lastrowid or 0
        self._connection.execute("REPLACE INTO names VALUES (?, ?)", [name, number])
        self._owners[name] = number
        return number

    def person(self, number: int) -> Person:
        execute = self._connection.execute
        (name,) = execute("SELECT name FROM people WHERE id = ?", [number]).fetchone()
        chosen = [known for known, owner in self._owners.items() if owner == number]
        spellings = {spelling for known in chosen for spelling in self._spellings(known)}
        own = {spelling for spelling in spellings if self._owners.get(spelling, number) == number}
        ratings = execute("SELECT scale, rating FROM stated_ratings WHERE person = ?", [number])
        return Person(
            name, tuple(sorted({*own, *chosen})), None, number, tuple(map(tuple, ratings))
        )

    def _as_spelt(self, name: str) -> str:
        return player_named(name, self._counts).name

    def _is_username(self, name: str) -> bool:
        return name.lower() in self._usernames

    def _spellings(self, name: str) -> Sequence[str]:
        """An account's name may differ only in case, so `smith` does not take in `Smith, Ann`."""
        if self._is_username(name):
            return [other for other in self._counts if other.lower() == name.lower()]
        with suppress(DataError):  # Its games may be gone, or the name ambiguous.
            return player_named(name, self._counts).spellings
        return ()


def person_named(store: Store, name: str, counts: Counter[str] | None = None) -> Person:
    """Return the person who plays under this name. They get a profile if they have none.

    `counts` are the names to look among, by default those of the stored games.
    """
    counts = name_counts(store) if counts is None else counts
    with store.open() as connection:
        directory = Directory(connection, counts)
        if number := directory.find(name):
            return directory.person(number)
    return join_names(store, [name], counts)


def person_of_side(store: Store, game: int, side: chess.Color) -> Person:
    return person_named(store, load_game(store, game).tags["White" if side else "Black"])


def join_names(store: Store, names: Sequence[str], counts: Counter[str] | None = None) -> Person:
    """Make all of these names one person, who is shown as the first was, and return them."""
    counts = name_counts(store) if counts is None else counts
    with store.open(exclusive=True) as connection:
        directory = Directory(connection, counts)
        first, *others = dict.fromkeys([directory.find_or_add(name) for name in names])
        for other in others:
            _merge_profiles(connection, first, other)
        return Directory(connection, counts).person(first)


def separate_name(store: Store, person: Person, name: str) -> None:
    """Take a name out of a profile, and give it one of its own."""
    if name == person.name or name not in person.spellings:
        raise MissingError(f"{name!r} is not one of the other names of {person.name!r}")
    counts = name_counts(store)
    with store.open(exclusive=True) as connection:
        Directory(connection, counts).add(name)


def state_rating(store: Store, person: Person, scale: str, rating: int | None) -> None:
    """Set or clear the rating that stands in where their games have none."""
    if dict(person.ratings).get(scale) == rating:
        return
    with store.open() as connection:
        query = "DELETE FROM stated_ratings WHERE person = ? AND scale = ?"
        connection.execute(query, [person.id, scale])
        if rating:
            query = "INSERT INTO stated_ratings VALUES (?, ?, ?)"
            connection.execute(query, [person.id, scale, rating])
        # These reviews compared the player with peers of another rating, so they are made again.
        unrated = "SELECT game FROM own JOIN sides USING (game, side) WHERE rating IS NULL"
        query = f"{OWN} UPDATE reviews SET method = '' WHERE game IN ({unrated})"
        connection.execute(query, person._replace(games=None).values)


def ratings_of(store: Store, person: Person) -> dict[str, int]:
    """Return their rating on each scale: that of their latest game, or else the stated one."""
    query = """
        SELECT scale, iif(side, white_rating, black_rating) AS rating
        FROM own JOIN games ON games.id = game WHERE rating AND scale != ''
    """
    newest_first = list(store.rows(OWN + query + NEWEST_FIRST, person.values))
    return dict(person.ratings) | dict(map(tuple, reversed(newest_first)))


def list_people(store: Store) -> list[Person]:
    """Return the people worth a place in a menu, those with most games first.

    They are the profiles, and the names whose own games are stored. Someone who appears only as
    the opponent of one or two of those is left out, however many games they played.
    """
    counts = name_counts(store)
    query = "SELECT name FROM sides GROUP BY name HAVING count(DISTINCT opponent) >= ?"
    with store.open() as connection:
        directory = Directory(connection, counts)
        numbers = connection.execute("SELECT id FROM people").fetchall()
        people = [directory.person(number) for (number,) in numbers]
        owners = {name for (name,) in connection.execute(query, [_FEWEST_OPPONENTS])}
    taken = {name for person in people for name in person.spellings}
    others = [name for name in commonest(counts) if name in owners and name not in taken]
    people += [Person(name, (name,)) for name in others[:_MOST_PEOPLE]]
    games = {person: sum(counts[name] for name in person.spellings) for person in people}
    ranked = sorted(filter(games.get, people), key=lambda person: -games[person])
    return ranked[:_MOST_PEOPLE] or [Person(name, (name,)) for name in list(commonest(counts))[:2]]


def _merge_profiles(connection: sqlite3.Connection, kept: int, other: int) -> None:
    """Where both have drilled a position, the schedule that was answered last stays."""
    statements = [
        "UPDATE names SET person = :kept WHERE person = :other",
        "UPDATE answers SET person = :kept WHERE person = :other",
        "UPDATE OR IGNORE stated_ratings SET person = :kept WHERE person = :other",
        """
        REPLACE INTO schedules SELECT :kept, deck, position, due, card FROM schedules
        WHERE person IN (:kept, :other) ORDER BY json_extract(card, '$.last_review')
        """,
        "DELETE FROM schedules WHERE person = :other",
        "DELETE FROM people WHERE id = :other",
    ]
    for statement in statements:
        connection.execute(statement, {"kept": kept, "other": other})
