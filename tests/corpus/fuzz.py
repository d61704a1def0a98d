"""Feed the compiled parsers damaged input, and check what they say against python-chess.

NUMBA_BOUNDSCHECK=1 python -m tests.corpus.fuzz [COUNT [SEED]]
"""

import collections
import contextlib
import io
import json
import logging
import random
import re
import sys

import chess
import chess.pgn
import numpy as np

from deeppurple.corpus.games import chosen, joined
from deeppurple.corpus.pgn.games import Entry, each_entry
from deeppurple.corpus.pgn.pages import pages
from deeppurple.corpus.pgn.pieces import Piece
from deeppurple.corpus.shards.lines import fen_of, read_lines, write_lines
from deeppurple.errors import RulesError
from deeppurple.games.chess.boards import action_of, board_from_fen, position_of
from deeppurple.games.chess.notation.characters import as_array
from deeppurple.games.chess.notation.fen import is_playable, read_fen
from deeppurple.games.chess.notation.san import read_move, read_plain_move
from deeppurple.games.chess.position import POSITION_SIZE, load
from deeppurple.games.chess.squares import MAX_MOVES, origin_of, target_of
from deeppurple.jit import kernel
from tests.pgn_support import pgn, plain
from tests.support import boards_along, random_game

STARTS = [
    chess.STARTING_FEN,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "r3k2r/1P4P1/8/2PpP3/3p4/8/1p2P1p1/R3K2R w KQkq d6 0 98",
    "1n2k1n1/8/1n4n1/8/Q6Q/1N4N1/8/QN2K1NQ b - - 9 9",
]
IMPOSSIBLE = [
    "8/8/8/8/8/8/8/8 w KQkq e6 0 1",
    "4k3/8/8/3pP3/8/8/8/8 w - d6 0 1",
    "P3k2P/8/8/8/8/8/8/p3K2p w - - 0 1",
    "QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/QQQQQQ2/8/8/pp6/k6K w - - 0 1",
    "kkkkkkkk/8/8/8/8/8/8/KKKKKKKK b KQkq - 0 1",
    "4k3/4R3/8/8/8/8/8/4K3 w KQkq - 99999 99999",
    "r6r/4k3/8/8/8/8/8/R2K3R w KQkq a1 0 0",
]
FEN_BYTES = b"pnbrqkPNBRQK12345678/ wb-09acde"
MOVE_BYTES = b"abcdefgh12345678NBRQKx=-O"
PGN_BYTES = MOVE_BYTES + b' \n.{}();$!?+*[]"%\\/09\r\0\xe2\x80\xa6\xc2\xbd\xef\xff'
SHREDDER_TO_USUAL = bytes.maketrans(b"HAha", b"KQkq")
PLAIN_FEN = re.compile(rb"[\w/]+ [wb] (-|K?Q?k?q?) (-|[a-h][1-8]) \d+ \d+")
NEIGHBOUR = pgn("1. d4 d5 0-1").encode()


@kernel
def read_one_fen(text, row):
    return read_fen(text, row) and is_playable(load(row))


@kernel
def read_one_move(word, row, scratch):
    return read_move(word, load(row), scratch)


@kernel
def read_one_plain_move(text, row):
    return read_plain_move(text, 0, load(row))


def mutated(chooser, text, alphabet):
    text = bytearray(text.encode())
    for _ in range(chooser.choice((0, 1, 1, 1, 2, 5))):
        at = chooser.randrange(len(text) + 1)
        new = [chooser.choice(alphabet) if chooser.random() < 0.95 else chooser.randrange(256)]
        text[at : at + chooser.choice((0, 1, 1, 3))] = new * chooser.choice((0, 1, 1, 1, 1, 30))
    return bytes(text[: chooser.randrange(len(text) + 1)] if chooser.random() < 0.05 else text)


def or_none(function, *arguments):
    with contextlib.suppress(ValueError, RulesError):
        return function(*arguments)


class Fuzzer:
    """Each method tries one input, and says whether our parser accepted it."""

    def __init__(self, seed, count):
        self.chooser = random.Random(seed)
        seeds = range(1000 * seed, 1000 * seed + 12 + count // 10_000)
        games = [random_game(n, 60, STARTS[n % len(STARTS)]) for n in seeds]
        self.plies = [
            (
                board,
                board.fen(en_passant="fen"),
                np.array(position_of(board)),
                move,
                board.san(move),
            )
            for game in games
            for board, move in zip(boards_along(game), game.move_stack, strict=False)
        ]
        self.texts = [self._annotated(random_game(n, 8, STARTS[n % len(STARTS)])) for n in seeds]
        self.scratch = np.empty(MAX_MOVES, np.uint16)

    @staticmethod
    def _annotated(board):
        game = chess.pgn.Game.from_board(board)
        game.next().comment, game.end().nags = "a note", {1}
        game.add_variation(next(iter(game.board().legal_moves)))
        return str(game) + "\n\n"

    def _some_fen(self):
        impossible = self.chooser.random() < 0.2
        return self.chooser.choice(IMPOSSIBLE) if impossible else self.chooser.choice(self.plies)[1]

    def fen(self):
        text, row = mutated(self.chooser, self._some_fen(), FEN_BYTES), np.empty(POSITION_SIZE, int)
        board = or_none(board_from_fen, text.decode("latin-1"))
        if not read_one_fen(as_array(text), row):
            assert board is None or not PLAIN_FEN.fullmatch(text), text
            return False
        if board is None:  # We are laxer about length, and the order of castling rights.
            fields = text.split()
            fields[2] = bytes(sorted(set(fields[2].translate(SHREDDER_TO_USUAL))))
            fields[4:] = [b"%d" % int(counter) for counter in fields[4:]]
            board = board_from_fen(b" ".join(fields).decode())
        assert (tuple(row), fen_of(row)) == (position_of(board), board.fen()), text
        return True

    def move(self):
        board, _, row, move, san = self.chooser.choice(self.plies)
        spellings = (san, san, move.uci(), self.chooser.choice(self.plies)[4])
        word = mutated(self.chooser, self.chooser.choice(spellings).rstrip("+#"), MOVE_BYTES)
        ours = read_one_move(as_array(word), row, self.scratch)
        plain_move, stop = read_one_plain_move(as_array(word + b" " * 8), row)
        if plain_move:
            named = as_array(word[:stop].rstrip(b"+#"))
            assert plain_move == read_one_move(named, row, self.scratch), (board, word)
        theirs = or_none(board.parse_san, usual_spelling(word, ours))
        if ours < 0:
            is_standard = theirs and word.decode() in (board.san(theirs).rstrip("+#"), theirs.uci())
            assert not is_standard, (board, word)
            return False
        assert theirs and ours == action_of(theirs), (board, word)
        return True

    def line(self):
        _, fen, _, move, _ = self.chooser.choice(self.plies)
        fen = fen if self.chooser.random() < 0.8 else self._some_fen()
        text = mutated(self.chooser, f"{fen}:{move.uci()}:1/2-1/2\n", FEN_BYTES + b":::\r\n[]")
        plies = read_lines(text, 1, np.zeros(POSITION_SIZE, int))[0]
        for position, action, number in zip(plies.positions, plies.moves, plies.lines, strict=True):
            line = text.splitlines()[number - 1]
            fields = [field.strip(b" \t[]\x1a\xef\xbb\xbf") for field in line.split(b":")]
            board = chess.Board(fen_of(position))
            assert board.board_fen() == fields[0].split()[0].decode(), text
            word = usual_spelling(b":".join(fields[1:-1]).rstrip(b"+#!?=-/"), int(action))
            assert action == action_of(board.parse_san(word)), text
        return len(plies.moves) > 0

    def pgn(self):
        text = mutated(self.chooser, self.chooser.choice(self.texts), PGN_BYTES)
        whole = NEIGHBOUR + text + b"\n1-0\n" + NEIGHBOUR
        read = pages(Piece("fuzz", whole, len(whole), 1, 0))
        games = joined([chosen(page.games, page.good) for page in read])
        first, *between, last = plain([games])
        assert first == last == (chess.STARTING_FEN, "d2d4 d7d5", "0-1", 3), text
        lines = []
        for fen, moves, result, _ in (first, *between, last):
            board = board_from_fen(fen)
            for move in moves.split():
                lines.append(f"{board.fen()}:{move}:{result}\n")
                board.push_uci(move)
        written = write_lines(games).tobytes()
        assert written.decode() == "".join(lines), text
        plies, _, cause = read_lines(written, 1, np.zeros(POSITION_SIZE, int))
        assert (plies.moves.tolist(), cause) == (games.moves.tolist(), ""), text
        for fen, moves, _, _ in between:
            assert_same_main_line(text, fen, moves)
        for entry in each_entry(whole, partial=True):
            if isinstance(entry, Entry) and entry.plies != 2:
                moves = list(entry.game(True).mainline_moves())  # They go on beside a null move.
                assert moves[: entry.plies] == list(entry.moves()), text
        return bool(between)


def usual_spelling(word, move=0):
    """Undo the dialects that we read and python-chess does not."""
    castles = move > 0 and abs(origin_of(move) - target_of(move)) == 2
    word = word.decode("latin-1").removeprefix("P").replace(":", "x")
    if re.fullmatch(r"[Oo0](-?[Oo0]){1,2}", word):
        return "-".join("O" * len(word.replace("-", "")))
    if move > 0 and (files := re.fullmatch(r"([a-h][x-]?[a-h])(\D*)", word)):
        word = f"{files[1]}{target_of(move) // 8 + 1}{files[2]}"
    word = re.sub(r"^K(e[18])[x-]?([acgh][18])$", r"\1\2", word)
    word = re.sub(r"^K[e18]?[x-]?([ah])([18])$", r"e\2\1\2", word) if castles else word
    return re.sub(r"[=/]?\(?([NBRQnbrq])\)?$", r"=\1", word)


def assert_same_main_line(text, fen, moves):
    """python-chess passes over what it cannot read, so it judges only plain, legal movetext."""
    movetext = re.sub(r"(?m)^\[.*", "", text.decode("latin-1").replace("\r", "\n"))
    outside_comments = re.sub(r"{[^}]*}", " ", movetext)
    if not re.fullmatch(r"[\n a-h1-9NBRQKOx=+#.$!?()-]*\*\s*", outside_comments):
        return
    game = chess.pgn.read_game(io.StringIO(pgn(" ".join(movetext.split()), FEN=fen)))
    if not game.errors:
        assert " ".join(move.uci() for move in game.mainline_moves()) == moves, text


def check_that_bounds_are_checked():
    try:
        read_one_fen(as_array(chess.STARTING_FEN.encode()), np.empty(99, int)[:5])
    except IndexError:
        return
    sys.exit("set NUMBA_BOUNDSCHECK=1")


def main(count=1_000_000, seed=0):
    check_that_bounds_are_checked()
    logging.getLogger("chess.pgn").disabled = True
    fuzzer, verdicts = Fuzzer(seed, count), collections.defaultdict(collections.Counter)
    parsers = (fuzzer.move, fuzzer.fen, fuzzer.line, fuzzer.pgn)
    for parser in fuzzer.chooser.choices(parsers, (55, 25, 17, 3), k=count):
        verdicts[parser.__name__]["accepted" if parser() else "refused"] += 1
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
