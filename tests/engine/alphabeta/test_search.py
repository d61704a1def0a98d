import itertools
import random
import threading
import time

import chess
import numpy as np
import pytest

from deeppurple import DeepPurpleError, Engine, Limit, SearchControl
from deeppurple.engine.alphabeta.move_picker import next_move, start_picking
from deeppurple.engine.alphabeta.nnue import install, net_score
from deeppurple.engine.alphabeta.parameters import PARAMETERS
from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.engine.alphabeta.thread_data import ALL, FRAME, THREAD
from deeppurple.engine.bench import bench
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.games.chess.features.piece_square import PLANE_COUNTS, nnue_inputs
from deeppurple.games.chess.position import load
from deeppurple.inference.model import open_model
from deeppurple.inference.nnue import BIASES, HIDDEN_ONE, OUTPUTS, row_count
from deeppurple.jit import kernel

PHILIDORS_LEGACY = "4r2k/6pp/8/6N1/2Q5/8/1q4PP/6K1 w - - 0 1"


@pytest.fixture(scope="module")
def nets():
    return open_model("fast")


def random_boards(games, seed=0):
    chooser = random.Random(seed)
    for _ in range(games):
        board = chess.Board()
        while not board.is_game_over() and board.ply() < 200:
            yield board
            board.push(chooser.choice(list(board.legal_moves)))


def choice_of(nets, board, depth, biases=None):
    search, moves = AlphaBeta(nets.tactician, megabytes=1), list(board.legal_moves)
    actions = np.array(list(map(action_of, moves)))
    search.begin(state_of(board), actions)
    search.moves["bias"] = [(biases or {}).get(move.uci(), 0) for move in moves]
    for iteration in range(1, depth + 1):
        search.deepen(iteration)
    (line,) = search.lines()
    return move_from_action(line.moves[0]).uci(), line


@kernel
def score_of(state, ply, threads):
    return net_score(load(state), ply, threads[0])


@kernel
def moves_in_order(state, first, stack, threads, moves):
    net_score(load(state), 0, threads[0])
    start_picking(stack[0], first, 9)
    for count in range(len(moves)):
        moves[count] = next_move(load(state), ALL, 0, stack, threads[0])[0]


def test_the_bench_count(nets):
    """A change that is not meant to alter the search keeps this. One that is needs a match."""
    assert bench(nets.tactician, 14)[0] == 997_092


@pytest.mark.parametrize(
    ("planes", "width"), [("placements", 128), ("threats", 256), ("threats", 384)]
)
def test_the_accumulator_gives_the_score_of_the_whole_net(nets, planes, width):
    shape, threads = (row_count(PLANE_COUNTS[planes]), width), np.zeros(1, THREAD)
    rows = np.random.default_rng(0).integers(-40, 40, shape, np.int16)
    install(nets.tactician._replace(rows=rows), threads[0])
    rows = rows.astype(np.int64)
    for board in random_boards(2):
        (views,), (buckets,) = nnue_inputs(state_of(board)[None], PLANE_COUNTS[planes])
        inputs = np.unpackbits(views.view(np.uint8), axis=1, bitorder="little")
        sums = rows[BIASES] + inputs @ rows[:BIASES]
        learnt = (sums.clip(0, HIDDEN_ONE) ** 2 * rows[OUTPUTS + buckets]).sum()
        assert score_of(state_of(board), board.ply() % 5, threads) == learnt // HIDDEN_ONE**2


def test_the_stages_give_every_legal_move_once_and_the_tables_first(nets):
    stack, threads, chooser = (
        np.zeros(3, FRAME),
        AlphaBeta(nets.tactician)._threads,
        random.Random(1),
    )
    crowded = chess.Board("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1")  # 218 moves.
    for board in itertools.chain([crowded], random_boards(12)):
        legal, moves = [action_of(move) for move in board.legal_moves], np.empty(220, np.int64)
        known = chooser.choice([*legal, 0, 796])  # Also none, and one that may be illegal.
        moves_in_order(state_of(board), known, stack, threads, moves)
        assert sorted(moves[moves != 0]) == sorted(legal), board.fen()
        assert (moves[0] == known) == (known in legal)


def forces_mate(board, moves):
    def is_lost(board):
        replies = list(board.legal_moves)
        if not replies or moves == 1:
            return board.is_checkmate()
        return all(forces_mate(after(board, reply), moves - 1) for reply in replies)

    return any(is_lost(after(board, move)) for move in board.legal_moves)


def after(board, move):
    board = board.copy(stack=False)
    board.push(move)
    return board


def test_every_short_mate_that_it_claims_is_one(nets):
    claims = [
        (board.copy(), mate)
        for board in random_boards(3, seed=2)
        if (mate := choice_of(nets, board, 4)[1].mate) in (1, 2)
    ]
    assert len(claims) > 4
    assert all(forces_mate(board, mate) for board, mate in claims)


def test_sees_a_smothered_mate_from_both_sides(nets):
    board = chess.Board(PHILIDORS_LEGACY)
    move, choice = choice_of(nets, board, 12)
    assert (move, choice.mate) == ("g5f7", 4)
    board.push_uci(move)
    assert choice_of(nets, board, 12)[1].mate == -3


@pytest.mark.parametrize(
    "fen",
    [
        "6k1/6p1/8/7Q/8/8/rrq3PP/7K w - - 0 1",  # Perpetual check.
        "7k/8/8/8/8/8/8/KQ6 w - - 99 90",  # The fifty-move rule.
        "7k/7P/5K2/8/8/8/8/8 w - - 0 1",  # Stalemate, or the pawn falls.
    ],
)
def test_knows_a_draw(nets, fen):
    assert abs(choice_of(nets, chess.Board(fen), 10)[1].score) < 10


def test_root_bias_decides_among_equals_but_saves_no_blunder(nets):
    def favouring(board, favourite):
        others = {move.uci(): 200 for move in board.legal_moves if move.uci() != favourite}
        return choice_of(nets, board, 9, others)[0]

    board = chess.Board()
    assert all(favouring(board, move) == move for move in ("e2e4", "d2d4", "g1f3"))
    for move in ("e2e4", "g8f6"):
        board.push_uci(move)
    assert favouring(board, "d1h5") != "d1h5"


@pytest.mark.parametrize("threads", [1, 2])
def test_an_endless_search_ends_with_a_mate_and_a_legal_line(nets, threads):
    board = chess.Board(PHILIDORS_LEGACY)
    best = Engine(nets, threads=threads).analyse(board, Limit()).lines[0]
    assert (best.move.uci(), best.mate, best.wdl) == ("g5f7", 4, pytest.approx((1, 0, 0)))
    board.variation_san(best.moves)


def test_lines_on_the_clock_are_distinct_allowed_and_in_order(nets):
    engine = Engine(nets)
    engine.warm_up()
    for board in list(map(chess.Board.copy, random_boards(1)))[::15]:
        only = list(board.legal_moves)[::2]
        found = engine.analyse(board, Limit(seconds=0.03), lines=4, only=only)
        moves = [line.move for line in found.lines]
        assert len(set(moves) & set(only)) == min(4, len(only))
        assert found.move == moves[0]
        scores = [line.centipawns for line in found.lines]
        assert scores == sorted(scores, reverse=True)
        for line in found.lines:
            board.variation_san(line.moves)
            assert sum(line.wdl) == pytest.approx(1)
            assert min(line.wdl) >= 0


def test_a_count_of_simulations_is_spent_by_the_tree_alone(nets):
    with_it, without = (
        Engine(one).analyse(chess.Board(), Limit(simulations=300), lines=3)
        for one in (nets, nets.without("tactician"))
    )
    assert with_it.lines == without.lines


def test_a_helper_thread_leaves_what_it_finds_in_the_shared_table(nets):
    state, helper = state_of(chess.Board()), AlphaBeta(nets.tactician)
    alone, helped = AlphaBeta(nets.tactician), AlphaBeta(nets.tactician, table=helper.table)
    for search, depth in ((helper, 13), (alone, 8), (helped, 8)):
        search.analyse(state, Limit(depth=depth))
    assert helped.nodes < alone.nodes / 2


def test_scores_within_the_margin_are_those_of_each_move_alone(nets):
    search = AlphaBeta(nets.tactician, megabytes=1)
    for board in list(map(chess.Board.copy, random_boards(1, seed=3)))[::10]:
        state, actions, alone = state_of(board), list(map(action_of, board.legal_moves)), []
        for action in actions:
            search.clear()
            alone.append(search.score_moves(state, [action], (0, 1), 0)[:, 0])
        search.clear()
        static, quiet = search.score_moves(state, actions, (0, 1), 300)
        static_alone, quiet_alone = np.transpose(alone)
        assert (static == static_alone).all()
        near = quiet_alone > quiet_alone.max() - 300
        # Pruning in quiescence depends a little on the window.
        assert np.median(abs(quiet - quiet_alone)[near]) == 0
        assert (quiet[~near] < quiet_alone.max() - 150).all()


def test_a_parameter_takes_effect_at_run_time_and_is_checked(nets):
    def nodes():
        engine.new_game()
        return engine.analyse(chess.Board(), Limit(depth=9)).nodes

    engine = Engine(nets, search="alphabeta", megabytes=8)
    usual = nodes()
    engine.parameters["lmr_divisor"] = PARAMETERS["lmr_divisor"].most
    assert nodes() != usual
    engine.parameters.clear()
    assert nodes() == usual
    for name, value in (("lmr_divisor", 0), ("lmr_divisor", 200.5), ("contempt", 1)):
        with pytest.raises(DeepPurpleError, match=name):
            engine.parameters[name] = value


@pytest.mark.parametrize("threads", [1, 3])
def test_no_thread_outlives_a_search_that_fails(nets, threads):
    def interrupt(analysis):
        raise KeyboardInterrupt

    engine, before = Engine(nets, threads=threads), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        engine.analyse(chess.Board(), Limit(), watch=SearchControl(report=interrupt))
    assert threading.active_count() == before


def test_the_clock_does_not_run_while_it_is_paused(nets):
    engine, watch = Engine(nets), SearchControl()
    engine.warm_up()
    watch.clock_paused.set()
    threading.Timer(0.3, watch.clock_paused.clear).start()
    began = time.monotonic()
    engine.analyse(chess.Board(), Limit(clock=0.2), watch=watch)
    assert time.monotonic() - began >= 0.29
