"""Keeping and loading reviews, and making those that are missing."""

import json
import sqlite3
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from deeppurple.coach.report.summary import save_summaries
from deeppurple.coach.review.records import Mistake, Review, accuracies, is_drill, priority
from deeppurple.coach.review.reviewer import OWN_JUDGE, Judge, review_game, review_method
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.games import NEWEST_FIRST, StoredGame, load_game
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.profiles import with_known_ratings
from deeppurple.workers import start_workers

OWN_MISTAKES = " FROM mistakes JOIN own USING (game, side) "
_GAMES_A_WORKER = 4  # Fewer do not repay the start of a process.


def save_review(store: Store, game: StoredGame, review: Review, judge: Judge = OWN_JUDGE) -> None:
    """Nothing is saved for a game that was deleted or replaced meanwhile."""
    with store.open(exclusive=True) as connection:
        query = "SELECT 1 FROM games WHERE id = ? AND fen = ? AND moves = ?"
        if connection.execute(query, [game.id, game.fen, " ".join(game.moves)]).fetchone():
            accuracy = json.dumps(accuracies(review, game.first))
            write_review(connection, game.id, _method(judge), accuracy, review)
            save_summaries(connection, game, review)


def write_review(
    connection: sqlite3.Connection, number: int, method: str, accuracy: str, review: Review
) -> None:
    body = json.dumps({**review, "mistakes": []})
    rows = [_mistake_row({**mistake, "game": number}) for mistake in review["mistakes"]]
    checksum = _checksum([accuracy, body, *(str(row["body"]) for row in rows)])
    query = "REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)"
    connection.execute(query, [number, method, checksum, accuracy, body])
    for row in rows:
        connection.execute(
            f"INSERT INTO mistakes ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
        )


def load_review(store: Store, number: int, current: bool = False) -> Review | None:
    """Return a game's review; if `current`, only one that today's rules and nets made.

    A damaged review is deleted, so that the game is reviewed again.
    """
    with store.open() as connection:
        connection.execute("BEGIN")  # Both tables are read as they stood at one moment.
        row = connection.execute("SELECT * FROM reviews WHERE game = ?", [number]).fetchone()
        if row is None or (current and not row["method"].startswith(review_method())):
            return None
        bodies = _intact_mistakes(connection, row)
    if bodies is None:
        _discard(store, [row])
        return None
    review: Review = json.loads(row["body"])
    review["mistakes"] = list(map(json.loads, bodies))
    return review


def discard_damaged(store: Store) -> int:
    """Delete every review that fails its checksum, and return how many did."""
    with store.open() as connection:
        connection.execute("BEGIN")
        rows = connection.execute("SELECT * FROM reviews")
        damaged = [row for row in rows if _intact_mistakes(connection, row) is None]
    _discard(store, damaged)
    return len(damaged)


def list_mistakes(
    store: Store, player: Person, kind: str, page: slice
) -> tuple[list[Mistake], int]:
    """Return one page of the mistakes of a kind, or of all, and how many there are.

    The most avoidable come first.
    """
    chosen = OWN_MISTAKES + "WHERE :kind = '' OR kind = :kind"
    values = player.values | {"kind": kind, "skip": page.start, "most": page.stop - page.start}
    query = OWN + "SELECT body" + chosen + " ORDER BY priority DESC, game LIMIT :most OFFSET :skip"
    (total,) = store.row(OWN + "SELECT count(*)" + chosen, values)
    return [json.loads(body) for (body,) in store.rows(query, values)], total


def unreviewed(store: Store, player: Person, judge: Judge = OWN_JUDGE) -> list[int]:
    """Return the ids of their games that have no current review, the newest first."""
    query = """
        SELECT id FROM games WHERE id IN (SELECT game FROM own)
        AND NOT EXISTS (SELECT 1 FROM reviews WHERE game = id AND instr(method, :method) = 1)
    """
    values = player.values | {"method": _method(judge)}
    return [game for (game,) in store.rows(OWN + query + NEWEST_FIRST, values)]


def review_counts(store: Store, player: Person) -> tuple[int, int]:
    """Return how many games they have, and how many of those have a current review."""
    query = """
        SELECT count(DISTINCT game), count(DISTINCT game) FILTER (WHERE instr(method, :method) = 1)
        FROM own LEFT JOIN reviews USING (game)
    """
    games, reviewed = store.row(OWN + query, player.values | {"method": review_method()})
    return games, reviewed


def review_games(
    store: Store, games: Sequence[int], workers: int, judge: Judge = OWN_JUDGE
) -> Generator[int, None, None]:
    """Review games, and yield the id of each once it is saved. Close the generator to stop.

    A kill loses only the reviews that are under way.
    """
    with start_workers(min(workers, 1 + len(games) // _GAMES_A_WORKER)) as pool:
        for game, review in pool.map(partial(_reviewed, judge), _still_stored(store, games)):
            save_review(store, game, review, judge)
            yield game.id


def _still_stored(store: Store, games: Sequence[int]) -> Iterator[StoredGame]:
    for number in games:
        with suppress(MissingError):
            yield with_known_ratings(store, load_game(store, number))


def _reviewed(judge: Judge, game: StoredGame) -> tuple[StoredGame, Review]:
    return game, review_game(game.game(), judge)


def _method(judge: Judge) -> str:
    """Name how a review is made. One is current if its method starts with the one asked for.

    So a plain run keeps what an outside engine judged, but that engine's run redoes the rest.
    """
    return review_method() + (f" by {judge.engine};" if judge.engine else "")


def _mistake_row(mistake: Mistake) -> dict[str, object]:
    return {
        **{name: mistake.get(name) for name in ("game", "ply", "mark", "found", "rating")},
        "side": mistake["side"] == "white",
        "position": mistake["fen"].rsplit(" ", 2)[0],
        "kind": mistake["kind"],
        "priority": priority(mistake),
        "is_drill": is_drill(mistake),
        "body": json.dumps(mistake),
    }


def _intact_mistakes(connection: sqlite3.Connection, review: sqlite3.Row) -> list[str] | None:
    """Return the bodies of a review's mistakes, or None if any part of the review is damaged."""
    query = "SELECT body FROM mistakes WHERE game = ? ORDER BY id"
    bodies = [body for (body,) in connection.execute(query, [review["game"]])]
    is_intact = _checksum([review["accuracy"], review["body"], *bodies]) == review["checksum"]
    return bodies if is_intact else None


def _checksum(texts: Iterable[str]) -> int:
    return zlib.crc32("\n".join(map(str, texts)).encode())


def _discard(store: Store, reviews: Sequence[sqlite3.Row]) -> None:
    with store.open() as connection:
        connection.executemany(
            "DELETE FROM reviews WHERE game = ?", [[row["game"]] for row in reviews]
        )
