import shutil

import chess
import chess.engine
import chess.syzygy
import pytest

from deeppurple import DeepPurpleError
from deeppurple.coach.review.annotate import annotated
from deeppurple.coach.review.answers import judge_answer
from deeppurple.coach.review.people import at_rating, move_shares, shipped_people
from deeppurple.coach.review.records import (
    accuracies,
    errors_by_ply,
    marks_by_ply,
    moves_of,
    priority,
)
from deeppurple.coach.review.reviewer import Judge, judge_move, review_game, shipped_reviewer
from deeppurple.coach.review.scan import Effort
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.games.chess.ratings import to_lichess
from deeppurple.limit import Limit
from tests.coach.claims_oracle import check_reason
from tests.coach.games import HUNG_QUEEN, LEGALS_MATE, SCHOLARS_MATE, game_of, pgn
from tests.support import board_after

QUIET_OPENINGS = (
    "1. d4 d5 2. Bf4 Nf6 3. e3 e6 4. h3 Be7 5. Nf3 O-O 6. c3 h6 7. Be2 a6 *",
    "1. e4 e5 2. Nf3 d6 3. Bc4 h6 4. d3 Nf6 5. h3 Be7 6. a3 O-O 7. Nc3 a6 *",
)


def game_from(fen, moves, **tags):
    return game_of(pgn(f"{moves} *", FEN=fen, **tags))


def marked(reviewer, fen, move):
    return next(iter(reviewer.review(game_from(fen, move))["mistakes"]), None)


def test_a_trap_is_blamed_on_the_move_that_fell_into_it(reviewer):
    game, steps, previews = game_of(LEGALS_MATE), [], []
    review = reviewer.review(game, lambda: steps.append(1), previews.append)
    assert marks_by_ply(review)[-4:] == ["blunder", None, None, None]
    assert review["chances"][-4:] == previews[0]["chances"][-4:] == [1, 1, 1, 1]
    assert len(steps) == 2 * 13
    assert list(annotated(game, review).mainline())[-4].eval().white() == chess.engine.Mate(2)


def test_a_shallow_check_does_not_forget_what_the_game_proved():
    limit = Limit(depth=1)
    review = shipped_reviewer(Effort(limit, (limit,))).review(game_of(LEGALS_MATE))
    assert marks_by_ply(review)[8:10] == [None, "blunder"]


@pytest.mark.parametrize("moves", QUIET_OPENINGS)
def test_quiet_opening_moves_are_not_marked(reviewer, moves):
    review = reviewer.review(game_of(moves))
    assert review["mistakes"] == []
    assert min(accuracies(review, chess.WHITE).values()) > 85


@pytest.mark.parametrize(
    ("fen", "move"),
    [
        ("8/8/p7/7P/p4BP1/Pk2K3/2b5/8 b - - 0 33", "Kc4"),  # It draws, and Kxa3 loses.
        ("2q5/p4k2/8/5P1N/5P2/7Q/Pr1K2PP/4R3 w - - 7 33", "Ke3"),  # Kd3 is mated too.
        ("3rr1k1/pp4pp/3Pnp2/8/2N1q3/P1Q4P/1PP3PB/3R3K w - - 5 25", "d7"),  # Ne3 is no better.
        ("6k1/5pp1/7p/8/8/1Q5P/R4PP1/1R4K1 w - - 0 30", "Ra3"),  # White wins either way.
    ],
)
def test_a_move_that_changes_nothing_gets_no_mark(reviewer, fen, move):
    assert marked(reviewer, fen, move) is None


def test_a_queen_that_is_given_for_a_rook_is_not_said_to_go_for_nothing(reviewer):
    # The queen is trapped, so giving her for the rook is no mistake at all.
    fen = "r1bq3k/pp2rQpp/5n2/3P4/8/2N5/PP4PP/3R1RK1 w - - 0 25"
    assert marked(reviewer, fen, "Qxe7") is None


def test_a_reason_names_no_piece_that_has_yet_to_arrive(reviewer):
    fen = "r1b1k2r/pp2bpp1/2pq1n1p/8/P1B5/1PN5/2P1QPPP/R1B1R1K1 b kq - 0 14"
    why = marked(reviewer, fen, "Bd7")["why"]
    assert why.startswith("It allows") and "15. Ba3" in why
    assert "bishop on a3" not in why


@pytest.mark.parametrize("move", ["Re5", "Re2", "Rc1"])
def test_a_pawn_that_falls_far_down_one_line_is_not_promised(reviewer, move):
    mistake = marked(reviewer, "8/3n1k2/8/p4pPp/1p3P2/8/P5P1/4R1K1 w - - 0 1", move)
    assert not mistake or "wins a pawn" not in mistake["why"]


def test_a_mistake_knows_its_players_rating_clock_and_refutation(reviewer):
    game = game_of(pgn(HUNG_QUEEN, WhiteElo=1240, BlackElo=2000))
    review = reviewer.review(game)
    mistake = errors_by_ply(review)[4]
    assert (mistake["label"], mistake["rating"], mistake["clock"]) == ("3. Qxe5+??", 1240, 5)
    assert (mistake["last_move"], mistake["refutation"]["moves"][0]) == ("b8c6", "c6e5")
    assert 0.3 < mistake["found"] <= 1 and 0.3 < mistake["found_above"] <= 1
    sides = accuracies(review, chess.WHITE)
    assert sides["white"] < 65 < 90 < sides["black"]


def test_the_clocks_of_a_daily_game_are_not_time_left(reviewer):
    review = reviewer.review(game_of(pgn(HUNG_QUEEN, Site="Chess.com", TimeControl="1/259200")))
    assert review["clocks"] == [None] * 6
    assert errors_by_ply(review)[4]["clock"] is None


def test_one_mate_missed_four_times_is_one_mistake(reviewer):
    moves = "Kf1 a6 Kg1 a5 Kh1 a4 Kg1"
    review = reviewer.review(game_from("6k1/p4ppp/8/8/8/8/5PPP/3R2K1 w - - 0 30", moves))
    (mistake,) = (mistake for mistake in review["mistakes"] if mistake["side"] == "white")
    assert (mistake["kind"], mistake["repeats"]) == ("missed mate", [2, 4, 6])
    assert all(marks_by_ply(review)[::2])


def test_a_move_that_few_find_is_praised_and_a_recapture_is_not(reviewer):
    fen = "r4rk1/ppb3p1/2pq2n1/5p2/3P2b1/2NBBN2/PPP1QPKR/R7 b - - 1 20"
    review = reviewer.review(game_from(fen, "Bxf3+ Qxf3 Qxh2+", BlackElo=1400))
    (good_move,) = review["good_moves"]
    assert (good_move["label"], good_move["found"] < 0.5) == ("20... Bxf3+!", True)
    assert good_move["why"] == "It is the only move that keeps the advantage."


def test_a_card_says_what_the_player_expected(reviewer):
    fen = "rnbqkb1r/pp2pp1p/5np1/1Bp1p3/8/5Q2/PPPP1PPP/RNB1K1NR b KQkq - 1 6"
    mistake = marked(reviewer, fen, "Bd7")
    assert "Black probably expected 7. Bxd7+, and overlooked 7. Qxb7." in mistake["why"]
    check_reason(fen, mistake["move"], mistake["claims"], mistake["why"])


def test_peers_risks_follow_the_position_and_the_rating_but_not_the_move(reviewer):
    def risks(last, rating):
        game = game_of(pgn(f"1. e4 e5 2. Qh5 Nc6 3. Bc4 {last} *", BlackElo=rating))
        return reviewer.review(game)["risks"]

    weak, strong = risks("Nf6", 700), risks("Nf6", 2200)
    assert weak[5]["allowed mate"][0] > 0.03
    assert weak[5]["allowed mate"][0] > 3 * strong[5].get("allowed mate", [0])[0]
    assert sum(chance for chance, _ in weak[0].values()) < 0.01
    assert risks("g6", 700) == weak


def test_a_chesscom_rating_is_compared_with_its_lichess_equal():
    board = board_after("e4 e5")
    converted = move_shares(shipped_people(), board, 1000, {"Site": "Chess.com"})[0]
    expected = move_shares(shipped_people(), board, to_lichess(1000, "chesscom"), {})[0]
    assert converted == pytest.approx(expected, abs=0.01)
    assert converted != pytest.approx(move_shares(shipped_people(), board, 1000, {})[0], abs=0.01)


def test_annotated_pgn_keeps_the_users_notes_and_shows_no_refutation_as_a_variation(reviewer):
    text = "{Intro} 1. e4 {[%eval 9.9] Mine} e5 (1... c5 {Sicilian} 2. Nf3) 2. Qh5!? Nc6 3. Bc4 "
    game = game_of(pgn(text + "Nf6 {[%clk 0:01:00]} 4. d3 *", Annotator="Ann"))
    before, review = pgn_text(game), reviewer.review(game)
    written = pgn_text(annotated(game, at_rating(review, game, 2000)))
    words = " ".join(written.split())
    assert all(kept in words for kept in ("Intro", "Mine", "c5 { Sicilian } 2. Nf3", "Qh5 $5"))
    assert "9.9" not in words and "Ann, DeepPurple" in words
    assert "at 2000" in words and "at 1500" not in words
    assert "Best play after it: 4. Qxf7#." in words
    nodes = list(game_of(written).mainline())
    assert (nodes[5].clock(), nodes[5].nags) == (60, {chess.pgn.NAG_BLUNDER})
    assert words.count("( { Better: }") == len(review["mistakes"]) == words.count("( ") - 1
    assert pgn_text(game) == before


def test_an_avoidable_slip_comes_before_a_blunder_that_few_would_see():
    slip, blunder, obvious = (
        {"found": 0.5, "loss": 0.06},
        {"found": 0.1, "loss": 0.6},
        {"found": 0.9, "loss": 0.4},
    )
    assert sorted([slip, blunder, obvious], key=priority) == [blunder, slip, obvious]


def test_a_game_that_went_on_past_a_draw_is_reviewed_to_its_end(reviewer):
    review = reviewer.review(game_of("1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. e4 *"))
    assert len(review["chances"]) == 10
    assert all(review["scores"])


def test_repeating_once_loses_nothing_but_a_third_time_throws_the_win_away(reviewer):
    fen, shuffle = "6k1/pp3pp1/7p/8/8/7P/PP3PP1/3R2K1 w - - 0 30", "Re1 Kf8 Rd1 Kg8 "
    assert reviewer.review(game_from(fen, f"{shuffle} Re1 Kf8 Rc1"))["mistakes"] == []
    (mistake,) = reviewer.review(game_from(fen, shuffle * 2))["mistakes"]
    assert (mistake["label"], mistake["kind"]) == ("33. Rd1??", "allowed draw")


def test_one_move_is_judged_during_a_game():
    board = board_after("e4 e5 Qh5 Nc6 Bc4")
    mistake = judge_move(board, board.parse_san("Nf6"))
    assert (mistake["mark"], mistake["ply"]) == ("blunder", 5)
    assert mistake["why"].startswith("It ignores the threat of 4. Qxf7#.")
    assert judge_move(board, board.parse_san("g6")) is None


@pytest.mark.parametrize(
    ("fen", "solution", "answer", "correct", "words"),
    [
        ("2k3r1/pp5q/4p3/3pP3/3P4/1PB2KP1/P7/R4R2 b - - 0 1", "h7d3", "Qe4+", True, "as good"),
        ("6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1", "a1a8", "h3", False, "a forced mate"),
        ("3rk3/pp3ppp/8/8/8/2N5/PP3PPP/R3K3 w - - 0 1", "e1e2", "Nd5", False, "Rxd5 takes"),
        ("3rk3/pp3ppp/8/8/8/2N5/PP3PPP/R3K3 w - - 0 1", "e1e2", "Rd1", True, "as good"),
    ],
)
def test_an_answer_is_judged_without_giving_the_solution_away(
    fen, solution, answer, correct, words
):
    board, line = chess.Board(fen), moves_of([solution])
    judged = judge_answer(board, board.parse_san(answer), line)
    assert (judged.correct, judged.refutation is None) == (correct, correct)
    assert words in judged.text
    assert correct or board.san(line[0]) not in judged.text


@pytest.mark.skipif(not shutil.which("stockfish"), reason="needs Stockfish")
def test_an_outside_engine_can_judge():
    Judge("stockfish").check()
    review = review_game(game_of(SCHOLARS_MATE), Judge("stockfish"))
    assert errors_by_ply(review)[5]["kind"] == "allowed mate"


@pytest.mark.parametrize("judge", [Judge("no-such-engine"), Judge(syzygy="no-such-folder")])
def test_a_judge_that_cannot_start_is_named(judge):
    with pytest.raises(DeepPurpleError, match="no-such-"):
        judge.check()


def test_syzygy_tables_give_an_endings_true_result(shared):
    game = game_from("8/8/8/2n5/8/3K4/7R/3k4 w - - 0 1", "Kc4 Ne4 Rh4")
    folder = str(shared / "data" / "syzygy")
    chances = review_game(game, Judge(syzygy=folder))["chances"]
    with chess.syzygy.open_tablebase(folder) as tables:
        results = [abs(tables.probe_wdl(node.board())) for node in (game, *game.mainline())]
    assert [{0.5: 0}.get(chance, 2 * (chance > 0.85) or None) for chance in chances] == results
