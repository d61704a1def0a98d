"""The lines of a file, however it was saved or packed."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from deeppurple.corpus.io.unpack import Unpacked, reporting_damage
from deeppurple.errors import DataError, RulesError

MAX_LINE_BYTES = 16 << 10
MAX_LINES = 500_000  # Blank ones count, or a small packed file could take hours.

Lines = Iterator[tuple[int, str]]

# Word processors, and joining files end to end, leave these in plain text.
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-")
    | dict.fromkeys("\ufeff\u200b\x1a", "")
)


def numbered_lines(path: Path) -> Lines:
    """Yield each line with its number, except for blank lines and # comments."""
    blocks = whole_lines(path, MAX_LINE_BYTES, may_be_cut=True)
    for number, line in enumerate(chain.from_iterable(map(bytes.splitlines, blocks)), 1):
        if number > MAX_LINES:
            raise DataError(f"{path}: has over {MAX_LINES:,} lines, counting blank ones")
        if len(line) > MAX_LINE_BYTES:
            raise DataError(f"{path}, line {number}: longer than {MAX_LINE_BYTES >> 10} KB")
        text = unicodedata.normalize("NFKC", line.decode()).translate(_TYPOGRAPHY)
        if text.strip() and not text.lstrip().startswith("#"):
            yield number, text


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Add the file and the line to the message of an error that the block raises."""
    try:
        yield
    except (DataError, RulesError) as cause:
        raise DataError(f"{path}, line {number}: {cause}") from None


def whole_lines(path: Path, longest: int, may_be_cut: bool = False) -> Iterator[bytes]:
    """Yield blocks that end where a line does, or within a line of more than `longest` bytes."""
    rest = b""
    with reporting_damage(str(path)), path.open("rb") as file:
        blocks = Unpacked(file, str(path))
        for block in blocks.up_to_any_cut() if may_be_cut else blocks:
            text = rest + block
            cut = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1  # Never within a CRLF.
            cut = len(text) if len(text) - cut > longest + 1 else cut
            yield text[:cut]
            rest = text[cut:]
    if not blocks.is_cut_short:
        yield rest
