import random
from itertools import islice

import chess
import pytest

from deeppurple.coach.review.claims import SENTENCES
from deeppurple.coach.review.comparison import Comparison
from deeppurple.coach.review.kinds import KINDS
from deeppurple.coach.review.material import PlayedLine
from deeppurple.coach.review.reasons import explanation, reasons
from deeppurple.coach.review.reviewer import own_analyst
from deeppurple.coach.review.search import ScoredLine
from deeppurple.corpus.pgn.games import each_game
from deeppurple.limit import Limit
from tests.coach.claims_oracle import HOLDS, check_reason
from tests.support import board_after

START = chess.STARTING_FEN
# A position, the played line and the better one, the main kind, and words of the reason.
CASES = [
    ("3rk3/8/8/8/8/2N5/7P/4K3 w", "Nd5 Rxd5", "Ke2", "hung piece", "knight on d5 for nothing"),
    ("4k3/8/2p5/3p4/8/8/8/3QK3 w", "Qxd5 cxd5", "Ke2", "hung piece", "loses a queen for a pawn"),
    ("3rk3/8/8/3N4/8/8/7P/4K3 w", "h3 Rxd5", "Nc3", "ignored threat", "threat to the knight on d5"),
    # The king could not have taken the pawn before, so the threat that was ignored is not this one.
    ("8/pp6/8/P5R1/1k6/7P/6PK/r7 w", "Rg4+ Kxa5", "h4", "lost pawn", "takes a defender away"),
    ("3rk3/8/8/3N4/4P3/8/8/4K3 w", "e5 Rxd5", "Ke2", "hung piece", "takes a defender away"),
    ("4k3/1b6/8/8/8/5N2/P7/4K2R w", "Nd4 Bxh1", "Ke2", "hung piece", "opens a line to the rook"),
    ("3rk3/8/8/8/8/8/3P3P/4K2R w", "d4 Rxd4", "Ke2", "lost pawn", "drops a pawn"),
    ("3q2k1/4r3/8/8/7Q/8/6PP/6K1 w", "Qxe7 Qxe7", "Kf2", "bad trade", "loses a queen for a rook"),
    ("4k3/8/8/3n4/8/8/7P/3RK3 w", "h3", "Rxd5", "missed capture", "30. Rxd5 takes the knight"),
    ("r3k3/8/8/3N4/8/8/7P/4K3 w", "h3", "Nc7+ Kd7 Nxa8", "missed fork", "king and the rook on a8"),
    (
        "r3k3/7p/8/3N4/8/8/7P/4K3 b",
        *("h6 Nc7+ Kd7 Nxa8", "Kd7", "allowed fork", "loses a rook after 31... Kd7 32. Nxa8"),
    ),
    (
        "r3k3/2b4p/8/3N4/8/8/2R4P/4K3 w",
        *("h3", "Nxc7+ Kd7 Nxa8", "missed capture", "wins a rook and a bishop"),
    ),
    ("4k3/8/3p4/4n3/8/8/5P2/4RK2 w", "Kg1", "f4 Kd7 fxe5 dxe5", "missed pin", "pinned to the king"),
    (  # The knight is caught later, so no amount is claimed.
        "4k2r/5ppp/5n2/1p1p4/2pP1Bb1/2R1P1P1/3K1P1P/r4B1R w",
        *("Bd6 Ne4+ Kc2 Ra2+ Kc1 Nxc3 Bb4 Bf3 Rg1 Be4 Bxc3 Rc2+", "Bg2 Rxh1 Bxh1"),
        *("allowed fork", "forks the king and the rook on c3. Better"),
    ),
    ("q7/8/8/3k4/8/8/7P/3BK3 w", "h3", "Bf3+ Kd6 Bxa8", "missed skewer", "the queen on a8"),
    (
        "6k1/3q4/8/8/8/3B4/8/3RK3 w",
        *("Ke2", "Bh7+ Kxh7 Rxd7+", "missed discovered attack", "attack on the queen on d7"),
    ),
    (
        "rnbqkbnr/p2p1ppp/8/1pp5/8/PB6/1PPPPPPP/RNBQK1NR w",
        *("Nc3 c4 Bxc4 bxc4", "Ba2", "allowed tactic", "loses a bishop for a pawn"),
    ),
    (
        "rnbqkbnr/p2p1ppp/8/1pp5/8/1B6/PPPPPPPP/RNBQK1NR w",
        *("Nc3 c4 Bxc4 bxc4", "c3", "trapped piece", "bishop on b3 with no safe square"),
    ),
    (
        "6k1/5ppp/5n2/3b2B1/8/8/5PPP/3R2K1 w",
        *("h3", "Bxf6 gxf6 Rxd5", "missed tactic", "knight on f6, which defends the bishop on d5"),
    ),
    (
        "6k1/1p3ppp/n1p5/8/4B3/8/5PPP/R5K1 w",
        *("h3", "Bxc6 bxc6 Rxa6", "missed tactic", "draws the pawn on b7 away from defending"),
    ),
    ("2r3k1/5ppp/8/8/8/8/5PPP/R5K1 w", "Ra7 Rc1#", "h3", "allowed mate", "back-rank mate in 1"),
    ("6k1/5ppp/8/8/8/8/5PPP/R5K1 w", "h3", "Ra8#", "missed mate", "mate in 1: 30. Ra8#"),
    ("7k/8/5K2/8/8/8/8/6Q1 w", "Qg6", "Qg7#", "allowed draw", "It is stalemate"),
    (
        "8/8/8/4k3/P7/8/8/7K b",
        *("Kf4 a5 Ke5 a6 Kd6 a7 Kc7 a8=Q", "Kd5", "passed pawn", "promotion of the pawn on a4"),
    ),
    (
        "8/5pp1/3rk3/8/8/8/5P2/3R2K1 w",
        *("Rxd6+ Kxd6 Kg2", "Ra1", "spoiled ending", "a pawn ending that White loses"),
    ),
    ("8/8/4k3/8/4K3/4P3/8/8 b", "Kd6 Kd4", "Kf6 Kd5", "spoiled ending", "gives up the opposition"),
    (
        "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b",
        *("f6 Bc4 a6 Nh4 b5 Qh5+", "Qe7", "weakened king", "the pawn on f7 from its shelter"),
    ),
    (START.removesuffix(" KQkq - 0 1"), "h4 d5", "Nf3 d5", "slow development", "knight on g1"),
]


def scored(board, text, centipawns):
    end = board.copy()
    moves = tuple(map(end.push_san, text.split()))
    mate = (len(moves) + 1) // 2 if len(moves) % 2 else -(len(moves) // 2)
    centipawns *= not end.is_stalemate()
    return ScoredLine(moves, centipawns, mate if end.is_checkmate() else None, (0, 1, 0))


def mirrored(line):
    moves = (chess.Move(m.from_square ^ 56, m.to_square ^ 56, m.promotion) for m in line.moves)
    return line._replace(moves=tuple(moves))


@pytest.mark.parametrize(("fen", "played", "better", "kind", "words"), CASES)
def test_a_mistake_has_its_kind_for_either_colour(fen, played, better, kind, words):
    board = chess.Board(f"{fen} - - 0 {1 if kind == 'slow development' else 30}")
    lines = scored(board, played, -250), scored(board, better, 80)
    moves = Comparison(board, *lines)
    claims = explanation(moves, reason := next(reasons(moves)))
    assert (reason.kind, words in moves.text(claims)) == (kind, True), moves.text(claims)
    check_reason(board.fen(), lines[0].move.uci(), claims, moves.text(claims))
    assert next(reasons(Comparison(board.mirror(), *map(mirrored, lines)))).kind == kind


def test_a_recapture_is_not_called_a_free_piece():
    board = board_after("Nxd5", "3rk3/8/8/3n4/8/2N5/7P/4K3 w - - 0 30")
    moves = Comparison(board, scored(board, "Kf7", -200), scored(board, "Rxd5", 300))
    assert moves.text(explanation(moves, next(reasons(moves)))) == (
        "It does not take back: 30... Rxd5 takes the knight on d5."
    )


@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("Rxd5", None),  # The line stops before the recapture, which is played out.
        ("Nxh5 Kd7", 1),
        ("Ke2 Kd7 Nxh5", None),  # The pawn falls only after a quiet move.
    ],
)
def test_material_counts_only_in_the_forcing_part_of_a_line(line, end):
    board = chess.Board("4k3/8/2p5/3n3p/8/6N1/8/3RK3 w")
    assert PlayedLine(board, scored(board, line, 0).moves).win_end(0, 0) == end


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Nc7+", "Nb6+"),
        ("rook on a8", "rook on a7"),
        ("wins a rook", "wins a queen"),
        ("30.", "31."),
    ],
)
def test_the_oracle_catches_a_false_word(true, false):
    board = chess.Board("r3k3/8/8/3N4/8/8/7P/4K3 w - - 0 30")
    moves = Comparison(board, scored(board, "h3", -250), scored(board, "Nc7+ Kd7 Nxa8", 80))
    claims = explanation(moves, next(reasons(moves)))
    with pytest.raises((AssertionError, ValueError)):
        check_reason(board.fen(), "h2h3", claims, moves.text(claims).replace(true, false))


def test_the_oracle_knows_every_type_of_claim():
    assert set(HOLDS) == set(SENTENCES)


def test_every_reason_for_hundreds_of_bad_moves_in_real_games_holds_on_the_board(shared):
    analyst, draws, checked, kinds = own_analyst(1), random.Random(1), 0, set()
    for game in islice(each_game(shared / "data" / "players" / "player-A.pgn.zst"), 22):
        for node in islice(game.mainline(), 4, None, 4):
            board = node.parent.board()
            others = draws.sample(list(board.legal_moves), min(board.legal_moves.count(), 5))
            wanted = {analyst.best(board, Limit(depth=5)).move, node.move, *others}
            best, *lines = analyst.lines(board, Limit(depth=5), wanted, len(wanted))
            for line in (line for line in lines if best.chances - line.chances >= 0.05):
                moves = Comparison(board, line, best)
                claims = explanation(moves, reason := next(reasons(moves)))
                check_reason(board.fen(), line.move.uci(), claims, moves.text(claims))
                checked += 1
                kinds.add(reason.kind)
    assert checked > 700
    assert len(kinds) > 16 and kinds <= set(KINDS)
