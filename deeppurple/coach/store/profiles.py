"""Profiles: one person's accounts, spellings, stated ratings and drill schedules.

A profile holds only the names that the user chose. Their other spellings are worked out from the
games each time, since a namesake who turns up later can make an abbreviation doubtful.
"""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import chess

from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import NEWEST_FIRST, StoredGame
from deeppurple.coach.store.players import (
    OWN,
    Person,
    commonest,
    name_counts,
    only_player,
    player_named,
)
from deeppurple.coach.store.tags import CHESSCOM, LICHESS, OVER_THE_BOARD
from deeppurple.errors import DataError

OWN_BOARD = "You"  # The user's name in the games that they play on our board.
_FEWEST_OPPONENTS = 3  # Whoever has met this many people has had their own games imported.
_MOST_PEOPLE = 200
_MOST_SPELT_OUT = 20  # Finding a name's other spellings takes a pass over all the names.
_TAGS_OF_SCALES = {
    LICHESS: {"Site": "https://lichess.org", "Event": "?", "Link": ""},
    CHESSCOM: {"Site": "Chess.com"},
    OVER_THE_BOARD: {"Site": "Over the board", "Event": "?", "Link": ""},
}


class Directory:
    """The profiles as they stand, and the names in the games."""

    def __init__(self, connection: sqlite3.Connection, counts: Counter[str]) -> None:
        self._connection, self._counts = connection, counts
        self._owners = dict(map(tuple, connection.execute("SELECT name, person FROM names")))
        accounts = connection.execute("SELECT name FROM accounts")
        self._usernames = {name.lower() for (name,) in accounts} | {OWN_BOARD.lower()}

    def find(self, name: str) -> int | None:
        """Return the id of the profile that holds this name or another spelling of it."""
        if name in self._owners:
            return self._owners[name]
        if self._is_username(name):
            spellings = [known for known in self._owners if known.lower() == name.lower()]
        else:
            spellings = [other for other in self._spellings(name) if not self._is_username(other)]
        return next((self._owners[other] for other in spellings if other in self._owners), None)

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

    def counts_by_person(self) -> Counter[str]:
        """Return how many games each name has, with all of a profile's under its own name."""
        people = map(self.person, set(self._owners.values()))
        shown = {name: person.name for person in people for name in person.spellings}
        return Counter(shown.get(name, name) for name in self._counts.elements())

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


def person_named(store: Store, name: str) -> Person:
    """Return the person who plays under this name. They get a profile if they have none."""
    return _profile_of(store, name) or join_names(store, [name])


def people_named(store: Store, names: Sequence[str], counts: Counter[str]) -> list[Person]:
    """Return the different people who play under these names, among the names in `counts`."""
    with store.open(exclusive=True) as connection:
        directory = Directory(connection, counts)
        numbers = dict.fromkeys([directory.find_or_add(name) for name in names])
        return list(map(directory.person, numbers))


def main_player(store: Store, counts: Counter[str]) -> str:
    """Return the name of the one person who is in nearly all of the counted games."""
    with store.open() as connection:
        return only_player(Directory(connection, counts).counts_by_person())


def join_names(store: Store, names: Sequence[str], counts: Counter[str] | None = None) -> Person:
    """Make all of these names one person, who is shown as the first was, and return them.

    `counts` are the names to look among, by default those of the stored games.
    """
    counts = name_counts(store) if counts is None else counts
    with store.open(exclusive=True) as connection:
        directory = Directory(connection, counts)
        first, *others = dict.fromkeys([directory.find_or_add(name) for name in names])
        for other in others:
            _merge_profiles(connection, first, other)
        return Directory(connection, counts).person(first)


def is_claimed(store: Store, name: str) -> bool:
    """Return whether a name is in a profile that is shown under another."""
    query = (
        "SELECT 1 FROM names JOIN people ON id = person WHERE names.name = ? AND people.name != ?"
    )
    return bool(list(store.rows(query, [name, name])))


def separate_name(store: Store, name: str) -> Person:
    """Take a name out of its profile, and return the person that the other names still are.

    The schedules and stated ratings stay with them.
    """
    person, counts = person_named(store, name), name_counts(store)
    others = sorted(set(person.spellings) - {name}, key=lambda other: (-counts[other], other))
    if name not in person.spellings or not others:
        known = "; ".join(person.spellings)
        raise DataError(f"{name!r} cannot be separated, as that person's names are: {known}")
    shown = others[0] if name == person.name else person.name
    with store.open(exclusive=True) as connection:
        connection.execute("UPDATE people SET name = ? WHERE id = ?", [shown, person.id])
        connection.execute("REPLACE INTO names VALUES (?, ?)", [shown, person.id])
        Directory(connection, counts).add(name)
    return person_named(store, shown)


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


def usual_scale(store: Store, person: Person) -> str:
    """Return the scale of most of their games, counting the unrated ones first."""
    query = """
        SELECT scale FROM own JOIN games ON games.id = game GROUP BY scale
        ORDER BY sum(iif(side, white_rating, black_rating) IS NULL) DESC, count(*) DESC
    """
    return next((scale for (scale,) in store.rows(OWN + query, person.values)), "") or LICHESS


def ratings_of(store: Store, person: Person) -> dict[str, int]:
    """Return their rating on each scale: that of their latest game, or else the stated one."""
    query = """
        SELECT scale, iif(side, white_rating, black_rating) AS rating
        FROM own JOIN games ON games.id = game WHERE rating AND scale != ''
    """
    newest_first = list(store.rows(OWN + query + NEWEST_FIRST, person.values))
    return dict(person.ratings) | dict(map(tuple, reversed(newest_first)))


def with_known_ratings(store: Store, game: StoredGame) -> StoredGame:
    """Fill in the ratings that a game lacks from its players' profiles, for its review.

    A stated rating comes before that of their latest game. A rating on another scale is used
    only if the game has none at all, and the game is then read as one on that scale.
    """
    tags, scale = dict(game.tags), game.scale or LICHESS  # Our own board's levels are Lichess's.
    for side, colour in ((chess.WHITE, "White"), (chess.BLACK, "Black")):
        if game.rating(side) or not (person := _profile_of(store, tags[colour])):
            continue
        ratings = dict(person.ratings) or ratings_of(store, person)
        if ratings and scale not in ratings and not game._replace(tags=tags).rating(not side):
            scale = next(iter(ratings))
            tags |= _TAGS_OF_SCALES[scale]
        if scale in ratings:
            tags[f"{colour}Elo"] = str(ratings[scale])
    return game._replace(tags=tags)


def _profile_of(store: Store, name: str) -> Person | None:
    with store.open() as connection:
        directory = Directory(connection, name_counts(store))
        return directory.person(number) if (number := directory.find(name)) else None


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
    owners.add(OWN_BOARD)
    taken = {name for person in people for name in person.spellings}
    for place, name in enumerate([name for name in commonest(counts) if name in owners]):
        if name not in taken and place < _MOST_PEOPLE:
            is_busy = place < _MOST_SPELT_OUT
            people.append(player_named(name, counts) if is_busy else Person(name, (name,)))
            taken.update(people[-1].spellings)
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
