"""Loading, listing and deleting stored games. saving.py puts them in."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import chess
import chess.pgn

from deeppurple.coach.review.records import moves_of
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.tags import first_known
from deeppurple.corpus.pgn.games import Entry, each_entry
from deeppurple.corpus.pgn.names import fold
from deeppurple.corpus.pgn.tags import rating

IMPORT, SPAR = SOURCES = ("import", "spar")
_AS_STORED = ("fingerprint", "source", "played", "speed", "scale", "ending", "opening", "fen")
_GAMES = f"SELECT games.id, {', '.join(_AS_STORED)}, tags, moves, clocks, accuracy"
_REVIEWED = " FROM games LEFT JOIN reviews ON reviews.game = games.id "
NEWEST_FIRST = " ORDER BY played DESC, games.id DESC"


class StoredGame(NamedTuple):
    id: int
    fingerprint: str
    source: str
    played: str
    speed: str
    scale: str  # Empty for a game on our own board.
    ending: str
    opening: str
    tags: dict[str, str]
    fen: str
    moves: list[str]
    clocks: list[float | None]
    accuracy: dict[str, float | None] | None  # None until the game is reviewed.

    @property
    def first(self) -> chess.Color:
        """The side that moves first."""
        return self.fen.split()[1] == "w"

    def game(self) -> chess.pgn.Game:
        """Return the main line with its clocks."""
        return main_line(self.tags, self.moves, self.clocks)

    def rating(self, side: chess.Color) -> int | None:
        return rating(self.tags.get("WhiteElo" if side else "BlackElo", ""))

    def summary(self) -> dict[str, Any]:
        """Return what a list of games shows of this one."""
        tags = ("White", "Black", "Result", "Date", "Event")
        return {
            "id": self.id,
            **{name.lower(): self.tags.get(name, "?") for name in tags},
            "white_elo": self.rating(chess.WHITE),
            "black_elo": self.rating(chess.BLACK),
            "utc_date": first_known(self.tags, "UTCDate"),
            "time": first_known(self.tags, "UTCTime", "Time"),
            "time_control": first_known(self.tags, "TimeControl"),
            "speed": self.speed,
            "ending": self.ending,
            "opening": self.opening,
            "plies": len(self.moves),
            "source": self.source,
            "accuracy": self.accuracy,
        }


def main_line(tags: dict[str, str], moves: list[str], clocks: list[float | None]) -> chess.pgn.Game:
    game = chess.pgn.Game(tags)
    node: chess.pgn.GameNode = game
    for move, clock in zip(moves_of(moves), clocks, strict=True):
        node = node.add_variation(move)
        node.set_clock(clock)
    return game


def stored_chapters(pgn: str) -> list[chess.pgn.Game]:
    """Read PGN that the store wrote, with its comments and variations."""
    entries = each_entry(pgn.encode(), partial=True)
    return [entry.game(annotated=True) for entry in entries if isinstance(entry, Entry)]


def load_game(store: Store, number: int) -> StoredGame:
    query = _GAMES + _REVIEWED + "WHERE games.id = ?"
    return _stored(store.row(query, [number], f"there is no game {number}"))


def original_pgn(store: Store, number: int) -> str:
    """Return the game as it came, with its comments and variations."""
    query = "SELECT pgn FROM games WHERE id = ?"
    return store.row(query, [number], f"there is no game {number}")["pgn"]


def delete_game(store: Store, number: int) -> None:
    with store.open() as connection:
        connection.execute("DELETE FROM games WHERE id = ?", [number])


def own_games(store: Store, player: Person) -> Iterator[tuple[StoredGame, chess.Color]]:
    """Yield the player's games, the newest first, each with the side that they played."""
    query = OWN + _GAMES + ", side" + _REVIEWED + "JOIN own ON own.game = games.id" + NEWEST_FIRST
    return ((_stored(row), bool(row["side"])) for row in store.rows(query, player.values))


def latest_games(store: Store, player: Person, most: int) -> tuple[int, ...]:
    query = f"{OWN} SELECT id FROM games WHERE id IN (SELECT game FROM own) {NEWEST_FIRST}"
    rows = store.rows(query + " LIMIT :most", player.values | {"most": most})
    return tuple(number for (number,) in rows)


def list_games(
    store: Store, player: Person | None, source: str, search: str, page: slice
) -> tuple[list[StoredGame], int]:
    """Return one page of games, the newest first, and how many there are in all.

    Every word of `search` must occur in a game's tags or opening, whatever its case and accents.
    """
    chosen = """
        WHERE (:everyone OR games.id IN (SELECT game FROM own)) AND :source IN ('', source)
        AND NOT EXISTS (SELECT 1 FROM json_each(:words) WHERE NOT instr(words, value))
    """
    values = (player or Person("", ())).values
    values |= {"everyone": player is None, "source": source}
    values |= {"words": json.dumps(fold(search).split())}
    values |= {"skip": page.start, "most": page.stop - page.start}
    query = OWN + _GAMES + _REVIEWED + chosen + NEWEST_FIRST + " LIMIT :most OFFSET :skip"
    (total,) = store.row(OWN + "SELECT count(*) FROM games" + chosen, values)
    return [_stored(row) for row in store.rows(query, values)], total


def _stored(row: sqlite3.Row) -> StoredGame:
    return StoredGame(
        **{name: row[name] for name in ("id", *_AS_STORED)},
        tags=json.loads(row["tags"]),
        moves=row["moves"].split(),
        clocks=json.loads(row["clocks"]),
        accuracy=_accuracy(row["accuracy"]),
    )


def _accuracy(text: str | None) -> dict[str, float | None] | None:
    """A damaged review counts as none, so that the game can be loaded and reviewed again."""
    try:
        return json.loads(text or "null")
    except ValueError:
        return None
