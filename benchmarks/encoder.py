"""Board2Array beside the plain python-chess statement of the same planes, on board core.

python -m benchmarks.encoder GAMES.pgn
"""

import itertools
import sys
import time
from collections.abc import Callable

import chess.pgn
import numpy as np

from deeppurple import Board2Array
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.features.board2array import encode
from tests.games.chess.features import plain_planes
from tests.support import boards_along

GAMES, REPEATS, BATCH = 20, 5, 256
TARGET = 100


def rates(work: Callable[[], object], positions: int) -> np.ndarray:
    seconds = []
    for _ in range(REPEATS + 1):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return positions / np.array(seconds[1:])


def compare(planes: str, boards: list[chess.Board]) -> bool:
    encoder, plain = Board2Array(planes), getattr(plain_planes, planes)
    states = np.tile([state_of(board) for board in boards], (50, 1))
    few, fens = boards[::10], [board.fen() for board in boards]
    measured = {
        "python-chess": rates(
            lambda: [plain_planes.to_array(plain(board), encoder.names) for board in few], len(few)
        ),
        "from boards": rates(lambda: encoder.batch(boards), len(boards)),
        "from FENs": rates(lambda: encoder.batch(fens), len(fens)),
        "fast path": rates(
            lambda: sum(
                len(encode(encoder, states[at:][:BATCH])) for at in range(0, len(states), BATCH)
            ),
            len(states),
        ),
    }
    peer = measured["python-chess"].mean()
    for name, rate in measured.items():
        print(f"{planes:6}{name:13}{rate.mean():12,.0f} +/- {rate.std():,.0f}/s", end=" ")
        print(f"({rate.mean() / peer:,.0f}x)")
    return measured["fast path"].mean() >= TARGET * peer


if __name__ == "__main__":
    with open(sys.argv[1], errors="replace") as file:  # noqa: PTH123
        games = itertools.islice(iter(lambda: chess.pgn.read_game(file), None), GAMES)
        positions = [board for game in games for board in boards_along(game.end().board())]
    met = [compare(planes, positions) for planes in ("paper", "rich")]
    sys.exit(0 if all(met) else f"missed the target of {TARGET}x")
