import logging
import random
import shutil

import chess
import chess.syzygy
import pytest

from deeppurple import DataError, Engine, Limit
from deeppurple.engine.tablebase import consult, open_tables
from tests.support import board_after

ROOK = "8/8/8/4k3/8/8/8/KR6 w - - {clock} 70"
# The rook's capture reaches the tables.
FIVE_MEN = "8/1k6/8/P2r4/K7/8/3R4/8 w - - 0 1"


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data/syzygy"


@pytest.fixture(scope="module")
def tables(folder):
    with open_tables(str(folder)) as opened:
        yield opened


def after(board, move):
    board = board.copy()
    board.push(move)
    return board


def random_endings(count, seed=0):
    chooser = random.Random(seed)
    while count:
        board = chess.Board(None)
        pieces = "Kk" + "".join(chooser.choices("QRBNPPqrbnpp", k=2))
        for piece, square in zip(pieces, chooser.sample(range(64), 4), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(piece))
        if board.is_valid() and not board.is_game_over():
            count -= 1
            yield board


def test_the_moves_kept_are_those_that_keep_the_result(tables):
    for board in random_endings(40):
        result, verdict = tables.probe_wdl(board), consult(tables, board)
        assert verdict.wdl == (result == 2, abs(result) < 2, result == -2)
        keeping = {
            move for move in board.legal_moves if -tables.probe_wdl(after(board, move)) == result
        }
        assert set(verdict.moves) <= keeping
        if result >= 0 and not after(board, verdict.moves[0]).is_checkmate():
            assert set(verdict.moves) == keeping


def test_the_fifty_move_rule_spoils_a_slow_win(tables):
    plies = tables.probe_dtz(chess.Board(ROOK.format(clock=0)))
    in_time, late = (chess.Board(ROOK.format(clock=100 - plies + lag)) for lag in (-1, 2))
    assert consult(tables, in_time).wdl == (1, 0, 0)
    assert consult(tables, late).wdl == (0, 1, 0)


def test_after_a_repetition_only_the_quickest_progress_is_kept(tables):
    board = board_after("Rb2 Ke6 Rb1 Ke5", ROOK.format(clock=0))
    distances = {-tables.probe_dtz(after(board, move)) for move in consult(tables, board).moves}
    assert distances == {tables.probe_dtz(board) - 1}


def test_a_loss_takes_the_longest_way(tables):
    board = board_after("Rb2", ROOK.format(clock=0))
    distances = {move: tables.probe_dtz(after(board, move)) for move in board.legal_moves}
    longest = {move for move in distances if distances[move] == max(distances.values())}
    assert set(consult(tables, board).moves) == longest != set(distances)


def test_mate_comes_before_a_pawn_move(tables):
    board = chess.Board("7k/8/6K1/8/8/8/P7/1R6 w - - 0 1")
    assert consult(tables, board).moves == [chess.Move.from_uci("b1b8")]


def test_without_distances_every_winning_move_is_kept(folder, tables, tmp_path):
    shutil.copy(folder / "KRvK.rtbw", tmp_path)
    board = chess.Board(ROOK.format(clock=0))
    assert consult(open_tables(str(tmp_path)), board) == consult(tables, board)


def test_there_is_no_verdict_outside_the_tables_or_out_of_time(tables):
    assert consult(tables, chess.Board()) is None
    assert consult(tables, chess.Board(ROOK.format(clock=0)), give_up=lambda: True) is None


@pytest.mark.parametrize(
    "fen", ["8/8/8/4k3/8/8/8/KBN5 w - - 0 1", "k7/8/8/8/8/4K3/4P3/8 w - - 0 1"]
)
def test_any_move_kept_leads_to_mate(tables, fen):
    board, chooser = chess.Board(fen), random.Random(0)
    while verdict := consult(tables, board):
        assert verdict.wdl == ((1, 0, 0) if board.turn else (0, 0, 1))
        board.push(chooser.choice(verdict.moves))
        assert board.halfmove_clock <= 100
    assert board.is_checkmate()


@pytest.mark.parametrize("settings", [{}, {"search": "mcts"}, {"rating": 600}])
def test_every_player_keeps_the_tables_result(folder, tables, settings):
    engine = Engine(syzygy=folder, seed=0, megabytes=8, **settings)
    for board in random_endings(10, seed=1):
        found, result = engine.analyse(board, Limit(nodes=20)), tables.probe_wdl(board)
        assert -tables.probe_wdl(after(board, found.move)) == result
        assert found.wdl == (result == 2, abs(result) < 2, result == -2)


@pytest.mark.parametrize("opener", [open_tables, chess.syzygy.open_tablebase])
def test_the_search_outside_the_tables_still_mates_and_probes_them(folder, opener):
    engine = Engine(megabytes=8)
    engine.use_tables(opener(str(folder)))
    mate = chess.Board("6k1/5ppp/8/8/8/8/8/R3K2N w - - 0 1")
    assert mate.san(engine.play(mate, Limit(depth=8))) == "Ra8#"
    found = engine.analyse(chess.Board(FIVE_MEN), Limit(depth=8)).lines[0]
    assert found.move.uci() == "d2d5"
    assert found.centipawns > 20_000  # Only the tables give such a score without a mate.


def test_bad_folders_and_files_are_named(tmp_path, caplog, monkeypatch):
    with pytest.raises(DataError, match="nowhere"):
        Engine(syzygy=tmp_path / "nowhere")
    with pytest.raises(DataError, match=r"no \.rtbw"):
        Engine(syzygy=tmp_path)
    (tmp_path / "KRvK.rtbw").write_bytes(bytes(80))
    monkeypatch.setattr(logging.getLogger("deeppurple"), "propagate", True)
    board = chess.Board(ROOK.format(clock=0))
    assert Engine(syzygy=tmp_path, megabytes=8).play(board, Limit(nodes=100)) in board.legal_moves
    assert "is damaged" in caplog.text
