"""The alpha-beta search's speed, beside MCTS's in the same run, and what a second thread adds.

python -m benchmarks.tactician
"""

import chess
import numpy as np

from benchmarks.search import FENS, REPEATS, rate
from deeppurple import Engine, Limit
from deeppurple.engine.bench import bench
from deeppurple.inference.model import Model, open_model

DEPTH, SECONDS = 14, 0.4


def nodes_a_second(nets: Model) -> float:
    nodes, seconds = bench(nets.tactician, DEPTH)
    return nodes / seconds


def mean_depth(nets: Model, threads: int) -> float:
    engine = Engine(nets, threads=threads)
    engine.warm_up()
    return np.mean([engine.analyse(chess.Board(fen), Limit(SECONDS)).depth for fen in FENS])


if __name__ == "__main__":
    nets = open_model("fast")
    rates = np.array([(nodes_a_second(nets), rate(nets, 1)) for _ in range(REPEATS)])
    nodes, simulations = rates.mean(0)
    print(f"{nodes:,.0f} +/- {rates[:, 0].std():,.0f} nodes/s")
    print(f"{nodes / simulations:.0f} nodes in the time of one simulation")
    depths = np.array([(mean_depth(nets, 1), mean_depth(nets, 2)) for _ in range(REPEATS)])
    for threads, found in enumerate(depths.T, 1):
        print(
            f"depth {found.mean():.1f} +/- {found.std():.1f} in {SECONDS} s on {threads} thread(s)"
        )
