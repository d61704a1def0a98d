"""Reading a stream, packed or not, as blocks of UTF-8. Its content decides, never its name."""

import gzip
import io
import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xopen import xopen

from deeppurple.corpus.limits import EXPANSION_ALLOWANCE, MAX_EXPANSION
from deeppurple.errors import DataError
from deeppurple.text import to_utf8

log = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 20
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_FOREIGN = {b"7z\xbc\xaf\x27\x1c": "7z", b"Rar!\x1a\x07": "RAR", **dict.fromkeys(ZIP_MAGIC, "zip")}
_GZIP_MAGIC, _ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_SKIPPABLE_FRAME = b"\x2a\x4d\x18"  # Lichess's zstd files start with one, and xopen misses it.


class Unpacked(io.RawIOBase):
    """Iterates over blocks of UTF-8, each of about BLOCK_BYTES.

    It stands between xopen and the stream, to count the bytes `consumed`, as a pipe cannot.
    `packed_bytes` is the size on disk of a stream that something else has unpacked.
    """

    def __init__(self, stream: Any, place: str, packed_bytes: int | None = None) -> None:
        self._stream, self.place, self._packed_bytes = stream, place, packed_bytes
        self.consumed = self._unpacked = 0
        self.is_cut_short = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.consumed += (size := self._stream.readinto(buffer))
        return size

    def __iter__(self) -> Iterator[bytes]:
        with reporting_damage(self.place):
            yield from self._blocks()

    def up_to_any_cut(self) -> Iterator[bytes]:
        """Iterate likewise, but let a partly downloaded file give what it holds, with a warning."""
        with reporting_damage(self.place):
            try:
                yield from self._blocks()
            except EOFError:
                if not self._unpacked:
                    raise
                self.is_cut_short = True
                log.warning(f"{self.place}: truncated, so it is read only up to where it ends.")

    def _blocks(self) -> Iterator[bytes]:
        for block in to_utf8(_decompressed(self.place, io.BufferedReader(self))):
            if not self._unpacked and block[257:262] == b"ustar":
                raise DataError(f"{self.place}: a tar archive cannot be read here; unpack it first")
            self._unpacked += len(block)
            check_expansion(self.place, self._packed_bytes or self.consumed, self._unpacked)
            yield block


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed_bytes):
        raise DataError(
            f"{name}: unpacks to over {MAX_EXPANSION} times its size, as no real archive does; "
            "if you trust it, unpack it first"
        )


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise DataError(f"{name}: truncated: the file ends in the middle of its data") from None
    except OSError as error:
        raise DataError(f"{name}: {error.strerror or f'corrupt: {error}'}") from None
    except zipfile.BadZipFile as error:
        raise DataError(f"{name}: truncated or corrupt: {error}") from None
    except zlib.error as error:
        raise DataError(f"{name}: corrupt: {error}") from None


def _decompressed(name: str, stream: io.BufferedReader) -> Iterator[bytes]:
    plain, block = _opened(name, stream), bytearray()
    try:
        while part := plain.read1(BLOCK_BYTES - len(block)):
            block += part
            if len(block) == BLOCK_BYTES:
                yield bytes(block)
                block.clear()
    except EOFError:
        yield bytes(block)
        raise
    except OSError:
        raise
    except Exception as error:  # Each of xopen's back ends has its own.
        raise OSError(str(error)) from None
    if block:
        yield bytes(block)


def _opened(name: str, stream: io.BufferedReader) -> Any:
    """Return a reader whose `read1` gives all the text before the place where a file is cut.

    xopen's gzip reader, and its buffer around zstd, drop what they hold on meeting one.
    """
    head = stream.peek()
    for magic, kind in _FOREIGN.items():
        if head.startswith(magic):
            raise DataError(f"{name}: a {kind} archive cannot be read here; unpack it first")
    if head.startswith(_GZIP_MAGIC):
        return gzip.open(stream)
    if head.startswith(_ZSTD_MAGIC) or head[1:4] == _SKIPPABLE_FRAME:
        return xopen(stream, "rb", threads=0, format="zst").detach()  # type: ignore[attr-defined]
    return xopen(stream, "rb", threads=0)
