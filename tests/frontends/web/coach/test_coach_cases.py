"""Awkward files of the kinds that users bring, each through the command or route that they use."""

import json

import pytest

from deeppurple import preprocess
from deeppurple.cli import deeppurple


@pytest.fixture
def cases(shared):
    return shared / "cases/coach"


@pytest.fixture
def review(server, cases, capsys):
    def review(*names):
        files = [str(cases / name) for name in names]
        deeppurple.main(["review", *files, "--player", "mossrook", "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return review


@pytest.fixture
def upload(client, cases):
    return lambda route, name: client.post(
        f"/api/coach/{route}", content=(cases / name).read_bytes()
    ).json()


def test_null_moves_as_anchors(upload):
    assert upload("repertoires?side=white", "null-moves.pgn")["positions"] == 5


def test_own_moves_marked_as_blunders(upload, client, ask):
    added = upload("repertoires?side=white", "marked-moves.pgn")
    assert added["positions"] == 5
    for move in ("e2e4", "g1f3", "f1c4", None):
        card = client.get(f"/api/coach/drill?repertoire={added['id']}").json()["card"]
        assert not move or ask("coach/drill/answer", id=card["id"], move=move)["correct"]
    answers = [
        ask("coach/drill/answer", id=card["id"], move=move, retry=True) for move in ("f3d4", "f3e5")
    ]
    assert [answer["correct"] for answer in answers] == [True, False]


def test_daily_clocks(review):
    assert review("daily.pgn")["tables"]["clock"] == []


def test_transposed_openings(review):
    names = {row["name"].partition(",")[0] for row in review("openings.pgn")["tables"]["opening"]}
    assert names == {"Sicilian Defense", "Slav Defense", "Catalan Opening"}


def test_one_game_from_two_downloads(review):
    assert review("twice-archive.pgn", "twice-site.pgn")["games"] == 1


def test_a_game_from_a_position_is_in_the_tree(upload, client):
    upload("import", "from-position.pgn")
    query = {"player": "mossrook", "side": "white", "moves": "e2e4,e7e5,g1f3,b8c6"}
    tree = client.get("/api/coach/tree", params=query).json()
    assert [(branch["san"], branch["games"]) for branch in tree["branches"]] == [("Bc4", 1)]


def test_lichess_ndjson(review):
    assert review("games.ndjson")["games"] == 2


def test_pawn_captures_as_typed_from_a_scoresheet(cases, upload, client, tmp_path):
    summary = preprocess([cases / "typed-by-hand.pgn"], tmp_path / "shards")
    assert (summary.games, summary.positions) == (1, 21)
    upload("import", "typed-by-hand.pgn")
    assert client.get("/api/coach/game?id=1").json()["moves"][8:10] == ["c4d5", "e6d5"]
