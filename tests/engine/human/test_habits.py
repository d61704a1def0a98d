import chess
import numpy as np
import pytest

from deeppurple.engine.human.habits import NO_TURN, RECALLED_TURNS, past_of
from deeppurple.games.chess.boards import action_of, state_of
from deeppurple.games.chess.features.conditions import between
from deeppurple.games.chess.state import HISTORY
from tests.support import board_after, boards_along, random_game

TOLD = np.array([between(1100)])


def habits_in(human, board):
    now = human.choices(state_of(board)[None], TOLD)
    return human.habits(now, past_of([board], TOLD))


def test_the_past_is_the_movers_own_turns_the_latest_first():
    game = random_game(3, 40)
    boards = list(boards_along(game))
    past = past_of(boards, TOLD.repeat(len(boards), axis=0))
    for ply, recalled in enumerate(past.recalled):
        plies, turns = range(ply - 2, -1, -2)[:RECALLED_TURNS], recalled[recalled != NO_TURN]
        assert past.played[turns].tolist() == [action_of(game.move_stack[one]) for one in plies]
        states = [state_of(boards[one])[: HISTORY + 1].tolist() for one in plies]
        assert past.states[turns, : HISTORY + 1].tolist() == states


def test_nothing_is_recalled_from_before_a_fen_or_a_null_move(human):
    assert habits_in(human, board_after("e4 e5 Nf3 Nc6")).any()
    assert habits_in(human, chess.Board(board_after("e4 e5 Nf3 Nc6").fen())) is None
    assert habits_in(human, board_after("e4 e5 Nf3 Nc6 -- a6")) is None


def test_the_short_echo_of_a_move_is_its_share_last_turn(human):
    before, board = board_after("e4 e5 Nf3 Nc6"), board_after("e4 e5 Nf3 Nc6 a3 a6")
    (shares,) = human.probabilities([before], TOLD, search=False)
    moves = human.choices(state_of(board)[None], TOLD).moves[0].tolist()
    echoes = dict(zip(moves, habits_in(human, board)[0, :, 2], strict=True))
    for move in board.legal_moves:
        assert echoes[action_of(move)] == pytest.approx(-shares.get(move, 0), abs=1e-4)


def test_a_capture_that_was_missed_again_and_again_is_expected_less(human):
    """The policy sees three plies, so it cannot tell these two apart."""
    missed = board_after("d4 e6 Nf3 Bc5 a3 a6 h3 h6 g3 g6")
    shares = human.probabilities([missed, missed.copy(stack=3)], TOLD)
    assert shares[0][missed.parse_san("dxc5")] < shares[1][missed.parse_san("dxc5")]
