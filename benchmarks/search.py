"""The cost of a simulation, with nets that cost nothing and with the shipped ones.

python -m benchmarks.search
"""

import sys
import time

import chess
import numpy as np

from deeppurple import Engine, Limit
from deeppurple.inference.model import Model, open_model

FENS = (
    chess.STARTING_FEN,
    "r1bq1rk1/2p1bppp/p1np1n2/1p2p3/4P3/1BP2N1P/PP1P1PP1/RNBQR1K1 b - - 0 9",
    "r2q1rk1/pp1bppbp/2np1np1/8/2BNP3/2N1BP2/PPPQ2PP/2KR3R b - - 6 10",
    "2rq1rk1/pb2bppp/1pn1pn2/8/2BP4/P1N2N2/1P2QPPP/R1BR2K1 w - - 1 14",
    "5k2/pp3pp1/2p1r2p/8/3R4/1P4P1/P4PKP/8 w - - 0 30",
)
SIMULATIONS, REPEATS = 20_000, 5
MOST_MICROSECONDS, LEAST_SPEED_UP = 12, 1.6


class NullGraph:
    """Answers at once with fixed noise; the tree, moves, captures and planes are all still done."""

    def __init__(self, head: str, size: int, spread: float) -> None:
        noise = np.random.default_rng(0).normal(0, spread, (4096 + 256, size)).astype(np.float32)
        self.head, self.noise, self.calls = head, noise if head == "value" else noise[:256], 0

    def __call__(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        self.calls += 1
        first = 61 * self.calls % (len(self.noise) - 128)
        return {self.head: self.noise[first : first + len(planes)]}


def null_nets() -> Model:
    nets = open_model("fast")
    nets.search_policy.graph = NullGraph("policy", 4096, 1.5)
    nets.value.graph = NullGraph("value", 3, 0.3)
    return nets


def rate(nets: Model, threads: int) -> float:
    engine = Engine(nets, search="mcts", threads=threads)
    engine.warm_up()
    began = time.perf_counter()
    done = [engine.analyse(chess.Board(fen), Limit(simulations=SIMULATIONS)) for fen in FENS]
    return sum(one.simulations for one in done) / (time.perf_counter() - began)


if __name__ == "__main__":
    trials = {"null nets": (null_nets(), 1), "fast": (open_model("fast"), 1)}
    trials["fast, two threads"] = (trials["fast"][0], 2)
    rates = np.array([[rate(*trial) for trial in trials.values()] for _ in range(REPEATS)])
    for name, mean, spread in zip(trials, rates.mean(0), rates.std(0), strict=True):
        print(f"{name:18}{mean:9,.0f} +/- {spread:,.0f} simulations/s, {1e6 / mean:.1f} us each")
    null, one, two = rates.mean(0)
    print(f"two threads: {two / one:.2f}x")
    sys.exit(0 if 1e6 / null < MOST_MICROSECONDS and two / one >= LEAST_SPEED_UP else "missed")
