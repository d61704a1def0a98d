"""Turning the bytes of a user's file into UTF-8, and reading and showing lines of text."""

import codecs
import locale
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from deeppurple.errors import DataError

_UNICODE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_CODE_PAGES = ["cp1252", "cp1250", "cp1251"]  # Western, Central European and Cyrillic.
_SAMPLE_BYTES = 1 << 16
_NOT_ASCII = bytes(range(128, 256))

# A few names are too little text for charset-normalizer to rank the code pages, so they are ranked
# by how many of these spellings they give. No language has them, but a wrong code page does.
_MISSPELT = re.compile(
    "|".join(
        [
            r"(?i:[a-z][\u0400-\u04ff]|[\u0400-\u04ff][a-z])",  # Mцller, for Möller
            r"(?<!\w)[²³º¼À-ÖØ-öø-ž\u02db]{2,}(?!\w)",  # Òàëü, for Таль
            r"(?i:œ[^uidst]|[aeiouyš]æ|ñ(?![aeiouáéíóúü]))",  # Œwiercz, Gligoriæ, Kempiñski
            r"[a-zó][³¹¾¿Ÿ]|[£¯¼ºª][a-z]|[A-Z][³¹][a-z]|[a-z]{3}[ºª]",  # Rados³aw, £ukasz
            r"(?i:è([aeiouk]|n[aoiéý])|[iáíý]è\b|[áíýš]\w{,9}è|è\w{,9}[áíýš])",  # Ivanèuk, Hráèek
            r"[ìùÈ][a-z]|(?i:[eiou]ø[aeiouáí]|ø[íá]|[aeiouáéíóöü]\w{,9}õ(?!e))",  # Zbynìk, Erdõs
            r"(?i:[ďĺŕ][^aeiou\W]|ń[aeiouáéíóú])",  # Stĺhlberg, Peńa
        ]
    )
)


def to_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the blocks of a file as UTF-8, without a byte order mark. One encoding is detected.

    Archives are often joined from several sources, so a line that is valid UTF-8 stays as it is.
    """
    first = next(blocks, b"")
    encoding = _possible_encodings(first[:4096], _UNICODE)[0] if b"\0" in first[:256] else "utf_8"
    if encoding != "utf_8":
        yield from map(str.encode, codecs.iterdecode(chain([first], blocks), encoding, "replace"))
        return
    code_page = ""
    for block in _whole_characters(chain([first.removeprefix(codecs.BOM_UTF8)], blocks)):
        if _is_utf8(block):
            yield block
            continue
        lines = block.splitlines(keepends=True)
        others = [number for number, line in enumerate(lines) if not _is_utf8(line)]
        code_page = code_page or _code_page(b"".join(lines[number] for number in others))
        for number in others:
            lines[number] = lines[number].decode(code_page, "replace").encode()
        yield b"".join(lines)


def decode(content: bytes) -> str:
    """Return the text of a whole file."""
    return b"".join(to_utf8(iter([content]))).decode()


def _possible_encodings(sample: bytes, candidates: list[str]) -> list[str]:
    """Return the candidates that can have written the sample, the likeliest first."""
    from charset_normalizer import from_bytes

    # The high threshold keeps a name with many accents from being rejected as noise.
    matches = from_bytes(sample, cp_isolation=candidates, threshold=10, preemptive_behaviour=False)
    return [name for match in matches for name in match.could_be_from_charset] or candidates


def _code_page(text: bytes) -> str:
    sample = text[:_SAMPLE_BYTES]
    possible = _possible_encodings(sample, _CODE_PAGES)
    return min(
        (name for name in _CODE_PAGES if name in possible),
        default=_CODE_PAGES[0],
        key=lambda name: len(_MISSPELT.findall(sample.decode(name, "replace"))),
    )


def _whole_characters(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Move the non-ASCII bytes at the end of each block to the next, so that no word is cut."""
    held = b""
    for block in blocks:
        block, held = held + block, b""
        if len(block) - len(whole := block.rstrip(_NOT_ASCII)) < _SAMPLE_BYTES:
            block, held = whole, block[len(whole) :]
        yield block
    if held:
        yield held


def _is_utf8(text: bytes) -> bool:
    return text.isascii() or text.decode(errors="ignore").encode() == text


def read_line(source: BinaryIO, most_bytes: int) -> str | None:
    """Read a line from a person or a program, or None at the end of the input.

    A line of more than `most_bytes` is skipped whole, and raises DataError.
    """
    line = rest = source.readline(most_bytes + 1)
    if len(line) > most_bytes:
        while rest and not rest.endswith(b"\n"):
            rest = source.readline(most_bytes)
        raise DataError(f"the line is longer than {most_bytes:,} bytes")
    # Windows programs write in the local code page, and a path must survive whatever it holds.
    encoding = "utf-8-sig" if _is_utf8(line) else locale.getencoding()
    return line.decode(encoding, "surrogateescape").strip() if line else None


def printable(text: str, stand_in: str = "?") -> str:
    """Return `text` as one line that cannot steer a terminal."""
    return "".join(character if character.isprintable() else stand_in for character in text)
