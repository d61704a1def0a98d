import gzip
import json
import random

import chess
import pytest

from deeppurple.engine.analysis import Analysis, Line
from deeppurple.engine.player import Player
from deeppurple.errors import DataError
from deeppurple.limit import Limit
from deeppurple.measure.match.players import Watchdog
from deeppurple.measure.puzzles import solve
from deeppurple.measure.puzzles.epd import read_epd
from deeppurple.measure.puzzles.suites import read_puzzles
from tests.support import assert_refused, run

TWO_ROOKS = "6k1/5ppp/8/8/8/8/8/RR2K3 w - -"
EPD = f"""{TWO_ROOKS} bm Ra8#; id "one; two";
rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - bm Nf3 e4; id "start";
rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - am g4;
"""
HEADER = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes\n"
ROWS = """aaaaa,3r2k1/p4ppp/8/8/8/8/4R3/4R1K1 b - - 0 1,a7a6 e2e8 d8e8 e1e8,1493,76,9,5,mate short
bbbbb,7k/5ppp/8/8/8/8/8/RR2K3 b - - 0 1,h8g8 a1a8,600,80,9,5,mate
"""


def read(folder, content):
    (folder / "suite").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_puzzles(folder / "suite")


class Scripted(Player):
    def __init__(self, moves, mate):
        self.moves, self.mate = map(chess.Move.from_uci, moves), mate

    def analyse(self, board, limit, **_):
        line = Line((next(self.moves),), 1.0, 0, (1.0, 0.0, 0.0), self.mate)
        return Analysis(line.move, (line,), line.wdl)


def playing(*moves, mate=None):
    return Watchdog(lambda: Scripted(moves, mate))


def attempt(player, puzzle):
    return solve.attempt(player, Limit(nodes=1), puzzle)


def test_epd_best_and_avoided_moves(tmp_path):
    mate, start, avoid = read(tmp_path, EPD)
    assert [puzzle.name for puzzle in (mate, start, avoid)] == ["one; two", "start", "line 3"]
    for puzzle, move in [(mate, "b1b8"), (start, "e2e4"), (start, "g1f3"), (avoid, "a2a3")]:
        assert attempt(playing(move), puzzle) is None
    assert attempt(playing("d2d4"), start)[2:] == ("d4", "Nf3, e4")
    assert attempt(playing("g2g4"), avoid)[2:] == ("g4", "not g4")


def test_a_lichess_puzzle_starts_after_the_first_move_and_needs_every_move(tmp_path):
    long, short = read(tmp_path, HEADER + ROWS)
    assert (long.board.peek().uci(), long.rating) == ("a7a6", 1493)
    assert attempt(playing("e2e8", "e1e8"), long) is None
    assert attempt(playing("e2e8", "e1e2"), long)[2:] == ("Re2", "Rxe8#")
    assert attempt(playing("b1b8"), short) is None
    assert attempt(playing("b1b7"), short)


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last newline": str.strip,
    "hard spaces": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "dashes": lambda text: text.replace(" - ", " \u2013 "),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text", [EPD, HEADER + ROWS], ids=["epd", "csv"])
def test_files_as_people_save_them(tmp_path, text, saving):
    assert read(tmp_path, SAVINGS[saving](text)) == read(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "My puzzles\n\n" + HEADER + ROWS + ",,,,,\n",
        (HEADER.upper() + ROWS).replace(",", ";").replace("1493", "1.493"),
        "".join(f"\t{line}\n" for line in (HEADER + ROWS).replace(",", "\t").splitlines()),
        HEADER + ROWS.replace("1493", '"1,493"').replace("bbbbb", HEADER + "bbbbb"),
        ROWS.replace(",", ";").replace("1493", "1493,00"),
        '"' + ROWS.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    ],
    ids=["no header", "title", "semicolons", "tabs", "joined", "decimal comma", "quoted"],
)
def test_spreadsheets(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, HEADER + ROWS)


@pytest.mark.parametrize(
    "ending",
    [
        "; bm Ra8 + ; id x",
        "0 1 bm a1a8",
        'bm "Ra1-a8!";',
        "bm \u2656a8;",
        "BM Ra8,",
        "bm Ra8+ dm 1",
        "bm Ra8 #1;",
        'dm 1 bm Ra8 c0 "not; am Rb8" id "x"',
    ],
)
def test_epd_dialects(tmp_path, ending):
    assert read(tmp_path, f"{TWO_ROOKS} {ending}")[0].best == {chess.Move.from_uci("a1a8")}


@pytest.mark.parametrize("moves", ["1. Ra8#", "60.Ra8# 1... Ra8", "Ra8 mate in 1"])
def test_a_best_move_may_have_its_number_or_its_mate_beside_it(tmp_path, moves):
    (puzzle,) = read(tmp_path, f"{TWO_ROOKS} bm {moves};")
    assert puzzle.best == {chess.Move.from_uci("a1a8")}


def test_a_pawn_move_is_not_a_comment(tmp_path):
    (puzzle,) = read(tmp_path, f'{chess.Board().epd()} bm e4 c4 c3 c1 "quiet" id "I am here"')
    assert ({move.uci() for move in puzzle.best}, puzzle.name) == (
        {"e2e4", "c2c4", "c2c3"},
        "I am here",
    )


@pytest.mark.parametrize(
    "ending", ["bm #3;", "dm 3; id x;", "bm #+3", "bm M3;", "bm # 3;", "bm Mate in 3;"]
)
def test_a_mate_with_no_move_must_be_announced(tmp_path, ending):
    (puzzle,) = read(tmp_path, f"{TWO_ROOKS} {ending}")
    assert attempt(playing("a1a7", mate=3), puzzle) is None
    assert attempt(playing("a1a8"), puzzle) is None
    for mate in (4, -3, None):
        assert attempt(playing("a1a7", mate=mate), puzzle)[2:] == ("Ra7", "#3")


@pytest.mark.parametrize(
    "ending", ["hmvc 97; fmvn 60;", "0 1 fmvn 60 hmvc 97", "97 60", '97 fmvn "60"']
)
def test_a_line_keeps_its_move_counters(ending):
    assert read_epd(f"{TWO_ROOKS} {ending}").board.fen() == f"{TWO_ROOKS} 97 60"


def test_a_flood_of_blank_lines_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"suite.*(blank|unpacks)"):
        read(tmp_path, gzip.compress(b"\n" * (1 << 20)) * 1024)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no puzzle"),
        (EPD + f"{TWO_ROOKS} id x;", "line 4: has no bm or am"),
        (f"{TWO_ROOKS} bm Ta8;", "line 1: 'Ta8' is not a legal move"),
        (f"{TWO_ROOKS} bm --;", "not a legal move"),
        (f'{TWO_ROOKS} id "x; bm Ra8;', "not closed"),
        ("8/8/8/8/8/8/8/R3K3 w - - bm Ra8;", "no king"),
        (HEADER + ROWS.replace(" e1e8", ""), "line 2: the moves must"),
        (HEADER + ROWS[:-24], "line 3: has 3 of the 4 columns"),
        (ROWS.replace("600", "hard"), "line 2: the rating 'hard'"),
        (f"{TWO_ROOKS} bm Ra8; hmvc few;", "line 1: hmvc must be a whole number"),
        ("x" * 3_000_000, "line 1: longer than"),
    ],
    ids=range(11),
)
def test_bad_files_are_named(tmp_path, text, cause):
    with pytest.raises(DataError, match=f"suite.*{cause}"):
        read(tmp_path, text)


def test_damaged_files_are_read_or_refused(tmp_path):
    chooser, refused = random.Random(0), 0
    for _ in range(400):
        content = bytearray(chooser.choice([EPD, HEADER + ROWS]).encode())
        content[chooser.randrange(len(content))] = chooser.randrange(256)
        try:
            for puzzle in read(tmp_path, bytes(content)):
                assert all(map(puzzle.board.is_legal, puzzle.best | puzzle.avoid))
        except DataError:
            refused += 1
    assert 100 < refused < 400


def test_the_real_suites_read_whole(shared):
    sizes = {"wac.epd": 300, "bratko-kopec.epd": 24, "lichess-puzzles.csv": 2000}
    assert {name: len(read_puzzles(shared / "data" / "suites" / name)) for name in sizes} == sizes


def test_the_command(tmp_path):
    (tmp_path / "a.epd").write_text(f"{TWO_ROOKS} bm Ra8;\n{TWO_ROOKS} am Ra8 Rb8;\n")
    (tmp_path / "b.csv").write_text(ROWS.splitlines()[1])
    finished = run("puzzles", "a.epd", "b.csv", "--nodes", 200, "--json", cwd=tmp_path)
    report = json.loads(finished.stdout)
    assert (report["solved"], report["puzzles"]) == (2, 3)
    assert [miss["id"] for miss in report["files"][0]["missed"]] == ["line 2"]
    assert report["files"][1]["by_rating"]["400-799"]["solved"] == 1
    assert_refused(run("puzzles", "none.epd", cwd=tmp_path), "none.epd", "No such file")
