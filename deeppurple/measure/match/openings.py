"""Where games start: in a book, in a random ending, or after moves drawn from the policy."""

import hashlib
import logging
import random
import re
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import chess
import numpy as np

from deeppurple.corpus.io.lines import at_line, numbered_lines
from deeppurple.corpus.pgn.games import Skipped, each_entry
from deeppurple.engine.book import Book
from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.games.chess.boards import check_playable
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.inference.model import FAST, Model, checksum, open_model
from deeppurple.measure.match.runner import distinct_openings
from deeppurple.measure.puzzles.epd import read_epd

MAX_OPENINGS = 20_000  # The rest of a book is not read.
BOOK_PLIES = 16

_POLYGLOT_DRAWS = 2_000
_SAMPLED_PLIES = 8
_PLAUSIBLE = 0.15  # A move is drawn only if it has this share of the likeliest move's chance.
_TRIES_FOR_A_LEGAL_ONE = 10_000

_log = logging.getLogger(__name__)


class Openings(NamedTuple):
    identity: str  # With the seed, this decides the boards.
    boards: Iterator[chess.Board]


def choose(book: Path | None, ending: str | None, seed: int) -> Openings:
    """Return the openings of a match. No position comes twice."""
    if ending:
        return from_material(ending, seed)
    if not book:
        return from_policy(seed)
    identity, boards = from_book(book, seed)
    return Openings(identity, _extended(book, boards, seed))


def from_book(path: Path, seed: int) -> Openings:
    """Read PGN, a FEN or EPD on each line, or a Polyglot book, and shuffle its positions."""
    if path.suffix.lower() == ".bin":
        return _from_polyglot(path, seed)
    _, first = next(numbered_lines(path), (0, "")) if path.suffix.lower() != ".pgn" else (0, "")
    is_epd = re.match(r"\s*(\w+/){7}", first) or path.suffix.lower() in (".epd", ".fen")
    boards = [
        board for board in (_epd_book if is_epd else _pgn_book)(path) if not outcome_of(board)
    ]
    if not boards:
        raise DataError(f"{path}: holds no position to play on from")
    identity = f"book {_digest(boards)}"
    random.Random(seed).shuffle(boards)
    return Openings(identity, iter(boards))


def from_policy(seed: int) -> Openings:
    model, chooser = open_model(FAST), random.Random(seed)
    boards = distinct_openings(
        lambda _: _played_on(chess.Board(), _SAMPLED_PLIES, model, chooser), chess.Board.epd
    )
    return Openings(f"policy {checksum(model.policy.folder)}", boards)


def from_material(ending: str, seed: int) -> Openings:
    """Scatter pieces such as KQ-K at random, with White to move and nothing to capture."""
    if not (sides := re.fullmatch(r"(K[QRBNP]{0,7})[-V]?(K[QRBNP]{0,7})", ending.upper())):
        raise DeepPurpleError(f"an ending is written like KQ-K or KRP-KR, not {ending!r}")
    pieces, chooser = sides[1] + sides[2].lower(), random.Random(seed)
    _scattered(pieces, random.Random(seed))  # An impossible ending is refused now, not in play.
    boards = distinct_openings(lambda _: _scattered(pieces, chooser), chess.Board.epd)
    return Openings(f"ending {pieces}", boards)


def _extended(path: Path, book: Iterable[chess.Board], seed: int) -> Iterator[chess.Board]:
    """Yield each position of a book once, and then new ones a few plausible moves further on."""
    boards: dict[str, chess.Board] = {}
    for board in book:
        if boards.setdefault(board.epd(), board) is board:
            yield board
    _log.info(f"{path}: all its openings are used, so the next ones go a few moves further.")
    model, chooser, turns = open_model(FAST), random.Random(seed), cycle(boards.values())
    yield from distinct_openings(
        lambda failures: _played_on(next(turns).copy(), 2 + 2 * failures, model, chooser),
        chess.Board.epd,
        seen=boards.values(),
    )


def _from_polyglot(path: Path, seed: int) -> Openings:
    """Draw many lines by the weights of their moves, and keep the different ones."""
    lines, chooser = {}, np.random.default_rng(seed)
    with Book(path) as book:
        if not book.moves(chess.Board()):
            raise DataError(f"{path}: holds no move for the starting position")
        for _ in range(_POLYGLOT_DRAWS):
            board = chess.Board()
            while board.ply() < BOOK_PLIES and (move := book.choose(board, chooser)):
                board.push(move)
            if outcome_of(board):
                board.pop()
            lines[board.epd()] = board
    return Openings(f"book {_digest(lines.values())}", iter(lines.values()))


def _digest(boards: Iterable[chess.Board]) -> str:
    return hashlib.sha256("".join(board.fen() for board in boards).encode()).hexdigest()[:12]


def _epd_book(path: Path) -> Iterator[chess.Board]:
    for number, line in islice(numbered_lines(path), MAX_OPENINGS):
        with at_line(path, number):
            board = read_epd(line).board
        yield board


def _pgn_book(path: Path) -> Iterator[chess.Board]:
    skipped, kept = [], 0
    for entry in each_entry(path, partial=True):
        if isinstance(entry, Skipped):
            skipped.append(entry)
            continue
        board = entry.board()
        for move in islice(entry.moves(), BOOK_PLIES):
            board.push(move)
        yield board
        if (kept := kept + 1) == MAX_OPENINGS:
            break
    if skipped:
        _log.warning(f"{len(skipped)} of the book's games skipped, first {skipped[0]}")


def _played_on(board: chess.Board, plies: int, model: Model, chooser: random.Random) -> chess.Board:
    """Add plausible moves of the policy to the board, but none that would end the game."""
    for _ in range(plies):
        chances = model.policy.probabilities(board)
        least = _PLAUSIBLE * max(chances.values())
        moves = [move for move, chance in chances.items() if chance >= least]
        board.push(chooser.choices(moves, [chances[move] ** 0.5 for move in moves])[0])
        if outcome_of(board):
            board.pop()
    return board


def _scattered(pieces: str, chooser: random.Random) -> chess.Board:
    for _ in range(_TRIES_FOR_A_LEGAL_ONE):
        board = chess.Board(None)
        for piece, square in zip(pieces, chooser.sample(range(64), len(pieces)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(piece))
        is_quiet = not board.is_check() and not any(board.generate_legal_captures())
        if board.is_valid() and is_quiet and not outcome_of(board):
            check_playable(board)
            return board
    raise DeepPurpleError(f"there is nothing to play for in the ending {pieces.upper()}")
