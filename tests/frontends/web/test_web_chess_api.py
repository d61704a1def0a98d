"""The routes behind variations and long files."""

import gzip
import io
import json
import random
import tracemalloc

import chess
import chess.pgn
import pytest

from deeppurple.frontends.web.limits import MAX_PLIES, MAX_UNPACKED_BYTES

SHUFFLE = ["g1f3", "g8f6", "f3g1", "f6g8"]


def random_tree(seed):
    rng, game = random.Random(seed), chess.pgn.Game()
    nodes = [game]
    for _ in range(60):
        node = rng.choice(nodes[-4:])
        move = rng.choice(list(node.board().legal_moves))
        if not node.has_variation(move):
            comment, nags = rng.choice(["", "", "é <b>"]), rng.sample(range(1, 7), rng.randrange(2))
            nodes.append(node.add_variation(move, comment=comment, nags=nags))
    nodes[1].set_clock(61.5)
    return game


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_comes_back_as_python_chess_wrote_it(ask, client, seed):
    game = random_tree(seed)
    opened = client.post("/api/chess/open-pgn", content=str(game)).json()
    written = ask("chess/write-pgn", **opened)["pgn"]
    assert str(chess.pgn.read_game(io.StringIO(written))) == str(game)


def test_a_game_as_long_as_the_limit_is_a_tree_too(ask, client):
    text = "Nf3 Nf6 Ng1 Ng8 " * (MAX_PLIES // 4) + "1-0"
    opened = client.post("/api/chess/open-pgn", content=text).json()
    assert ask("chess/write-pgn", **opened, play_on=True)["pgn"].endswith("Ng8 1-0\n")


def test_what_cannot_be_read_as_moves_is_kept_as_a_comment_or_named(ask, client):
    text = "1. e4 e5 (1... c5 2. Ke3 {Bold} (2. Nf3 {Usual}) d6) 2. Nf3 {Last} *"
    opened = client.post("/api/chess/open-pgn", content=text).json()
    written = ask("chess/write-pgn", **opened)["pgn"]
    assert all(words in written for words in ("Ke3", "Bold", "Usual", "d6", "Last"))
    assert "illegal move 'Ke3'" in opened["warning"]
    long_lines = f"(1. {'Nf3 Nf6 Ng1 Ng8 ' * 450})" * 12
    opened = client.post("/api/chess/open-pgn", content=f"1. e4 {long_lines} e5 {{Last}} *").json()
    assert any(node.get("comment") == "Last" for node in opened["nodes"])
    assert len(opened["nodes"]) > 5000 and "left out" in opened["warning"]


def test_games_are_listed_under_their_numbers_in_the_file(client):
    text = '1. e4 *\n1. e5 *\n[White "Ann"]\n\n1. d4 1-0\n'
    found = client.post("/api/chess/list-pgn?name=club.pgn", content=text).json()
    assert [(row["number"], row["white"]) for row in found["games"]] == [(1, "?"), (3, "Ann")]
    assert found["causes"][0].startswith("club.pgn, line 2: illegal move 'e5'")
    opened = [client.post(f"/api/chess/open-pgn?number={n}", content=text) for n in (2, 3, 4)]
    assert [reply.status_code for reply in opened] == [400, 200, 400]
    assert opened[1].json()["nodes"][1]["name"] == "d4"


@pytest.mark.parametrize("route", ["list-pgn", "open-pgn"])
def test_overlong_games_are_refused_before_their_moves_are_built(client, route):
    packed = gzip.compress(("Nf3 Nf6 Ng1 Ng8 " * 5000 + "*\n").encode() * 51)
    tracemalloc.start()
    response = client.post(f"/api/chess/{route}", content=packed)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "longer than 2000 plies" in response.json()["error"]
    assert peak < 40 << 20  # Building them took 260 MB.


def test_a_file_that_unpacks_past_the_limit_is_refused(client):
    game = b"1. e4 {" + b"x" * 60_000 + b"} *\n"
    packed = gzip.compress(game * (MAX_UNPACKED_BYTES // 50_000), 1)
    assert "32 MB" in client.post("/api/chess/list-pgn", content=packed).json()["error"]


def test_play_goes_on_past_a_draw_only_if_asked(ask):
    (position,) = ask("chess/positions", moves=SHUFFLE * 2, since=8, play_on=True)["positions"]
    assert position["result"]["reason"] == "repetition" and len(position["legal"]) == 20
    found = ask("chess/search", moves=SHUFFLE * 2, play_on=True, seconds=0.05, lines=1)
    assert found["move"] in position["legal"] and len(found["lines"]) == 1


def nested(depth):
    nodes, parent = [{}], 0
    for ply in range(depth):
        other = ("a2a3", "a7a6")[ply % 2]
        nodes += [{"parent": parent, "move": move} for move in (other, SHUFFLE[ply % 4])]
        parent = len(nodes) - 1
    return nodes


BAD_REQUESTS = [
    ("positions", {"play_on": 1}, "$.play_on"),
    ("write-pgn", {"nodes": []}, "$.nodes"),
    ("write-pgn", {"nodes": [{}, 7]}, "$.nodes[1]"),
    ("write-pgn", {"nodes": [{}, {"parent": 1, "move": "e2e4"}]}, "earlier node"),
    ("write-pgn", {"nodes": [{}, {"parent": 0, "move": "e2e5"}]}, "node 1"),
    ("write-pgn", {"nodes": [{}, {"parent": 0, "move": "e2e4", "nags": ["}"]}]}, "nags"),
    ("write-pgn", {"nodes": nested(101)}, "100 deep"),
]


def test_bad_requests_are_refused_with_their_cause(client):
    for route, body, words in BAD_REQUESTS:
        response = client.post(f"/api/chess/{route}", content=json.dumps(body))
        assert response.status_code == 400 and words in response.json()["error"], words
