"""Reading a folder of shards, whether `preprocess` or another tool wrote it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.games import Games, bare_games, offsets_of
from deeppurple.corpus.io.lines import whole_lines
from deeppurple.corpus.limits import MAX_PLIES, MAX_SHARD_LINE_BYTES
from deeppurple.corpus.shards.index import (
    HEADER_BYTES,
    ShardIndex,
    checksum_of,
    index_of,
    index_path,
    read_index,
)
from deeppurple.corpus.shards.lines import FOLLOWS, UNRELATED, Plies, read_lines
from deeppurple.corpus.shards.manifest import FORMAT, MANIFEST, STAGING, ShardFile
from deeppurple.errors import DataError
from deeppurple.files import as_record, read_json
from deeppurple.games.chess.position import POSITION_SIZE

SPLITS = ("train", "valid")

_FOREIGN_NAME = re.compile(r"[^.].*\.txt(\.(gz|bz2|xz|zst))?", re.IGNORECASE)


def describe_shards(folder: Path) -> dict[str, Any]:
    """Return the folder's manifest as the JSON that a net's card keeps, or {} if it has none."""
    if not (folder / MANIFEST).exists():
        return {}
    return read_json(folder / MANIFEST, FORMAT)


def list_shards(folder: Path, split: str) -> list[Path]:
    """Return the shards of "train" or "valid", in order. One of the two may have none."""
    if split not in SPLITS:
        raise ValueError(f"unknown split {split!r}")
    if not folder.is_dir():
        raise DataError(f"{folder}: no such folder; make it with `deeppurple preprocess`")
    half_moved = (folder / STAGING / MANIFEST).exists()
    manifest = {} if half_moved else describe_shards(folder)
    if half_moved or (not manifest and (folder / STAGING).exists()):
        raise DataError(f"{folder}: preprocess has not finished here; run it again to resume")
    splits = _listed(folder, manifest) if "shards" in manifest else _found(folder)
    if not any(splits.values()):
        raise DataError(f"{folder}: holds no shards; make them with `deeppurple preprocess`")
    return splits[split]


def _listed(folder: Path, manifest: dict[str, Any]) -> dict[str, list[Path]]:
    shards = as_record(folder / MANIFEST, manifest["shards"], list[ShardFile])
    for shard in shards:
        _check_as_listed(folder / shard.name, shard)
    names = [shard.name for shard in shards]
    return {split: [folder / name for name in names if name.startswith(split)] for split in SPLITS}


def _check_as_listed(path: Path, listed: ShardFile) -> None:
    """Make the quick checks. Reading a shard checks its whole index, and every line against it."""
    advice = "run preprocess again, with --overwrite"
    for file in (path, index := index_path(path)):
        if not file.is_file():
            raise DataError(f"{file}: missing, though the manifest lists it")
    if (size := path.stat().st_size) != listed.bytes:
        cause = f"truncated or changed: it has {size} bytes, but the manifest says {listed.bytes}"
        raise DataError(f"{path}: {cause}; {advice}")
    with index.open("rb") as stream:
        if checksum_of(stream.read(HEADER_BYTES)) != listed.checksum:
            cause = "corrupt, or from another run: its checksum is not the manifest's"
            raise DataError(f"{index}: {cause}; {advice}")


def _found(folder: Path) -> dict[str, list[Path]]:
    files = sorted(f for f in folder.iterdir() if _FOREIGN_NAME.fullmatch(f.name) and f.is_file())
    train, valid = ([f for f in files if f.name.startswith((f"{s}-", f"{s}."))] for s in SPLITS)
    return {"train": train or [file for file in files if file not in valid], "valid": valid}


def read_shard(path: Path) -> Iterator[Games]:
    """Yield a shard's games, a few hundred at a time. Every line is checked."""
    if index_path(path).exists():
        return _indexed_games(path, read_index(index_path(path)))
    return _inferred_games(path)


def _indexed_games(path: Path, index: ShardIndex) -> Iterator[Games]:
    offsets = offsets_of(index.entries["plies"])
    held, done = Plies.empty(0), 0
    for plies in _plies(path):
        held = _followed_by(held, plies)
        whole = int(offsets.searchsorted(offsets[done] + len(held.moves), "right")) - 1
        if whole > done:
            bounds = offsets[done : whole + 1] - offsets[done]
            entries = index.entries[done:whole]
            games = _games(held, bounds)._replace(
                learn=entries["learn"].copy(),
                facts=entries["facts"].copy(),
                clocks=index.clocks_of(done, whole),
            )
            _check_against_index(path, held, games, entries)
            yield games
            held, done = _from(held, bounds[-1]), whole
        if done == len(index.entries) and len(held.moves):
            raise DataError(f"{path}, line {held.lines[0]}: corrupt: its index ends sooner")
    if done < len(index.entries):
        found = offsets[done] + len(held.moves)
        raise DataError(f"{path}: truncated: it has {found:,} of its {offsets[-1]:,} lines")


def _check_against_index(path: Path, plies: Plies, games: Games, entries: np.ndarray) -> None:
    firsts = games.offsets[:-1]
    breaks = ((plies.links != FOLLOWS) | _result_changes(plies))[: games.offsets[-1]]
    breaks[firsts] = False
    if breaks.any():
        line = plies.lines[breaks.argmax()]
        raise DataError(f"{path}, line {line}: corrupt: it does not follow from the line before")
    if (differs := index_of(games).entries != entries).any():
        line = plies.lines[firsts[differs.argmax()]]
        raise DataError(f"{path}, line {line}: corrupt: this is not the game that the index lists")


def _inferred_games(path: Path) -> Iterator[Games]:
    """A game ends where the next position does not follow from the move, or the result changes."""
    held = Plies.empty(0)
    for plies in _plies(path):
        held = _followed_by(held, plies)
        breaks = (held.links == UNRELATED) | _result_changes(held)
        breaks[0] = True
        firsts = np.flatnonzero(breaks)
        lengths = np.diff(firsts, append=len(breaks))
        if lengths.max() > MAX_PLIES:
            line = held.lines[firsts[lengths.argmax()]]
            raise DataError(f"{path}, line {line}: a game of more than {MAX_PLIES:,} plies")
        if len(firsts) > 1:
            yield _games(held, firsts)
            held = _from(held, firsts[-1])
    if len(held.moves):
        yield _games(held, np.array([0, len(held.moves)]))


def _plies(path: Path) -> Iterator[Plies]:
    expected = np.zeros(POSITION_SIZE, np.int64)
    line = 1
    for text in whole_lines(path, MAX_SHARD_LINE_BYTES):
        plies, line, cause = read_lines(text, line, expected)
        if cause:
            raise DataError(f"{path}, line {line}: {cause}")
        if len(plies.moves):
            yield plies


def _games(plies: Plies, offsets: np.ndarray) -> Games:
    firsts = offsets[:-1]
    moves = plies.moves[: offsets[-1]]
    return bare_games(plies.positions[firsts], offsets, moves, plies.results[firsts])


def _result_changes(plies: Plies) -> np.ndarray:
    return np.diff(plies.results, prepend=plies.results[:1]) != 0


def _followed_by(first: Plies, second: Plies) -> Plies:
    return Plies(*map(np.concatenate, zip(first, second, strict=True)))


def _from(plies: Plies, start: int) -> Plies:
    return Plies(*(column[start:] for column in plies))
