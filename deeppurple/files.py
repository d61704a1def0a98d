"""Writing so that a crash never leaves half a file, and reading versioned JSON."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deeppurple.errors import DataError, DeepPurpleError

MAX_JSON_BYTES = 64 << 20
_PARTIAL = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` if the block succeeds."""
    scratch = path.with_name(f"{_PARTIAL}{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.filename not in (None, scratch, str(scratch)):
            raise
        cause = os.strerror(error.errno) if error.errno else error
        raise DataError(f"{path}: cannot write: {cause}") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_bytes(path, (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode())


def read_bytes(path: Path, most: int, error: type[DeepPurpleError] = DataError) -> bytes:
    """A whole file, unless it is larger than `most` bytes."""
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
