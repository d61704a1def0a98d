"""Reading a searched tree."""

from typing import NamedTuple

import numpy as np

from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN
from deeppurple.mcts.tree import Node, children_of

Wdl = tuple[float, float, float]


class Candidate(NamedTuple):
    """One action at the root, from the side of the player who takes it."""

    action: int
    prior: float  # The evaluator's own, without temperature or noise.
    visits: int
    wdl: Wdl  # The root's own, while the action is unvisited.
    proof: int  # WIN, DRAW, LOSS or UNDECIDED.
    distance: int  # Plies until the proven result, this action included.
    line: tuple[int, ...]  # The best play known, starting with this action.


def wdl_at(node: Node) -> Wdl:
    if not node["visits"]:
        return 0.0, 1.0, 0.0
    win, loss = (min(1.0, max(0.0, node[sum_] / node["visits"])) for sum_ in ("wins", "losses"))
    return float(win), float(max(0.0, 1 - win - loss)), float(loss)


def ranking(children: np.ndarray) -> np.ndarray:
    """Order children best first: the quickest proven win, then the most visited, and last the
    slowest proven loss.

    Visits say nothing of a proven draw: it goes just below the most visited open move if that is
    better than a draw, and else above it.
    """
    certain = (children["proof"] == LOSS).astype(int) - (children["proof"] == WIN)
    value = (children["losses"] - children["wins"]) / np.maximum(children["visits"], 1)
    visits, drawn = children["visits"], children["proof"] == DRAW
    if drawn.any():
        open_visits = visits * (children["proof"] == UNDECIDED)
        most = open_visits.max()
        is_better = most and value[open_visits == most].max() > 0
        visits = np.where(drawn, most + (-0.5 if is_better else 0.5), visits)
    keys = (
        -children["prior"],
        -value,
        -visits,
        certain * children["distance"],
        -certain,
    )
    return np.lexsort(keys)


def line_from(nodes: np.ndarray, node: Node) -> list[Node]:
    """Return `node`, and the best visited nodes below it."""
    line = [node]
    while len(children := nodes[children_of(line[-1])]):
        best = children[ranking(children)[0]]
        if not best["visits"]:
            break
        line.append(best)
    return line


def candidate(nodes: np.ndarray, root: Node, child: Node, prior: float) -> Candidate:
    return Candidate(
        action=int(child["action"]),
        prior=float(prior),
        visits=int(child["visits"]),
        wdl=wdl_at(child)[::-1] if child["visits"] else wdl_at(root),
        proof={WIN: LOSS, DRAW: DRAW, LOSS: WIN, UNDECIDED: UNDECIDED}[child["proof"]],
        distance=int(child["distance"]) + 1,
        line=tuple(int(node["action"]) for node in line_from(nodes, child)),
    )
