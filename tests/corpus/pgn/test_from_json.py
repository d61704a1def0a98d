import gzip
import json
import os

import pytest

from deeppurple.corpus.io import unpack
from deeppurple.corpus.io.archives import find_archives
from deeppurple.corpus.pgn.games import each_entry
from deeppurple.corpus.preprocess import Filters, preprocess
from deeppurple.errors import DataError
from tests.pgn_support import pgn, read_pgn

LICHESS = {
    "id": "abcd1234",
    "rated": True,
    "variant": "standard",
    "speed": "blitz",
    "createdAt": 1746700000999,
    "status": "outoftime",
    "players": {
        "white": {"user": {"name": 'Zoë "Z"', "title": "FM"}, "rating": 2320},
        "black": {"aiLevel": 3},
    },
    "winner": "black",
    "opening": {"eco": "C20", "name": "King's Pawn Game", "ply": 2},
    "moves": "e4 e5 Bc4",
    "clocks": [18003, 18003, 17751, 0],
    "clock": {"initial": 180, "increment": 2, "totalTime": 260},
}
CHESSCOM = {"pgn": pgn(White="Ann"), "rules": "chess", "time_class": "daily", "white": {}}


def ndjson(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def test_a_lichess_game_gets_the_tags_and_clocks_of_its_pgn():
    (entry,) = each_entry(ndjson(LICHESS).encode())
    assert entry.tags == {
        "Event": "Rated blitz game",
        "Site": "https://lichess.org/abcd1234",
        "GameId": "abcd1234",
        "Date": "2025.05.08",
        "UTCDate": "2025.05.08",
        "UTCTime": "10:26:40",
        "Round": "-",
        "White": 'Zoë "Z"',
        "WhiteElo": "2320",
        "WhiteTitle": "FM",
        "Black": "lichess AI level 3",
        "Result": "0-1",
        "Variant": "Standard",
        "TimeControl": "180+2",
        "ECO": "C20",
        "Opening": "King's Pawn Game",
        "Termination": "Time forfeit",
    }
    line = [(node.san(), node.clock()) for node in entry.game(annotated=True).mainline()]
    assert line == [("e4", 180), ("e5", 180), ("Bc4", 178)]


def test_results_positions_and_embedded_pgn():
    no_winner = {key: value for key, value in LICHESS.items() if key != "winner"}
    fen = "4k3/8/8/8/8/8/8/R3K3 b Q - 0 9"
    text = ndjson(
        no_winner | {"status": "draw", "clock": {"initial": "180", "increment": 2.0}},
        no_winner | {"status": "started"},
        LICHESS | {"variant": "fromPosition", "initialFen": fen, "moves": "Kd7 O-O-O+"},
        LICHESS | {"pgn": pgn()},
    )
    games, skipped = read_pgn(text.encode())
    assert [game.headers["Result"] for game in games] == ["1/2-1/2", "*", "0-1", "1-0"]
    assert (games[2].board().fen(), skipped) == (fen, [])


def test_a_bad_record_costs_one_game_and_is_named_by_its_line(monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", 100)
    bad = [{"moves": "e4 e4"}, LICHESS | {"variant": "atomic"}, {"moves": 3}, {"error": "No"}]
    text = ndjson(LICHESS) + "\n" + ndjson(*bad, LICHESS) + ndjson(LICHESS)[:90]
    games, skipped = read_pgn(text.encode())
    causes = {3: "illegal move", 4: "'atomic'", 5: "$.moves", 6: "no `pgn`", 8: "not valid JSON"}
    assert (len(games), [game.line for game in skipped]) == (2, list(causes))
    assert all(causes[game.line] in game.cause for game in skipped)


MONTH = {"games": [CHESSCOM, CHESSCOM | {"rules": "bughouse", "pgn": ""}, CHESSCOM]}
FORMS = {
    "as served": json.dumps(MONTH).encode(),
    "indented, from PowerShell": json.dumps(MONTH, indent=2).replace("\n", "\r\n").encode("utf-16"),
    "a list": json.dumps(MONTH["games"], indent=1).encode("utf-8-sig"),
    "months joined": ('{"games":[]}' + json.dumps(MONTH)).encode(),
    "packed": gzip.compress(ndjson(*MONTH["games"]).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_chesscom_json_gives_the_games_of_its_pgn(form):
    games, (skipped,) = read_pgn(FORMS[form])
    assert [*map(str, games)] == [*map(str, read_pgn(CHESSCOM["pgn"].encode() * 2).games)]
    assert (skipped.line, skipped.cause) == (2, "variant 'bughouse' is not standard chess")


def test_a_document_that_is_cut_or_too_deep_is_refused():
    for text in (json.dumps(MONTH, indent=1)[:-9], '{"games":' + "[" * 100_000):
        with pytest.raises(DataError, match=r"may\.json: not valid JSON"):
            read_pgn(text.encode(), "may.json")


def test_a_pipe_may_carry_packed_json(monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, FORMS["packed"])
    os.close(writer)
    with os.fdopen(reader) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        games, (skipped,) = read_pgn("-")
    assert (len(games), skipped.file) == (2, "stdin")


def test_pgn_may_start_with_a_comment_in_quotes():
    assert len(read_pgn(('{"Best" games}\n' + pgn()).encode()).games) == 1


def test_a_folder_gives_its_json_of_games_and_no_other(tmp_path):
    (tmp_path / "a.ndjson").write_text(ndjson(*[LICHESS] * 600), "utf-8")
    (tmp_path / "b.json").write_text(json.dumps(MONTH))
    summary = preprocess([tmp_path], tmp_path / "out", filters=Filters(time_controls=("blitz",)))
    assert (summary.games, summary.filtered, summary.skipped) == (600, 2, 1)
    assert [path.name for path in find_archives([tmp_path])] == ["a.ndjson", "b.json"]
