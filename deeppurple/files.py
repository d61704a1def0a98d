"""Writing so that nothing is lost, and reading versioned JSON."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from deeppurple.errors import DataError, DeepPurpleError

MAX_JSON_BYTES = 64 << 20
_PARTIAL = ".partial-"
_REPLACE_PAUSES = [0.01 * 2**n for n in range(9)]  # Seconds; five in all.

Record = TypeVar("Record")


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path] = (), overwrite: bool = False
) -> None:
    """Apply the one rule for the files that a command writes. Call it before the work starts.

    An output may never be one of the inputs or another output. It may replace any other file
    only if the user asked for that with --overwrite. Outputs that are None were not asked for.
    A missing folder is made now, so that the work cannot end with nowhere to go.
    """
    sources = [path for path in inputs if path.exists()]
    taken: set[Path] = set()
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise DataError(f"{path}: named for two outputs; give each its own file")
        taken.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            continue
        if any(path.samefile(source) for source in sources):
            raise DataError(f"{path}: is also an input of this command; choose another output")
        if not overwrite:
            raise DataError(f"{path}: already exists; add --overwrite to replace it")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` if the block succeeds."""
    scratch = path.with_name(f"{_PARTIAL}{os.getpid()}-{path.name}")
    try:
        with writing(path, scratch):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: Path, scratch: Path | None = None) -> Iterator[None]:
    """Name `path` in an error that names no file, such as a full disk's, or only its scratch."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and str(error.filename) != str(scratch):
            raise
        cause = os.strerror(error.errno) if error.errno else error
        raise DataError(f"{path}: cannot write: {cause}") from error


def replace(source: Path, target: Path) -> None:
    """Windows refuses to replace a file that a reader or a virus scanner has open, so wait."""
    for pause in _REPLACE_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, content: object) -> None:
    """Write a dictionary, a dataclass or a msgspec struct as indented JSON."""
    text = json.dumps(content, indent=2, ensure_ascii=False, default=msgspec.to_builtins)
    write_bytes(path, (text + "\n").encode())


def read_bytes(path: Path, most: int, error: type[DeepPurpleError] = DataError) -> bytes:
    """Read a whole file, unless it is larger than `most` bytes."""
    try:
        if path.stat().st_size > most:
            limit = f"{most >> 30} GB" if most >> 30 else f"{most >> 20} MB"
            raise error(f"{path}: larger than {limit}")
        return path.read_bytes()
    except OSError as cause:
        raise error(f"{path}: {cause.strerror}") from cause


def read_json(
    path: Path, newest_format: int, error: type[DeepPurpleError] = DataError
) -> dict[str, Any]:
    """Read a JSON object whose `format` is one that this version understands."""
    text = read_bytes(path, MAX_JSON_BYTES, error)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as cause:
        raise error(f"{path}: not valid JSON: {cause}") from cause
    version = content.get("format") if isinstance(content, dict) else None
    check_format(path, version, newest_format, error)
    return content


def read_record(
    path: Path, kind: type[Record], newest_format: int, error: type[DeepPurpleError] = DataError
) -> Record:
    """Read versioned JSON as a dataclass or a msgspec struct, checking every field's type."""
    return as_record(path, read_json(path, newest_format, error), kind, error)


def as_record(
    path: Path, content: object, kind: type[Record], error: type[DeepPurpleError] = DataError
) -> Record:
    """Check JSON that came from `path` against the type `kind`, and convert it."""
    try:
        return msgspec.convert(content, kind)
    except msgspec.ValidationError as cause:
        raise error(f"{path}: {cause}") from cause


def check_format(
    path: Path, version: object, newest: int, error: type[DeepPurpleError] = DataError
) -> None:
    if not isinstance(version, int) or version < 1:
        raise error(f"{path}: has no format number, so DeepPurple did not write it")
    if version > newest:
        raise error(
            f"{path}: format {version} is newer than this version reads; upgrade DeepPurple"
        )


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Create `folder` and keep other commands from writing to it. The lock dies with us."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise DataError(f"{folder}: another deeppurple command is writing here") from None
    try:
        for leftover in folder.glob(f"{_PARTIAL}*"):
            leftover.unlink()
        yield
    finally:
        lock.release()
