import chess
import numpy as np
import pytest

from deeppurple import Board2Array
from deeppurple.games.chess.features.move_list import FACT_UNIT, FACT_ZERO, FACTS, MOVE_PLANES
from tests.support import boards_along, random_game

ENCODER = Board2Array(moves=True)


def listed(board, encoder=ENCODER):
    """Return each listed move's facts by name."""
    table = encoder(board).reshape(64, -1)[:, -len(MOVE_PLANES) :].astype(int)
    return {
        encoder.policy_move(board, 64 * origin + target): {
            fact.name: (byte - FACT_ZERO) / FACT_UNIT
            for fact, byte in zip(FACTS, rest, strict=True)
        }
        for origin, target, *rest in table.tolist()
        if origin or target
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_list_agrees_with_python_chess(seed):
    for board in boards_along(random_game(seed, 120)):
        moves, mover = listed(board), board.turn
        assert set(moves) == {move for move in board.legal_moves if move.promotion in (None, 5)}
        assert (ENCODER(board)[..., :80] == Board2Array()(board)).all()
        last = board.peek().to_square if board.move_stack else None
        for move, facts in moves.items():
            after = board.copy(stack=False)
            after.push(move)
            assert facts[chess.piece_name(board.piece_type_at(move.from_square))] == 1
            assert facts["capture"] == board.is_capture(move)
            assert facts["castling"] == board.is_castling(move)
            assert facts["promotion"] == bool(move.promotion)
            assert facts["check"] == after.is_check()
            assert facts["takes_last_mover"] == (move.to_square == last)
            assert 2 * facts["defenders"] == len(after.attackers(mover, move.to_square))
            assert 2 * facts["attackers"] == len(after.attackers(not mover, move.to_square))
            enemies = board.attacks(move.from_square) & board.occupied_co[not mover]
            assert 2 * facts["attacks_before"] == len(enemies)


def test_black_sees_the_mirror_of_what_white_does():
    game = random_game(5, 40)
    mirror = chess.Board().mirror()
    for move in game.move_stack:
        mirror.push(chess.Move(move.from_square ^ 56, move.to_square ^ 56, move.promotion))
    ours, theirs = (ENCODER(board).reshape(64, -1)[:, 80:] for board in (game, mirror))
    assert sorted(ours.tolist()) == sorted(theirs.tolist())


def test_threats_are_told_apart():
    moves = listed(chess.Board("4k3/2r5/8/4p3/3B4/2N5/8/4K3 w - - 0 1"))
    capture, flight, blunder = (moves[chess.Move.from_uci(uci)] for uci in ("d4e5", "d4e3", "c3e4"))
    worth_of_a_minor = pytest.approx(np.sqrt(3) / 2, abs=0.02)
    assert (capture["wins"], capture["hanging_after"], capture["more_hanging"]) == (1, 0, -1)
    assert capture["new_prey"] == pytest.approx(np.sqrt(5) / 2, abs=0.02)
    assert flight["hanging_before"] == worth_of_a_minor
    assert flight["hanging_after"] == worth_of_a_minor, "the knight has lost its defender"
    assert blunder["hanging_after"] == worth_of_a_minor


def test_of_too_many_moves_every_capture_and_check_is_listed():
    board = chess.Board("7k/5rpp/1p6/8/Q2Q3n/2Q5/4Q3/K5Q1 w - - 0 1")
    forcing = {
        move for move in board.legal_moves if board.is_capture(move) or board.gives_check(move)
    }
    moves = listed(board)
    assert board.legal_moves.count() > len(moves) == 64
    assert forcing <= set(moves) <= set(board.legal_moves)


def test_without_history_the_last_moves_do_not_show():
    game = random_game(0, 20)
    assert listed(game, Board2Array(history=False, moves=True)) == listed(chess.Board(game.fen()))
    assert listed(game) != listed(chess.Board(game.fen()))
