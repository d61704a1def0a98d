"""Putting games into the store, so that each is there once and nothing stored is lost."""

import json
import sqlite3
from typing import Any, NamedTuple

import chess
import chess.pgn

from deeppurple.coach.prepare.openings import NAMED_PLIES, OPENING_PLIES, opening_of
from deeppurple.coach.review.people import scale_of
from deeppurple.coach.store import tags as tag_facts
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import SPAR, stored_chapters
from deeppurple.coach.store.merge import merge_into
from deeppurple.corpus.pgn.names import fold
from deeppurple.corpus.pgn.tags import rating
from deeppurple.corpus.pgn.writer import pgn_text

# A review depends on these columns, so it is made again if a second record changes one.
_REVIEWED_COLUMNS = ("clocks", "white_rating", "black_rating", "speed", "scale")


class GameRows(NamedTuple):
    """A game as the tables hold it."""

    columns: dict[str, Any]  # Of `games`, without the id.
    opening_moves: list[tuple[str, int, str]]  # Each position, ply and move.


class KeptGame(NamedTuple):
    id: int
    added: bool
    revision: str | None  # None if the stored game holds more than was sent.


def revision_of(pgn: str) -> str:
    """Return a token that changes whenever the stored PGN does."""
    return tag_facts.digest(pgn)


def rows_of(game: chess.pgn.Game, source: str) -> GameRows:
    tags, board, moves = dict(game.headers), game.board(), list(game.mainline_moves())
    fen, names = board.fen(), [move.uci() for move in moves]
    positions = [board.epd()]
    for ply, move in enumerate(moves):
        board.push(move)
        if ply < NAMED_PLIES:
            positions.append(board.epd())
    opening = opening_of(positions, tags)
    columns = {
        "fingerprint": tag_facts.fingerprint_of(game.board(), moves, tags),
        "source": source,
        **{name.lower(): tags[name] for name in ("White", "Black", "Result")},
        "played": tag_facts.time_played(tags),
        "speed": tag_facts.speed_of(tags),
        "scale": "" if source == SPAR else scale_of(tags),
        "white_rating": rating(tags.get("WhiteElo", "")),
        "black_rating": rating(tags.get("BlackElo", "")),
        "ending": tag_facts.ending_of(tags, board),
        "opening": opening,
        "words": fold(" ".join([opening, *tags.values()])),
        "tags": json.dumps(tags),
        "fen": fen,
        "moves": " ".join(names),
        "clocks": json.dumps([node.clock() for node in game.mainline()]),
        "pgn": pgn_text(game),
    }
    return GameRows(columns, list(zip(positions, range(OPENING_PLIES), names, strict=False)))


def add_game(
    connection: sqlite3.Connection, rows: GameRows, number: int | None = None
) -> tuple[int, bool]:
    """Store a game, and return its id and whether it is new. A new game may be given its `number`.

    If the game is stored already, it gains the tags, comments and variations that it lacked.
    The connection must be exclusive, or another writer could add the game after the check.
    """
    if (known := same_game(connection, rows)) is None:
        columns = {"id": number, **rows.columns}
        query = f"INSERT INTO games ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
        number = connection.execute(query, columns).lastrowid or 0
        _write_opening_moves(connection, number, rows)
        return number, True
    if known["pgn"] != rows.columns["pgn"]:
        _rewrite(connection, known, _merged(known["pgn"], rows.columns["pgn"], known["source"]))
    return known["id"], False


def keep_game(
    store: Store, game: chess.pgn.Game, source: str, number: int = 0, revision: str = ""
) -> KeptGame:
    """Store a game from the board, which knew it under `number` at `revision`, if at all.

    Only a sender who has seen the stored game as it stands may replace it. Anything else is
    merged into the same game, or added as a new one.
    """
    rows = rows_of(game, source)
    sent, is_new = rows.columns, False
    with store.open(exclusive=True) as connection:
        old = connection.execute("SELECT * FROM games WHERE id = ?", [number]).fetchone()
        if old and revision == revision_of(old["pgn"]) and _may_become(old, sent):
            _rewrite(connection, old, rows_of(game, old["source"]))
        elif old and _is_continued(old, sent):
            _rewrite(connection, old, _merged(sent["pgn"], old["pgn"], old["source"]))
        else:
            number, is_new = add_game(connection, rows)
        (stored,) = connection.execute("SELECT pgn FROM games WHERE id = ?", [number]).fetchone()
    return KeptGame(number, is_new, revision_of(stored) if stored == sent["pgn"] else None)


def same_game(connection: sqlite3.Connection, rows: GameRows) -> sqlite3.Row | None:
    """Return the row of the stored game that `rows` is another record of."""
    tags = json.loads(rows.columns["tags"])
    # Exports may differ by a day. SQLite's julianday is null for a date that is not fully known.
    day = "julianday(replace(substr({}, 1, 10), '.', '-'))".format
    query = f"""
        SELECT id, tags FROM games WHERE fingerprint = :fingerprint
        AND ifnull(abs({day("played")} - {day(":played")}) <= 1, 1) ORDER BY played != :played
    """
    for number, their_tags in connection.execute(query, rows.columns).fetchall():
        if tag_facts.are_one_game(tags, json.loads(their_tags)):
            return connection.execute("SELECT * FROM games WHERE id = ?", [number]).fetchone()
    return None


def _may_become(old: sqlite3.Row, new: dict[str, Any]) -> bool:
    """The moves of a finished game that came from elsewhere are never replaced."""
    return old["source"] == SPAR or old["result"] == "*" or old["fingerprint"] == new["fingerprint"]


def _is_continued(old: sqlite3.Row, new: dict[str, Any]) -> bool:
    return (
        old["result"] == "*"
        and old["fen"] == new["fen"]
        and f"{new['moves']} ".startswith(f"{old['moves']} ")
        and tag_facts.are_one_game(json.loads(old["tags"]), json.loads(new["tags"]))
    )


def _merged(pgn: str, other_pgn: str, source: str) -> GameRows:
    (game,), (other,) = stored_chapters(pgn), stored_chapters(other_pgn)
    merge_into(game, other)
    return rows_of(game, source)


def _rewrite(connection: sqlite3.Connection, old: sqlite3.Row, rows: GameRows) -> None:
    """Put `rows` in the place of a stored game. Its review stays as long as it is still true."""
    number, new = old["id"], rows.columns
    if new["pgn"] == old["pgn"]:
        return
    changes = ", ".join(f"{name} = :{name}" for name in new)
    connection.execute(f"UPDATE games SET {changes} WHERE id = :id", {"id": number, **new})
    connection.execute("DELETE FROM summaries WHERE game = ?", [number])
    if (old["fen"], old["moves"]) != (new["fen"], new["moves"]):
        connection.execute("DELETE FROM reviews WHERE game = ?", [number])
        connection.execute("DELETE FROM opening_moves WHERE game = ?", [number])
        _write_opening_moves(connection, number, rows)
    elif any(old[name] != new[name] for name in _REVIEWED_COLUMNS):
        connection.execute("UPDATE reviews SET method = '' WHERE game = ?", [number])


def _write_opening_moves(connection: sqlite3.Connection, number: int, rows: GameRows) -> None:
    query = "INSERT OR IGNORE INTO opening_moves VALUES (?, ?, ?, ?)"
    connection.executemany(query, [(number, *row) for row in rows.opening_moves])
