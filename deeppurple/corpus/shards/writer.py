"""Writing shards so that a crash at any moment loses nothing.

A run fills a hidden staging folder, and saves a checkpoint there after every shard. It commits by
writing its manifest there. Only then does `publish` touch the shards that were in place before.
"""

import json
import os
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import msgspec
import numpy as np

from deeppurple.corpus.pgn.reader import PieceReport
from deeppurple.corpus.shards.index import (
    ShardIndex,
    checksum_of,
    index_bytes,
    index_path,
    read_index,
)
from deeppurple.corpus.shards.manifest import (
    MANIFEST,
    SKIP_LIST,
    STAGING,
    ShardFile,
    read_manifest,
    shards_in,
)
from deeppurple.corpus.shards.reader import SPLITS
from deeppurple.errors import DataError
from deeppurple.files import read_record, replace, write_bytes, write_json

SHARD_POSITIONS = 2_000_000
_CHECKPOINT_PIECES = 256  # Save this often even if the filters let few games through.
_CHECKPOINT = "checkpoint.json"
# A checkpoint counts pieces, so this must rise whenever PGN is cut into pieces differently.
_CHECKPOINT_FORMAT = 1


class ShardPart(NamedTuple):
    """What one piece of PGN adds to a shard."""

    content: np.ndarray | bytes
    index: ShardIndex  # type: ignore[assignment]


@dataclass
class WorkDone:
    """All that a run has done, which is all that it needs in order to resume."""

    pieces: int = 0
    games: int = 0
    positions: int = 0
    skipped: int = 0
    filtered: int = 0
    duplicates: int = 0
    first_skipped: str | None = None
    skip_list_bytes: int = 0
    names: dict[str, int] = field(default_factory=dict)
    shards: list[ShardFile] = field(default_factory=list)
    filtered_by: dict[str, int] = field(default_factory=dict)

    def add(self, report: PieceReport) -> None:
        self.pieces += 1
        self.skipped += len(report.skipped)
        self.filtered += report.filtered.total()
        self.duplicates += report.duplicates
        self.first_skipped = self.first_skipped or next(map(str, report.skipped), None)
        for totals, more in ((self.names, report.names), (self.filtered_by, report.filtered)):
            for name, games in more.items():
                totals[name] = totals.get(name, 0) + games


@dataclass
class ShardRecipe:
    """Everything that decides the output. A run resumes only from a checkpoint with its own."""

    inputs: list[tuple[str, int, int]]  # The path, size and modification time of each file.
    choices: list[Any]  # The settings, as plain JSON.


@dataclass
class _ShardCheckpoint:
    format: int
    recipe: ShardRecipe | None
    tally: WorkDone


class _OpenShard(NamedTuple):
    file: IO[bytes]
    indexes: list[ShardIndex]


class ShardWriter:
    """Fills the staging folder of `out`. A run with no recipe, from a pipe, never resumes.

    When appending, the numbers of the shards and the skip list go on from the `earlier` ones.
    """

    def __init__(
        self, out: Path, recipe: ShardRecipe | None, suffix: str, earlier: list[ShardFile]
    ) -> None:
        self.folder = out / STAGING
        self._recipe, self._suffix, self._earlier = recipe, suffix, earlier
        self._open: dict[str, _OpenShard] = {}
        self._positions_open = 0
        self._saver = ThreadPoolExecutor(1)  # Waiting for the disk must not stall the workers.
        self._saving: Future[None] | None = None
        self.done = self._resumed() or WorkDone()
        kept = {_CHECKPOINT, SKIP_LIST, *_files_of(self.done.shards)} if self.done.pieces else ()
        self.folder.mkdir(exist_ok=True)
        for leftover in self.folder.iterdir():
            if leftover.name not in kept:
                leftover.unlink()
        self._skip_list = (self.folder / SKIP_LIST).open("ab")
        self._skip_list.truncate(self.done.skip_list_bytes)
        if earlier and not self.done.pieces and (out / SKIP_LIST).exists():
            self.done.skip_list_bytes = self._skip_list.write((out / SKIP_LIST).read_bytes())

    def _resumed(self) -> WorkDone | None:
        """Return the work of an interrupted run, if it had our recipe and its files are whole."""
        with suppress(DataError, OSError):
            saved = read_record(self.folder / _CHECKPOINT, _ShardCheckpoint, _CHECKPOINT_FORMAT)
            done = saved.tally
            intact = (self.folder / SKIP_LIST).stat().st_size >= done.skip_list_bytes and all(
                (path := self.folder / shard.name).stat().st_size == shard.bytes
                and len(read_index(index_path(path)).entries) == shard.games
                for shard in done.shards
            )
            if self._recipe and saved.recipe == self._recipe and intact:
                return done
        return None

    def add(self, parts: list[ShardPart], report: PieceReport) -> None:
        for split, part in zip(SPLITS, parts, strict=True):
            if len(part.index.entries):
                self._append(split, part)
        for game in report.skipped:
            line = json.dumps(game._asdict(), ensure_ascii=False) + "\n"
            self.done.skip_list_bytes += self._skip_list.write(line.encode())
        self.done.add(report)
        if self._positions_open >= SHARD_POSITIONS or self.done.pieces % _CHECKPOINT_PIECES == 0:
            self._checkpoint()

    def _append(self, split: str, part: ShardPart) -> None:
        if split not in self._open:
            shards = [*self._earlier, *self.done.shards]
            number = sum(shard.name.startswith(split) for shard in shards)
            path = self.folder / f"{split}-{number:05}{self._suffix}"
            self._open[split] = _OpenShard(path.open("wb"), [])
        self._open[split].file.write(memoryview(part.content))  # type: ignore[arg-type]
        self._open[split].indexes.append(part.index)
        positions = int(part.index.entries["plies"].sum())
        self._positions_open += positions
        self.done.positions += positions
        self.done.games += len(part.index.entries)

    def _checkpoint(self) -> None:
        """End the open shards, and start saving the state that a later run can resume from."""
        self._wait()
        indexes = {}
        for _, (file, parts) in sorted(self._open.items()):
            entries, clocks = map(np.concatenate, zip(*parts, strict=True))
            indexes[file] = index = index_bytes(ShardIndex(entries, clocks))
            sizes = len(entries), int(entries["plies"].sum()), file.tell()
            self.done.shards.append(ShardFile(Path(file.name).name, *sizes, checksum_of(index)))
        self._skip_list.flush()
        self._open, self._positions_open = {}, 0
        state = msgspec.to_builtins(_ShardCheckpoint(_CHECKPOINT_FORMAT, self._recipe, self.done))
        self._saving = self._saver.submit(self._save, indexes, state)

    def _save(self, indexes: dict[IO[bytes], bytes], state: object) -> None:
        for file, index in indexes.items():
            with file:
                file.flush()
                os.fsync(file.fileno())
                # The next shard then reuses this one's page cache, which costs far less than
                # fresh memory, and an archive does not push everything else out of the cache.
                if hasattr(os, "posix_fadvise"):
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            write_bytes(index_path(Path(file.name)), index)
        os.fsync(self._skip_list.fileno())
        write_json(self.folder / _CHECKPOINT, state)

    def _wait(self) -> None:
        if self._saving:
            self._saving.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """If the block succeeded, all its work is on disk. If it failed, its checkpoints are."""
        try:
            if not failure:
                self._checkpoint()
                self._wait()
        finally:
            self._saver.shutdown()
            for file in (self._skip_list, *(shard.file for shard in self._open.values())):
                with suppress(OSError):  # Whatever was not checkpointed is made again.
                    file.close()
            if not (self.folder / _CHECKPOINT).exists():
                discard(self.folder.parent)


def publish(out: Path) -> None:
    """Move a committed run, if there is one, into place. It is safe to stop and repeat this."""
    staging = out / STAGING
    if not (staging / MANIFEST).exists():
        return
    files = _files_of(read_manifest(staging).shards)
    for shard in shards_in(out):
        for path in (index_path(shard), shard):
            if path.name not in files:
                path.unlink(missing_ok=True)
    for name in (SKIP_LIST, *files, MANIFEST):
        if (staging / name).exists():
            replace(staging / name, out / name)
    discard(out)


def discard(out: Path) -> None:
    shutil.rmtree(out / STAGING, ignore_errors=True)


def _files_of(shards: list[ShardFile]) -> list[str]:
    return [name for shard in shards for name in (shard.name, index_path(Path(shard.name)).name)]
