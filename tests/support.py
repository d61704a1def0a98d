"""What many tests need: seeded games, and the command line as a real process."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import chess

COMMAND = [sys.executable, "-m", "deeppurple"]


def run(*arguments, cwd=None, stdin="", timeout=600, env=None):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, input=stdin, env=env, timeout=timeout, capture_output=True, text=True
    )


def fuzz(module, count):
    """The verdicts of a fuzzer, run in its own process with the kernels' bounds checked."""
    finished = subprocess.run(
        [sys.executable, "-m", module, os.environ.get("DEEPPURPLE_FUZZ_COUNT", str(count))],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def heed_ctrl_c():
    """For `preexec_fn`: children of a background job start with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def assert_refused(finished, *words):
    """A non-zero exit, no traceback, and a last line that holds each of `words`."""
    assert finished.returncode != 0
    assert "Traceback" not in finished.stderr
    message = finished.stderr.strip().splitlines()[-1]
    assert message.startswith("error: ")
    for word in words:
        assert str(word) in message


def random_game(seed, plies=200, fen=chess.STARTING_FEN):
    """The board at the end of a random game, with its moves on the stack."""
    chooser = random.Random(seed)
    board = chess.Board(fen)
    while len(board.move_stack) < plies and not board.is_game_over():
        board.push(chooser.choice(list(board.legal_moves)))
    return board


def board_after(moves, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_san(move)
    return board


def boards_along(game):
    """Every position of a game, first to last, each with its history."""
    board = game.root()
    yield board.copy()
    for move in game.move_stack:
        board.push(move)
        yield board.copy()
