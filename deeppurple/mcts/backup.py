"""Expansion and backup: what an evaluation does to the tree."""

import math

import numpy as np

from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, Leaves
from deeppurple.jit import helper, kernel
from deeppurple.mcts.evaluator import Evaluation
from deeppurple.mcts.tree import NO_NODE, Forest, Node, add_node, children_of

_MAX_DISTANCE = 255


@kernel
def expand_and_backup(
    forest: Forest,
    reached: np.ndarray,  # (B,): the node of each of the leaves
    leaves: Leaves,
    value_rows: np.ndarray,  # (V,): the leaves that have a row of evaluation.wdl
    policy_rows: np.ndarray,  # (P,): the leaves that have a row of evaluation.logits
    evaluation: Evaluation,
    temperature: float,
) -> None:
    """Give the nodes `reached` what the game and the evaluator found there."""
    nodes = forest.nodes
    for slot, row in enumerate(policy_rows):
        actions = leaves.actions[row, : leaves.counts[row]]
        _expand(forest, reached[row], actions, evaluation.logits[slot], temperature)
    for slot, row in enumerate(value_rows):
        backup(nodes, reached[row], evaluation.wdl[slot, WIN], evaluation.wdl[slot, LOSS], 1)
    for row, index in enumerate(reached):
        add_virtual_loss(nodes, index, -1)
        if leaves.outcomes[row] != UNDECIDED:
            backup(nodes, index, 0.0, 0.0, 1)
            _prove(nodes, index, leaves.outcomes[row], leaves.distances[row])


@helper
def _expand(
    forest: Forest, index: int, actions: np.ndarray, logits: np.ndarray, temperature: float
) -> None:
    """Add a child for each of the K legal `actions`, with P = softmax(logits[:K] / temperature)."""
    node = forest.nodes[index]
    node["first_child"], node["child_count"] = forest.used[0], len(actions)
    highest, total = logits[0], 0.0
    for logit in logits[: len(actions)]:
        highest = max(highest, logit)
    for slot, action in enumerate(actions):
        weight = math.exp((logits[slot] - highest) / temperature)
        add_node(forest, index, action, weight)
        total += weight
    for child in forest.nodes[children_of(node)]:
        child["prior"] /= total


@helper
def backup(nodes: np.ndarray, index: int, wins: float, losses: float, visits: int) -> None:
    """Add visits, wins and losses to a node and all its ancestors: N, W and L in Q = (W - L) / N.
    Wins and losses swap at each ply, as in negamax."""
    while index != NO_NODE:
        node = nodes[index]
        if node["proof"] != UNDECIDED:  # Perhaps while this leaf was being evaluated.
            wins, losses = visits * (node["proof"] == WIN), visits * (node["proof"] == LOSS)
        node["wins"] += wins
        node["losses"] += losses
        node["visits"] += visits
        wins, losses, index = losses, wins, node["parent"]


@helper
def add_virtual_loss(nodes: np.ndarray, index: int, change: int) -> None:
    """Mark a line whose leaf awaits evaluation, so that the batch spreads out [Parallel]."""
    while index != NO_NODE:
        nodes[index]["pending"] += change
        index = nodes[index]["parent"]


@helper
def _prove(nodes: np.ndarray, index: int, proof: int, distance: int) -> None:
    """MCTS-solver [Solver]: record a proof, and those that follow on the way to the root."""
    while proof != UNDECIDED:
        node = nodes[index]
        # All the earlier visits were guesses at what is now known: correct them too.
        wins, losses = node["visits"] * (proof == WIN), node["visits"] * (proof == LOSS)
        backup(nodes, index, wins - node["wins"], losses - node["losses"], 0)
        node["proof"], node["distance"] = proof, min(distance, _MAX_DISTANCE)
        index = node["parent"]
        if index == NO_NODE:
            return
        proof, distance = _implied_proof(nodes, nodes[index])


@helper
def _implied_proof(nodes: np.ndarray, node: Node) -> tuple[int, int]:
    """A node is won if any child is lost. Once all its children are proven, it is drawn if any is
    drawn, and otherwise lost."""
    quickest_win, longest_loss = _MAX_DISTANCE + 1, 0
    can_draw = undecided = False
    for child in nodes[children_of(node)]:
        if child["proof"] == LOSS:
            quickest_win = min(quickest_win, child["distance"])
        elif child["proof"] == WIN:
            longest_loss = max(longest_loss, child["distance"])
        can_draw |= child["proof"] == DRAW
        undecided |= child["proof"] == UNDECIDED
    if quickest_win <= _MAX_DISTANCE:
        return WIN, quickest_win + 1
    if undecided:
        return UNDECIDED, 0
    return (DRAW, 0) if can_draw else (LOSS, longest_loss + 1)
