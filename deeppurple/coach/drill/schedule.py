"""Which position is due, by the FSRS scheduler.

Each person has one schedule for a position, however often it came up in their games.
"""

import sqlite3
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import fsrs

from deeppurple.coach.report.selection import HAS_THEME, theme_values
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.reviews import OWN_MISTAKES

MISTAKES, PUZZLES = 0, -1  # The numbers of their decks. A repertoire's deck has its own number.
NOBODY = 0  # The person who drills a repertoire when no player is chosen.

# A wrong answer comes back within the same practice, and a right one on a later day.
_STEPS = [timedelta(minutes=10)]
# A person starts from the schedule that a repertoire had before anybody was chosen.
_SCHEDULE = f"""
    FROM schedules WHERE person IN (:person, {NOBODY}) AND deck = :deck
    AND schedules.position = {{}} ORDER BY person DESC LIMIT 1
"""


class Deck(NamedTuple):
    """A set of drills. Its query starts a statement, and names `cards`: id, position, priority."""

    person: int
    number: int
    query: str
    values: dict[str, object]

    def rows(self, store: Store, rest: str, **values: object) -> list[sqlite3.Row]:
        own = {"person": self.person, "deck": self.number}
        return list(store.rows(self.query + rest, self.values | values | own))


class Standing(NamedTuple):
    total: int
    due: int  # Those that were never asked are due too.
    next_due: str | None  # When the first that is not due yet will be.
    card: int | None  # The one to ask now.


def mistakes_deck(player: Person, theme: str = "") -> Deck:
    cards = "SELECT id, position, max(priority) AS priority" + OWN_MISTAKES
    query = f"{OWN}, cards AS ({cards} WHERE is_drill AND {HAS_THEME} GROUP BY position)"
    return Deck(player.id, MISTAKES, query, player.values | theme_values(theme))


def repertoire_deck(number: int, person: int = NOBODY) -> Deck:
    cards = "SELECT id, position, -id AS priority FROM repertoire_positions"
    query = f"WITH cards AS ({cards} WHERE repertoire = :deck AND is_drill)"
    return Deck(person, number, query, {})


def standing(store: Store, deck: Deck, now: datetime | None = None) -> Standing:
    """What is being forgotten is asked first. What is new follows, by its priority."""
    due_of_card = f"SELECT due {_SCHEDULE.format('cards.position')}"
    cards = deck.rows(store, f" SELECT ({due_of_card}), -priority, id FROM cards")
    time = time_text(now or datetime.now(UTC))
    overdue = [(due, number) for due, _, number in cards if due and due <= time]
    unasked = [(rank, number) for due, rank, number in cards if not due]
    later = min((due for due, _, _ in cards if due and due > time), default=None)
    _, first = min(overdue or unasked, default=(None, None))
    return Standing(len(cards), len(overdue) + len(unasked), later, first)


def reschedule(
    connection: sqlite3.Connection,
    person: int,
    deck: int,
    position: str,
    grade: fsrs.Rating | None,
    now: datetime,
) -> str:
    """Grade an answer, and return when the position is next due. No grade changes nothing."""
    key = {"person": person, "deck": deck, "position": position}
    known = connection.execute(f"SELECT card {_SCHEDULE.format(':position')}", key).fetchone()
    card = fsrs.Card.from_json(known["card"]) if known else fsrs.Card(card_id=0, due=now)
    if grade:
        scheduler = fsrs.Scheduler(learning_steps=_STEPS, relearning_steps=_STEPS)
        card, _ = scheduler.review_card(card, grade, now.astimezone(UTC))
        row = *key.values(), time_text(card.due), card.to_json()
        connection.execute("REPLACE INTO schedules VALUES (?, ?, ?, ?, ?)", row)
    return time_text(card.due)


def time_text(time: datetime) -> str:
    """Write a time with one length and zone, so that the texts sort as the times do."""
    return time.astimezone(UTC).isoformat(timespec="seconds")
