"""Selection: walking down by PUCT to gather a batch of leaves."""

import math
from typing import NamedTuple

import numpy as np

from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, Paths
from deeppurple.jit import helper, kernel
from deeppurple.mcts.backup import add_virtual_loss, backup
from deeppurple.mcts.settings import MAX_DEPTH, Puct
from deeppurple.mcts.tree import EXCLUDED, NO_NODE, Forest, Node, children_of

_CPUCT_BASE = 1000.0
_VISITS_PER_LEAF = 4  # A batch takes one leaf for so many visits, so a small tree sends few.


class Batch(NamedTuple):
    """Room for B leaves."""

    paths: Paths
    reached: np.ndarray  # (B,) int64: the node at the end of each path
    first_visit: np.ndarray  # (B,) bool; if not, the node lacks only its children
    collisions: np.ndarray  # (per tree,) int64: scratch


class Run(NamedTuple):
    """The limits and the counters of one run."""

    quotas: np.ndarray  # (trees,) int64: simulations still to start
    depths: np.ndarray  # (MAX_DEPTH + 1,) int64: how many simulations ended at each depth
    max_depth: int
    past_proof: bool


def new_batch(trees: int, per_tree: int) -> Batch:
    size = trees * per_tree
    starts, lengths = np.empty((2, size), np.int32)
    paths = Paths(starts, np.empty((size, MAX_DEPTH), np.int64), lengths)
    return Batch(
        paths, np.empty(size, np.int64), np.empty(size, bool), np.empty(per_tree, np.int64)
    )


@kernel
def select(forest: Forest, run: Run, puct: Puct, batch: Batch) -> int:
    """Fill `batch` from every tree that has simulations left; return its size."""
    size = 0
    for tree in range(len(forest.roots)):
        if run.quotas[tree] and _is_solved(forest, tree, run.past_proof):
            run.quotas[tree] = 0
        if run.quotas[tree]:
            size = _gather(forest, tree, run, puct, batch, size)
    return size


@helper
def _gather(forest: Forest, tree: int, run: Run, puct: Puct, batch: Batch, size: int) -> int:
    nodes, collided = forest.nodes, 0
    wanted = min(len(batch.collisions), 1 + nodes[forest.roots[tree]]["visits"] // _VISITS_PER_LEAF)
    end, is_shared = size + wanted, nodes[forest.roots[tree]]["pending"] > 0
    for _ in range(2 * wanted):
        if size == end or collided == wanted or not run.quotas[tree]:
            break
        index, depth = _descend(forest, tree, puct, batch.paths.actions[size, : run.max_depth])
        leaf = nodes[index]
        simulated = not leaf["visits"] and not leaf["pending"]
        if leaf["visits"] and (leaf["proof"] != UNDECIDED or depth == run.max_depth):
            if is_shared:
                break  # Repeats are free, so would use up the quota while another thread evaluates.
            # Nothing more can be learnt here: repeat what is known.
            visits = leaf["visits"]
            backup(nodes, index, leaf["wins"] / visits, leaf["losses"] / visits, 1)
            simulated = True
        elif leaf["pending"]:
            # Already on its way to the evaluator. The virtual loss steers the next walk away.
            batch.collisions[collided] = index
            collided += 1
            add_virtual_loss(nodes, index, 1)
        else:
            batch.paths.starts[size], batch.paths.lengths[size] = tree, depth
            batch.reached[size], batch.first_visit[size] = index, simulated
            size += 1
            add_virtual_loss(nodes, index, 1)
        run.quotas[tree] -= simulated
        run.depths[depth] += simulated
    for index in batch.collisions[:collided]:
        add_virtual_loss(nodes, index, -1)
    return size


@helper
def _descend(forest: Forest, tree: int, puct: Puct, path: np.ndarray) -> tuple[int, int]:
    index = forest.roots[tree]
    for depth in range(len(path)):
        node = forest.nodes[index]
        if not node["child_count"] or (depth and node["proof"] != UNDECIDED):
            return index, depth
        root_priors = forest.root_priors[tree, : 0 if depth else node["child_count"]]
        index = node["first_child"] + _puct_child(forest.nodes, node, root_priors, puct)
        path[depth] = forest.nodes[index]["action"]
    return index, len(path)


@helper
def _puct_child(nodes: np.ndarray, node: Node, root_priors: np.ndarray, puct: Puct) -> int:
    """Return the offset of the child `a` with the highest Q(a) + U(a): PUCT [KataGo].

    U(a)  = cpuct * P(a) * sqrt(N) / (1 + N(a))        N and N(a) count evaluations in flight
    cpuct = exploration + growth * ln(1 + N / 1000)    cpuct growth [Lc0]
    Q(a)  = (W(a) - L(a) - V) / (N(a) + V)             V = virtual_loss * in flight [Parallel]
    Q(a)  = Q - first_play_reduction * sqrt(visited P) while unvisited: first-play urgency [Lc0]

    `focus` is our own: U, V and the reduction are scaled by 1 - focus * Q^2, since small
    differences of Q mean more in a game that is nearly decided. `root_priors` is (children,) at
    the root, where it replaces P, and empty below.

    A proven draw has nothing left to explore. Unless the node is losing, and so wants the draw,
    it gets no U term and waits until every other child has been tried.
    """
    visits = node["visits"] + node["pending"]
    parent_q = (node["wins"] - node["losses"]) / node["visits"]
    scale = 1 - puct.focus * parent_q**2
    cpuct = puct.exploration + puct.growth * math.log1p(visits / _CPUCT_BASE)
    u_factor = scale * cpuct * math.sqrt(visits)
    best, best_score, draw = NO_NODE, -math.inf, NO_NODE
    unvisited, unvisited_u, visited_prior = NO_NODE, -1.0, 0.0
    for offset, child in enumerate(nodes[children_of(node)]):
        prior = root_priors[offset] if len(root_priors) else child["prior"]
        if prior == EXCLUDED or child["proof"] in (WIN, LOSS):
            continue
        u = u_factor * prior / (1 + child["visits"] + child["pending"])  # The U term.
        if child["proof"] == DRAW and parent_q >= 0:
            draw = offset
        elif child["visits"]:
            visited_prior += prior
            virtual = scale * puct.virtual_loss * child["pending"]
            q = (child["losses"] - child["wins"] - virtual) / (child["visits"] + virtual)
            if q + u > best_score:
                best, best_score = offset, q + u
        elif u > unvisited_u:
            unvisited, unvisited_u = offset, u
    first_play_urgency = parent_q - scale * puct.first_play_reduction * math.sqrt(visited_prior)
    if unvisited != NO_NODE and first_play_urgency + unvisited_u > best_score:
        return unvisited
    if draw != NO_NODE and best_score < 0:
        return draw if unvisited == NO_NODE else unvisited
    return max(best, 0)


@helper
def _is_solved(forest: Forest, tree: int, past_proof: bool) -> bool:
    root = forest.nodes[forest.roots[tree]]
    if not root["child_count"]:
        return root["proof"] != UNDECIDED
    undecided = won = False
    for offset, child in enumerate(forest.nodes[children_of(root)]):
        if forest.root_priors[tree, offset] != EXCLUDED:
            undecided |= child["proof"] == UNDECIDED
            won |= child["proof"] == LOSS
    return not undecided or (won and not past_proof)
