"""Upgrading a store of format 1, which release 1.1 wrote."""

import json
import sqlite3
from collections import Counter
from contextlib import suppress

from deeppurple.coach.prepare.repertoire import write_positions
from deeppurple.coach.review.migrations import upgraded_review
from deeppurple.coach.store.games import main_line, stored_chapters
from deeppurple.coach.store.players import commonest
from deeppurple.coach.store.profiles import Directory
from deeppurple.coach.store.reviews import write_review
from deeppurple.coach.store.saving import add_game, rows_of
from deeppurple.coach.store.schema import create_tables

_KEPT = ("games", "reviews", "mistakes", "repertoires", "schedules")
_REBUILT = ("opening_moves", "repertoire_positions")
_INDEXES = ("games_by_white", "games_by_black", "mistakes_by_game")
_REVIEW_KEYS = {"chances", "scores", "losses", "phases", "mistakes", "likelihoods"}
_MISTAKE_KEYS = {
    *("game", "ply", "fen", "side", "move", "san", "label", "mark", "loss", "phase", "kinds"),
    *("why", "better", "refutation", "chances", "score", "good", "rating", "found"),
    *("found_above", "clock"),
}


def upgrade_from_1(connection: sqlite3.Connection) -> None:
    """Rebuild the tables within the caller's transaction, with foreign keys switched off.

    Games and repertoires keep their ids. Records of one game are merged into the first of them.
    """
    connection.execute("DROP VIEW sides")
    for index in _INDEXES:
        connection.execute(f"DROP INDEX {index}")
    for table in _REBUILT:
        connection.execute(f"DROP TABLE {table}")
    for table in _KEPT:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    connection.execute("CREATE INDEX old_mistakes_by_game ON old_mistakes (game)")
    create_tables(connection)
    # The id of a deleted game is never given out again, since a link or a page may still hold it.
    connection.execute("""
        INSERT INTO sqlite_sequence SELECT substr(name, 5), seq FROM sqlite_sequence
        WHERE name IN ('old_games', 'old_mistakes', 'old_repertoires')
    """)
    _copy_reviews(connection, _copy_games(connection))
    _copy_repertoires(connection)
    _copy_schedules(connection)
    for table in _KEPT:
        connection.execute(f"DROP TABLE old_{table}")


def _copy_games(connection: sqlite3.Connection) -> dict[int, int]:
    """Return each game's new id by its old one."""
    numbers = {}
    for old in connection.execute("SELECT * FROM old_games ORDER BY id"):
        game = main_line(json.loads(old["tags"]), old["moves"].split(), json.loads(old["clocks"]))
        rows = rows_of(game, old["source"])
        rows.columns["pgn"] = old["pgn"]
        numbers[old["id"]], _ = add_game(connection, rows, old["id"])
    return numbers


def _copy_reviews(connection: sqlite3.Connection, numbers: dict[int, int]) -> None:
    """A damaged review is left behind, and its game is reviewed again."""
    for old in connection.execute("SELECT * FROM old_reviews ORDER BY game DESC"):
        query = "SELECT body FROM old_mistakes WHERE game = ? ORDER BY id"
        bodies = [body for (body,) in connection.execute(query, [old["game"]])]
        with suppress(ValueError, TypeError, KeyError):
            json.loads(old["accuracy"])
            review = json.loads(old["body"]) | {"mistakes": list(map(json.loads, bodies))}
            keys = [set(mistake) for mistake in review["mistakes"]]
            if set(review) == _REVIEW_KEYS and keys == [_MISTAKE_KEYS] * len(keys):
                number = numbers[old["game"]]
                connection.execute("DELETE FROM mistakes WHERE game = ?", [number])
                upgraded = upgraded_review(review)
                write_review(connection, number, old["method"], old["accuracy"], upgraded)


def _copy_repertoires(connection: sqlite3.Connection) -> None:
    connection.execute("INSERT INTO repertoires SELECT * FROM old_repertoires")
    for number, side, pgn in connection.execute("SELECT id, side, pgn FROM old_repertoires"):
        write_positions(connection, number, bool(side), stored_chapters(pgn))


def _copy_schedules(connection: sqlite3.Connection) -> None:
    """Format 1 had one schedule for each position. Everyone who went wrong there gets a copy.

    If the game has since been deleted, the schedule goes to the player with the most games.
    """
    connection.execute("INSERT INTO schedules SELECT 0, * FROM old_schedules WHERE deck != 0")
    counts = Counter(name for (name,) in connection.execute("SELECT name FROM sides"))
    directory, main_player = Directory(connection, counts), list(commonest(counts))[:1]
    owners = """
        SELECT DISTINCT iif(side, white, black) FROM mistakes JOIN games ON games.id = game
        WHERE position = ?
    """
    for old in connection.execute("SELECT * FROM old_schedules WHERE deck = 0").fetchall():
        names = [name for (name,) in connection.execute(owners, [old["position"]])] or main_player
        for person in set(map(directory.find_or_add, names)) or [0]:
            connection.execute("INSERT INTO schedules VALUES (?, ?, ?, ?, ?)", [person, *old])
