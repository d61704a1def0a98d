"""Writing a Polyglot opening book from PGN, in bounded memory.

A book is a list of 16-byte entries, sorted by the Zobrist key of their position. The format is
that of book_format.html in Polyglot's documentation; `engine.book` reads it.
"""

import errno
import os
import sqlite3
import struct
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from chess.polyglot import POLYGLOT_RANDOM_ARRAY

from deeppurple.corpus.games import BLACK_WON, WHITE_WON, Games
from deeppurple.corpus.pgn.filters import Filters
from deeppurple.corpus.preprocess import preprocess
from deeppurple.corpus.shards.reader import SPLITS, list_shards, read_shard
from deeppurple.errors import DataError
from deeppurple.files import atomic
from deeppurple.games.bits import has, lowest, without_lowest
from deeppurple.games.chess.attacks import pawn_attacks
from deeppurple.games.chess.moves import play
from deeppurple.games.chess.position import Position, kind_at, load, white_pieces
from deeppurple.games.chess.squares import (
    KNIGHT,
    PAWN,
    WHITE,
    move_of,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.jit import helper, kernel

_ENTRY = struct.Struct(">QHH4x")  # A key, a move, a weight and a field that we leave empty.
_HEAVIEST = 0xFFFF
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_KEY_OFFSET = 1 << 63  # SQLite's integers are signed, and a book is in the order of unsigned keys.

_CREATE = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;
CREATE TABLE moves (key, move, points, games, PRIMARY KEY (key, move)) WITHOUT ROWID
"""
_COUNT = """
INSERT INTO moves VALUES (?, ?, ?, 1)
ON CONFLICT (key, move) DO UPDATE SET points = points + excluded.points, games = games + 1
"""
_SELECT = """
SELECT key, move, CASE WHEN :by_results THEN points ELSE games END AS weight FROM moves
WHERE games >= :min_games AND weight > 0 ORDER BY key, weight DESC, move
"""

_ZOBRIST = np.array(POLYGLOT_RANDOM_ARRAY, np.uint64).view(np.int64)
_CASTLING, _EN_PASSANT, _WHITE_TO_MOVE = 768, 772, 780  # Where their keys start.
_CASTLING_ROOKS = (7, 0, 63, 56)


def selected_games(files: Sequence[str | Path], filters: Filters, near: Path) -> Generator[Games]:
    """Yield the games that `preprocess` keeps. They pass through shards beside `near`."""
    with _scratch_folder(near) as folder:
        preprocess(files, Path(folder), filters=filters, valid_share=0, zstd=True)
        for split in SPLITS:
            for shard in list_shards(Path(folder), split):
                yield from read_shard(shard)


def write_book(
    source: Iterable[Games],
    out: Path,
    *,
    plies: int = 20,
    min_games: int = 3,
    by_results: bool = True,
) -> dict[str, int]:
    """Keep the moves of the first `plies` that were played `min_games` times.

    A move weighs 2 for each win and 1 for each draw if `by_results`, else 1 for each game.
    """
    counts = dict.fromkeys(("games", "positions", "moves"), 0)
    with (
        _scratch_folder(out) as folder,
        closing(sqlite3.connect(Path(folder, "moves.sqlite"))) as table,
        atomic(out) as unfinished,
        unfinished.open("wb") as book,
    ):
        table.executescript(_CREATE)
        for games in source:
            counts["games"] += len(games.results)
            rows = np.empty((np.minimum(np.diff(games.offsets), plies).sum(), 3), np.int64)
            rows = rows[: _fill_rows(games, plies, rows)]
            rows[:, 0] ^= -_KEY_OFFSET
            table.executemany(_COUNT, zip(*rows.T.tolist(), strict=True))
        kept = table.execute(_SELECT, {"by_results": by_results, "min_games": min_games})
        for key, group in groupby(kept, itemgetter(0)):
            moves = list(group)
            scale = max(moves[0][2], _HEAVIEST)  # The heaviest move must fit in 16 bits.
            for _, move, weight in moves:
                book.write(_ENTRY.pack(key + _KEY_OFFSET, move, weight * _HEAVIEST // scale or 1))
            counts["positions"] += 1
            counts["moves"] += len(moves)
        if not counts["moves"]:
            raise DataError(
                f"{out}: not written: no move of the {counts['games']:,} games was played "
                f"{min_games} times and has any weight; try --min-games 1 --weights games"
            )
    return counts


@contextmanager
def _scratch_folder(near: Path) -> Iterator[str]:
    """Yield a folder beside `near`, as the system's may be in memory. A full disk names `near`."""
    near.parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=f".{near.name}-", dir=near.parent) as folder:
            yield folder
    except sqlite3.OperationalError as error:
        raise DataError(f"{near}: cannot write: {error}") from error
    except (DataError, OSError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            raise DataError(f"{near}: cannot write: {os.strerror(cause.errno)}") from cause
        raise


@kernel
def _fill_rows(games: Games, plies: int, rows: np.ndarray) -> int:
    """Fill in a row for each move to learn: its position's key, itself and its half points."""
    filled = 0
    for game in range(len(games.results)):
        position, first = load(games.starts[game]), games.offsets[game]
        skipped = position.en_passant
        result = games.results[game]
        white_points = 2 if result == WHITE_WON else 0 if result == BLACK_WON else 1
        for at in range(first, min(first + plies, games.offsets[game + 1])):
            move = games.moves[at] + 0
            if games.learn[game] >> position.turn & 1:
                rows[filled, 0] = _zobrist_key(position, skipped)
                rows[filled, 1] = _polyglot_move(position, move)
                rows[filled, 2] = white_points if position.turn == WHITE else 2 - white_points
                filled += 1
            origin, target = origin_of(move), target_of(move)
            is_double_step = has(position.pawns, origin) and abs(target - origin) == 16
            skipped = 1 << (origin + target) // 2 if is_double_step else 0
            position = play(position, move)
    return filled


@helper
def _zobrist_key(position: Position, skipped: int) -> int:
    """`skipped` is the square that a pawn has just passed over, as a bitboard. Polyglot counts it
    whenever a pawn attacks it, even one that is pinned."""
    key = _ZOBRIST[_WHITE_TO_MOVE] if position.turn == WHITE else 0
    white, occupied = white_pieces(position), position.ours | position.theirs
    while occupied:
        square = lowest(occupied)
        piece = 2 * (kind_at(position, square) - PAWN) + has(white, square)
        key ^= _ZOBRIST[64 * piece + square]
        occupied = without_lowest(occupied)
    for right in range(4):
        key ^= _ZOBRIST[_CASTLING + right] * has(position.castling, _CASTLING_ROOKS[right])
    if pawn_attacks(position.pawns & position.ours, position.turn) & skipped:
        key ^= _ZOBRIST[_EN_PASSANT + lowest(skipped) % 8]
    return key


@helper
def _polyglot_move(position: Position, move: int) -> int:
    """Promotions count from the knight as 1, and a castling king takes its own rook."""
    origin, target = origin_of(move), target_of(move)
    if has(position.kings, origin) and abs(target - origin) == 2:
        target = origin + 3 if target > origin else origin - 4
    return move_of(origin, target, max(promotion_of(move) - KNIGHT + 1, 0))
