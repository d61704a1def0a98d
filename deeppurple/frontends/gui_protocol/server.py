"""The TCP server: a thread, a table and an engine for each connection."""

import contextlib
import functools
import os
import select
import socket
import socketserver
import threading
from collections.abc import Iterable

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.game_settings import GameSettings
from deeppurple.frontends.gui_protocol.messages import Command, Framer, Message, RefusalCode
from deeppurple.frontends.gui_protocol.table import Table

MAX_CONNECTIONS = 8
IDLE_SECONDS = 3600


class GuiServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # On Windows it would let two servers share a port.
    request_queue_size = 4 * MAX_CONNECTIONS

    def __init__(self, host: str, port: int, settings: GameSettings) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.settings = settings
        self.seats = threading.Semaphore(MAX_CONNECTIONS)
        try:
            super().__init__((host, port), _Connection)
        except (OSError, TypeError) as error:  # TypeError: a host name that cannot be encoded.
            cause = getattr(error, "strerror", error)
            raise DeepPurpleError(f"cannot listen on {host}:{port}: {cause}") from error


class _Connection(socketserver.BaseRequestHandler):
    server: GuiServer
    request: socket.socket

    def handle(self) -> None:
        # A client that vanishes or falls silent ends its own game, and nothing else.
        with contextlib.suppress(OSError):
            self.request.settimeout(IDLE_SECONDS)
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not self.server.seats.acquire(blocking=False):
                self._send([Message(Command.REFUSED, 0, RefusalCode.BUSY)])
                return
            try:
                self._converse()
            finally:
                self.server.seats.release()

    def _converse(self) -> None:
        settings, framer = self.server.settings, Framer()
        table = Table(functools.partial(settings.engine().play, limit=settings.limit))
        while True:
            while table.is_engines_turn and not select.select([self.request], [], [], 0)[0]:
                self._send(table.engine_turn())
            received = self.request.recv(4096)
            for frame in framer.feed(received or b" "):
                self._send(table.answer(frame))
            if not received:
                break
        # A client may have no more to say and still be watching. If it has gone, sending fails.
        while table.is_engines_turn:
            self._send(table.engine_turn())

    def _send(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.request.sendall(bytes(message))
