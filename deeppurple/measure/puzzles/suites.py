"""Reading puzzles: EPD suites, and the CSV of the Lichess puzzle database."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import chess

from deeppurple.corpus.io.lines import Lines, at_line, numbered_lines
from deeppurple.errors import DataError
from deeppurple.games.chess.boards import board_from_fen
from deeppurple.measure.puzzles.epd import read_epd, read_mate, read_move, read_moves

MAX_PUZZLES = 100_000

_NEEDED_COLUMNS = ["puzzleid", "fen", "moves", "rating"]
_LICHESS_COLUMNS = [*_NEEDED_COLUMNS, "ratingdeviation", "popularity", "nbplays", "themes"]
_DELIMITERS = ",;\t|"
_LINES_BEFORE_A_HEADER = 20
_PLACEMENT = re.compile(r"(?:\w+/){7}")


class Puzzle(NamedTuple):
    name: str
    board: chess.Board
    best: frozenset[chess.Move]  # Any of these solves it. If there are none, any move does.
    avoid: frozenset[chess.Move] = frozenset()  # These moves fail.
    follow_up: tuple[chess.Move, ...] = ()  # The reply, the next move to find, and so on.
    rating: int | None = None
    mate: int | None = None  # If no move is given, the player must announce a mate this short.
    themes: tuple[str, ...] = ()


def read_puzzles(path: Path, limit: int | None = None) -> list[Puzzle]:
    """Read the first `limit` puzzles. The content decides the format. A bad line is an error."""
    puzzles = list(islice(_puzzles(path), min(limit or MAX_PUZZLES + 1, MAX_PUZZLES + 1)))
    if len(puzzles) > MAX_PUZZLES:
        raise DataError(f"{path}: holds over {MAX_PUZZLES:,} puzzles; take fewer with --limit")
    if not puzzles:
        raise DataError(f"{path}: holds no puzzle")
    return puzzles


def _puzzles(path: Path) -> Iterator[Puzzle]:
    lines = numbered_lines(path)
    head = list(islice(lines, _LINES_BEFORE_A_HEADER))
    for index, (_, line) in enumerate(head):
        if not (before_fen := _PLACEMENT.split(line)[0]).strip():
            break
        try:  # Later cells may hold a decimal comma, which would mislead the sniffer.
            delimiter = csv.Sniffer().sniff(before_fen, _DELIMITERS).delimiter
        except csv.Error:
            continue
        cells = _cells(line, delimiter)
        if {"fen", "moves"} <= set(columns := _column_names(cells)):
            return _lichess(path, chain(head[index + 1 :], lines), delimiter, columns)
        if len(cells) > 2 and _PLACEMENT.match(cells[1]):
            return _lichess(path, chain(head, lines), delimiter, _LICHESS_COLUMNS)
    return _suite(path, chain(head, lines))


def _suite(path: Path, lines: Lines) -> Iterator[Puzzle]:
    for number, line in lines:
        with at_line(path, number):
            board, operations = read_epd(line)
            best, avoid = (read_moves(board, operations.get(code, "")) for code in ("bm", "am"))
            mate = None if best or avoid else read_mate(operations)
            if not (best or avoid or mate):
                raise DataError("has no bm or am move, and no mate (dm), to look for")
        name = operations.get("id", "").strip('" ') or f"line {number}"
        yield Puzzle(name, board, best, avoid, mate=mate)


def _lichess(path: Path, lines: Lines, delimiter: str, columns: list[str]) -> Iterator[Puzzle]:
    needed = max(columns.index(name) for name in _NEEDED_COLUMNS if name in columns) + 1
    for number, line in lines:
        cells = _cells(line, delimiter)
        if not any(cells) or _column_names(cells)[:needed] == columns[:needed]:
            continue
        with at_line(path, number):
            if len(cells) < needed:
                raise DataError(f"has {len(cells)} of the {needed} columns that a puzzle needs")
            puzzle = _lichess_puzzle(dict(zip(columns, cells, strict=False)), f"line {number}")
        yield puzzle


def _lichess_puzzle(row: dict[str, str], place: str) -> Puzzle:
    """The FEN is the position before the opponent's mistake, which is the first of the moves."""
    board = board_from_fen(row["fen"])
    for word in row["moves"].split():
        board.push(read_move(board, word))
    moves = list(board.move_stack)
    if not moves or len(moves) % 2:
        raise DataError("the moves must start with the opponent's and end with the solver's")
    for _ in moves[1:]:
        board.pop()
    name, rating = row.get("puzzleid") or place, _rating(row.get("rating", ""))
    best, themes = frozenset(moves[1:2]), tuple(row.get("themes", "").split())
    return Puzzle(name, board, best, follow_up=tuple(moves[2:]), rating=rating, themes=themes)


def _rating(text: str) -> int | None:
    """A spreadsheet may have grouped its digits, or given it decimals."""
    if found := re.fullmatch(r"(\d[,.' \u2019]?\d{3}|\d{1,3})([.,]0{1,2})?", text):
        return int(re.sub(r"\D", "", found[1]))
    if text:
        raise DataError(f"the rating {text[:20]!r} is not a whole number")
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
