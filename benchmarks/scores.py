"""What the tactician's scores mean: its W/D/L against results, and its pawns against Stockfish's.

python -m benchmarks.scores wdl masters-00.pgn.zst       fits the constants in engine/analysis.py
python -m benchmarks.scores check test.pgn               scores them on other games
python -m benchmarks.scores stockfish online-test.pgn.zst
"""

import sys
from collections.abc import Iterator
from contextlib import closing

import chess
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.referee import LICHESS_LOGITS_A_CENTIPAWN
from deeppurple.corpus.dataset.records import TEACHES_RESULT, records_of, states_of, wdl_of
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.engine.alphabeta.player import AlphaBetaPlayer
from deeppurple.engine.analysis import Line
from deeppurple.engine.player import Player
from deeppurple.engine.uci_player import UciPlayer
from deeppurple.inference.model import open_model
from deeppurple.inference.nnue import PAWN_WORTH
from deeppurple.limit import Limit

FIT_NODES, OUR_NODES, STOCKFISH_NODES = 5000, 25_000, 250_000


def sample(file: str, count: int) -> Iterator[tuple[chess.Board, np.ndarray]]:
    """Yield about one position a game, past the opening, with the mover's result."""
    random = np.random.default_rng(0)
    for games in read_games([file]):
        records = records_of(games)
        records = records[(records["ply"] > 16) & (records["flags"] & TEACHES_RESULT != 0)]
        records = random.choice(records, min(count, len(games.results)), replace=False)
        count -= len(records)
        for state, result in zip(states_of(records), wdl_of(records), strict=True):
            yield chess.Board(fen_of(state)), result
        if not count:
            return


def best_line(player: Player, board: chess.Board, nodes: int) -> Line:
    player.new_game()
    return player.analyse(board, Limit(nodes=nodes)).lines[0]


def fit_wdl(ours: Player, file: str) -> None:
    rows = [
        (best_line(ours, board, FIT_NODES).centipawns, board.occupied.bit_count(), result.argmax())
        for board, result in sample(file, 15_000)
    ]
    centipawns, men, results = np.transpose(rows)
    scores = (centipawns * PAWN_WORTH / 100).clip(-1500, 1500)

    def loss(constants: np.ndarray) -> float:
        margin, spread = (few + (full - few) * men / 32 for few, full in constants.reshape(2, 2))
        win, lost = expit((scores - margin) / spread), expit((-scores - margin) / spread)
        return -np.log(np.choose(results, [win, 1 - win - lost, lost]).clip(1e-6)).mean()

    found = minimize(loss, [250, 200, 150, 150], method="Nelder-Mead")
    print(f"margin and spread {found.x.round()}; loss {found.fun:.4f} on {len(rows):,} positions")


def check_wdl(ours: Player, file: str) -> None:
    pairs = [(best_line(ours, board, FIT_NODES).wdl, end) for board, end in sample(file, 5000)]
    said, happened = np.transpose(pairs, (1, 0, 2))
    losses = -np.log((said * happened).sum(1).clip(1e-6))
    print(f"loss {losses.mean():.3f} +/- {1.96 * losses.std() / len(losses) ** 0.5:.3f}")
    for name, chances, results in zip(("win", "draw", "loss"), said.T, happened.T, strict=True):
        bins = np.minimum(10 * chances, 9).astype(int)
        error = np.abs(np.bincount(bins, chances - results)).sum() / len(chances)
        print(f"{name}: calibration error {error:.3f} on {len(chances):,} positions")


def against_stockfish(ours: Player, file: str) -> None:
    with closing(UciPlayer("stockfish")) as stockfish:
        pairs = [
            (best_line(ours, board, OUR_NODES), best_line(stockfish, board, STOCKFISH_NODES))
            for board, _ in sample(file, 800)
        ]
    centipawns = np.array([[line.centipawns for line in pair] for pair in pairs]).clip(-1000, 1000)
    our_chances, its_chances = expit(LICHESS_LOGITS_A_CENTIPAWN * centipawns).T
    share = np.mean(abs(our_chances - its_chances) > 0.1)
    margin = 1.96 * (share * (1 - share) / len(pairs)) ** 0.5
    print(f"{share:.1%} +/- {margin:.1%} of {len(pairs)} positions differ by more than 10 points")
    ours_near, its_near = centipawns[abs(centipawns).max(1) < 600].T
    print(f"our pawn is {ours_near.std() / its_near.std():.2f} of Stockfish's, within six pawns")


if __name__ == "__main__":
    part = {"wdl": fit_wdl, "check": check_wdl, "stockfish": against_stockfish}[sys.argv[1]]
    part(AlphaBetaPlayer(open_model("fast").tactician, megabytes=1), sys.argv[2])
