"""Baseline players, which need no net. Each returns all the actions that tie for its best."""

import numpy as np

from deeppurple.games.quoridor.perft import expand
from deeppurple.games.quoridor.position import POSITION_SIZE, is_lost, load, path_length
from deeppurple.games.quoridor.squares import MAX_ACTIONS, VERTICAL
from deeppurple.jit import kernel

WALL_WORTH = 1.0  # The alpha-beta player values a wall in hand at this many steps.
_WON = 1000.0


def random_actions(state: np.ndarray) -> np.ndarray:
    return _scored(state, wall_worth=0.0, win_bonus=0.0)[0]


def opening_action(state: np.ndarray, random: np.random.Generator, step_share: float = 0.5) -> int:
    """Draw a step with probability `step_share`, or else any action. Most actions are walls."""
    actions = random_actions(state)
    steps = actions[actions < VERTICAL]
    return int(random.choice(steps if random.random() < step_share else actions))


def greedy_scores(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the legal actions, and by how many steps the mover's path is shorter after each."""
    actions, _, scores = _scored(state, wall_worth=0.0, win_bonus=0.0)
    return actions, scores


def greedy_actions(state: np.ndarray) -> np.ndarray:
    actions, scores = greedy_scores(state)
    return actions[scores == scores.max()]


def alphabeta_actions(state: np.ndarray, depth: int = 3) -> np.ndarray:
    """Search `depth` plies ahead, scoring the path lengths and the walls in hand."""
    actions, children, scores = _scored(state, WALL_WORTH, _WON * depth)
    if depth > 1:
        best = -np.inf
        for index in np.argsort(-scores):
            # The window opens just below the best so far, so that ties get their true score.
            scores[index] = _deepen(children[index], scores[index], depth - 1, best - 0.01, np.inf)
            best = max(best, scores[index])
    return actions[scores == scores.max()]


def _deepen(child: np.ndarray, score: float, depth: int, alpha: float, beta: float) -> float:
    """Search `depth` plies from `child`, and return its value for the player who moved there."""
    _, replies, scores = _scored(child, WALL_WORTH, _WON * depth)
    if not len(scores):
        return score
    if depth == 1:
        return -scores.max()
    for index in np.argsort(-scores):
        beta = min(beta, -_deepen(replies[index], scores[index], depth - 1, -beta, -alpha))
        if beta <= alpha:
            break
    return beta


def _scored(
    state: np.ndarray, wall_worth: float, win_bonus: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the legal actions, the positions after them, and their values for the mover."""
    actions = np.empty(MAX_ACTIONS, np.int64)
    children = np.empty((MAX_ACTIONS, POSITION_SIZE), np.int64)
    count = expand(state, actions, children)
    scores = np.empty(count)
    _score(children, wall_worth, win_bonus, scores)
    return actions[:count], children[:count], scores


@kernel
def _score(children: np.ndarray, wall_worth: float, win_bonus: float, scores: np.ndarray) -> None:
    for row in range(len(scores)):
        child = load(children[row])
        them, us = child.mover, child.rival
        lead = path_length(child.maze, them) - path_length(child.maze, us)
        scores[row] = lead + wall_worth * (us.walls - them.walls) + win_bonus * is_lost(child)
