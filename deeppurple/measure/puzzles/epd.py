"""EPD and FEN lines, and the moves in them.

`chess.Board.from_epd` refuses what real suites hold: a whole FEN before the operations, an `id`
without quotes, a missing semicolon, `bm #3`, and moves with marks, commas or figurines. So the
operations are split here.
"""

import re
from typing import NamedTuple

import chess

from deeppurple.errors import DataError
from deeppurple.games.chess.boards import board_from_fen

_POSITION = re.compile(r"\s*((?:[^\s;]+\s+){3}[^\s;]+(?:\s+\d+\b){0,2})(.*)", re.DOTALL)
_OPERATION = re.compile(r'(?:"[^"]*"|[^;"])+')
# Finds where a semicolon is missing. A comment opcode such as c4 is a move unless a quote follows.
_NEXT_OPCODE = re.compile(
    r'"[^"]*"|\s(?=(?:ac[dns]|[abdps]m|ce|eco|fmvn|hmvc|id|pv)\s|c\d\s+")', re.IGNORECASE
)
_MATE = re.compile(r"(?:#|(?<!\S)# |\bM|\b[Mm]ate (?:in )?)([+-]?\d{1,4})\b")
_NOT_A_MOVE = re.compile(r'(?<!\S)\d+\.+|e\.p\.|[+#!?,"]')  # Move numbers, marks and commas.
# The white pieces from king to pawn, then the black ones.
_FIGURINES = {0x2654 + n: letter for n, letter in enumerate(2 * [*"KQRBN", ""])}


class Epd(NamedTuple):
    board: chess.Board
    operations: dict[str, str]


def read_epd(line: str) -> Epd:
    """Read four fields or a whole FEN, and then any operations."""
    if not (found := _POSITION.fullmatch(line)):
        raise DataError(f"not an EPD or FEN line: {line.strip()[:40]!r}")
    fields, operations = found[1].split(), _operations(found[2])
    for at, (code, usual) in enumerate([("hmvc", "0"), ("fmvn", "1")], 4):
        counter = operations.get(code, "").strip('"') or (fields[at] if at < len(fields) else usual)
        if not counter.isdecimal():
            raise DataError(f"{code} must be a whole number, not {counter[:20]!r}")
        fields[at : at + 1] = [counter]
    return Epd(board_from_fen(" ".join(fields)), operations)


def _operations(text: str) -> dict[str, str]:
    if text.count('"') % 2:
        raise DataError("a quotation mark is not closed")
    operations: dict[str, str] = {}
    text = _NEXT_OPCODE.sub(lambda found: found[0].strip() or ";", text)
    for operation in filter(str.strip, _OPERATION.findall(text)):
        code, *operands = operation.split()
        operations[code.lower()] = " ".join([*operations.get(code.lower(), "").split(), *operands])
    return operations


def read_mate(operations: dict[str, str]) -> int | None:
    """Read `dm 3`, `bm #3` or `bm mate in 3`. The number is negative if the mover is mated."""
    found = _MATE.search(f"{operations.get('bm', '')} #{operations.get('dm', '')}")
    return int(found[1]) if found else None


def read_moves(board: chess.Board, text: str) -> frozenset[chess.Move]:
    """Read several alternative moves for the same position."""
    words = _NOT_A_MOVE.sub(" ", _MATE.sub(" ", text)).split()
    return frozenset(read_move(board, word) for word in words)


def read_move(board: chess.Board, word: str) -> chess.Move:
    """Read a move in SAN or UCI notation."""
    for parse in (board.parse_san, board.parse_uci):
        try:
            if move := parse(word.translate(_FIGURINES)):
                return move
        except chess.AmbiguousMoveError:
            raise DataError(f"{word!r} could be more than one move") from None
        except ValueError:
            continue
    raise DataError(f"{word[:20]!r} is not a legal move in {board.fen()!r}")
