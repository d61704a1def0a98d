"""The HDF5 cache of packed positions that lies beside a folder's shards."""

import hashlib
import logging
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np

from deeppurple.corpus.dataset.records import RECORD, TEACHES_MOVE, TEACHES_RESULT, records_of
from deeppurple.corpus.games import Games
from deeppurple.corpus.migrations import widened
from deeppurple.corpus.shards.reader import SPLITS, describe_shards, list_shards, read_shard
from deeppurple.errors import DataError
from deeppurple.files import atomic, check_format, locked

CACHE_FORMAT = 2
CACHE_NAME = "positions.h5"
CHUNK = 4096
_ONE_GAME_IN = 50  # Held out for validation, where the shards hold none out.
_COUNTS = {TEACHES_MOVE: "moves", TEACHES_RESULT: "results"}

log = logging.getLogger(__name__)


class Split:
    """The records of one split, read a chunk at a time."""

    def __init__(self, dataset: h5py.Dataset, path: Path) -> None:
        self._dataset, self._length = dataset, len(dataset)
        self._layout, self._stored_type = dataset.dtype, dataset.id.get_type()
        self.path = path
        self.chunks = -(-self._length // CHUNK)
        self.counts = {flag: int(dataset.attrs[name]) for flag, name in _COUNTS.items()}
        self.rated = int(dataset.attrs.get("rated", 0))  # Records that have the mover's rating.

    def chunk(self, index: int) -> np.ndarray:
        """Slicing the dataset takes twice as long, since it describes a record to HDF5 anew."""
        rows = np.empty(min(CHUNK, self._length - index * CHUNK), self._layout)
        stored = self._dataset.id.get_space()
        stored.select_hyperslab((index * CHUNK,), rows.shape)
        try:
            self._dataset.id.read(
                h5py.h5s.create_simple(rows.shape), stored, rows, self._stored_type
            )
        except OSError as cause:
            raise DataError(f"{self.path}: chunk {index} is corrupt; delete the file") from cause
        return widened(rows, RECORD)


@contextmanager
def open_cache(folder: Path) -> Iterator[dict[str, Split]]:
    """Open both splits of the shards in `folder`, and first build a missing or stale cache."""
    path = folder / CACHE_NAME
    list_shards(folder, "train")  # Refuse a folder without shards before writing into it.
    if not _is_current(path):
        with locked(folder, wait=True):
            if not _is_current(path, quiet=True):
                log.info("Caching the positions of %s", folder)
                write_cache(path, _records_of_shards(folder), _fingerprint(folder))
    with h5py.File(path, "r", locking=False) as cache:
        yield {split: Split(cache[split], path) for split in SPLITS}


class _GrowingSplit:
    """One split of a cache that is being written."""

    def __init__(self, cache: h5py.File, name: str) -> None:
        self._dataset = cache.create_dataset(
            name, (0,), RECORD, maxshape=(None,), chunks=(CHUNK,), fletcher32=True
        )
        self._length, self._stored_type = 0, self._dataset.id.get_type()
        self._counts = dict.fromkeys([*_COUNTS.values(), "rated"], 0)

    def extend(self, records: np.ndarray) -> None:
        """As in reading, HDF5's own calls spare it a description of the record each time."""
        start, self._length = self._length, self._length + len(records)
        self._dataset.id.set_extent((self._length,))
        stored = self._dataset.id.get_space()
        stored.select_hyperslab((start,), records.shape)
        given = np.ascontiguousarray(records, RECORD)
        self._dataset.id.write(
            h5py.h5s.create_simple(given.shape), stored, given, self._stored_type
        )
        for flag, name in _COUNTS.items():
            self._counts[name] += int(np.count_nonzero(records["flags"] & flag))
        self._counts["rated"] += int(np.count_nonzero(records["rating"]))

    def finish(self) -> None:
        self._dataset.attrs.update(self._counts)


def write_cache(path: Path, blocks: Iterable[tuple[str, np.ndarray]], fingerprint: str) -> None:
    """Another thread writes each block of records while this one makes the next."""
    with atomic(path) as scratch, _new_hdf5(scratch) as cache, ThreadPoolExecutor(1) as writer:
        cache.attrs.update(format=CACHE_FORMAT, shards=np.bytes_(fingerprint))
        splits = {name: _GrowingSplit(cache, name) for name in SPLITS}
        writing: deque[Future[None]] = deque()
        for name, records in blocks:
            writing.append(writer.submit(splits[name].extend, records))
            if len(writing) > 1:
                writing.popleft().result()
        writing.extend(writer.submit(split.finish) for split in splits.values())
        for written in writing:
            written.result()


@contextmanager
def _new_hdf5(path: Path) -> Iterator[h5py.File]:
    """With no chunk cache, a full disk fails the write itself, and not the closing too late."""
    file = h5py.File(path, "w", libver="v110", rdcc_nbytes=0, locking=False)
    try:
        yield file
        file.close()
    except RuntimeError as cause:
        raise OSError(str(cause)) from cause
    finally:
        with suppress(OSError, RuntimeError):
            file.close()


def _is_current(path: Path, quiet: bool = False) -> bool:
    if not path.exists():
        return False
    try:
        with h5py.File(path, "r", locking=False) as cache:
            check_format(path, int(cache.attrs["format"]), CACHE_FORMAT)
            built_from = cache.attrs["shards"].decode()
            _, valid = (Split(cache[split], path) for split in SPLITS)
    except (OSError, KeyError, RuntimeError) as cause:
        if not quiet:
            log.warning("%s: damaged, so it will be rebuilt: %s", path, cause)
        return False
    if valid.chunks and _wants_none_held_out(path.parent):  # Version 1.0 held some out anyway.
        return False
    return built_from == _fingerprint(path.parent)


def _fingerprint(folder: Path) -> str:
    """Return a hash that changes when a shard, or a file that shares its name, does."""
    stems = {shard.name.split(".")[0] for split in SPLITS for shard in list_shards(folder, split)}
    files = sorted(path for path in folder.iterdir() if path.name.split(".")[0] in stems)
    facts = [
        (path.name, path.stat().st_size, path.stat().st_mtime_ns)
        for path in files
        if path.name != CACHE_NAME
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _records_of_shards(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    already_split = bool(list_shards(folder, "valid")) or _wants_none_held_out(folder)
    for split in SPLITS:
        for shard in list_shards(folder, split):
            for games in read_shard(shard):
                records = records_of(games)
                if already_split:
                    yield split, records
                else:
                    held_out = _held_out(games)
                    yield from (("train", records[~held_out]), ("valid", records[held_out]))


def _wants_none_held_out(folder: Path) -> bool:
    return describe_shards(folder).get("valid_share") == 0


def _held_out(games: Games) -> np.ndarray:
    hashes = [
        zlib.crc32(games.moves[start:end].tobytes()) for start, end in pairwise(games.offsets)
    ]
    return np.repeat(np.array(hashes) % _ONE_GAME_IN == 0, np.diff(games.offsets))
