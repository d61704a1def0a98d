"""Everything that the coach keeps, as files that other programs read; and restoring it."""

import csv
import io
import json
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import IO

from anyascii import anyascii

from deeppurple.coach.review.annotate import annotated
from deeppurple.coach.review.records import Review
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import original_pgn, stored_chapters
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.reviews import discard_damaged, load_review
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.errors import DataError

_MISTAKE_COLUMNS = (
    *("game", "ply", "side", "fen", "label", "mark", "loss", "phase", "why"),
    *("rating", "found", "found_above", "clock"),
)
_LONGEST_NAME = 60
_MAX_STORE_BYTES = 16 << 30
_DECK_NAME = "coalesce(repertoires.name, iif(deck = 0, 'mistakes', 'puzzles'))"
_NAMED = "LEFT JOIN repertoires ON repertoires.id = deck LEFT JOIN people ON people.id = person"


def annotated_pgn(store: Store, number: int, review: Review | None) -> str:
    """Return the game with its own comments and the review's; without a review, as it came."""
    pgn = original_pgn(store, number)
    return (pgn_text(annotated(stored_chapters(pgn)[0], review)) if review else pgn) + "\n"


def write_archive(store: Store, target: Path | IO[bytes], player: Person | None = None) -> None:
    """Write a zip of the whole store, or of nothing but one player's games and drills."""
    with tempfile.TemporaryDirectory() as folder:
        # Every file is written from one copy, so that they agree even if a review is running.
        copy = Store(Path(folder))
        with store.open() as connection, closing(sqlite3.connect(copy.path)) as duplicate:
            connection.backup(duplicate)
        if player:
            _keep_only(copy, player)
        if not copy.row("SELECT EXISTS (SELECT 1 FROM games UNION SELECT 1 FROM repertoires)", [])[
            0
        ]:
            raise DataError(f"{store.path}: holds no games, so there is nothing to export")
        discard_damaged(copy)
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            with copy.open():  # While one connection stays open, the others are cheap.
                for name, parts in _texts(copy).items():
                    with archive.open(name, "w", force_zip64=True) as member:
                        member.writelines(part.encode() for part in parts)
            archive.write(copy.path, copy.path.name)


def restore_archive(store: Store, archive: Path) -> Path | None:
    """Replace the store with the one in an export. Return where the old store was put, if any.

    SQLite's backup API does the copying. Copying the file would leave a write-ahead log of the
    old store beside it, whose pages SQLite would then read as part of the new one.
    """
    store.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=store.path.parent) as folder:
        backup = _unpacked(archive, Store(Path(folder)))
        old = _set_aside(store.path) if store.path.exists() else None
        with backup.open() as source, closing(sqlite3.connect(store.path)) as target:
            source.backup(target)
    return old


def file_name(text: str) -> str:
    """Reduce text to letters, digits, hyphens and underscores, which any system accepts."""
    plain = "".join(
        char if char.isalnum() or char == "_" else " " for char in anyascii(text).lower()
    )
    return "-".join(plain.split())[:_LONGEST_NAME] or "unnamed"


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield CSV that is safe to open in a spreadsheet."""
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(map(_as_text, row))
        yield line.getvalue()


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _keep_only(copy: Store, player: Person) -> None:
    statements = [
        OWN + "DELETE FROM games WHERE id NOT IN (SELECT game FROM own)",
        "DELETE FROM people WHERE id != :person",
        "DELETE FROM schedules WHERE person != :person",
        "DELETE FROM answers WHERE person != :person",
        "DELETE FROM repertoires WHERE id NOT IN (SELECT deck FROM schedules)",
        "DELETE FROM puzzles WHERE position NOT IN (SELECT position FROM schedules)",
        "DELETE FROM accounts WHERE name NOT IN (SELECT name FROM names)",
    ]
    with copy.open() as connection:
        for statement in statements:
            connection.execute(
                statement, player._replace(games=None).values | {"person": player.id}
            )
        connection.commit()
        connection.execute("VACUUM")  # Deleted rows stay in the file's free pages until then.


def _texts(store: Store) -> dict[str, Iterable[str]]:
    reviewed = (number for (number,) in store.rows("SELECT game FROM reviews ORDER BY game"))
    texts: dict[str, Iterable[str]] = {
        "games.pgn": (pgn + "\n\n" for (pgn,) in store.rows("SELECT pgn FROM games ORDER BY id")),
        "annotated.pgn": (
            annotated_pgn(store, number, load_review(store, number)) + "\n" for number in reviewed
        ),
        "mistakes.csv": csv_lines(_mistake_rows(store)),
        "drills.csv": csv_lines(_drill_rows(store)),
        "answers.csv": csv_lines(_answer_rows(store)),
    }
    for row in store.rows("SELECT * FROM repertoires"):
        texts[f"repertoire-{row['id']}-{file_name(row['name'])}.pgn"] = [row["pgn"]]
    return texts


def _mistake_rows(store: Store) -> Iterator[Sequence[object]]:
    yield "white", "black", *_MISTAKE_COLUMNS, "kinds", "better", "refutation"
    query = """
        SELECT white, black, kind, body FROM mistakes JOIN games ON games.id = game
        ORDER BY game, mistakes.id
    """
    for white, black, kind, body in store.rows(query):
        mistake = json.loads(body)
        lines = mistake["better"]["san"], mistake["refutation"]["san"]
        yield white, black, *map(mistake.get, _MISTAKE_COLUMNS), kind, *lines


def _drill_rows(store: Store) -> Iterator[Sequence[object]]:
    fields = ("due", "last_review", "stability", "difficulty")
    yield "deck", "position", *fields, "player"
    query = f"SELECT {_DECK_NAME}, position, card, people.name FROM schedules {_NAMED}"
    for deck, position, card, player in store.rows(query):
        yield deck, position, *map(json.loads(card).get, fields), player


def _answer_rows(store: Store) -> Iterator[Sequence[object]]:
    yield "player", "time", "deck", "position", "move", "correct"
    columns = f"people.name, time, {_DECK_NAME}, position, move, correct"
    yield from map(tuple, store.rows(f"SELECT {columns} FROM answers {_NAMED} ORDER BY answers.id"))


def _unpacked(archive: Path, backup: Store) -> Store:
    """Unpack an export's store to `backup`, upgrade it if it is old, and check it."""
    name = backup.path.name
    try:
        with zipfile.ZipFile(archive) as files:
            if name not in files.namelist():
                raise DataError(f"{archive}: holds no {name}, so it is not the coach's export")
            if not 0 < files.getinfo(name).file_size <= _MAX_STORE_BYTES:
                raise DataError(
                    f"{archive}: {name} is empty or larger than {_MAX_STORE_BYTES >> 30} GB"
                )
            with files.open(name) as packed, backup.path.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as cause:
        raise DataError(f"{archive}: cannot be unpacked: {cause}") from cause
    try:
        (verdict,) = backup.row("PRAGMA integrity_check(1)", [])
    except DataError as cause:
        verdict = str(cause).removeprefix(f"{backup.path}: ")
    if verdict != "ok":
        raise DataError(f"{archive}: its {name} cannot be used: {verdict}")
    return backup


def _set_aside(path: Path) -> Path:
    """Copy the store to a new name. One that SQLite cannot read is moved there, with its log."""
    stamp = f"{datetime.now().astimezone():%Y%m%d-%H%M%S-%f}"
    aside = path.with_name(f"before-restore-{stamp}") / path.name
    aside.parent.mkdir()
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(aside)) as target:
            source.execute("SELECT count(*) FROM sqlite_master")
            source.backup(target)
    except sqlite3.DatabaseError as cause:
        if cause.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DataError(f"{path}: {cause}") from cause
        for part in path.parent.glob(f"{path.name}*"):
            part.replace(aside.with_name(part.name))
    return aside
