"""Feed a UCI session damaged commands, and check what it makes of them against python-chess.

NUMBA_BOUNDSCHECK=1 python -m tests.frontends.uci.fuzz_uci [COUNT [SEED]]
"""

import collections
import io
import json
import os
import random
import sys
import threading

import chess

from deeppurple.frontends.uci.options import UciSettings
from deeppurple.frontends.uci.session import UciSession
from tests.support import random_game

FENS = [
    "r3k2r/1P4P1/8/2PpP3/3p4/8/1p2P1p1/R3K2R w KQkq d6 0 98",
    "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",
    "6rk/6pp/8/QQQQQQ2/QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/K7 w - - 0 1",
    "k7/8/8/8/8/8/8/KR6 w KQkq e6 99 99999",
]
IMPOSSIBLE = [
    "8/8/8/8/8/8/8/8 w KQkq e6 0 1",
    "P3k2p/8/8/8/8/8/8/p3K2P w - - 0 1",
    "k7/8/8/8/8/8/8/R3K2K w - - 0 1",
]
OTHERS = [
    "go nodes 5",
    "go infinite searchmoves e2e4 a1a2",
    "go ponder wtime 100 btime 100 winc 1 binc 1 movestogo 2",
    "go depth 2 mate 1 movetime 9",
    "setoption name MultiPV value 3",
    "setoption name Move Overhead value 30",
    "setoption name UCI_LimitStrength value true",
    "setoption name UCI_LimitStrength value false",
    "setoption name UCI_Elo value 1800",
    "setoption name Opening Variety value 20",
    "setoption name SyzygyPath value ~nobody/tables",
    *("uci", "isready", "ucinewgame", "stop", "ponderhit", "debug on"),
]
SCRAPS = [
    *"abcdefgh12345678KQkqnrbp/-~@. \t\0é٣\udcff",
    *("0000", " moves ", " fen ", " 0000", "-1", "9" * 17, "9" * 5000, "Q@e4", "nan"),
]


def damaged(chooser, text):
    for _ in range(chooser.choice((0, 0, 1, 1, 3))):
        at = chooser.randrange(len(text) + 1)
        text = text[:at] + chooser.choice(("", *SCRAPS)) + text[at + chooser.choice((0, 1, 5)) :]
    return text


def position_commands(seed):
    commands = [f"position fen {fen}" for fen in IMPOSSIBLE]
    for number, fen in enumerate([chess.STARTING_FEN, *FENS] * 4):
        moves = [move.uci() for move in random_game(seed + number, 20, fen).move_stack]
        start = "startpos" if fen == chess.STARTING_FEN else f"fen {fen}"
        commands += [f"position {start} moves {' '.join(moves[:n])}" for n in (0, 1, 4, 20)]
    return commands


def board_meant(line):
    """What a plain reading makes of a `position` line that was accepted."""
    words = line.split()
    start, _, moves = " ".join(words[words.index("position") + 1 :]).partition(" moves")
    board = chess.Board() if start == "startpos" else chess.Board(start.removeprefix("fen"))
    board.promoted = 0
    board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    for move in moves.lower().split():
        board.push_uci(move)
    return board


def check_answer(said, board, is_lost):
    (answer,) = (line.split()[1] for line in said if line.startswith("bestmove"))
    legal = [move.uci() for move in board.legal_moves] or ["(none)"]
    assert answer in (["0000"] if is_lost else legal)


def main(count=1_000_000, seed=0):
    if os.environ.get("NUMBA_BOUNDSCHECK") != "1":
        sys.exit("set NUMBA_BOUNDSCHECK=1")
    chooser, positions, sink = random.Random(seed), position_commands(seed), io.BytesIO()
    session, board = UciSession(sink, UciSettings(megabytes=8)), chess.Board()
    verdicts, crashes = collections.defaultdict(collections.Counter), []
    threading.excepthook, is_lost = crashes.append, False
    session.obey("isready")
    for _ in range(count):
        line = damaged(chooser, chooser.choice(chooser.choice((positions, OTHERS))))
        sink.seek(sink.truncate(0))
        try:
            session.obey(line)
            session.obey("stop")
            said = sink.getvalue().decode().splitlines()
            command = next((word for word in line.split() if word in session._commands), "unknown")
            refused = any(one.startswith(f"info string {command}") for one in said)
            if command == "position":
                board, is_lost = board if refused else board_meant(line), refused
            elif command == "go":
                check_answer(said, board, is_lost)
            held = session._loaded().position.board
            assert (held.fen(), held.move_stack) == (board.fen(), board.move_stack)
            assert not crashes, crashes
        except BaseException as error:
            error.add_note(f"after {line!r}")
            raise
        verdicts[command]["refused" if refused else "accepted"] += 1
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
