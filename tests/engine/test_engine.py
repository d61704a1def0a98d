import random
import struct
import threading

import chess
import chess.polyglot
import numpy as np
import pytest

from deeppurple import DeepPurpleError, Engine, Limit
from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.clock import MoveTimer
from deeppurple.engine.mcts.leaves import quieten
from deeppurple.engine.player import SearchControl
from deeppurple.games.chess.boards import position_of, state_of
from deeppurple.games.chess.position import POSITION_SIZE
from deeppurple.games.chess.quiescence import MATE
from deeppurple.inference.model import open_model


@pytest.fixture(scope="module")
def nets():
    return open_model("fast")


@pytest.mark.parametrize(
    ("fen", "line", "lead"),
    [
        (chess.STARTING_FEN, "", 0),
        ("4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 1", "exd5", -1),
        ("4k3/8/2p5/3p4/4P3/8/8/4K3 w - - 0 1", "", -1),
        ("4k3/8/2p5/3p4/8/8/3Q4/4K3 w - - 0 1", "", 7),
        ("8/1P5k/8/8/8/8/8/4K3 w - - 0 1", "b8=Q", -9),
        ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "Ra8#", -MATE),
        ("q5rk/6pp/8/4N3/8/8/8/1K6 w - - 0 1", "Nf7#", -MATE),
        ("4kb1r/p2n1ppp/4q3/4p1B1/4P3/1Q6/PPP2PPP/2KR4 w k - 0 16", "Qb8+", -MATE),
    ],
)
def test_leaves_settle_along_the_best_forcing_line(fen, line, lead):
    board = chess.Board(fen)
    quiet = quieten(state_of(board)[None], np.arange(1))
    for move in line.split():
        board.push_san(move)
    assert tuple(quiet.states[0, :POSITION_SIZE]) == position_of(board)
    assert (quiet.leads[0], quiet.flipped[0]) == (lead, len(line.split()) % 2)


def test_a_fork_with_check_is_seen_at_the_leaf():
    quiet = quieten(state_of(chess.Board("q3k3/8/8/3N4/8/8/7P/4K3 w - - 0 1"))[None], np.arange(1))
    assert (quiet.leads[0], quiet.flipped[0]) == (-4, True)


@pytest.mark.parametrize(
    ("fen", "best"),
    [
        ("6nb/5Ppk/7p/7P/8/8/8/K7 w - - 0 1", "f7f8n"),
        ("k7/8/8/8/7p/7P/5pPK/6NB b - - 0 1", "f2f1n"),
        ("rnb1kbnr/pppp1ppp/8/4p3/3PP2q/5N2/PPP2PPP/RNBQKB1R w KQkq - 0 1", "f3h4"),
    ],
)
def test_finds_the_only_good_move(nets, fen, best):
    assert Engine(nets).play(chess.Board(fen), Limit(simulations=2000)).uci() == best


def test_reports_a_mate_from_both_sides(nets):
    engine, board = Engine(nets), chess.Board("r5k1/5ppp/8/8/8/8/4R3/4R1K1 w - - 0 1")
    best = engine.analyse(board, Limit(mate=2, simulations=50_000)).lines[0]
    assert (best.mate, best.move.uci(), best.wdl) == (2, "e2e8", pytest.approx((1, 0, 0)))
    board.push(best.move)
    assert engine.analyse(board, Limit(simulations=100)).lines[0].mate == -1


@pytest.mark.parametrize("fen", ["8/8/8/4k3/8/8/8/KQ6 w - - 0 1", "8/8/8/4k3/8/8/8/KR6 w - - 0 1"])
def test_mates_a_bare_king_that_runs_for_the_centre(nets, fen):
    engine, board = Engine(nets), chess.Board(fen)
    while not board.is_game_over(claim_draw=True):
        if board.turn:
            board.push(engine.play(board, Limit(simulations=2000)))
        else:
            board.push(min(board.legal_moves, key=lambda move: off_centre(board, move)))
    assert board.is_checkmate()


def off_centre(board, move):
    return not board.is_capture(move), abs(move.to_square % 8 - 3.5) + abs(
        move.to_square // 8 - 3.5
    )


def test_mates_a_random_mover(nets):
    engine, board, chooser = Engine(nets), chess.Board(), random.Random(0)
    while not board.is_game_over(claim_draw=True):
        moves = list(board.legal_moves)
        board.push(
            chooser.choice(moves) if board.turn else engine.play(board, Limit(simulations=300))
        )
    assert board.result() == "0-1"


def test_keeps_its_tree_within_a_game_only(nets):
    engine, board = Engine(nets), chess.Board()
    best = engine.analyse(board, Limit(simulations=2000)).lines[0]
    board.push(best.moves[0])
    board.push(best.moves[1])

    def visits(board):
        return sum(
            one.visits for one in engine.analyse(board, Limit(simulations=10), lines=99).lines
        )

    assert visits(board) > 20
    assert visits(chess.Board("4k3/pppp4/8/8/8/8/4PPPP/4K3 w - - 0 1")) == 10


def test_a_finished_game_has_no_move(nets):
    analysis = Engine(nets).analyse(chess.Board("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"))
    assert (analysis.move, analysis.lines, analysis.wdl) == (None, (), (0, 1, 0))


def test_another_thread_can_stop_an_endless_search(nets):
    watch = SearchControl()
    threading.Timer(0.05, watch.stop.set).start()
    analysis = Engine(nets, threads=2).analyse(chess.Board(), Limit(), watch=watch)
    assert analysis.move in chess.Board().legal_moves


@pytest.mark.parametrize("settings", [{}, {"search": "mcts"}, {"rating": 1500}])
def test_every_player_follows_a_book_until_it_ends(nets, tmp_path, settings):
    key, a2a3 = chess.polyglot.zobrist_hash(chess.Board()), chess.A2 << 6 | chess.A3
    (book := tmp_path / "book.bin").write_bytes(struct.pack(">QHHI", key, a2a3, 1, 0))
    engine, board = Engine(nets, book=book, megabytes=8, **settings), chess.Board()
    found = engine.analyse(board, Limit())
    assert (found.move.uci(), found.from_book) == ("a2a3", True)
    board.push(found.move)
    assert not engine.analyse(board, Limit(nodes=50)).from_book


def test_a_seed_for_a_new_game_repeats_its_choices(nets):
    def first_moves(seed):
        engine.new_game(seed)
        return [engine.play(chess.Board(), Limit(simulations=0)) for _ in range(20)]

    engine = Engine(nets, rating=1500)
    assert first_moves(1) == first_moves(1) != first_moves(2)


def test_a_piece_is_worth_about_what_other_engines_show(nets):
    for square, least, most in ((chess.B8, 250, 450), (chess.D8, 750, 1200)):
        board = chess.Board()
        board.remove_piece_at(square)
        assert least < Engine(nets).analyse(board, Limit(nodes=20_000)).lines[0].centipawns < most


def test_an_unknown_level_is_refused(nets):
    with pytest.raises(DeepPurpleError, match="choose from beginner"):
        Engine(nets, level="grandmaster")


@pytest.mark.parametrize("moves_to_go", [None, 1, 40])
@pytest.mark.parametrize("clock", [-5, 0, 0.03, 1, 600])
def test_a_move_never_takes_the_whole_clock(clock, moves_to_go):
    budget = MoveTimer(Limit(clock=clock, increment=5, moves_to_go=moves_to_go), Parameters(), None)
    assert 0 <= budget.most <= 0.8 * max(0, clock - 0.02)
