"""Which position is due, by FSRS. A position has one schedule, however often it came up."""

import sqlite3
from datetime import UTC, datetime
from typing import Any, NamedTuple

import fsrs

from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.reviews import OWN_MISTAKES

MISTAKES = 0  # The number of their deck. A repertoire's deck has the repertoire's number.


class Deck(NamedTuple):
    number: int
    query: str  # Starts a query, and names `cards`: id, position and priority, the highest first.
    values: dict[str, Any]
    person: int = 0

    def rows(self, store: Store, rest: str, **values: object) -> list[sqlite3.Row]:
        return list(
            store.rows(
                self.query + rest,
                self.values | values | {"deck": self.number, "person": self.person},
            )
        )


class Standing(NamedTuple):
    total: int
    due: int
    next_due: str | None  # When the first that is not due yet will be.
    card: int | None  # The one to ask now.


def mistakes_deck(player: Person) -> Deck:
    cards = "SELECT id, position, max(priority) AS priority" + OWN_MISTAKES
    query = f"{OWN}, cards AS ({cards} WHERE is_drill GROUP BY position)"
    return Deck(MISTAKES, query, player.values, player.id)


def repertoire_deck(number: int) -> Deck:
    cards = "SELECT id, position, -id AS priority FROM repertoire_positions"
    return Deck(number, f"WITH cards AS ({cards} WHERE repertoire = :deck AND is_drill)", {})


def standing(store: Store, deck: Deck, now: datetime | None = None) -> Standing:
    """What is being forgotten comes before what is new."""
    scheduled = (
        " FROM cards LEFT JOIN schedules ON person = :person AND deck = :deck"
        " AND schedules.position = cards.position"
    )
    is_due, time = "ifnull(due <= :now, 1)", _time_text(now or datetime.now(UTC))
    counts = f"SELECT count(*), total({is_due}), min(due) FILTER (WHERE due > :now)"
    ((total, due, next_due),) = deck.rows(store, counts + scheduled, now=time)
    first = f"SELECT id {scheduled} WHERE {is_due} ORDER BY due NULLS LAST, priority DESC LIMIT 1"
    card = next((row["id"] for row in deck.rows(store, first, now=time)), None)
    return Standing(total, int(due), next_due, card)


def reschedule(
    store: Store,
    person: int,
    deck: int,
    position: str,
    correct: bool | None,
    now: datetime | None = None,
) -> str:
    """When the position is next due. With `correct` None, nothing changes."""
    now = now or datetime.now(UTC)
    with store.open() as connection:
        query = "SELECT card FROM schedules WHERE person = ? AND deck = ? AND position = ?"
        known = connection.execute(query, [person, deck, position]).fetchone()
        card = fsrs.Card.from_json(known["card"]) if known else fsrs.Card(card_id=0, due=now)
        if correct is not None:
            grade = fsrs.Rating.Good if correct else fsrs.Rating.Again
            card, _ = fsrs.Scheduler().review_card(card, grade, now)
            row = person, deck, position, _time_text(card.due), card.to_json()
            connection.execute("REPLACE INTO schedules VALUES (?, ?, ?, ?, ?)", row)
    return _time_text(card.due)


def _time_text(time: datetime) -> str:
    """Of one length and zone, so that the texts sort as the times do."""
    return time.astimezone(UTC).isoformat(timespec="seconds")
