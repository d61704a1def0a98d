import random
from itertools import islice

import chess
import pytest

from deeppurple.coach.review.comparison import Comparison
from deeppurple.coach.review.probes import probed
from deeppurple.coach.review.reasons import explanation, reasons
from deeppurple.coach.review.reviewer import own_analyst
from deeppurple.coach.review.scan import QUICK, USUAL
from deeppurple.corpus.pgn.games import each_game
from tests.coach.claims_oracle import check_reason


def compared(analyst, board, played, better):
    """The scores are the search's, and the lines are the given ones."""

    def line(text):
        end = board.copy()
        moves = tuple(map(end.push_san, text.split()))
        return analyst.best(board, USUAL.checks[1], moves[:1])._replace(moves=moves)

    return Comparison(board, line(played), line(better))


def told(analyst, moves, limit=USUAL.quick):
    moves, reason = probed(analyst, limit, moves)
    claims = explanation(moves, reason)
    check_reason(moves.board.fen(), moves.played.move.uci(), claims, moves.text(claims))
    return reason, moves.text(claims)


@pytest.mark.parametrize(
    ("fen", "played", "better", "words"),
    [
        (
            "2kr2r1/ppp2p1n/8/3pPq1p/3P2p1/P2P3P/1P3PPB/2RQ1RK1 w - - 0 20",
            *("h4 Nf8 b4 Ne6", "e6 c6 Qa4 Qxe6", "misses 20. e6, which threatens 21. Rxc7+"),
        ),
        (
            "r7/2rqkp2/1R1p1pp1/2pP3p/4PP2/1Q6/1P4PP/4R1K1 b - - 0 27",
            *("Ra4 e5 fxe5 fxe5", "Kf8 f5 g5", "allows 28. e5, which threatens 29. exd6+"),
        ),
        (
            "2rq1rk1/1p1nbppp/p3pn2/3p4/3P1Bb1/2N2NP1/PP2PPBP/2RQR1K1 w - - 0 12",
            *(
                "e4 Rxc3 bxc3 dxe4 c4 Qa5 Qb3 exf3 Bxf3 Bxf3 Qxf3",
                "Ne5 Bf5",
                "sacrifice of the rook",
            ),
        ),
        (
            "rnb1k1nr/ppp2ppp/5q2/2b1p3/4P3/2PP4/PP4PP/RNBQKBNR w KQkq - 0 6",
            *("d4 Qh4+ Kd2 Nf6", "Nf3 Ne7", "stops White from castling: 6... Qh4+ 7. Kd2"),
        ),
    ],
)
def test_a_quiet_mistake_gets_the_cause_that_the_search_bears_out(fen, played, better, words):
    analyst = own_analyst()
    assert words in told(analyst, compared(analyst, chess.Board(fen), played, better))[1]


def test_material_is_not_claimed_from_a_defence_that_throws_it_away():
    analyst = own_analyst()
    board = chess.Board("r1bqkbnr/pppp1ppp/2n5/4p2Q/4P3/8/PPPP1PPP/RNB1KBNR w KQkq - 0 3")
    moves = compared(analyst, board, "c4 Nf6 Qd1 Nxe4 Nf3 Bc5", "Bc4 g6 Qd1 Nf6 Nc3")
    assert "White loses a pawn" in moves.text([next(reasons(moves)).claim])
    assert "loses a pawn" not in told(analyst, moves)[1]  # From e2, the queen guards e4.


def test_a_pawn_that_can_be_taken_back_is_not_said_to_be_won():
    analyst = own_analyst()
    board = chess.Board("rnbqkbnr/ppp1pppp/8/3p4/3P1B2/8/PPP1PPPP/RN1QKBNR b KQkq - 1 2")
    assert "winning a" not in told(analyst, compared(analyst, board, "f5 Nf3 e6", "c5 e3 Nc6"))[1]


def test_a_move_is_no_reason_if_many_others_do_as_well():
    analyst = own_analyst()
    board = chess.Board("rn1q1rk1/1p1bnppp/2p5/p2P4/PbB5/2N5/1PQBNPPP/R4RK1 b - - 0 12")
    moves = compared(analyst, board, "c5 Ng3 Ng6 Rae1 Na6", "Bf5 Qb3 Nd7 Rad1 Nc5")
    assert next(reasons(moves)).claim["type"] == "tempo"
    # A quick search can hardly tell whether 12... c5 is worse than a pass.
    assert told(analyst, moves, USUAL.checks[1])[0].claim["type"] == "reply"


def test_every_probed_reason_in_real_games_holds_on_the_board(shared):
    analyst, draws, types = own_analyst(1), random.Random(1), set()
    for game in islice(each_game(shared / "data" / "players" / "player-A.pgn.zst"), 12):
        for node in islice(game.mainline(), 4, None, 3):
            board = node.parent.board()
            best, *lines = analyst.lines(board, USUAL.quick, count=8)
            if bad := [line for line in lines if 0.08 < best.chances - line.chances < 0.3]:
                pair = (
                    analyst.completed(board, QUICK.quick, line)
                    for line in (draws.choice(bad), best)
                )
                types.add(told(analyst, Comparison(board, *pair), QUICK.quick)[0].claim["type"])
    assert {"attack", "too late", "tempo"} <= types
