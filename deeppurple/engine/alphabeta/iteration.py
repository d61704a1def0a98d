"""One iteration at the root: search the best lines again, then let every other move challenge."""

import math

import numpy as np

from deeppurple.engine.alphabeta.history import note_move
from deeppurple.engine.alphabeta.nnue import evaluate
from deeppurple.engine.alphabeta.node import enter, is_halted, update_pv
from deeppurple.engine.alphabeta.search import search
from deeppurple.engine.alphabeta.thread_data import MATE, MATE_BOUND, RootMove, Thread
from deeppurple.games.chess.moves import play
from deeppurple.games.chess.position import checkers, key, load
from deeppurple.games.chess.state import KEY_COUNT, KEYS
from deeppurple.jit import helper, kernel

Tables = tuple[np.ndarray, np.ndarray, np.ndarray, Thread]  # State, stack, table and thread data.
_MOST_REDUCTION, _WON = 3, 2000  # In a won game, a shallower search might lose sight of a mate.


@kernel
def iterate(
    state: np.ndarray,
    moves: np.ndarray,
    depth: int,
    margin: int,
    stack: np.ndarray,
    table: np.ndarray,
    threads: np.ndarray,
) -> None:
    """Update the ROOT_MOVEs. Those within `margin` of the weakest line get exact scores too."""
    thread = threads[0]
    tables = state, stack, table, thread
    _enter_root(depth, tables)
    for move in moves:
        if depth == 0:
            move["score"] = _static_score(move, tables)
        elif move["is_line"]:
            _aspiration_search(move, depth, tables)
    for index, move in enumerate(moves):
        if depth and move["depth"] < depth and not is_halted(thread):
            reduction = 0 if margin else int(math.log(index + 1) * math.log(depth) / 3)
            _challenge(move, _weakest_line(moves), margin, depth, reduction, tables)
    thread["failed_low"] &= is_halted(thread)


@helper
def _enter_root(depth: int, tables: Tables) -> None:
    state, stack, _, thread = tables
    position, ply = load(state), 0 * depth  # A literal 0 would compile the eval twice.
    thread["root"], thread["depth"] = state[KEY_COUNT], depth
    for index in range(state[KEY_COUNT]):
        thread["keys"][index] = state[KEYS + index]
    thread["keys"][thread["root"]] = key(position)
    stack[0]["static_eval"] = evaluate(position, ply, thread)
    stack[0]["reversible"], stack[0]["in_check"] = thread["root"], checkers(position) != 0


@helper
def _static_score(move: RootMove, tables: Tables) -> int:
    state, _, _, thread = tables
    return -evaluate(play(load(state), move["move"]), thread["depth"] + 1, thread)  # At ply 1.


@helper
def _aspiration_search(line: RootMove, depth: int, tables: Tables) -> None:
    """A narrow window round the last score is quicker, and is widened if it misses.

    A move that has failed high is the best whatever its score, so a shallower search will do.
    """
    _, stack, _, thread = tables
    window = thread["aspiration_window"] if line["depth"] else 2 * MATE
    alpha, beta = max(line["score"] - window, -MATE), min(line["score"] + window, MATE)
    reduction = 0
    while not is_halted(thread):
        score = _search_move(line, alpha, beta, max(depth - reduction, 1), tables)
        if is_halted(thread):
            return
        if alpha < score < beta:
            line["score"], line["depth"] = score, depth
            update_pv(line, line["move"], stack[1])
            return
        window *= 2
        reduction = min(reduction + 1, _MOST_REDUCTION) if beta <= score < _WON else 0
        thread["failed_low"] |= score <= alpha
        alpha = max(score - window, -MATE) if score <= alpha else alpha
        beta = min(score + window, MATE) if score >= beta else beta


@helper
def _challenge(
    move: RootMove, line: RootMove, margin: int, depth: int, reduction: int, tables: Tables
) -> None:
    """Put `move` in the place of `line` if it is better: by null windows, then by a full one."""
    _, stack, _, thread = tables
    to_beat = line["score"] + (move["bias"] - line["bias"]) * (abs(line["score"]) < MATE_BOUND)
    alpha, score = max(to_beat - margin, -MATE), 0
    for trial_depth in range(depth - reduction, depth + 1, max(reduction, 1)):
        score = _search_move(move, alpha, alpha + 1, trial_depth, tables)
        if is_halted(thread):
            return
        if score <= alpha:
            move["score"], move["depth"] = score, depth
            return
    exact = _search_move(move, alpha, MATE, depth, tables)
    if not is_halted(thread):
        score = exact
    elif score < -MATE_BOUND or alpha > MATE_BOUND:
        return
    else:  # It is better, but there is no line to show, and so no mate to claim.
        score, stack[1]["pv_length"] = min(score, MATE_BOUND), 0
    move["score"], move["depth"] = score, depth
    update_pv(move, move["move"], stack[1])
    if score > to_beat:
        move["is_line"], move["since"], line["is_line"] = True, depth, False


@helper
def _weakest_line(moves: np.ndarray) -> RootMove:
    weakest, least = 0, 2 * MATE
    for index, move in enumerate(moves):
        if move["is_line"] and move["score"] - move["bias"] < least:
            weakest, least = index, move["score"] - move["bias"]
    return moves[weakest]


@helper
def _search_move(move: RootMove, alpha: int, beta: int, depth: int, tables: Tables) -> int:
    state, stack, table, thread = tables
    position, nodes = load(state), thread["nodes"]
    after, ply = play(position, move["move"]), min(depth, 1)  # A literal 1 would compile twice.
    note_move(position, move["move"], ply, ply - 1, stack[0], thread)
    enter(after, beta - alpha == 1, stack[ply], table)
    score = -search(after, -beta, -alpha, depth - 1, ply, stack, table, thread)
    move["nodes"] += thread["nodes"] - nodes
    return score
