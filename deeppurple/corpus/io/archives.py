"""Finding the files that the user named, and opening each one, or each member of a zip file."""

import glob
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, NamedTuple

from deeppurple.corpus.io.unpack import ZIP_MAGIC, Unpacked, check_expansion, reporting_damage
from deeppurple.errors import DataError
from deeppurple.text import decode

STDIN = Path("-")

_ARCHIVE_NAME = re.compile(r"[^.].*\.((pgn|ndjson)(\.(gz|bz2|xz|zst))?|zip)", re.IGNORECASE)
_JSON_NAME = re.compile(r"[^.].*\.jsonl?", re.IGNORECASE)
_JSON_OF_GAMES = re.compile(r'"(time_class|createdAt)"\s*:')  # Chess.com's and Lichess's keys.
_JSON_HEAD_BYTES = 1 << 16


class Text(NamedTuple):
    """The text of one file or zip member. Read its blocks before asking for the next one."""

    file: str  # Its name, without the folder, for the list of skipped games.
    blocks: Unpacked
    bytes_read: Callable[[], int]  # This counts all the inputs so far, as they lie on disk.


def find_archives(inputs: Sequence[str | Path]) -> list[Path]:
    """Expand wildcards and folders, in order, naming each file once. "-" is standard input."""
    found: dict[Path, Path] = {}
    for given in [inputs] if isinstance(inputs, str | Path) else inputs:
        for path in _matches(Path(given)):
            for file in _archives_in(path) if path != STDIN and path.is_dir() else [path]:
                found.setdefault(file.resolve(), file)
    if not found:
        raise DataError("no PGN file was given")
    return list(found.values())


def _matches(given: Path) -> list[Path]:
    if given == STDIN or given.exists():
        return [given]
    if matches := sorted(glob.glob(os.path.expanduser(given), recursive=True)):  # noqa: PTH111, PTH207
        return [Path(match) for match in matches]
    raise DataError(f"{given}: no such file")


def _archives_in(folder: Path) -> list[Path]:
    files = sorted(filter(Path.is_file, folder.rglob("*")), key=Path.as_posix)
    if files := [path for path in files if _holds_games(path.name, partial(path.open, "rb"))]:
        return files
    raise DataError(f"{folder}: holds no .pgn file, plain or packed, and no JSON file of games")


def _holds_games(name: str, opener: Callable[[], IO[Any]]) -> bool:
    """Judge a file in a folder or a zip by its name. Most JSON holds no games, so look into it."""
    if not _JSON_NAME.fullmatch(name):
        return bool(_ARCHIVE_NAME.fullmatch(name))
    with reporting_damage(name), opener() as stream:
        return bool(_JSON_OF_GAMES.search(decode(stream.read(_JSON_HEAD_BYTES))))


def is_regular(path: Path) -> bool:
    """Return whether an input has a size and can be read twice, which a pipe cannot."""
    return path != STDIN and path.is_file()


def label(path: Path) -> str:
    return "stdin" if path == STDIN else path.name.encode(errors="replace").decode()


def texts(paths: Sequence[Path]) -> Iterator[Text]:
    done = 0
    for path in paths:
        if path == STDIN:
            yield from stream_texts(sys.stdin.buffer, "stdin", "stdin")  # type: ignore[arg-type]
            continue
        with reporting_damage(str(path)), path.open("rb") as stream:
            yield from stream_texts(stream, label(path), str(path), done)
            done += stream.tell() if stream.seekable() else 0


def stream_texts(stream: BufferedReader, file: str, place: str, done: int = 0) -> Iterator[Text]:
    """`place` is the name for errors, and `done` counts the bytes of earlier inputs."""
    if stream.seekable() and stream.peek().startswith(ZIP_MAGIC):
        for name, member in _zip_members(stream, place):
            yield Text(f"{file}/{name}", member, lambda: done + stream.tell())
    else:
        whole = Unpacked(stream, place)
        yield Text(file, whole, lambda: done + whole.consumed)


def _zip_members(stream: BufferedReader, place: str) -> Iterator[tuple[str, Unpacked]]:
    try:
        with reporting_damage(place), zipfile.ZipFile(stream) as archive:
            members = [
                member
                for member in archive.infolist()
                if _holds_games(Path(member.filename).name, partial(_open, archive, member, place))
            ]
            if not members:
                raise DataError(f"{place}: holds no .pgn file")
            check_expansion(place, stream.seek(0, os.SEEK_END), sum(m.file_size for m in members))
            for member in members:
                with _open(archive, member, place) as content:
                    inside = f"{place}/{member.filename}"
                    yield member.filename, Unpacked(content, inside, member.compress_size)
    except (RuntimeError, ValueError) as error:  # How zipfile reports some kinds of damage.
        raise DataError(f"{place}: cannot unpack: {error}") from None


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> IO[bytes]:
    place = f"{place}/{member.filename}"
    if member.flag_bits & 1:
        raise DataError(f"{place}: needs a password; unpack it first")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile unpacks the other methods with no bound on memory.
        raise DataError(f"{place}: packed by a method other than deflate; unpack it first")
    return archive.open(member)
