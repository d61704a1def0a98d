import doctest
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from deeppurple.errors import RulesError
from deeppurple.games.interface import DRAW, UNDECIDED, Paths, step
from deeppurple.games.quoridor import board as board_module
from deeppurple.games.quoridor.board import Board
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.quoridor.notation import NAMES
from deeppurple.games.quoridor.perft import perft
from deeppurple.games.record import FIRST, SECOND, Result
from tests.quoridor_support import action_named, boards_along


def test_perft():
    counts = [perft(Quoridor().start(), depth) for depth in range(5)]
    assert counts == [1, 131, 16_677, 2_062_264, 247_569_030]


def test_actions_are_squares_then_vertical_then_horizontal_walls():
    firsts_and_lasts = [NAMES[action] for action in (0, 80, 81, 144, 145, 208)]
    assert firsts_and_lasts == ["a1", "i9", "a1v", "h8v", "a1h", "h8h"]
    assert [action_named(f" {name.upper()} ") for name in NAMES] == list(range(209))


def open_spiel_moves(state, size):
    """OpenSpiel's legal actions by our names: it counts ranks from the other side."""
    moves = {}
    for action in state.legal_actions():
        file, rank, *wall = state.action_to_string(action)
        moves[f"{file}{size + (not wall) - int(rank)}{''.join(wall)}"] = action
    return moves


@pytest.mark.parametrize(("size", "games"), [(9, 30), (7, 20), (5, 60), (3, 30)])
def test_games_agree_with_open_spiel(size, games):
    oracle = pytest.importorskip("pyspiel").load_game("quoridor", {"board_size": size})
    for seed in range(games):
        state = oracle.new_initial_state()
        for board in boards_along(seed, size):
            if board.moves:
                state.apply_action(open_spiel_moves(state, size)[board.moves[-1]])
            if not board.result:
                assert sorted(board.legal_moves) == sorted(open_spiel_moves(state, size))
        if board.result.reason == "goal":
            assert state.returns()[board.result.winner] == 1


FACING = "e2 e8 e3 e7 e4 e6 e5"


@pytest.mark.parametrize(
    ("moves", "steps"),
    [
        (FACING, "e4 d6 f6 e7"),
        (f"{FACING} a1h e4h", "d5 f5 d6 f6 e7"),
        (f"{FACING} d5v e4h", "f5 f6 e7"),
        ("e2 a1h e3 c1h e4 a3h e5 c3h e6 a5h e7 c5h e8 a7h", "e7 d8 f8 d9 f9"),
    ],
)
def test_jumps(moves, steps):
    assert [move for move in Board(moves=moves).legal_moves if len(move) == 2] == steps.split()


@pytest.mark.parametrize(
    ("size", "moves", "cause"),
    [
        (9, "e3", "move 1: e3 is illegal: the pawn can go to d1, f1, e2"),
        (9, "e3h f3h", "move 2: f3h is illegal: it overlaps"),
        (9, "e3h e3v", "crosses"),
        (9, "h8h h8h", "overlaps"),
        (9, "d1v e1v e2h", "cut a pawn off"),
        (9, "e2 i9h", "'i9h' is not a move"),
        (5, "e1v", "off the board"),
        (3, "a1h a3 b2v", "no walls are left"),
        (3, "b2 a3 b3 a2", "the game is over"),
    ],
)
def test_illegal_moves_are_explained(size, moves, cause):
    with pytest.raises(RulesError, match=cause):
        Board(Quoridor.sized(size), moves)


@pytest.mark.parametrize(("size", "walls"), [(4, 1), (11, 1), (9, -1), (9, 11), (9.0, 1), (9, "1")])
def test_impossible_boards_are_refused(size, walls):
    with pytest.raises(RulesError):
        Quoridor(size, walls)


def test_the_search_sees_a_draw_one_repetition_before_the_rules_do():
    board = Board(moves="e2 e8 e1")
    assert step(board.game, board.state[None]).outcomes[0] == UNDECIDED
    board.push("e9")
    assert step(board.game, board.state[None]).outcomes[0] == DRAW
    for move in ("d1", "d9", "e1", "e9"):
        assert board.result is None
        board.push(move)
    assert board.result == Result(None, "repetition")
    assert board.legal_moves == []


def test_the_ply_limit_ends_a_game_that_never_repeats_thrice():
    random, board = np.random.default_rng(0), Board()
    while not board.result or board.result.reason != "ply limit":
        if board.result:
            board.pop()
        board.push(random.choice([move for move in board.legal_moves if len(move) == 2]))
    assert len(board.moves) == 324


def test_pop_undoes_push():
    board = Board(moves="e2 e8")
    before = board.legal_moves, board.pawns, board.walls_left, board.turn
    board.push("E2H")
    assert board.pop() == "e2h"
    assert (board.legal_moves, board.pawns, board.walls_left, board.turn) == before
    with pytest.raises(RulesError, match="no move"):
        Board().pop()


def test_shortest_paths_go_round_walls():
    board = Board(moves="e1h c1h")
    assert board.shortest_path(FIRST) == ["f1", "g1", *(f"g{rank}" for rank in range(2, 10))]
    assert len(board.shortest_path(SECOND)) == 10
    finished = Board(Quoridor.sized(3), "b2 a3 b3")
    assert (finished.result, finished.shortest_path(FIRST)) == (Result(FIRST, "goal"), [])


def test_following_a_path_equals_stepping_along_it():
    *_, board = boards_along(2)
    actions = np.array([[action_named(move) for move in board.moves]])
    path = Paths(np.zeros(1, np.int32), actions, np.array([actions.size], np.int32))
    assert (
        board.game.follow(board.game.start()[None], path).states[0, :17] == board.state[:17]
    ).all()


def test_the_examples_run():
    assert doctest.testmod(board_module) == (0, 3)


def test_fuzzed_moves_stay_within_bounds():
    fuzzer = Path(__file__).with_name("fuzz_quoridor.py")
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1"}
    subprocess.run([sys.executable, fuzzer, "5000"], env=environment, check=True, timeout=600)
