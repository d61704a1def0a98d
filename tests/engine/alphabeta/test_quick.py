import chess
import pytest

from deeppurple.engine.alphabeta.quick import QuickSearch
from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.games.interface import DRAW, LOSS, UNDECIDED
from deeppurple.inference.model import open_model


@pytest.fixture
def search():
    return QuickSearch(open_model("fast").tactician, 300)


def test_each_ply_has_the_state_before_its_legal_move(search):
    board = chess.Board()
    start = state_of(board)
    plies, outcome = search.play(start, 12)
    assert (len(plies), outcome) == (12, UNDECIDED)
    assert (start == state_of(board)).all()
    for state, action, _ in plies:
        assert (state == state_of(board)[: len(state)]).all()
        assert move_from_action(action) in board.legal_moves
        board.push(move_from_action(action))


@pytest.mark.parametrize(
    ("fen", "length", "outcome"),
    [
        ("6k1/5ppp/8/8/8/8/8/K3R3 w - - 0 1", 1, LOSS),
        ("4R1k1/5ppp/8/8/8/8/8/K7 b - - 0 1", 0, LOSS),
        ("7k/5Q2/8/8/8/8/8/K7 b - - 0 1", 0, DRAW),
        ("7k/8/8/8/8/8/8/KR6 w - - 98 90", 2, DRAW),
        ("4k3/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - - 0 1", 6, UNDECIDED),
    ],
)
def test_a_game_ends_by_the_rules_or_once_it_is_decided(search, fen, length, outcome):
    played = search.play(state_of(chess.Board(fen)), 50)
    assert (len(played.plies), played.outcome) == (length, outcome)
