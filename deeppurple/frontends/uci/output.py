"""Lines to the GUI, from any thread."""

import contextlib
import logging
import threading
from typing import BinaryIO

from deeppurple.text import printable

_LONGEST_REMARK = 400


class GuiOutput(logging.Handler):
    """As a log handler, it passes the library's warnings on, since a GUI shows no stderr."""

    def __init__(self, sink: BinaryIO) -> None:
        super().__init__(logging.WARNING)
        self._sink, self._lock = sink, threading.Lock()

    def send(self, *lines: str) -> None:
        text = "".join(f"{line}\n" for line in lines)
        # If the GUI has gone, the end of input is about to say so.
        with self._lock, contextlib.suppress(OSError):
            self._sink.write(text.encode(errors="replace"))
            self._sink.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.remark(record.getMessage())

    def remark(self, text: str) -> None:
        self.send(f"info string {printable(text[:_LONGEST_REMARK])}")
