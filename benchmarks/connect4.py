"""Connect Four against the truth: how often a player's move keeps the game-theoretic result.

    python benchmarks/connect4.py [MODEL...] [--positions N] [--hard] [--solved FILE]

Each position comes from its own game of random play that takes a four and stops one. It has 12
stones or more, and some move that would lose its result. --hard leaves out those with a four to
take or stop at once. An exact solver gives the result of every move; --solved keeps these.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numba
import numpy as np

from deeppurple.engine.agents import NEED_A_NET, Agent, Mcts, make_agent
from deeppurple.files import write_bytes
from deeppurple.games.bits import count
from deeppurple.games.connect4.bitboards import (
    CELLS,
    COLUMNS,
    column_cells,
    playable,
    safe_cells,
    threats,
)
from deeppurple.games.connect4.game import ConnectFour
from deeppurple.games.record import GameRecord
from deeppurple.inference.selfplay import find_net, load_net
from deeppurple.limit import Limit
from deeppurple.mcts.evaluator import Indifferent
from deeppurple.measure.match.statistics import wilson

GAME = ConnectFour()
FIRST_PLY, LAST_PLY = 12, 36
LIMIT = Limit(simulations=800)
_CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)
_TABLE_SIZE = 8_388_617  # A prime.

Solved = dict[str, dict[str, int]]  # A position's moves so far -> each legal move's result.


@numba.njit("i8(i8, i8, i8, i8, i8[::1], i8[:, ::1])")
def _negamax(
    ours: int, theirs: int, alpha: int, beta: int, table: np.ndarray, moves: np.ndarray
) -> int:
    """Alpha-beta over the results -1, 0 and 1, where the mover has no four to take."""
    stones, safe = ours | theirs, safe_cells(ours, theirs)
    if not safe:
        return 0 if stones == CELLS else -1
    ply = count(stones)
    if ply >= 40:
        return 0

    # An entry holds the whole key, which is unique, and both bounds plus one.
    key = ours + stones
    slot, lowest, highest = key % len(table), -1, 1
    if table[slot] >> 4 == key + 1:
        lowest, highest = (table[slot] >> 2 & 3) - 1, (table[slot] & 3) - 1
    if lowest >= beta or lowest == highest:
        return lowest
    if highest <= alpha:
        return highest
    alpha, beta = max(alpha, lowest), min(beta, highest)

    # Moves that leave the most threats go first, and then the central ones.
    for place, column in enumerate(_CENTRE_FIRST):
        cell = safe & column_cells(column)
        moves[ply, place] = 1 + count(threats(ours | cell, theirs)) if cell else 0
    best = -1
    while best < beta and moves[ply].max():
        place = moves[ply].argmax()
        moves[ply, place] = 0
        after = ours | safe & column_cells(_CENTRE_FIRST[place])
        best = max(best, -_negamax(theirs, after, -beta, -max(alpha, best), table, moves))

    lowest, highest = best if best > alpha else lowest, best if best < beta else highest
    table[slot] = key + 1 << 4 | lowest + 1 << 2 | highest + 1
    return best


class Solver:
    def __init__(self, table_size: int = _TABLE_SIZE) -> None:
        self._scratch = np.zeros(table_size, np.int64), np.zeros((42, COLUMNS), np.int64)

    def result(self, board: GameRecord) -> int:
        """Return 1, 0 or -1 for the player to move, with perfect play."""
        ours, theirs = board.state.tolist()
        if board.result:
            return 0 if board.result.winner is None else -1
        if playable(ours | theirs) & threats(ours, theirs):
            return 1
        # Two null windows are quicker than one wide one.
        if _negamax(ours, theirs, 0, 1, *self._scratch) > 0:
            return 1
        return -1 if _negamax(ours, theirs, -1, 0, *self._scratch) < 0 else 0

    def results_of_moves(self, board: GameRecord) -> dict[str, int]:
        results = {}
        for move in board.legal_moves:
            board.push(move)
            results[move] = -self.result(board)
            board.pop()
        return results


def _watchful_columns(ours: int, theirs: int) -> list[int]:
    free = playable(ours | theirs)
    cells = free & threats(ours, theirs) or safe_cells(ours, theirs) or free
    return [column for column in range(COLUMNS) if cells & column_cells(column)]


def solved_positions(seed: int = 0, hard: bool = True) -> Iterator[tuple[str, dict[str, int]]]:
    random, solver = np.random.default_rng(seed), Solver()
    while True:
        board, plies = GameRecord(GAME), random.integers(FIRST_PLY, LAST_PLY + 1)
        while len(board.actions) < plies and not board.result:
            board.push(GAME.moves[random.choice(_watchful_columns(*board.state.tolist()))])
        ours, theirs = board.state.tolist()
        is_urgent = playable(ours | theirs) & (threats(ours, theirs) | threats(theirs, ours))
        if not board.result and not (hard and is_urgent):
            results = solver.results_of_moves(board)
            if len(set(results.values())) > 1:
                yield " ".join(board.moves), results


def kept(agent: Agent, solved: Solved) -> dict[str, object]:
    boards = [GameRecord(GAME, moves) for moves in solved]
    decisions = agent.decide(GAME, np.array([b.state for b in boards]), np.random.default_rng(0))
    pairs = zip(decisions, solved.values(), strict=True)
    hits = np.array([results[chosen.move] == max(results.values()) for chosen, results in pairs])
    early = hits[[len(board.actions) < 20 for board in boards]]
    return {
        "kept": int(hits.sum()),
        "positions": len(hits),
        "interval": wilson(int(hits.sum()), len(hits)),
        "before_ply_20": [int(early.sum()), len(early)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="MODEL", default=[GAME.name])
    parser.add_argument("--positions", type=int, default=1000)
    parser.add_argument("--hard", action="store_true")
    parser.add_argument("--solved", type=Path, help="read if it exists, else written")
    options = parser.parse_args()
    if options.solved and options.solved.exists():
        solved = json.loads(options.solved.read_bytes())
    else:
        solved = dict(islice(solved_positions(hard=options.hard), options.positions))
        if options.solved:
            write_bytes(options.solved, json.dumps(solved).encode())
    agents = {"greedy": make_agent("greedy", GAME), "search, no net": Mcts(Indifferent(), LIMIT)}
    for model in options.models:
        net = load_net(find_net(GAME, model), GAME)
        agents |= {f"{model}, {kind}": make_agent(kind, GAME, net, LIMIT) for kind in NEED_A_NET}
    for name, agent in agents.items():
        print(json.dumps({"player": name, **kept(agent, solved)}), flush=True)


if __name__ == "__main__":
    main()
