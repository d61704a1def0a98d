"""The record of a match: match.jsonl, a file that only grows.

Its first line is a `RecordHeader`, and each further line is a `PlayedGame`. The games file beside
it, such as games.pgn, is a copy of the games' text. No result is ever read from that copy.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import numpy as np

from deeppurple.errors import DataError
from deeppurple.files import as_record, check_format, read_bytes, write_bytes, writing
from deeppurple.measure import migrations
from deeppurple.measure.match.runner import Forfeit, MatchSetup, PlayedGame, Settings

MATCH_FORMAT = 3
RECORD = "match.jsonl"
MAX_RECORD_BYTES = 4 << 30

Entry = TypeVar("Entry")

_MARKS = "0=1"  # For a loss, a draw and a win of player A.
_POINTS = bytes.maketrans(_MARKS.encode(), bytes([0, 1, 2]))


@dataclass
class Standings:
    """The running totals of a match, from the side of player A."""

    marks: Annotated[str, msgspec.Meta(pattern=r"^[0=1]*\Z")] = ""  # One for each game, in order.
    endings: dict[str, int] = field(default_factory=dict)
    faults: list[Forfeit] = field(default_factory=list)
    longest_win: int = 0  # In moves.
    plies: int | None = 0  # None if the match began under a format that did not count them.

    def __post_init__(self) -> None:
        if sum(self.endings.values()) != len(self.marks):
            raise ValueError("the results do not add up")

    @property
    def points(self) -> np.ndarray:
        return np.frombuffer(self.marks.encode().translate(_POINTS), np.uint8) / 2

    def add(self, game: PlayedGame) -> None:
        self.marks += _MARKS[round(2 * game.points)]
        self.endings[game.ending] = self.endings.get(game.ending, 0) + 1
        if game.fault:
            self.faults.append(game.fault)
        if game.points == 1:
            self.longest_win = max(self.longest_win, (game.plies + 1) // 2)
        if self.plies is not None:
            self.plies += game.plies


@dataclass
class RecordHeader:
    format: int
    settings: Settings
    # These two hold the games that were played under an older format.
    standings: Standings = field(default_factory=Standings)
    text: str = ""


def stored_settings(folder: Path) -> Settings:
    """Return the settings of the match in a folder, or nothing if it has no games."""
    return _read(folder, {})[0].settings if _holds_games(folder) else {}


def open_record(folder: Path, setup: MatchSetup, overwrite: bool = False) -> Standings:
    """Resume the match in a folder, or begin one. The caller must hold the folder's lock."""
    record, games_file = folder / RECORD, folder / setup.games_file
    if overwrite or not _holds_games(folder):
        if not overwrite and games_file.exists() and games_file.stat().st_size:
            raise DataError(f"{games_file}: already exists; add --overwrite to replace it")
        for path in (games_file, folder / migrations.OLD_RECORD):
            path.unlink(missing_ok=True)
        write_bytes(record, _line(RecordHeader(MATCH_FORMAT, setup.settings)))
    header, games, size = _read(folder, setup.settings)
    check_same_settings(folder, "a match", header.settings, setup.settings)
    text = (header.text + "".join(game.text for game in games)).encode()
    if not record.exists():
        migrations.replace_match(folder, record, _line(header), text)
    elif record.stat().st_size > size:
        os.truncate(record, size)  # A stop cut its last line short.
    _restore_copy(games_file, text)
    for game in games:
        header.standings.add(game)
    return header.standings


def append_games(folder: Path, games_file: str, games: list[PlayedGame]) -> None:
    """Write the record first, so that the games file is never ahead of it."""
    with writing(folder / RECORD), (folder / RECORD).open("ab") as record:
        record.write(b"".join(map(_line, games)))
        record.flush()
        os.fsync(record.fileno())
    with writing(folder / games_file), (folder / games_file).open("ab") as copy:
        copy.write("".join(game.text for game in games).encode())


def check_same_settings(
    folder: Path, what: str, then: Mapping[str, object], now: Mapping[str, object]
) -> None:
    for name in now:
        if then.get(name) != now[name]:
            raise DataError(
                f"{folder}: holds {what} with other settings ({name} was {then.get(name)}, now "
                f"{now[name]}); choose another --out, or add --overwrite to replace it"
            )


def _holds_games(folder: Path) -> bool:
    if not ((folder / RECORD).exists() or (folder / migrations.OLD_RECORD).exists()):
        return False
    header, games, _ = _read(folder, {})
    return bool(games or header.standings.marks)


def _read(folder: Path, settings: Settings) -> tuple[RecordHeader, list[PlayedGame], int]:
    """Return a record's header, its games, and the size of its whole lines in bytes."""
    path = folder / RECORD
    if not path.exists():
        fields = {"format": MATCH_FORMAT, **migrations.match_header(folder, settings)}
        return as_record(folder / migrations.OLD_RECORD, fields, RecordHeader), [], 0
    content = read_bytes(path, MAX_RECORD_BYTES)
    first, *rest = content.split(b"\n")
    check_format(path, _decode(path, 1, first, dict).get("format"), MATCH_FORMAT)
    if not rest:
        raise DataError(f"{path}, line 1: corrupt: the line has no end")
    games = [_decode(path, number, line, PlayedGame) for number, line in enumerate(rest[:-1], 2)]
    return _decode(path, 1, first, RecordHeader), games, len(content) - len(rest[-1])


def _decode(path: Path, number: int, line: bytes, kind: type[Entry]) -> Entry:
    try:
        return msgspec.json.decode(line, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as cause:
        raise DataError(f"{path}, line {number}: corrupt: {cause}") from cause


def _line(entry: RecordHeader | PlayedGame) -> bytes:
    return msgspec.json.encode(entry) + b"\n"


def _restore_copy(path: Path, text: bytes) -> None:
    """Complete a games file that a stop cut short. Refuse one that holds the user's edits."""
    content = path.read_bytes() if path.exists() else b""
    if not text.startswith(content.rstrip(b"\0")):  # A power cut can leave zeros at the end.
        raise DataError(f"{path}: has been edited; move it elsewhere, and the match can go on")
    if content != text:
        write_bytes(path, text)
