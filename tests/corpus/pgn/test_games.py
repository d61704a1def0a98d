import gzip
import io

import chess.pgn
import pytest

from deeppurple.corpus.pgn.games import Entry, each_entry
from deeppurple.errors import DataError
from tests.pgn_support import archive, pgn

ENDING = "4k3/1P6/8/8/8/8/8/R3K2R w KQ - 0 30"


def annotated(movetext, **tags):
    (entry,) = each_entry(pgn(movetext, **tags).encode())
    return entry.game(annotated=True)


def movetext_of(game):
    return " ".join(game.accept(chess.pgn.StringExporter(headers=False)).split())


def tree(game):
    """The moves, glyphs and clocks of every line, depth first."""
    nodes, waiting = [], list(game.variations)
    while waiting:
        node = waiting.pop()
        nodes.append((node.ply(), node.move, node.nags, node.clock()))
        waiting += node.variations
    return nodes


def test_an_annotated_game_is_what_python_chess_reads():
    movetext = (
        "{Intro} 1. e4! {[%clk 0:02:59]} ({Or} 1. d4 $14 d5 (1... Nf6?! 2. c4) (1... f5) 2. c4) "
        "(1. c4) e5 {Solid} 2. Nf3 Nc6 1-0"
    )
    ours, theirs = annotated(movetext), chess.pgn.read_game(io.StringIO(pgn(movetext)))
    assert movetext_of(ours) == movetext_of(theirs)
    assert (ours.next().clock(), ours.errors) == (179, [])


def test_wild_files_have_the_variations_glyphs_and_clocks_that_python_chess_finds(shared):
    for name in ("benko", "study-fantasy-caro-kann", "lichess-blitz-2021", "fide-world-cup-2021"):
        path = shared / f"data/wild/{name}.pgn"
        theirs = chess.pgn.read_game(io.StringIO(path.read_text("utf-8")))
        assert tree(next(each_entry(path)).game(annotated=True)) == tree(theirs) != []


def test_variations_are_read_as_tolerantly_as_the_main_line():
    game = annotated(
        "30. b8(N)N (30. e1h1 +- 1-0) (♖h8+⁉ ; é\n) 29... Kf7= {a {b} c} Kf11-0", FEN=ENDING
    )
    assert movetext_of(game) == (
        "30. b8=N $146 ( 30. O-O $18 ) ( 30. Rh8+ $5 { é } ) 30... Kf7 $10 { a b c } 31. Kf1 1-0"
    )


def test_a_variation_becomes_a_comment_from_its_first_bad_move_on():
    game = annotated(
        "(1. a3) 1. e4 (1. d4 Ke3 {why} (d5 2. c4) 2. c4 {lost [%clk 0:01]} (2. a3)) (Ke2) e5 *"
    )
    assert movetext_of(game) == (
        "{ Not playable: (1. a3) } 1. e4 { Not playable: 1. Ke2 } "
        "( 1. d4 { Not playable: 1... Ke3 why 2. c4 (lost ) (2. a3) } 1... d5 2. c4 ) 1... e5 *"
    )
    assert [str(error).partition(";")[0] for error in game.errors] == [
        "a variation comes before any move at move 1",
        "illegal move 'Ke3' at move 1",
        "illegal move 'Ke2' at move 1",
    ]


def test_the_variations_beside_a_null_move_are_legal_lines():
    text = pgn("1. d4 -- (1... d5 2. c4 Z0 (2... e6)) (1... Nf6) *") + pgn(
        "1. e4 -- 2. d4 {idea} *"
    )
    anchors, plan = (entry.game(True) for entry in each_entry(text.encode(), partial=True))
    assert (movetext_of(anchors), anchors.errors) == ("1. d4 d5 ( 1... Nf6 ) 2. c4 e6 *", [])
    assert movetext_of(plan) == "1. e4 { Not playable: 1... -- 2. d4 (idea) } *"
    assert [*map(str, plan.errors)] == [
        "null move '--' at move 1; the line from there on is kept as a comment"
    ]
    (deep,) = each_entry(pgn(f"1. e4 -- {'(e5 ' * 200} *").encode(), partial=True)
    assert "nest more than" in deep.cause


def test_variations_have_no_limit_of_their_own():
    line = "(Nf3 Nf6 Ng1 Ng8 " + "Nf3 Nf6 Ng1 Ng8 " * 24 + "{end}) "
    game = annotated(f"1. e4 {line * 201} e5 *")
    assert [node.end().ply() for node in game.variations[1:]] == [100] * 201
    assert movetext_of(game).count("{ end }") == 201


def test_past_a_given_limit_the_last_variations_are_left_out_and_counted():
    movetext = "1. e4 (1. d4 d5 (1... f5) 2. c4 {no}) e5 {yes} (1... c5) 2. Nf3 1-0"
    (entry,) = each_entry(pgn(movetext, whiteelo=1500).encode())
    assert (entry.plies, entry.tags) == (3, {"Event": "Test", "WhiteElo": "1500", "Result": "1-0"})
    game = entry.game(annotated=True, max_plies=5)
    assert movetext_of(game) == "1. e4 ( 1. d4 d5 ) 1... e5 { yes } 2. Nf3 1-0"
    assert "the last 3 moves of variations are left out" in str(*game.errors)
    with pytest.raises(DataError, match="more than 2 plies"):
        entry.game(max_plies=2)


def test_a_partial_game_needs_no_result_and_a_position_no_moves():
    text = (pgn("", FEN=ENDING) + pgn("") + pgn("1. e4 e5")).encode()
    assert not any(isinstance(entry, Entry) for entry in each_entry(text))
    position, empty, game = each_entry(text, partial=True)
    assert (position.game(annotated=True).board().fen(), position.plies) == (ENDING, 0)
    assert (empty.cause, game.plies, game.tags["Result"]) == ("no moves", 2, "*")


def test_the_half_game_at_the_end_of_a_cut_archive_is_not_a_partial_game():
    *games, last = each_entry(
        gzip.compress(f"{archive(range(3))}1. e4 ".encode())[:-4], partial=True
    )
    assert (len(games), last.cause) == (3, "the game stops without a result")


def test_limits_on_the_text_and_on_bad_games():
    packed = gzip.compress(pgn(f"1. e4 {{{'x' * 50_000}}} *").encode() * 100)
    with pytest.raises(DataError, match=r"big\.gz: holds more than 2 MB"):
        list(each_entry(packed, "big.gz", max_bytes=2 << 20))
    with pytest.raises(DataError, match="100,000 bad games in a row"):
        list(each_entry(b"e5 *\n" * 100_001))
