import errno
import json
import os
import random
import shutil
import sqlite3
import subprocess
from collections import Counter
from itertools import islice

import chess
import chess.pgn
import chess.polyglot
import numpy as np
import pytest
from click.testing import CliRunner

from deeppurple.cli import deeppurple as commands
from deeppurple.corpus import book
from deeppurple.corpus.pgn.filters import Filters
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.engine.book import Book
from deeppurple.errors import DataError
from deeppurple.measure.match.openings import from_book

SPECIAL = [
    "e4 e5 Nf3 Nf6 Bc4 Bc5 O-O O-O",
    "d4 d5 Nc3 Nc6 Bf4 Bf5 Qd2 Qd7 O-O-O O-O-O",
    "e4 a6 e5 d5 exd6 a5 dxc7 a4 cxb8=N a3 b3 Rxb8",
    "e4 e6 e5 Qe7 a3 Qd6 a4 Be7 a5 Bg5 h3 Qe7 h4 f5 exf6",
    "e4 e5 d4 Qe7 dxe5 a6 Ke2 a5 Ke3 a4 Kf4 a3 Ke3 b6 Kf4 b5 Kg3 Qd6 h3 f5 exf5",  # e5 is pinned.
]


@pytest.fixture(scope="module")
def games():
    chooser, games = random.Random(0), []
    for line in SPECIAL * 3 + [""] * 60:
        board = chess.Board()
        for san in line.split():
            board.push_san(san)
        while board.ply() < 24 and not board.is_game_over():
            board.push(chooser.choice(list(board.legal_moves)[: 2 + board.ply()]))
        game = chess.pgn.Game.from_board(board)
        if not board.is_game_over():
            game.headers["Result"] = chooser.choice(["1-0", "0-1", "1/2-1/2"])
        game.headers["White"], game.headers["Black"] = chooser.sample(["Ann", "Bob"], 2)
        games.append(game)
    return games


@pytest.fixture
def pgn(games, tmp_path):
    (tmp_path / "games.pgn").write_text("\n\n".join(map(str, games)) + "\n")
    return tmp_path / "games.pgn"


def entries(path):
    with chess.polyglot.open_reader(path) as reader:
        return [entry[:3] for entry in reader]


def test_the_book_holds_what_python_chess_counts(games, pgn, tmp_path):
    played, boards = {}, {}
    for game in games:
        board = game.board()
        for move in game.mainline_moves():
            if game.headers["White" if board.turn else "Black"] == "Ann":
                boards[key := chess.polyglot.zobrist_hash(board)] = board.copy()
                played.setdefault(key, Counter())[move] += 1
            board.push(move)
    out, only_ann = tmp_path / "ann.bin", Filters(player="Ann")
    counts = book.write_book(
        book.selected_games([pgn], only_ann, out), out, plies=24, min_games=1, by_results=False
    )
    assert counts == {"games": 75, "positions": len(played), "moves": len(entries(out))}
    with Book(out) as reader:
        assert {key: reader.moves(board) for key, board in boards.items()} == played


@pytest.mark.parametrize("least", [1, 3])
def test_the_book_is_the_one_that_polyglot_makes(pgn, tmp_path, least):
    if not (polyglot := shutil.which("polyglot") or shutil.which("/usr/games/polyglot")):
        pytest.skip("needs Polyglot")
    flags = ["-bin", tmp_path / "theirs.bin", "-max-ply", "22", "-min-game", str(least)]
    subprocess.run([polyglot, "make-book", "-pgn", pgn, *flags], check=True, capture_output=True)
    book.write_book(read_games([pgn]), tmp_path / "ours.bin", plies=22, min_games=least)
    assert sorted(entries(tmp_path / "ours.bin")) == sorted(entries(tmp_path / "theirs.bin"))


def test_weights_past_16_bits_keep_their_proportions(tmp_path):
    text = "1. e4 1-0\n\n" * 40_000 + "1. d4 1-0\n\n" * 10_000 + "1. a3 1/2-1/2\n\n1. h3 0-1\n"
    (tmp_path / "games.pgn").write_text(text)
    book.write_book(read_games([tmp_path / "games.pgn"]), tmp_path / "book.bin", min_games=1)
    with Book(tmp_path / "book.bin") as reader:
        moves = [(move.uci(), weight) for move, weight in reader.moves(chess.Board()).items()]
        assert moves == [("e2e4", 65535), ("d2d4", 16383), ("a2a3", 1)]
        chooser = np.random.default_rng(0)
        drawn = Counter(reader.choose(chess.Board(), chooser).uci() for _ in range(500))
        assert 75 < drawn["d2d4"] < 125
        assert reader.choose(chess.Board().mirror(), chooser) is None


@pytest.mark.parametrize(
    "content", [None, b"", b"\0" * 64, b"short", b'[Event "not a book"]\n1. e4 e5 *\n' * 8]
)
def test_a_file_that_is_no_book_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "book.bin").write_bytes(content)
    with pytest.raises(DataError, match=r"book\.bin: (no such file|not a Polyglot book)"):
        Book(tmp_path / "book.bin")


def test_a_match_opens_with_the_books_lines(tmp_path):
    (tmp_path / "lines.pgn").write_text("1. e4 e5 *\n\n1. e4 c5 2. Nf3 *\n\n1. d4 *\n")
    book.write_book(read_games([tmp_path / "lines.pgn"]), tmp_path / "book.bin", min_games=1)
    boards = islice(from_book(tmp_path / "book.bin", 0).boards, 3)
    assert sorted(board.peek().uci() for board in boards) == ["d2d4", "e7e5", "g1f3"]


def test_a_full_disk_names_the_book_and_promises_nothing(pgn, tmp_path, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "scratch")

    monkeypatch.setattr("deeppurple.corpus.preprocess.ShardWriter.add", fill)
    out = tmp_path / "book.bin"
    failed = CliRunner().invoke(commands, ["book", str(pgn), "--out", str(out)])
    assert str(failed.exception) == f"{out}: cannot write: {os.strerror(errno.ENOSPC)}"
    assert list(tmp_path.iterdir()) == [pgn]


def test_a_full_database_names_the_book(pgn, tmp_path, monkeypatch):
    def connect_to_a_small_disk(path, connect=sqlite3.connect):
        connection = connect(path)
        connection.execute("PRAGMA max_page_count = 2")
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_to_a_small_disk)
    with pytest.raises(DataError, match=r"book\.bin: cannot write: database or disk is full"):
        book.write_book(read_games([pgn]), tmp_path / "book.bin")
    assert list(tmp_path.iterdir()) == [pgn]


def test_the_book_never_replaces_its_input(pgn):
    before = pgn.read_bytes()
    failed = CliRunner().invoke(
        commands, ["book", str(pgn.parent), "--out", str(pgn), "--overwrite"]
    )
    assert "is also an input" in str(failed.exception)
    assert pgn.read_bytes() == before


def test_the_command_loses_no_book(pgn, tmp_path):
    arguments = ["book", str(pgn), "--out", str(tmp_path / "book.bin")]
    report = json.loads(CliRunner().invoke(commands, [*arguments, "--json"]).stdout)
    assert (report["games"], report["moves"]) == (75, len(entries(tmp_path / "book.bin")))
    assert "add --overwrite" in str(CliRunner().invoke(commands, arguments).exception)
    failed = CliRunner().invoke(commands, [*arguments, "--overwrite", "--min-games", "99"])
    assert "no move of the 75 games" in str(failed.exception)
    assert len(entries(tmp_path / "book.bin")) == report["moves"]
