"""Reading lines from a person or a program, whatever their length and encoding."""

import locale
from typing import BinaryIO

from deeppurple.errors import DataError


def read_line(source: BinaryIO, most_bytes: int) -> str | None:
    """None at the end of input. A longer line is passed over whole, and raises DataError."""
    line = rest = source.readline(most_bytes + 1)
    if len(line) > most_bytes:
        while rest and not rest.endswith(b"\n"):
            rest = source.readline(most_bytes)
        raise DataError(f"the line is longer than {most_bytes:,} bytes")
    try:
        return line.decode("utf-8-sig").strip() if line else None
    except UnicodeDecodeError:  # Windows programs write in the local code page.
        return line.decode(locale.getencoding(), "surrogateescape").strip()


def printable(text: str) -> str:
    """`text` as one line that cannot steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
