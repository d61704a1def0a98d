"""Reading games from users' files into the store."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import chess.pgn

from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import IMPORT
from deeppurple.coach.store.saving import add_game, rows_of, same_game
from deeppurple.corpus.io.archives import find_archives, is_regular, label
from deeppurple.corpus.limits import MAX_SKIPPED_IN_A_ROW
from deeppurple.corpus.pgn.games import Entry, Skipped, Source, each_entry
from deeppurple.errors import DataError

MAX_PLIES = 1000  # Of a main line. The longest tournament games have about 550.
_CAUSES_KEPT = 5
_GAMES_A_COMMIT = 100


@dataclass
class Skips:
    """How many things could not be used, and why the first few could not."""

    count: int = 0
    causes: list[str] = field(default_factory=list)

    def note(self, cause: object) -> None:
        self.count += 1
        self.causes = [*self.causes, str(cause)][:_CAUSES_KEPT]
        if self.count > MAX_SKIPPED_IN_A_ROW:
            raise DataError(f"{cause}, after {MAX_SKIPPED_IN_A_ROW:,} other bad games")

    def __str__(self) -> str:
        return f"Skipped {self.count:,} bad game{'s' * (self.count > 1)}. First: {self.causes[0]}"


@dataclass
class Imported:
    games: list[int] = field(default_factory=list)  # The ids of all of them, new or not.
    added: int = 0
    names: Counter[str] = field(default_factory=Counter)
    skips: Skips = field(default_factory=Skips)
    notes: list[str] = field(default_factory=list)  # About games that were kept, but not as given.

    def note(self, game: chess.pgn.Game, text: object) -> None:
        players = "{White} - {Black}".format_map(game.headers)
        self.notes = [*self.notes, f"{players}: {text}"][:_CAUSES_KEPT]


def good_entries(
    source: Source, name: str, skips: Skips, max_bytes: int | None = None
) -> Iterator[Entry]:
    """Yield the usable games of a file. Raise DataError at the end of a file that had none."""
    good, first_cause = 0, list[str]()
    for number, entry in enumerate(each_entry(source, name, max_bytes=max_bytes), 1):
        if isinstance(entry, Entry) and entry.plies <= MAX_PLIES:
            good += 1
            yield entry
            continue
        too_long = f"{name}, game {number}: longer than {MAX_PLIES:,} plies"
        skips.note(cause := str(entry) if isinstance(entry, Skipped) else too_long)
        first_cause = first_cause or [cause]
    if not good:
        raise DataError(": ".join([f"{name}: holds no usable game", *first_cause]))


def good_games(
    source: Source,
    name: str,
    skips: Skips,
    of: Collection[str] | None = None,
    max_bytes: int | None = None,
) -> Iterator[chess.pgn.Game]:
    """Yield the games with their comments and variations; only those `of` these names, if given."""
    for entry in good_entries(source, name, skips, max_bytes):
        if of is None or any(player in of for player in names_in(entry)):
            yield entry.game(annotated=True)


def names_in(entry: Entry) -> tuple[str, str]:
    return entry.tags.get("White", "?"), entry.tags.get("Black", "?")


class GameFiles:
    """The files of a command line, read twice: for the names, and then for one player's games.

    A file that cannot be used is passed to `warn`, and does not stop the others.
    """

    def __init__(self, given: Sequence[str], warn: Callable[[str], None]) -> None:
        self.paths: list[Path] = []
        self.pairings: Counter[tuple[str, str]] = Counter()  # White and Black of each game.
        self._usable: list[tuple[Source, str]] = []
        self._faults: list[DataError] = []
        self._warn = warn
        for pattern in given:
            try:
                self.paths += [path for path in find_archives([pattern]) if path not in self.paths]
            except DataError as fault:
                self._faults.append(fault)

    def read_names(self) -> Counter[str]:
        """Return how many games each name has. Raise DataError if no file has any."""
        skips = Skips()
        for path in self.paths:
            source, before = _rereadable(path), self.pairings.total()
            try:
                for entry in good_entries(source, label(path), skips):
                    self.pairings[names_in(entry)] += 1
            except DataError as fault:
                found = self.pairings.total() - before
                ending = f"; the {found:,} games before that are used" if found else ""
                self._faults.append(DataError(f"{fault}{ending}"))
            if self.pairings.total() > before:
                self._usable.append((source, label(path)))
        last = self._faults.pop() if self._faults and not self._usable else None
        for cause in self._faults:
            self._warn(f"Could not read {cause}")
        if last:
            raise last
        if skips.count:
            self._warn(str(skips))
        return Counter(name for pairing in self.pairings.elements() for name in pairing)

    def import_games_of(self, store: Store, names: Collection[str]) -> Imported:
        imported = Imported()
        for source, name in self._usable:
            import_games(store, _until_fault(good_games(source, name, Skips(), names)), imported)
        for note in imported.notes:
            self._warn(note)
        return imported


def _rereadable(path: Path) -> Source:
    """A pipe can be read only once, so its bytes are held in memory."""
    if is_regular(path):
        return path
    with open(0 if str(path) == "-" else path, "rb", closefd=str(path) != "-") as pipe:
        return pipe.read()


def _until_fault(games: Iterator[chess.pgn.Game]) -> Iterator[chess.pgn.Game]:
    """The first reading has reported the fault already."""
    try:
        yield from games
    except DataError:
        return


def import_games(store: Store, games: Iterator[chess.pgn.Game], imported: Imported) -> None:
    """Store the games, and count them in `imported`. Those before a fault in the file are kept."""
    while True:
        batch: list[chess.pgn.Game] = []
        try:
            batch.extend(islice(games, _GAMES_A_COMMIT))
        finally:
            _add_all(store, batch, imported)
        if len(batch) < _GAMES_A_COMMIT:
            return


def _add_all(store: Store, games: list[chess.pgn.Game], imported: Imported) -> None:
    prepared = [rows_of(game, IMPORT) for game in games]  # Before the lock, as it takes longest.
    with store.open(exclusive=True) as connection:
        for game, rows in zip(games, prepared, strict=True):
            # Merging the coach's own annotations into a game would pass them off as the user's.
            is_ours = "DeepPurple" in game.headers.get("Annotator", "")
            if is_ours and (known := same_game(connection, rows)):
                number, is_new = known["id"], False
                if known["pgn"] != rows.columns["pgn"]:
                    imported.note(
                        game,
                        "the coach annotated this copy, so its notes were not added",
                    )
            else:
                number, is_new = add_game(connection, rows)
            imported.games.append(number)
            imported.added += is_new
            imported.names.update([game.headers["White"], game.headers["Black"]])
            for error in game.errors:
                imported.note(game, error)
