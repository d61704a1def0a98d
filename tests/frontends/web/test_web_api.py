import gzip
import json
import shutil

import chess
import pytest

from deeppurple.frontends.web.limits import MAX_PLIES, MAX_POINTS
from deeppurple.games.quoridor.board import Board
from deeppurple.places import SHIPPED_MODELS
from tests.support import boards_along, random_game
from tests.web_support import fit_rows, write_log

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
FOOLS_MATE = ["f2f3", "e7e5", "g2g4", "d8h4"]
SHUFFLE = ["g1f3", "g8f6", "f3g1", "f6g8"]


def moves_of(opened):
    return [node["move"] for node in opened["nodes"][1:]]


def test_positions_agree_with_python_chess(ask):
    game = random_game(3, plies=80)
    moves = [move.uci() for move in game.move_stack]
    positions = ask("chess/positions", moves=moves)["positions"]
    for position, board in zip(positions, boards_along(game), strict=True):
        assert (position["fen"], position["check"]) == (board.fen(), board.is_check())
        assert set(position["legal"]) == {move.uci() for move in board.legal_moves}
        assert position["name"] == (board.san(board.pop()) if board.move_stack else None)
    assert ask("chess/positions", moves=moves, since=70)["positions"] == positions[70:]


@pytest.mark.parametrize(
    ("game", "winner", "reason"),
    [
        ({"moves": FOOLS_MATE}, 1, "checkmate"),
        ({"fen": "6k1/5ppp/8/8/8/8/8/R3K3 w - - 99 80", "moves": ["a1a8"]}, 0, "checkmate"),
        ({"fen": "6k1/5ppp/8/8/8/8/8/R3K3 w - - 100 80"}, None, "the fifty-move rule"),
        ({"fen": "7k/5Q2/8/8/8/8/8/K7 b - - 0 1"}, None, "stalemate"),
        ({"fen": "7k/5K2/8/8/8/8/8/1B6 b - - 0 1"}, None, "stalemate"),
        ({"fen": "7k/8/8/8/8/8/8/KN6 b - - 0 1"}, None, "insufficient material"),
        ({"moves": SHUFFLE * 2}, None, "repetition"),
    ],
)
def test_games_end(ask, game, winner, reason):
    *earlier, last = ask("chess/positions", **game)["positions"]
    assert (last["result"], last["legal"]) == ({"winner": winner, "reason": reason}, [])
    assert not any(position["result"] for position in earlier)


def test_a_search_reports_the_policy_and_then_its_move(client):
    response = client.post("/api/chess/search", json={"fen": MATE_IN_ONE})
    first, *_, last = map(json.loads, response.text.splitlines())
    assert first["simulations"] == 0 and "move" not in first
    assert 0 < sum(line["share"] for line in first["lines"]) <= 1.001
    assert last["move"] == "a1a8"
    assert (last["lines"][0]["text"], last["lines"][0]["mate"]) == ("1. Ra8#", 1)


@pytest.mark.parametrize("moves", [[], ["e2e4"], ["e2e4", "c7c5"]])
def test_planes_lie_on_the_real_squares_for_either_mover(ask, moves):
    board = chess.Board()
    for move in moves:
        board.push_uci(move)
    rich, paper = (
        {
            plane["name"]: chess.SquareSet(map(chess.parse_square, plane["squares"]))
            for plane in ask("chess/planes", moves=moves, planes=kind)["planes"]
        }
        for kind in ("rich", "paper")
    )
    assert rich["our_pawns"] == board.pieces(chess.PAWN, board.turn)
    assert set(rich["legal_targets"]) == {move.to_square for move in board.legal_moves}
    assert list(rich["move_1_to"]) == [move.to_square for move in board.move_stack[-1:]]
    assert paper["white_pawns"] == board.pieces(chess.PAWN, chess.WHITE)


@pytest.mark.parametrize("fen", [chess.STARTING_FEN, "r3k3/p7/8/8/8/8/7P/4K2R b Kq - 3 40"])
def test_pgn_comes_back_as_it_went_out(ask, client, fen):
    moves = [move.uci() for move in random_game(5, 60, fen).move_stack]
    tags = {"White": 'A "B" \\ é', "Black": 'x"]\n[Result "1-0', "FEN": "no"}
    pgn = ask("chess/write-pgn", fen=fen, moves=moves, tags=tags)["pgn"]
    game = client.post("/api/chess/open-pgn", content=pgn).json()
    assert (game.get("fen", chess.STARTING_FEN), moves_of(game)) == (fen, moves)
    assert game["tags"]["White"] == tags["White"]
    assert game["tags"]["Black"] == 'x"] [Result "1-0'


def test_the_result_on_the_board_overrules_the_tag(ask):
    written = ask("chess/write-pgn", moves=FOOLS_MATE, tags={"Result": "1-0"})["pgn"]
    assert written.endswith("1. f3 e5 2. g4 Qh4# 0-1\n")
    assert ask("chess/write-pgn", tags={"Result": "1. e4"})["pgn"].endswith("\n\n*\n")


def test_pgn_files_are_read_as_people_save_them(client):
    text = '[White "Müller"]\r\n\r\n1. e4 {a comment} e5 (1... c5) 1-0\r\n'
    plain = text.encode()
    for content in (plain, text.encode("cp1252"), text.encode("utf-16"), gzip.compress(plain)):
        game = client.post("/api/chess/open-pgn", content=content).json()
        assert (game["tags"]["White"], moves_of(game)) == ("Müller", ["e2e4", "e7e5", "c7c5"])


def test_positions_name_the_opening_whatever_the_order_of_moves(ask):
    orders = (["d2d4", "g8f6", "c2c4", "e7e6", "b1c3"], ["c2c4", "e7e6", "b1c3", "g8f6", "d2d4"])
    for moves in orders:
        first, *_, last = ask("chess/positions", moves=[*moves, "f8b4"])["positions"]
        assert first["opening"] is None
        assert last["opening"] == {"eco": "E20", "name": "Nimzo-Indian Defense"}


def test_quoridor_positions(ask):
    positions = ask("quoridor/positions", moves=["e2", "e8", "e2h"], since=2)["positions"]
    assert [position["walls_left"] for position in positions] == [[10, 10], [9, 10]]
    assert positions[-1]["pawns"] == ["e2", "e8"]
    assert [len(path) for path in positions[-1]["paths"]] == [8, 8]
    assert positions[-1]["legal"] == Board(moves="e2 e8 e2h").legal_moves


@pytest.mark.parametrize("player", ["greedy", "alphabeta", "random"])
def test_quoridor_baselines_need_no_net(ask, player):
    found = ask("quoridor/search", size=5, player=player)
    assert found["move"] in [line["move"] for line in found["lines"]]
    assert sum(line["share"] for line in found["lines"]) == pytest.approx(1, abs=0.01)


def test_nets_are_on_offer_as_soon_as_they_are_on_disk(ask, client, runs):
    assert client.get("/api/options").json()["chess"]["models"] == ["fast", "accurate", "human"]
    for folder in ("policy", "old/policy"):
        shutil.copytree(SHIPPED_MODELS / "fast/policy", runs / folder)
    (runs / "broken").mkdir()
    (runs / "broken/card.json").write_text("{")
    models = client.get("/api/options").json()["chess"]["models"]
    assert (models[0], set(models)) == ("fast", {"runs", "runs/old", "fast", "accurate", "human"})
    assert ask("chess/search", fen=MATE_IN_ONE, model="runs/old")["move"] == "a1a8"
    (runs / "policy/model.onnx").write_bytes(b"torn")
    assert "checksum" in client.post("/api/chess/search", json={"model": "runs"}).json()["error"]


def test_the_shipped_quoridor_net_takes_a_win(ask):
    moves = "e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 d3".split()  # noqa: SIM905
    assert ask("quoridor/search", moves=moves, model="quoridor", seconds=0.3)["move"] == "e9"
    alone = ask("quoridor/search", moves=moves, player="net")
    assert (alone["move"], alone["simulations"]) == ("e9", 0)
    assert alone["lines"][0]["share"] > 0.5 and alone["wdl"][0] > 0.9


def test_curves_follow_the_logs(client, runs):
    def logs():
        return {run["name"]: run for run in client.get("/api/training").json()["runs"]}

    write_log(runs / "policy", fit_rows(2))
    assert logs()["runs/policy"]["curves"]["valid_loss"] == [[100, 1, 2.0], [200, 2, 1.0]]
    write_log(runs / "policy", fit_rows(1001))
    write_log(runs / "a/value", [{"loss": "high"}])
    curve = logs()["runs/policy"]["curves"]["loss"]
    assert MAX_POINTS // 2 < len(curve) <= MAX_POINTS and curve[-1][0] == 100_100
    assert "line 1" in logs()["runs/a/value"]["error"]


BAD_REQUESTS = [
    ("chess/positions", "{", "not valid JSON"),
    ("chess/positions", '{"other": ' + "[" * 100_000, "not valid JSON"),
    ("chess/positions", "[]", "Expected `object`"),
    ("chess/positions", {"fen": "nonsense"}, "bad FEN"),
    ("chess/positions", {"fen": "\ud800"}, "not valid JSON"),
    ("chess/positions", {"fen": "8/8/8/8/8/8/8/8 w - - 0 1"}, "no king"),
    ("chess/positions", {"fen": 7}, "got `int` - at `$.fen`"),
    ("chess/positions", {"moves": ["e2e4", "e2e4"]}, "move 2"),
    ("chess/positions", {"moves": ["0000"]}, "move 1"),
    ("chess/positions", {"moves": [["e2e4"]]}, "$.moves[0]"),
    ("chess/positions", {"moves": SHUFFLE * MAX_PLIES}, "length <= 2000"),
    ("chess/positions", {"since": 1}, "since"),
    ("chess/judge", {}, "no move"),
    ("chess/planes", {"planes": "all"}, "rich, paper"),
    ("chess/search", {"moves": FOOLS_MATE}, "over"),
    ("chess/search", {"level": "club"}, "unknown field `level`"),
    *(("chess/search", {"seconds": bad}, "$.seconds") for bad in (31, 0, "1", True)),
    ("chess/search", {"seconds": float("nan")}, "not valid JSON"),
    ("chess/search", {"model": str(SHIPPED_MODELS / "fast")}, "model must be one of"),
    ("chess/search", {"model": "../models/fast"}, "model must be one of"),
    ("chess/list-pgn", "", "PGN"),
    ("chess/list-pgn", "1. e4 e4 *", "line 1"),
    ("chess/list-pgn", "Nf3 Nf6 Ng1 Ng8 " * 501 + "*", "2000 plies"),
    ("chess/write-pgn", {"tags": {'A "b"] [C': ""}}, "name of a tag"),
    ("chess/write-pgn", {"tags": {"White": 1}}, "$.tags"),
    ("games/positions", {"game": "go"}, "no game 'go'"),
    ("games/positions", {"moves": ["4"] * 7}, "the column is full"),
    ("games/search", {"player": "best"}, "mcts, net, greedy, random"),
    ("quoridor/positions", {"size": 4}, "3, 5, 7 or 9"),
    ("quoridor/positions", {"moves": ["e2h", "e2v"]}, "move 2"),
    ("quoridor/search", {"size": 3}, "no net"),
    ("quoridor/search", {"level": 0}, "the levels go from 1"),
    ("quoridor/search", {"level": "1"}, "$.level"),
    ("quoridor/search", {"size": 3, "moves": ["b2", "b1"], "player": "random"}, "over"),
]


def test_bad_requests_are_refused_with_their_cause(client):
    for route, body, words in BAD_REQUESTS:
        content = body if isinstance(body, str) else json.dumps(body)
        response = client.post(f"/api/{route}", content=content)
        assert response.status_code == 400, content[:80]
        assert words in response.json()["error"]
