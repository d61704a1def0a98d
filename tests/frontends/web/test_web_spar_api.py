import json
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import chess
import chess.polyglot
import pytest

from deeppurple.engine.book import Book
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.tablebase import open_tables
from deeppurple.frontends.web.api.chess import SearchRequest, search
from deeppurple.frontends.web.api.spar import ReplyRequest, reply
from deeppurple.frontends.web.catalog import Catalog


def searched(catalog, **fields):
    job = search(catalog, SearchRequest(seconds=0.01, **fields))
    return job(lambda _: None, threading.Event())["move"]


def test_a_rated_opponent_paces_itself_by_the_clock(ask):
    fen = "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ - 0 20"
    hurried, untimed = (
        ask("chess/reply", fen=fen, **terms) for terms in ({"clock": 2}, {"seconds": 0.1})
    )
    assert chess.Move.from_uci(hurried["move"]) in chess.Board(fen).legal_moves
    assert hurried["seconds"] < 1 and untimed["seconds"] <= 0.1 and not hurried["resigns"]


def test_fifty_replies_at_once_take_turns_and_do_not_wait_for_analyses(
    server, client, ask, monkeypatch
):
    threads = set()
    monkeypatch.setattr(RatedPlayer, "resigns", lambda *_: threads.add(threading.get_ident()))
    with ExitStack() as analyses, ThreadPoolExecutor(50) as pool:
        for _ in range(server.searches.slots):
            analyses.enter_context(client.stream("POST", "/api/chess/search", json={"seconds": 30}))
        replies = list(pool.map(lambda _: ask("chess/reply", rating=600), range(50)))
        assert len(server.searches) == server.searches.slots
    assert all(answer["move"] for answer in replies) and len(threads) == 1


def test_a_draw_is_taken_by_the_side_that_is_lost(ask):
    fen = "6k1/5ppp/8/8/8/8/5PPP/RR4K1 b - - 0 40"
    answers = [ask("chess/draw-offer", fen=fen, seat=seat)["accepts"] for seat in (0, 1)]
    assert answers == [False, True]


def test_a_likeness_is_on_offer(ask, client, likeness):
    offered = client.get("/api/options").json()["chess"]["likenesses"]
    assert offered == {likeness: {"player": "<i>Ann</i>", "rating": 1640}}
    assert ask("chess/reply", likeness=likeness)["move"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"rating": 500}, "from 600 to 2400"),
        ({"rating": 300, "site": "chesscom"}, "from 400 to 2400"),
        ({"site": "fide"}, "$.site"),
        ({"clock": -1}, "$.clock"),
        ({"likeness": "fast"}, "likeness must be one of"),
        ({"moves": ["g1f3", "g8f6", "f3g1", "f6g8"] * 2}, "over"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(client, body, words):
    response = client.post("/api/chess/reply", content=json.dumps(body))
    assert response.status_code == 400 and words in response.json()["error"]


def test_the_book_is_for_games_and_not_for_analysis(tmp_path):
    key = chess.polyglot.zobrist_hash(chess.Board())
    (tmp_path / "book.bin").write_bytes(struct.pack(">QHHI", key, chess.H2 << 6 | chess.H4, 1, 0))
    catalog = Catalog(tmp_path, book=Book(tmp_path / "book.bin"))
    assert searched(catalog, playing=True) == reply(catalog, ReplyRequest())["move"] == "h2h4"
    assert searched(catalog) != "h2h4"


def test_the_tables_keep_a_won_ending_won(shared, tmp_path):
    board, tables = (
        chess.Board("8/8/8/8/8/k7/3P4/3K4 w - - 0 1"),
        open_tables(str(shared / "data/syzygy")),
    )
    assert tables.probe_wdl(board) == 2
    board.push_uci(searched(Catalog(tmp_path, tables=tables), fen=board.fen()))
    assert tables.probe_wdl(board) == -2
