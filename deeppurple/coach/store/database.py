"""Opening the store's SQLite file, and creating or upgrading it on first use."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from deeppurple.coach.store.schema import APPLICATION_ID, STORE_FORMAT, create_tables
from deeppurple.errors import DataError
from deeppurple.files import check_format

DATA_VARIABLE = "DEEPPURPLE_DATA"
_WAIT_SECONDS = 60

Values = Sequence[Any] | Mapping[str, Any]


class MissingError(DataError):
    """The store holds no such game, player, repertoire or drill."""


def data_folder() -> Path:
    chosen = os.environ.get(DATA_VARIABLE)
    return Path(chosen) if chosen else platformdirs.user_data_path("deeppurple", appauthor=False)


class Store:
    """Any number of threads and processes may use it at once: each use has its own connection."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or data_folder()) / "coach.sqlite"

    @contextmanager
    def open(self, exclusive: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a connection. What the block writes is kept whole or not at all.

        With `exclusive`, nobody else writes until the block ends, so what it reads stays true.
        """
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as connection:
                self._prepare(connection)
                with connection:
                    if exclusive:
                        connection.execute("BEGIN IMMEDIATE")
                    yield connection
        except sqlite3.Error as cause:
            raise DataError(f"{self.path}: {cause}") from cause
        except (FileExistsError, NotADirectoryError, PermissionError) as cause:
            raise DataError(f"{cause.filename}: {cause.strerror}") from cause
        except UnicodeEncodeError:
            raise DataError("a name holds a character that is not valid Unicode") from None

    def rows(self, query: str, values: Values = ()) -> Iterator[sqlite3.Row]:
        with self.open() as connection:
            yield from connection.execute(query, values)

    def row(self, query: str, values: Values, missing: str = "nothing was found") -> sqlite3.Row:
        with self.open() as connection:
            if (row := connection.execute(query, values).fetchone()) is None:
                raise MissingError(missing)
            return row

    def _prepare(self, connection: sqlite3.Connection) -> None:
        connection.row_factory = sqlite3.Row
        # A damaged byte must reach the check of a review's checksum, not fail the whole query.
        connection.text_factory = lambda text: text.decode(errors="replace")
        if self._format(connection) != STORE_FORMAT:
            self._set_up(connection)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL;")

    def _format(self, connection: sqlite3.Connection) -> int:
        """Return the file's format number, or 0 if it has no tables yet."""
        tables, application, version = connection.execute(
            "SELECT (SELECT count(*) FROM sqlite_master), application_id, user_version "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables:
            check_format(self.path, application == APPLICATION_ID and version, STORE_FORMAT)
        return version if tables else 0

    def _set_up(self, connection: sqlite3.Connection) -> None:
        """Create the tables, or upgrade those of an older release, in one transaction."""
        from filelock import FileLock

        # Write-ahead logging lets readers in during a write. SQLite does not wait for other
        # connections when it switches to it, so they wait for this lock.
        with FileLock(self.path.with_suffix(".lock")), connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("BEGIN IMMEDIATE")
            if (version := self._format(connection)) == 0:
                create_tables(connection)
            elif version == 1:
                from deeppurple.coach.store.migrations import upgrade_from_1

                upgrade_from_1(connection)
