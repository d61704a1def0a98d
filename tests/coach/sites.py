"""A local stand-in for Lichess and Chess.com, which behaves as their documentation says."""

import json
import re
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.coach.games import pgn

START = datetime(2025, 1, 1, 12, tzinfo=UTC)
_LIBRARIES = re.compile("python-urllib|python-requests|python-httpx|aiohttp|curl|wget", re.I)


@dataclass
class SiteGame:
    number: int
    player: str
    day: float
    days_long: float = 0.01
    variant: str = ""
    moves: str = "1. e4 {[%clk 0:03:00]} e5 {[%clk 0:02:59]} 0-1"
    opponent: str = ""

    @property
    def began(self):
        return START + timedelta(self.day)

    @property
    def ended(self):
        return self.began + timedelta(self.days_long)

    def text(self, **tags):
        tags |= {"Date": f"{self.began:%Y.%m.%d}", "UTCDate": f"{self.began:%Y.%m.%d}"}
        tags |= {"UTCTime": f"{self.began:%H:%M:%S}", "WhiteElo": 1300, "BlackElo": 1320}
        tags |= {"Variant": self.variant} if self.variant else {}
        return pgn(self.moves, self.player, self.opponent or f"rival{self.number}", **tags)

    def on_lichess(self):
        control = "-" if self.days_long > 2 else "180+0"
        return self.text(Site=f"https://lichess.org/{self.number:08}", TimeControl=control) + "\n"

    def on_chesscom(self):
        link = f"https://www.chess.com/game/live/{self.number}"
        end = {"EndDate": f"{self.ended:%Y.%m.%d}", "EndTime": f"{self.ended:%H:%M:%S}"}
        text = self.text(Site="Chess.com", Link=link, TimeControl="180", **end)
        rules = self.variant.lower() or "chess"
        record = {"url": link, "end_time": int(self.ended.timestamp()), "rules": rules}
        return record if rules == "bughouse" else record | {"pgn": text}


class Sites(ThreadingHTTPServer):
    """`faults` has what to do with each of the next requests: None to answer it, a status, a number
    of bytes after which to break off as ("cut", bytes), "hang", or "login" for a portal's page."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lichess, self.chesscom, self.closed, self.renamed = [], [], set(), {}
        self.requests, self.faults, self.served = [], [], 0
        self.retry_after, self.seconds_a_game = "0", 0
        self.is_over = threading.Event()

    def handle_error(self, *request):
        if not isinstance(sys.exception(), ConnectionError):  # A client may leave early.
            super().handle_error(*request)

    def add(self, site, player, days, **details):
        games = getattr(self, site)
        games += [SiteGame(len(games) + n, player, day, **details) for n, day in enumerate(days)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        sites, address = self.server, urlsplit(self.path)
        sites.requests.append(self.path)
        self.fault = sites.faults.pop(0) if sites.faults else None
        if _LIBRARIES.search(self.headers.get("User-Agent", "curl")):
            self.answer(404, ["<html>"], "text/html")
        elif self.fault == "hang":
            sites.is_over.wait(20)
        elif self.fault == "login":
            self.answer(200, ["<html>Sign in</html>"], "text/html")
        elif isinstance(self.fault, int):
            self.answer(self.fault, ["{}"], **{"Retry-After": sites.retry_after})
        elif found := re.fullmatch(r"/api/games/user/([\w-]+)", address.path):
            self.lichess(found[1].lower(), dict(parse_qsl(address.query)))
        elif found := re.fullmatch(r"/pub/player/([a-z\d_-]+)(.*)", address.path):
            self.chesscom(*found.groups())
        else:
            self.answer(404, ["{}"])

    def lichess(self, name, query):
        sites = self.server
        games = [game for game in sites.lichess if name in (game.player.lower(), game.opponent)]
        if not games or name in sites.closed:
            return self.answer(404, ['{"error": "Not found"}'])
        since, until = int(query.get("since", 0)), int(query.get("until", 2**50))
        if since < 1356998400070 and "since" in query:
            return self.answer(400, ["{}"])
        games = [game for game in games if since <= game.began.timestamp() * 1000 <= until]
        games = [game for game in games if "perfType" not in query or game.days_long > 2]
        games.sort(key=lambda game: game.day, reverse=query.get("sort") != "dateAsc")
        texts = [game.on_lichess() for game in games[: int(query.get("max", 2**30))]]
        if query.get("clocks") != "true":
            texts = [re.sub(r"\{.*?\} ", "", text) for text in texts]
        sites.served += len(texts)
        return self.answer(200, texts, "application/x-chess-pgn", sites.seconds_a_game)

    def chesscom(self, name, rest):
        sites = self.server
        if name in sites.renamed:
            return self.answer(301, [], Location=f"/pub/player/{sites.renamed[name]}{rest}")
        if name in sites.closed and not rest:
            return self.answer(200, ['{"status": "closed:fair_play_violations"}'])
        games = [game for game in sites.chesscom if game.player.lower() == name]
        if not games or name in sites.closed:
            return self.answer(404, ['{"code": 0}'])
        months = {}
        for game in sorted(games, key=lambda game: game.ended):
            months.setdefault(f"/games/{game.ended:%Y/%m}", []).append(game.on_chesscom())
        sites.served += len(months.get(rest, []))
        archives = {"archives": [f"{sites.url}/pub/player/{name}{month}" for month in months]}
        content = archives if rest == "/games/archives" else {"games": months.get(rest, [])}
        return self.answer(200, [json.dumps(content)])

    def answer(self, status, parts, kind="application/json", pause=0, **headers):
        self.send_response(status)
        headers |= {"Content-Type": kind, "Transfer-Encoding": "chunked", "Connection": "close"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        is_cut = isinstance(self.fault, tuple)
        for part in ["".join(parts)[: self.fault[1]]] if is_cut else parts:
            self.server.is_over.wait(pause)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part.encode()), part.encode()))
        if not is_cut:
            self.wfile.write(b"0\r\n\r\n")


@contextmanager
def local_sites(monkeypatch):
    with Sites() as sites:
        monkeypatch.setenv("DEEPPURPLE_LICHESS_URL", sites.url)
        monkeypatch.setenv("DEEPPURPLE_CHESSCOM_URL", sites.url)
        monkeypatch.setattr("deeppurple.coach.accounts.feed.RETRY_SECONDS", 0)
        threading.Thread(target=sites.serve_forever, args=[0.01]).start()
        try:
            yield sites
        finally:
            sites.is_over.set()
            sites.shutdown()
