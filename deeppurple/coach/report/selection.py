"""Choosing the games and mistakes that a report is about, and loading them from the store."""

import functools
import json
from datetime import date
from typing import NamedTuple

import numpy as np

from deeppurple.coach.report.summary import COUNTS, ROWS, GameSummaries, save_summaries, stamp_of
from deeppurple.coach.report.themes import opening_theme
from deeppurple.coach.review.records import INACCURACY, Mistake
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.reviews import OWN_MISTAKES, load_review

SPEEDS = ("bullet", "blitz", "rapid", "classical", "daily")
# An SQL condition on a mistake, which takes `theme_values`. Every mistake meets an empty theme.
HAS_THEME = " instr(mistakes.themes, :theme) "


class Selection(NamedTuple):
    since: date | None = None
    until: date | None = None  # Games of this day are included.
    speeds: tuple[str, ...] = ()

    def __str__(self) -> str:
        words = [" or ".join(self.speeds), "games"]
        words += [f"since {self.since}"] if self.since else []
        words += [f"until {self.until}"] if self.until else []
        return " ".join(words).strip()


def selected(store: Store, player: Person, selection: Selection) -> Person:
    """Return the player with only the chosen games. A date leaves out the games that have none."""
    if not any(selection):
        return player
    query = "SELECT DISTINCT game, played, speed FROM own JOIN games ON games.id = game"
    since, until = selection.since or date.min, selection.until or date.max
    first, last = (day.isoformat().replace("-", ".") for day in (since, until))
    games = tuple(
        game
        for game, played, speed in store.rows(OWN + query, player.values)
        if (not selection.speeds or speed in selection.speeds)
        and (not (selection.since or selection.until) or first <= played[:10] <= last)
    )
    if not games:
        raise MissingError(f"{player.name!r} has no {selection}")
    return player._replace(games=games)


def load_summaries(store: Store, player: Person) -> GameSummaries:
    refresh_summaries(store, player)
    query = """
        SELECT game, side, played, result, opening, speed, scale,
            ifnull(CASE WHEN side THEN white_rating ELSE black_rating END, 0),
            ifnull(summaries.rating, 0), body
        FROM own JOIN summaries USING (game, side) JOIN games ON games.id = game
    """
    rows = sorted(store.rows(OWN + query, player.values), key=lambda row: (row["played"], row[0]))
    if not rows:
        raise MissingError(f"no game of {player.name!r} has been reviewed yet")
    ids, sides, played, results, openings, *facts, bodies = zip(*rows, strict=True)
    themes = list(map(functools.cache(opening_theme), openings, sides))
    columns = ids, np.array(sides, bool), played, results, themes, *facts
    counts = np.frombuffer(b"".join(bodies), COUNTS).reshape(len(rows), len(ROWS))
    return GameSummaries(*map(np.array, (*columns, counts)))


def refresh_summaries(store: Store, player: Person) -> None:
    """Make those of the player's summaries that are missing, damaged or out of date."""
    query = """
        SELECT game, layout, CAST(ifnull(summaries.body, '') AS BLOB)
        FROM own JOIN reviews USING (game) LEFT JOIN summaries USING (game, side)
    """
    rows = store.rows(OWN + query, player.values)
    for number in {game for game, stamp, body in rows if stamp != stamp_of(body)}:
        if review := load_review(store, number):
            game = load_game(store, number)
            with store.open() as connection:
                save_summaries(connection, game, review)


def theme_values(theme: str) -> dict[str, str]:
    return {"theme": json.dumps(theme) if theme else ""}


def errors_of(store: Store, player: Person, theme: str, page: slice) -> list[Mistake]:
    """Return a page of the player's mistakes and blunders on a theme, the most avoidable first."""
    query = f"""
        SELECT body FROM (
            SELECT id, priority {OWN_MISTAKES} WHERE mark != :slight AND {HAS_THEME}
            ORDER BY priority DESC, id LIMIT :most OFFSET :skip
        ) AS chosen JOIN mistakes USING (id) ORDER BY chosen.priority DESC, id
    """
    values = player.values | theme_values(theme) | {"slight": INACCURACY.name}
    values |= {"skip": page.start, "most": page.stop - page.start}
    return [json.loads(body) for (body,) in store.rows(OWN + query, values)]
