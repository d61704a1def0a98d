"""Turning PGN archives into shards.

Workers parse pieces of PGN. This process then drops duplicates and counts games, which needs the
games in order. Workers write the lines of those that remain, and this process adds them to shards.
"""

import json
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import zstandard

from deeppurple import places
from deeppurple.corpus.games import Games, SeenGames, chosen, fingerprints
from deeppurple.corpus.io.archives import find_archives, is_regular, label, texts
from deeppurple.corpus.pgn import players
from deeppurple.corpus.pgn.filters import NO_FILTERS, Filters
from deeppurple.corpus.pgn.pieces import pieces
from deeppurple.corpus.pgn.reader import (
    ParsedPiece,
    PieceReport,
    no_usable_game,
    parse,
    unless_all_bad,
)
from deeppurple.corpus.shards.index import IndexedGames, index_of, index_path, read_index
from deeppurple.corpus.shards.lines import write_lines
from deeppurple.corpus.shards.manifest import (
    MANIFEST,
    SKIP_LIST,
    STAGING,
    GameCounts,
    Manifest,
    ShardFile,
    read_manifest,
    shards_in,
)
from deeppurple.corpus.shards.reader import list_shards
from deeppurple.corpus.shards.writer import (
    ShardPart,
    ShardRecipe,
    ShardWriter,
    WorkDone,
    discard,
    publish,
)
from deeppurple.errors import DataError
from deeppurple.files import locked, write_json
from deeppurple.workers import Workers, start_workers

__all__ = ["Filters", "PreprocessProgress", "PreprocessSummary", "preprocess"]

log = logging.getLogger(__name__)

MAX_THREADS = 12  # More would only wait for the disk, and each holds some 25 MB.
_ZSTD_LEVEL = 1

# These give the warning about disk space. They were measured on master games.
_PGN_PER_PACKED_BYTE = 3.5
_SHARD_BYTES_PER_PGN_BYTE = 8.7
_SHARD_BYTES_PER_GAME = 5800
_ZSTD_SHRINKS_BY = 5


@dataclass(frozen=True, kw_only=True)
class PreprocessSummary(GameCounts):
    folder: Path
    earlier_games: int  # The games that were there before an append. No other count has them.


class PreprocessProgress(NamedTuple):
    bytes_read: int
    total_bytes: int | None  # It is unknown for a pipe.
    games: int


@dataclass(frozen=True)
class _PreprocessJob:
    paths: list[Path]
    out: Path
    filters: Filters
    valid_share: float
    zstd: bool
    progress: Callable[[PreprocessProgress], None] | None
    earlier: Manifest | None = None  # It describes the shards that this run appends to.
    protected: Manifest | None = None  # It describes shards that may only be written again.

    @property
    def earlier_shards(self) -> list[ShardFile]:
        return self.earlier.shards if self.earlier else []

    @property
    def total_bytes(self) -> int | None:
        if all(map(is_regular, self.paths)):
            return sum(path.stat().st_size for path in self.paths)
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """The settings as a manifest stores them, with lists for tuples."""
        filters = {name: value for name, value in asdict(self.filters).items() if value}
        return {"filters": json.loads(json.dumps(filters)), "valid_share": self.valid_share}

    def recipe(self, namesakes: frozenset[str]) -> ShardRecipe | None:
        if self.total_bytes is None:
            return None
        inputs = [(ascii(p.resolve()), p.stat().st_size, p.stat().st_mtime_ns) for p in self.paths]
        earlier = msgspec.to_builtins(self.earlier_shards)
        return ShardRecipe(inputs, [self.settings, self.zstd, sorted(namesakes), *earlier])


def preprocess(
    files: Sequence[str | Path],
    out: Path = places.SHARDS,
    *,
    filters: Filters = NO_FILTERS,
    valid_share: float = 0.02,
    workers: int | None = None,
    zstd: bool = False,
    ray: str | None = None,
    progress: Callable[[PreprocessProgress], None] | None = None,
    append: bool = False,
    overwrite: bool = False,
) -> PreprocessSummary:
    """Write the games of `files` as shards in `out`.

    If `out` holds other shards, this raises DataError. With `append` it adds the games that they
    lack, and with `overwrite` it replaces them once the new ones are whole.
    The output does not depend on `workers` or `ray`. After a crash, the same call resumes.
    """
    if not 0 <= valid_share <= 1:
        raise DataError(f"the validation share must be from 0 to 1, not {valid_share}")
    if append and overwrite:
        raise DataError("choose either --append or --overwrite")
    job = _PreprocessJob(find_archives(files), Path(out), filters, valid_share, zstd, progress)
    count = workers if ray else min(workers or places.usable_cores(), MAX_THREADS)
    try:
        with locked(job.out), start_workers(count, ray=ray, threads=True) as pool:
            publish(job.out)  # An interrupted run may have committed its output.
            if _holds_our_shards(job.out) and not overwrite:
                job = _appending(job) if append else _repeating(job)
            _warn_if_short_of_space(job)
            return _run(job, pool)
    except OSError as error:
        cause = f"cannot write: {error.strerror or error}"
        raise DataError(f"{job.out}: {cause}; the same command will resume") from error


def _holds_our_shards(out: Path) -> bool:
    """Raise DataError if another tool made files there that have the names of ours."""
    shards = shards_in(out)
    if any(index_path(shard).exists() for shard in shards):
        return True
    for path in (*shards, out / MANIFEST, out / SKIP_LIST):
        if path.exists():
            raise DataError(f"{path}: preprocess would replace this; choose another --out")
    return False


def _appending(job: _PreprocessJob) -> _PreprocessJob:
    """Keep the earlier validation share, so that equal games stay on one side of the split."""
    earlier = read_manifest(job.out)
    list_shards(job.out, "train")  # This checks that none is missing or cut short.
    if (share := earlier.valid_share) != job.valid_share:
        log.warning(f"Keeping the validation share of the shards in {job.out}, {share}.")
    if earlier.filters != job.settings["filters"]:
        log.warning(f"The games in {job.out} had other filters: {earlier.filters or 'none'}.")
    return replace(job, earlier=earlier, valid_share=share)


def _repeating(job: _PreprocessJob) -> _PreprocessJob:
    """Allow only the command that made the shards. `_finish` checks that it gave the same games."""
    try:
        old = read_manifest(job.out)
    except DataError as error:
        raise DataError(f"{error}; add --overwrite to replace the shards") from None
    same_settings = job.settings == {"filters": old.filters, "valid_share": old.valid_share}
    if not same_settings or old.inputs != [*map(label, job.paths)] or job.total_bytes is None:
        raise _would_replace(job.out, old)
    return replace(job, protected=old)


def _would_replace(out: Path, old: Manifest) -> DataError:
    return DataError(
        f"{out}: already holds {old.games:,} games from other files or settings; add --append to "
        "keep them or --overwrite to replace them, or choose another --out"
    )


def _run(
    job: _PreprocessJob, pool: Workers, namesakes: frozenset[str] = frozenset()
) -> PreprocessSummary:
    """Read the input once, and again if some spellings of the player may be someone else."""
    suffix = ".txt.zst" if job.zstd else ".txt"
    with ShardWriter(job.out, job.recipe(namesakes), suffix, job.earlier_shards) as writer:
        _fill(writer, job, pool, namesakes)
    done, player = writer.done, job.filters.player
    if not (player and done.names):
        return _finish(job, done, {})
    if not namesakes and (doubtful := players.doubtful(player, done.names)):
        names = players.listed({name: done.names[name] for name in sorted(doubtful)})
        if job.total_bytes is not None:
            log.warning(f"Leaving out {names}, which may be someone else.")
            return _run(job, pool, doubtful)
        log.warning(f"A pipe cannot be read again to leave out {names}, which may be someone else.")
    try:
        spellings = players.spellings_of(player, done.names, namesakes)
    except DataError:
        discard(job.out)
        raise
    return _finish(job, done, spellings)


def _fill(
    writer: ShardWriter, job: _PreprocessJob, pool: Workers, namesakes: frozenset[str]
) -> None:
    done, total_bytes = writer.done, job.total_bytes
    if done.pieces:
        log.info(f"Resuming after {done.games:,} games.")
    to_do = islice(pieces(texts(job.paths)), done.pieces, None)
    parser = partial(parse, filters=job.filters, namesakes=namesakes)
    stream = unless_all_bad(pool.map(parser, to_do))
    earlier = [job.out / shard.name for shard in job.earlier_shards]
    if job.filters.no_duplicates:
        seen = SeenGames()
        for path in (*earlier, *(writer.folder / shard.name for shard in done.shards)):
            seen.add(read_index(index_path(path)).entries["fingerprint"])
        stream = _only_new(stream, lambda games: seen.add(fingerprints(games)))
    elif earlier:
        stream = _only_new(stream, IndexedGames(earlier).lacks)
    if job.filters.max_games:
        stream = _first_games(stream, job.filters.max_games - done.games)
    for parts, report in pool.map(partial(_render, job.valid_share, job.zstd), stream):
        writer.add(parts, report)
        if job.progress:
            job.progress(PreprocessProgress(report.bytes_read, total_bytes, done.games))


def _only_new(
    stream: Iterable[ParsedPiece], is_new: Callable[[Games], np.ndarray]
) -> Iterator[ParsedPiece]:
    for games, report in stream:
        new = is_new(games)
        yield ParsedPiece(chosen(games, new), report._replace(duplicates=int((~new).sum())))


def _first_games(stream: Iterator[ParsedPiece], wanted: int) -> Iterator[ParsedPiece]:
    while wanted > 0 and (parsed := next(stream, None)):
        games, report = parsed
        yield ParsedPiece(chosen(games, np.arange(len(games.results)) < wanted), report)
        wanted -= len(games.results)


def _render(
    valid_share: float, zstd: bool, parsed: ParsedPiece
) -> tuple[list[ShardPart], PieceReport]:
    """Write the lines of a piece's games, for each of the two splits."""
    games = Games(*map(np.array, parsed.games))  # Ray's are read-only, which would compile anew.
    is_valid = fingerprints(games) % (1 << 32) < valid_share * (1 << 32)
    parts = []
    for keep in (~is_valid, is_valid):
        split = chosen(games, keep)
        text = write_lines(split)
        compressor = zstandard.ZstdCompressor(_ZSTD_LEVEL, write_checksum=True)
        parts.append(ShardPart(compressor.compress(text.data) if zstd else text, index_of(split)))
    return parts, parsed.report


def _finish(job: _PreprocessJob, done: WorkDone, spellings: dict[str, int]) -> PreprocessSummary:
    """Commit the run and move it into place, unless it has nothing new or would lose games."""
    if not done.games:
        discard(job.out)
        if not (job.earlier and done.duplicates):
            raise no_usable_game(job.paths, done.skipped, done.first_skipped, done.filtered_by)
    if job.protected and not _same_games(job.out, job.protected.shards, done.shards):
        discard(job.out)
        raise _would_replace(job.out, job.protected)
    for name in job.filters.exclude_players:
        if not players.excluded_spellings((name,), done.names):
            log.warning(f"No player is named {name!r}{players.suggestions(name, done.names)}")
    valid = [shard for shard in done.shards if shard.name.startswith("valid")]
    counts = GameCounts(
        games=done.games,
        positions=done.positions,
        skipped=done.skipped,
        filtered=done.filtered,
        filtered_by=dict(sorted(done.filtered_by.items())),
        duplicates=done.duplicates,
        valid_games=sum(shard.games for shard in valid),
        valid_positions=sum(shard.positions for shard in valid),
        spellings=spellings,
        excluded=players.excluded_spellings(job.filters.exclude_players, done.names),
    )
    if done.games:
        inputs = [*map(label, job.paths)]
        new = Manifest(**vars(counts), **job.settings, inputs=inputs, shards=done.shards)
        whole = job.earlier.followed_by(new) if job.earlier else new
        write_json(job.out / STAGING / MANIFEST, whole)
        publish(job.out)
    earlier_games = job.earlier.games if job.earlier else 0
    return PreprocessSummary(**vars(counts), folder=job.out, earlier_games=earlier_games)


def _same_games(out: Path, old: list[ShardFile], new: list[ShardFile]) -> bool:
    """Compare by moves, as another version may have read other facts from the same tags."""

    def games_in(folder: Path, shards: list[ShardFile]) -> bytes:
        names = sorted(shard.name for shard in shards)
        indexes = (read_index(index_path(folder / name)) for name in names)
        return b"".join(index.entries["fingerprint"].tobytes() for index in indexes)

    return old == new or games_in(out, old) == games_in(out / STAGING, new)


def _warn_if_short_of_space(job: _PreprocessJob) -> None:
    needed = _SHARD_BYTES_PER_PGN_BYTE * sum(map(_pgn_bytes, filter(is_regular, job.paths)))
    if job.filters.max_games:
        needed = min(needed, _SHARD_BYTES_PER_GAME * job.filters.max_games)
    needed /= _ZSTD_SHRINKS_BY if job.zstd else 1
    if needed > (free := shutil.disk_usage(job.out).free) and not job.filters.player:
        advice = "try --max-games" if job.zstd else "--zstd takes a fifth of that"
        log.warning(
            f"The shards may take {needed / 1e9:.1f} GB, but {job.out} has {free / 1e9:.1f} GB "
            f"free: {advice}."
        )


def _pgn_bytes(path: Path) -> float:
    is_packed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip")
    return path.stat().st_size * (_PGN_PER_PACKED_BYTE if is_packed else 1)
