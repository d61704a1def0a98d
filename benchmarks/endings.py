"""How often the tactician's verdict on an ending differs from the Syzygy tables'.

python -m benchmarks.endings SYZYGY_FOLDER [POSITIONS_FOR_EACH_ENDING]
"""

import math
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.syzygy

from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.games.chess.boards import state_of
from deeppurple.inference.model import open_model
from deeppurple.limit import Limit

DECIDED = 0.75  # A higher expected score than this is a claim to win.
LIMITS = {"depth 1": Limit(depth=1), "5,000 nodes": Limit(nodes=5000)}


def random_positions(ending: str, count: int, chooser: random.Random) -> Iterator[chess.Board]:
    """Yield legal positions of an ending such as KRvKP, in which no capture or check is on."""
    white, black = ending.split("v")
    while count:
        board, symbols = chess.Board(None), white + black.lower()
        board.turn = chooser.random() < 0.5
        for symbol, square in zip(symbols, chooser.sample(range(64), len(symbols)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        is_playable = board.is_valid() and not (board.is_game_over() or board.is_check())
        if is_playable and not any(board.generate_legal_captures()):
            count -= 1
            yield board


def main(folder: str, count: str = "200") -> None:
    search, chooser = AlphaBeta(open_model("fast").tactician, megabytes=1), random.Random(0)
    tables, wrong, total = chess.syzygy.open_tablebase(folder), dict.fromkeys(LIMITS, 0), 0
    for ending in sorted(path.stem for path in Path(folder).glob("*.rtbw")):
        if ending in ("KBvK", "KNvK"):  # The rules draw these.
            continue
        before = dict(wrong)
        for board in random_positions(ending, int(count), chooser):
            total, truth = total + 1, int(tables.probe_wdl(board) / 2)
            for name, limit in LIMITS.items():
                search.clear()
                expected = search.analyse(state_of(board), limit)[0].expected
                wrong[name] += truth != (expected > DECIDED) - (expected < 1 - DECIDED)
        print(
            f"{ending:8}", *(f"{(wrong[name] - before[name]) / int(count):7.1%}" for name in wrong)
        )
    for name, errors in wrong.items():
        share = errors / total
        margin = 1.96 * math.sqrt(share * (1 - share) / total)
        print(f"{name}: {share:.2%} +/- {margin:.2%} of {total:,} verdicts are wrong")


if __name__ == "__main__":
    main(*sys.argv[1:])
