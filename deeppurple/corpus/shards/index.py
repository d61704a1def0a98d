"""The index beside a shard. It holds what the lines cannot carry, and enough to notice damage."""

import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeppurple.corpus.games import FACTS, LEARN_BOTH, Games, fingerprints
from deeppurple.corpus.migrations import INDEX_ENTRY_1, widened
from deeppurple.errors import DataError
from deeppurple.files import check_format

FORMAT = 2
ENTRY = np.dtype([*INDEX_ENTRY_1.descr, ("facts", FACTS), ("has_clocks", "?")])
_ENTRIES = {1: INDEX_ENTRY_1, 2: ENTRY}
_CLOCK = np.dtype("<u4")

_MAGIC = b"DPINDEX\n"
_HEADER = struct.Struct("<8sIII")  # Magic, format, games, CRC-32 of the rest.
HEADER_BYTES = _HEADER.size
_MAX_BYTES = 128 << 20


class ShardIndex(NamedTuple):
    entries: np.ndarray  # (G,) ENTRY
    clocks: np.ndarray  # One for each ply of the games that have clocks.

    def clocks_of(self, first: int, stop: int) -> np.ndarray:
        """Return a clock for every ply of the games from `first` up to `stop`, or 0 for none."""
        before, games = self.entries[:first], self.entries[first:stop]
        known = np.repeat(games["has_clocks"], games["plies"])
        clocks = np.zeros(len(known), np.uint32)
        clocks[known] = self.clocks[before["plies"][before["has_clocks"]].sum() :][: known.sum()]
        return clocks


def index_path(shard: Path) -> Path:
    return shard.with_name(shard.name.partition(".")[0] + ".idx")


def index_of(games: Games) -> ShardIndex:
    entries = np.empty(len(games.results), ENTRY)
    entries["fingerprint"], entries["plies"] = fingerprints(games), np.diff(games.offsets)
    entries["result"], entries["learn"], entries["facts"] = games.results, games.learn, games.facts
    entries["has_clocks"] = np.maximum.reduceat(games.clocks, games.offsets[:-1])
    return ShardIndex(entries, games.clocks[np.repeat(entries["has_clocks"], entries["plies"])])


def index_bytes(index: ShardIndex) -> bytes:
    body = index.entries.tobytes() + index.clocks.astype(_CLOCK).tobytes()
    return _HEADER.pack(_MAGIC, FORMAT, len(index.entries), zlib.crc32(body)) + body


def checksum_of(index: bytes) -> int | None:
    """Return the checksum that the header of an index states, if the header is whole."""
    return int(_HEADER.unpack_from(index)[-1]) if len(index) >= HEADER_BYTES else None


def read_index(path: Path) -> ShardIndex:
    """Read an index of any format. The facts that an older one lacks are zero, for unknown."""
    with path.open("rb") as stream:
        header, body = stream.read(_HEADER.size), stream.read(min(path.stat().st_size, _MAX_BYTES))
    if len(header) < _HEADER.size or not header.startswith(_MAGIC):
        raise DataError(f"{path}: truncated or corrupt: not the index of a shard")
    _, version, games, checksum = _HEADER.unpack(header)
    check_format(path, max(version, 1), FORMAT)
    damaged = DataError(f"{path}: truncated or corrupt: its size or checksum is wrong")
    layout = _ENTRIES.get(version)
    if layout is None or len(body) < games * layout.itemsize or zlib.crc32(body) != checksum:
        raise damaged
    stored = np.frombuffer(body, layout, games)
    entries = widened(stored, ENTRY)
    clocks = int(entries["plies"][entries["has_clocks"]].sum())
    if len(body) != stored.nbytes + clocks * _CLOCK.itemsize:
        raise damaged
    if not np.all(
        (entries["plies"] > 0) & (entries["learn"] > 0) & (entries["learn"] <= LEARN_BOTH)
    ):
        raise DataError(f"{path}: corrupt: it lists a game with nothing to learn")
    return ShardIndex(entries, np.frombuffer(body[stored.nbytes :], _CLOCK))


class IndexedGames:
    """The games of some shards, at 8 bytes each, so that an append adds only the others.

    Short games recur, so a game is known by its result, ratings and year as well as its moves.
    """

    def __init__(self, shards: list[Path]) -> None:
        keys = [_keys(read_index(index_path(shard)).entries) for shard in shards]
        self._keys = np.sort(np.concatenate(keys))

    def lacks(self, games: Games) -> np.ndarray:
        entries = index_of(games).entries
        found = self._has(_keys(entries))
        entries["facts"] = 0  # That is how an index of format 1 knows them.
        return ~(found | self._has(_keys(entries)))

    def _has(self, keys: np.ndarray) -> np.ndarray:
        return self._keys.take(self._keys.searchsorted(keys), mode="clip") == keys


def _keys(entries: np.ndarray) -> np.ndarray:
    facts = entries["facts"]
    outcome = entries["result"] << 2 | entries["learn"]
    columns = np.stack([facts["white_rating"], facts["black_rating"], facts["year"], outcome], 1)
    return entries["fingerprint"] ^ columns.astype(np.uint16).view(np.int64)[:, 0]
