"""Fixed positions searched to a fixed depth. The node count is the search's fingerprint."""

import time

import chess

from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.games.chess.boards import action_of, state_of
from deeppurple.inference.nnue import Nnue

FENS = (
    chess.STARTING_FEN,
    "r1bq1rk1/2p1bppp/p1np1n2/1p2p3/4P3/1BP2N1P/PP1P1PP1/RNBQR1K1 b - - 0 9",
    "r2q1rk1/pp1bppbp/2np1np1/8/2BNP3/2N1BP2/PPPQ2PP/2KR3R b - - 6 10",
    "2rq1rk1/pb2bppp/1pn1pn2/8/2BP4/P1N2N2/1P2QPPP/R1BR2K1 w - - 1 14",
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "5k2/pp3pp1/2p1r2p/8/3R4/1P4P1/P4PKP/8 w - - 0 30",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "8/5k2/3b2p1/p6p/P3N2P/5KP1/8/8 w - - 60 80",
)


def bench(nnue: Nnue, depth: int) -> tuple[int, float]:
    """Return the nodes searched on one thread, and the seconds of CPU that they took."""
    search, nodes, seconds = AlphaBeta(nnue, megabytes=16), 0, 0.0
    for board in map(chess.Board, FENS):
        search.clear()
        search.begin(state_of(board), sorted(map(action_of, board.legal_moves)))
        search.deepen(0)  # Loads the kernel, off the clock.
        began = time.thread_time()
        for iteration in range(1, depth + 1):
            search.deepen(iteration)
        nodes, seconds = nodes + search.nodes, seconds + time.thread_time() - began
    return nodes, seconds
