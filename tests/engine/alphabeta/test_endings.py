import random

import chess
import chess.syzygy

from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.games.chess.boards import action_of, state_of
from deeppurple.inference.model import open_model


def static_scores(search, board):
    """The static eval after each legal move, from the mover's side."""
    moves = list(board.legal_moves)
    (scores,) = search.score_moves(state_of(board), list(map(action_of, moves)), [0], 0)
    return dict(zip(moves, scores, strict=True))


def test_king_and_pawn_against_king_agrees_with_the_tables(shared):
    search, chooser = AlphaBeta(open_model("fast").tactician, megabytes=1), random.Random(0)
    results = []
    with chess.syzygy.open_tablebase(str(shared / "data/syzygy")) as tables:
        while len(results) < 4000:
            board = chess.Board(None)
            board.turn, symbols = chooser.random() < 0.5, "Kk" + chooser.choice("Pp")
            for symbol, square in zip(symbols, chooser.sample(range(64), 3), strict=True):
                board.set_piece_at(square, chess.Piece.from_symbol(symbol))
            for move, score in static_scores(search, board).items() if board.is_valid() else ():
                board.push(move)
                if board.pawns:
                    results.append(-tables.probe_wdl(board) // 2)
                    assert int(score > 0) - int(score < 0) == results[-1], board.fen()
                board.pop()
    assert set(results) == {-1, 0, 1}


def test_a_lone_minor_piece_is_no_lead_and_a_queen_beats_a_rook():
    search = AlphaBeta(open_model("fast").tactician, megabytes=1)
    knight = static_scores(search, chess.Board("8/6p1/7k/8/8/2N5/8/K7 w - - 0 1"))
    queen = static_scores(search, chess.Board("8/8/3kr3/8/8/8/8/KQ6 w - - 0 1"))
    assert max(knight.values()) < 40
    assert queen[chess.Move.from_uci("a1a2")] > 700
