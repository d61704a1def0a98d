"""Cutting PGN into pieces that each hold whole games, so that workers can share it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from deeppurple.corpus.io.archives import Text
from deeppurple.corpus.limits import MAX_BYTES_WITHOUT_A_GAME
from deeppurple.corpus.pgn.from_json import as_pgn
from deeppurple.corpus.pgn.scanner.scan import scan
from deeppurple.errors import DataError
from deeppurple.games.chess.notation.characters import CR, LF, as_array
from deeppurple.jit import kernel

_TAG_LINE = re.compile(rb'\n\[\w+ "[^"\\\r\n]*"\]\r?\n')
_LAST_LINE_OF_A_GAME = re.compile(rb"(?!\s*[\[%])(?:[^;\r]* )?(?:1-0|0-1|1/2-1/2|\*)")


class Piece(NamedTuple):
    file: str
    text: bytes
    stop: int  # Its games start before this. The scanner may need to see what follows them.
    line: int  # The number of its first line in the file.
    bytes_read: int
    is_cut_short: bool = False


def pieces(texts: Iterable[Text]) -> Iterator[Piece]:
    """Yield pieces of about a megabyte. The cuts depend on nothing but the text."""
    for file, blocks, bytes_read in texts:
        text, line = b"", 1
        for block in as_pgn(blocks.up_to_any_cut(), blocks.place):
            obvious = _obvious_game_start(text)
            if cut := obvious or _last_game_start(text):
                yield Piece(file, text[: obvious or None], cut, line, bytes_read())
                line += count_lines(as_array(text), 0, cut)
            elif len(text) > MAX_BYTES_WITHOUT_A_GAME:
                most = f"{MAX_BYTES_WITHOUT_A_GAME >> 20} MB"
                raise DataError(f"{blocks.place}: no game starts within {most}; is this PGN?")
            text = text[cut:] + block
        yield Piece(file, text, len(text), line, bytes_read(), blocks.is_cut_short)


def _obvious_game_start(text: bytes) -> int:
    """Find a line near the end that holds a tag and follows a result, without a scan; or 0."""
    at = len(text)
    for _ in range(100):
        if (at := text.rfind(b"\n[", 0, at)) < 0:
            break
        stop = at
        while stop > max(0, at - 16) and text[stop - 1] in b" \t\r\n":
            stop -= 1
        start = text.rfind(b"\n", 0, stop) + 1
        if _TAG_LINE.match(text, at) and _LAST_LINE_OF_A_GAME.fullmatch(text, start, stop):
            return at + 1
    return 0


def _last_game_start(text: bytes) -> int:
    """Return where the last game but one starts, or 0. The very last may be a word cut in half."""
    starts: list[int] = []
    at = 0
    while at < len(text):
        found, at = scan(as_array(text), at, len(text))
        starts = [*starts, *found.records["start"][-2:].tolist()][-2:]
    return starts[0] if starts else 0


@kernel
def count_lines(text: np.ndarray, start: int, stop: int) -> int:
    """Count the lines that end from `start` to `stop`, by LF, CRLF or CR."""
    span = text[start:stop]
    lines = 0
    for at in range(len(span)):
        lines += (span[at] == LF) | (span[at] == CR)
    following = span[1:]
    for at in range(len(following)):
        lines -= (span[at] == CR) & (following[at] == LF)
    return lines
