import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import chess
import httpx
import pytest
from playwright.sync_api import expect

from deeppurple.frontends.web.api import chess as chess_api
from deeppurple.frontends.web.app import create_app
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.limits import MAX_BODY_BYTES
from deeppurple.frontends.web.searches import Searches
from deeppurple.frontends.web.server import Server
from tests.web_support import wait_until

LONG = {"seconds": 30}


def in_memory(app, *requests):
    """Send (method, url, headers) in turn from one client. No socket is opened."""

    async def call():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return [
                await client.request(method, url, content="{}", headers=headers)
                for method, url, headers in requests
            ]

    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop.
        return thread.submit(asyncio.run, call()).result()


def status_in_memory(listening, headers):
    app = create_app(Catalog(), Searches(), listening)
    url = f"/api/chess/positions?token={app.token}"
    return in_memory(app, ("POST", url, headers))[0].status_code


@pytest.mark.parametrize(
    ("listening", "host", "status"),
    [
        ("127.0.0.1", "127.0.0.1:8000", 200),
        ("127.0.0.1", "LocalHost:9", 200),
        ("127.0.0.1", "[::1]:8000", 200),
        ("127.0.0.1", "other.example:8000", 403),
        ("127.0.0.1", "localhost.other.example", 403),
        ("127.0.0.1", "localhost:80@other.example", 403),
        ("127.0.0.1", "192.0.2.7:8000", 403),
        ("127.0.0.1", "", 403),
        ("0.0.0.0", "192.0.2.7:8000", 200),
        ("0.0.0.0", "other.example:8000", 403),
        ("board.example", "board.example:8000", 200),
    ],
)
def test_host_is_checked(listening, host, status):
    assert status_in_memory(listening, {"Host": host}) == status


def test_origin_is_checked():
    assert status_in_memory("127.0.0.1", {"Origin": "http://localhost"}) == 200
    for origin in ("http://other.example", "http://localhost:81", "null", ""):
        assert status_in_memory("127.0.0.1", {"Origin": origin}) == 403


def test_off_loopback_every_route_needs_the_token():
    app, other = (create_app(Catalog(), Searches(), "0.0.0.0") for _ in range(2))
    assert app.token != other.token and len(app.token) >= 16
    routes = [
        (min(route.methods), route.path) for route in app.app.routes if hasattr(route, "methods")
    ]
    assert ("GET", "/api/coach/export.zip") in routes
    requests = [(method, path, {}) for method, path in [*routes, ("GET", "/static/game.js")]]
    requests += [("GET", f"/?token={bad}", {}) for bad in ("", "é", other.token, app.token[:-1])]
    requests += [("GET", "/", {"Cookie": f"deeppurple-80={other.token}"})]
    for response in in_memory(app, *requests):
        assert response.status_code == 403 and "token" in response.json()["error"]
        assert "set-cookie" not in response.headers


def test_the_link_leaves_its_token_in_a_cookie():
    app = create_app(Catalog(), Searches(), "0.0.0.0")
    link, later = ("GET", f"/?game=7&token={app.token}", {}), ("POST", "/api/chess/positions", {})
    opened, answered = in_memory(app, link, later)
    assert (opened.status_code, opened.headers["location"]) == (303, "http://localhost/?game=7")
    assert "httponly" in opened.headers["set-cookie"].lower() and answered.status_code == 200


def test_a_browser_plays_by_the_printed_link(browser, server):
    assert server.links() == [f"{server.url}/"]
    with (
        Server(server.catalog, "0.0.0.0").in_background() as public,
        browser.new_context() as window,
    ):
        page, (link, *others) = window.new_page(), public.links()
        assert link.startswith("http://127.0.0.1:")
        assert all(other.endswith(f"/?token={public.token}") for other in others)
        assert page.goto(public.url).status == 403
        page.goto(link)
        expect(page.locator("#status")).to_have_text("Your move")
        assert page.url == f"{public.url}/"


def test_every_reply_carries_the_policy(client):
    pages = dict.fromkeys(["/", "/quoridor", "/static/game.js", "/pieces/wK.svg"], 200)
    others = {"/nothing": 404, "/static/%2e%2e/app.py": 404, "/api/chess/search": 405}
    for path, status in (pages | others).items():
        response = client.get(path)
        assert response.status_code == status
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_a_large_body_is_refused_whether_or_not_its_length_is_given(client):
    padded = b"{}".ljust(MAX_BODY_BYTES)
    assert client.post("/api/chess/positions", content=padded).status_code == 200
    for content in (padded + b" ", iter([padded, b" "])):
        assert client.post("/api/chess/positions", content=content).status_code == 413


def test_a_long_search_blocks_nothing_and_stops_when_its_client_leaves(server, client, ask):
    with client.stream("POST", "/api/chess/search", json=LONG) as response:
        assert json.loads(next(reports := response.iter_lines()))["lines"]
        assert ask("chess/search", seconds=0.01)["move"]
        assert "move" not in json.loads(next(reports))
    wait_until(lambda: not len(server.searches))


def test_searches_queue_and_are_refused_only_past_the_queue(monkeypatch):
    def idle(report, stop):
        report({"lines": []})
        stop.wait(60)

    monkeypatch.setattr(chess_api, "search", lambda *_: idle)
    server = Server(Catalog(), searches=Searches(slots=1, queue_length=2))
    client = httpx.Client(base_url=server.url, trust_env=False, timeout=60)
    with server.in_background(), client, ExitStack() as stack:

        def start():
            stream = stack.enter_context(client.stream("POST", "/api/chess/search", json={}))
            return stream, map(json.loads, stream.iter_lines())

        (running, _), (first, its_reports), (_, reports) = start(), start(), start()
        assert (next(its_reports), next(reports)) == ({"waiting": 1}, {"waiting": 2})
        refused = client.post("/api/chess/search", json={})
        assert refused.status_code == 503 and "busy" in refused.json()["error"]
        assert refused.headers["retry-after"]
        first.close()
        wait_until(lambda: len(server.searches) == 2)
        running.close()
        assert next(reports) == {"lines": []}


def test_a_failing_search_says_so_and_frees_its_slot(server, ask, monkeypatch):
    monkeypatch.setattr(chess_api, "Engine", None)
    assert "failed" in ask("chess/search")["error"]
    wait_until(lambda: not len(server.searches))


def test_twenty_games_at_once(ask):
    def play(_):
        board, moves = chess.Board(), []
        while len(moves) < 6 and not board.is_game_over():
            moves.append(ask("chess/reply", moves=moves, rating=1200)["move"])
            board.push_uci(moves[-1])
            (position,) = ask("chess/positions", moves=moves, since=len(moves))["positions"]
            assert position["fen"] == board.fen()
        return tuple(moves)

    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(play, range(20)))) > 1
