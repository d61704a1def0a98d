import io

import chess.pgn

from deeppurple.corpus.pgn.writer import pgn_text
from tests.pgn_support import read_pgn

ANNOTATED = "1. e4 $1 { best } ( 1. d4 d5 ( 1... Nf6 ) ) 1... e5 1-0"


def test_variations_comments_and_glyphs_are_kept():
    assert pgn_text(chess.pgn.read_game(io.StringIO(ANNOTATED)), tags=False) == ANNOTATED


def test_hostile_text_stays_text():
    game = chess.pgn.read_game(io.StringIO(ANNOTATED))
    hostile = {"White": 'x"]\x0c[FEN "8/8 w', "Black": "\\", "Site": "\ud800é", "Result": "1. d4"}
    game.headers.update(hostile)
    game.next().comment = '} 0-1\n[Event "x"]\n{'
    (read,), skipped = read_pgn(pgn_text(game).encode())
    assert (list(read.mainline_moves()), skipped) == (list(game.mainline_moves()), [])
    assert [read.headers[name] for name in hostile] == ['x"] [FEN "8/8 w', "\\", "é", "*"]
    assert len(read.headers) == 7
