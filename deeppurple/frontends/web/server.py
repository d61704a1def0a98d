"""The server: its socket, its links, and how it starts and stops."""

import ipaddress
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
import uvicorn

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.api import chess, pgn, quoridor, spar
from deeppurple.frontends.web.app import create_app
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.searches import Job, Searches

_GRACE_SECONDS = 3
_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # Each with the address of this machine.


class Server(uvicorn.Server):
    """A server that listens from the moment that it is made. Port 0 takes any free port."""

    def __init__(
        self,
        catalog: Catalog,
        host: str = "127.0.0.1",
        port: int = 0,
        searches: Searches | None = None,
    ) -> None:
        self.catalog, self.searches = catalog, Searches() if searches is None else searches
        self._socket = _listen(host, port)
        self.host, self.port = host, self._socket.getsockname()[1]
        self.url = _url(_WILDCARDS.get(host, host), self.port)
        app = create_app(catalog, self.searches, host)
        self.token = app.token
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            log_level="warning",
            proxy_headers=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)

    def links(self) -> list[str]:
        """Return the link for this machine, and then any for other devices, with the token."""
        others = _network_addresses(self._socket.family) if self.host in _WILDCARDS else []
        urls = [self.url, *(_url(address, self.port) for address in others)]
        return [f"{url}/?token={self.token}" if self.token else f"{url}/" for url in urls]

    def warm_up(self) -> None:
        """Load the default model and every kernel now, rather than during someone's move."""
        _finish(chess.search(self.catalog, chess.SearchRequest(moves=("e2e4",), seconds=0.01)))
        chess.positions(chess.PositionsRequest())
        spar.reply(self.catalog, spar.ReplyRequest())
        spar.judge(spar.SparRequest(moves=("e2e4",)))
        pgn.open_game({}, b"1. e4 (1. d4) *")
        quoridor.positions(quoridor.QuoridorRequest())
        with suppress(DeepPurpleError):  # Quoridor can be played without a net.
            for player in ("greedy", "mcts"):
                request = quoridor.QuoridorRequest(player=player, seconds=0.01)
                _finish(quoridor.search(self.catalog, request))

    def run_until_stopped(self) -> None:
        self.run([self._socket])

    @contextmanager
    def in_background(self) -> Iterator["Server"]:
        thread = threading.Thread(target=self.run_until_stopped)
        thread.start()
        try:
            yield self
        finally:
            self.should_exit = True
            thread.join()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.searches.close()  # Otherwise uvicorn would wait for each search to end.
        await super().shutdown(sockets)


def _finish(job: Job) -> None:
    job(lambda _: None, threading.Event())


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _network_addresses(family: socket.AddressFamily) -> list[str]:
    """List the addresses at which other devices can reach this machine."""
    addresses = [
        ipaddress.ip_address(entry.address)
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == family
    ]
    return [str(ip) for ip in addresses if not (ip.is_loopback or ip.is_link_local)]


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such host"
        raise DeepPurpleError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
