"""The conditions and sizes of the search's prunings, reductions and extensions."""

import numpy as np

from deeppurple.engine.alphabeta.move_picker import history_in, is_promising, sees_at_least
from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.alphabeta.table import LOWER, TableEntry
from deeppurple.engine.alphabeta.thread_data import MATE_BOUND, Frame, Thread
from deeppurple.games.chess.moves import is_quiet
from deeppurple.games.chess.position import Position
from deeppurple.games.chess.see import move_sees_at_least
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.jit import helper, inlined


def configure(parameters: Parameters, thread: Thread) -> None:
    for name in parameters:
        thread[name] = getattr(parameters, name)
    depths, counts = (np.log(np.arange(size).clip(1)) for size in thread["reductions"].shape)
    thread["reductions"] = parameters.lmr_base + np.outer(depths, counts) / parameters.lmr_divisor


@helper
def hindsight(reduction: int, gain: int, depth: int, thread: Thread) -> int:
    """Return the plies to add after a move that was reduced, now that its `gain` in static eval is
    known."""
    was_poor = reduction >= 2 and depth >= 2 and -gain > thread["hindsight_margin"]
    return (reduction >= 3 and gain > 0) - was_poor


@helper
def reverse_futility(estimate: int, beta: int, depth: int, improving: bool, thread: Thread) -> bool:
    """Return whether the mover is so far ahead that the plies left will hardly bring it under
    `beta`."""
    margin = thread["reverse_futility_margin"] * (depth - improving)
    is_ahead = estimate - margin >= beta and max(estimate, -beta) < MATE_BOUND
    return depth <= thread["pruning_depth"] and is_ahead


@helper
def may_null_move(position: Position, estimate: int, beta: int, depth: int) -> bool:
    """Return whether to try a pass. Not with pawns alone, where zugzwang is common and a pass may
    be the best move."""
    has_pieces = position.ours & ~(position.pawns | position.kings) != 0
    return depth >= 3 and estimate >= beta > -MATE_BOUND and has_pieces


@helper
def null_move_reduction(lead: int, depth: int, thread: Thread) -> int:
    return thread["null_move_reduction"] + depth // 3 + min(lead // thread["null_move_margin"], 3)


@helper
def may_be_singular(entry: TableEntry, depth: int, thread: Thread) -> bool:
    is_good = entry.bound & LOWER and entry.move != NO_MOVE and abs(entry.score) < MATE_BOUND
    return depth >= thread["singular_depth"] and entry.depth >= depth - 3 and is_good != 0


@helper
def singular_extension(lead: int, cuts: bool, pv_node: bool, frame: Frame, thread: Thread) -> int:
    """Return the plies to add for the table's move, given its `lead` over the rest and whether it
    causes a cutoff."""
    if lead > 0:
        return 1 + (lead > thread["double_extension_margin"] and not pv_node)
    return -(cuts or frame["cut_node"])


@helper
def late_move_pruning(count: int, depth: int, improving: bool, thread: Thread) -> bool:
    return count > (thread["late_move_count"] + depth * depth) // (2 - improving)


@helper
def futility(deficit: int, move_score: int, count: int, depth: int, thread: Thread) -> bool:
    """Return whether a quiet move will hardly make up the static eval's `deficit`, or always
    fails."""
    left = max(depth - int(thread["reductions"][depth, count]), 0)
    margin = thread["futility_margin"] + thread["futility_slope"] * left
    always_fails = depth <= 4 and history_in(move_score) < -thread["history_pruning_slope"] * depth
    return always_fails or (left <= 6 and deficit >= margin)


@inlined
def see_pruning(
    position: Position,
    move: int,
    move_score: int,
    depth: int,
    checks: bool,
    ply: int,
    thread: Thread,
) -> bool:
    depth += 4 * checks  # A sacrifice with check is worth a look much nearer the leaves.
    if depth > thread["pruning_depth"] or is_promising(move_score):
        return False
    affordable = depth // 2 if is_quiet(position, move) else depth
    return not sees_at_least(position, move, -affordable, ply, thread)


@inlined
def delta_pruning(position: Position, move: int, deficit: int, thread: Thread) -> bool:
    """Return whether a capture in quiescence gains nothing, when the static eval needs
    something."""
    is_behind = deficit >= thread["delta_margin"]
    return is_behind and not move_sees_at_least(position, move, 1)


@helper
def node_reduction(
    improving: bool, pv_node: bool, was_pv: bool, correction: int, frame: Frame, thread: Thread
) -> float:
    """Return the part of the late-move reduction that all of a node's moves share, in plies."""
    return (
        thread["lmr_offset"]
        + thread["lmr_cut_node"] * frame["cut_node"]
        - thread["lmr_relief"] * (improving + pv_node)
        - thread["lmr_was_pv"] * was_pv
        - min(abs(correction) / thread["lmr_correction"], 1.0)
    )


@helper
def late_move_reduction(
    shared: float, move_score: int, count: int, depth: int, checks: bool, thread: Thread
) -> int:
    """Return the plies to take off a move's first search."""
    if depth < 3:
        return 0
    plies = shared + thread["reductions"][depth, count] - thread["lmr_relief"] * checks
    plies -= history_in(move_score) / thread["lmr_history"] + 2 * is_promising(move_score)
    return min(max(int(plies), 0), depth - 2)
