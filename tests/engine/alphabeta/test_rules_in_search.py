"""The search must follow the rules that a plain negamax would: clocks, repetitions, en passant."""

import chess
import numpy as np
import pytest

from deeppurple import Engine, Limit
from deeppurple.engine.alphabeta.move_picker import next_move, skip_quiet_moves, start_picking
from deeppurple.engine.alphabeta.nnue import evaluate
from deeppurple.engine.alphabeta.node import is_drawn
from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.engine.alphabeta.thread_data import ALL, FRAME, NULL_MOVE, THREAD
from deeppurple.engine.mcts.leaves import quieten
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.games.chess.position import load
from deeppurple.jit import kernel
from tests.support import random_game

SCHOLARS_MATE = "r1bqkb1r/pppp1ppp/2n2n2/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR w KQkq - 4 4"


@pytest.fixture(scope="module")
def shared_engine():
    return Engine(megabytes=16)


@pytest.fixture
def engine(shared_engine):
    shared_engine.new_game()
    shared_engine.search = "auto"
    return shared_engine


def best(engine, fen, **limit):
    return engine.analyse(chess.Board(fen), Limit(**limit)).lines[0]


@pytest.mark.parametrize("search", ["auto", "mcts"])
def test_a_new_game_repeats_a_search_exactly(engine, search):
    def searched():
        engine.new_game()
        found = engine.analyse(
            random_game(3, 12), Limit(nodes=300 if search == "mcts" else 200_000)
        )
        return found.lines, found.nodes, found.simulations

    engine.search = search
    first = searched()
    engine.analyse(random_game(3, 10), Limit(nodes=2000))
    assert searched() == first
    assert (first[2] > 0) == (search == "mcts")


def test_nodes_depth_and_mate_limit_the_alpha_beta_search(engine):
    assert 5000 <= engine.analyse(chess.Board(), Limit(nodes=5000)).nodes < 5050
    assert engine.analyse(chess.Board(), Limit(depth=7)).depth == 7
    found = engine.analyse(chess.Board("4r2k/6pp/8/6N1/2Q5/8/1q4PP/6K1 w - - 0 1"), Limit(mate=4))
    assert found.lines[0].mate == 4
    assert found.nodes > found.simulations


def test_a_score_from_another_fifty_move_clock_is_not_reused(engine):
    fen = "7k/8/5K2/8/8/8/8/5R2 w - - {} 90"  # Mate in 2.
    order = [(98, None), (97, 2), (98, None), (0, 2), (99, None)]
    assert [(clock, best(engine, fen.format(clock), depth=12).mate) for clock, _ in order] == order


@pytest.mark.parametrize("search", ["auto", "mcts"])
def test_a_won_game_is_not_left_to_the_fifty_move_rule(engine, search):
    engine.search = search
    assert best(engine, "7k/8/8/8/8/8/P7/KR6 w - - 99 90", nodes=100).move.from_square == chess.A2


def test_a_check_does_not_postpone_the_fifty_move_rule(engine):
    assert best(engine, "q3k3/8/8/3N4/8/8/8/4K2R w - - 99 90", depth=6).centipawns == 0


def test_quiescence_captures_en_passant(engine):
    board = chess.Board("6k1/5ppp/8/8/1p6/8/P4PPP/6K1 w - - 0 1")
    pushes = [board.parse_san("a3"), board.parse_san("a4")]
    search = AlphaBeta(engine.model.tactician, megabytes=1)
    ((single, double),) = search.score_moves(
        state_of(board), list(map(action_of, pushes)), [1], 999
    )
    assert single == double
    board.push(pushes[1])
    assert quieten(state_of(board)[None], np.arange(1)).leads[0] == -1


@kernel
def repeats(state, stack, threads):
    for ply in range(1, 6):
        stack[ply]["key"] = (ply - 1) % 4
        drawn = is_drawn(load(state), ply, stack, threads[0])
    return drawn


def test_no_repetition_is_seen_across_a_null_move():
    state, stack = state_of(chess.Board("7k/8/8/8/8/8/8/KR6 w - - 30 90")), np.zeros(8, FRAME)
    stack["piece_to"] = 100
    assert repeats(state, stack, np.zeros(1, THREAD))
    stack["piece_to"][2] = NULL_MOVE
    assert not repeats(state, stack, np.zeros(1, THREAD))


@kernel
def moves_after_skipping(state, stack, threads, moves):
    evaluate(load(state), 0, threads[0])
    start_picking(stack[0], 0, 1)
    for count in range(len(moves)):
        moves[count] = next_move(load(state), ALL, 0, stack, threads[0])[0]
        skip_quiet_moves(stack[0])


def test_late_move_pruning_keeps_the_losing_captures(engine):
    board, moves = chess.Board("4k3/8/2p5/3p4/8/8/3Q4/4K3 w - - 0 1"), np.zeros(3, np.int64)
    threads = AlphaBeta(engine.model.tactician)._threads
    moves_after_skipping(state_of(board), np.zeros(3, FRAME), threads, moves)
    assert (board.san(move_from_action(moves[1])), moves[2]) == ("Qxd5", 0)


@pytest.mark.parametrize(
    "fen",
    [
        "4r2k/6pp/8/6N1/2Q5/8/1q4PP/6K1 w - - 0 1",
        "8/8/8/3k4/8/8/1QR5/4K3 w - - 0 1",
        "8/8/8/8/8/3k4/1Q6/2R1K3 b - - 0 1",
    ],
)
def test_the_line_of_a_mate_ends_in_the_mate(engine, fen):
    for nodes in (30_000, 100_000, 300_000):  # The later searches find it in the table.
        board, line = chess.Board(fen), best(engine, fen, nodes=nodes)
        for move in line.moves:
            board.push(move)
        if line.mate:
            assert board.is_checkmate()
            assert len(line.moves) == 2 * abs(line.mate) - (line.mate > 0)
    assert line.mate


def test_no_line_runs_past_the_end_of_the_game(engine):
    board = chess.Board("6k1/6p1/8/7Q/8/8/rrq3PP/7K w - - 0 1")
    while not outcome_of(board):
        line, ahead = engine.analyse(board, Limit(depth=14)).lines[0], board.copy()
        for move in line.moves:
            assert not outcome_of(ahead)
            ahead.push(move)
        board.push(line.move)
    assert board.is_repetition(3)


@pytest.mark.parametrize("search", ["auto", "mcts"])
def test_every_line_has_its_own_score_beside_a_mate(engine, search):
    engine.search, board = search, chess.Board(SCHOLARS_MATE)
    lines = engine.analyse(board, Limit(nodes=100_000), lines=99).lines
    scores = {board.san(line.move): line.centipawns for line in lines}
    assert len(scores) == board.legal_moves.count()
    assert [line.mate for line in lines[:2]] == [1, None]
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert scores["d3"] < -200


@pytest.mark.parametrize(
    ("fen", "is_draw"),
    [
        ("8/8/8/4k3/8/8/8/KNN5 w - - 0 1", True),
        ("7k/8/8/7P/8/8/4B3/K7 w - - 0 1", True),
        ("k7/2b5/8/p7/p7/8/8/1K6 b - - 0 1", False),  # The right bishop.
        ("k7/3b4/8/p7/p7/8/8/1K6 b - - 0 1", True),
        ("7k/8/8/6PP/8/8/4B3/K7 w - - 0 1", False),
        ("8/8/8/7P/8/k7/4B3/K7 w - - 0 1", False),  # The king is too far from the corner.
    ],
)
@pytest.mark.parametrize("search", ["auto", "mcts"])
def test_knows_the_draws_against_a_bare_king(engine, fen, is_draw, search):
    engine.search = search
    score = best(engine, fen, nodes=600 if search == "mcts" else 50_000).centipawns
    near = 129 if search == "mcts" else 0  # Its means take in lines where the king strays.
    assert abs(score) <= near if is_draw else score > 170


@pytest.mark.parametrize("fen", ["8/8/8/4k3/8/8/8/KBN5 w - - 0 1", "7k/8/8/8/8/8/8/KBN5 w - - 0 1"])
def test_mates_with_bishop_and_knight(engine, fen):
    board = chess.Board(fen)
    while not outcome_of(board):
        board.push(engine.play(board, Limit(nodes=60_000 if board.turn else 10_000)))
    assert board.is_checkmate()


@pytest.mark.parametrize(
    "fen",
    [
        "rnbqkbnr/pppppppp/8/8/3QQ3/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "rnbqkbnr/pppppppp/pppppppp/8/8/PPPPPPPP/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "QQQQQQBk/Q6B/Q6Q/Q6Q/Q6Q/Q6Q/Q6Q/KQQQQQQQ w - - 0 1",  # Over 256 moves.
        "qqqqkqqq/qqqqqqqq/8/8/8/8/QQQQQQQQ/QQQQKQQQ w - - 0 1",
    ],
)
def test_plays_with_material_that_no_game_reaches(engine, fen):
    board = chess.Board(fen)
    lines = engine.analyse(board, Limit(nodes=3000), lines=300).lines
    assert {line.move for line in lines} == set(board.legal_moves)
