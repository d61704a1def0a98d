"""Principal variation search, as a list of steps. Their conditions are in pruning.py.

It is fail-soft: a score at or past either bound says only that the truth lies that far or further.
"""

import numpy as np

from deeppurple.engine.alphabeta import pruning
from deeppurple.engine.alphabeta.history import (
    corrected,
    note_move,
    prefetch_corrections,
    reward_eval_gain,
    reward_unanswered,
    update_corrections,
    update_histories,
)
from deeppurple.engine.alphabeta.move_picker import (
    checks_directly,
    next_move,
    note_failure,
    skip_quiet_moves,
    start_picking,
)
from deeppurple.engine.alphabeta.nnue import evaluate
from deeppurple.engine.alphabeta.node import enter, is_drawn, is_halted, update_pv
from deeppurple.engine.alphabeta.quiescence import quiesce
from deeppurple.engine.alphabeta.syzygy import UNKNOWN, probe_tablebase
from deeppurple.engine.alphabeta.table import (
    EXACT,
    LOWER,
    UPPER,
    TableEntry,
    best_estimate,
    bound_of,
    cuts_off,
    probe,
    store,
)
from deeppurple.engine.alphabeta.thread_data import (
    ALL,
    MATE,
    MATE_BOUND,
    MAX_PLY,
    NULL_MOVE,
    Thread,
)
from deeppurple.games.chess.moves import is_quiet, null_move, play
from deeppurple.games.chess.position import Position
from deeppurple.games.chess.see import move_sees_at_least
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.jit import recursive


@recursive
def search(
    position: Position,
    alpha: int,
    beta: int,
    depth: int,
    ply: int,
    stack: np.ndarray,
    table: np.ndarray,
    thread: Thread,
) -> int:
    above, frame, below = stack[ply - 1], stack[ply], stack[ply + 1]
    reduced_by, above["reduction"] = above["reduction"], 0

    # Step 1. Quiescence at the horizon, and draws.
    if depth <= 0 or ply >= MAX_PLY:
        return quiesce(position, alpha, beta, ply, stack, table, thread)
    thread["nodes"] += 1
    frame["pv_length"], below["killer"] = 0, NO_MOVE
    if is_drawn(position, ply, stack, thread):
        return 0
    in_check, excluded, pv_node = frame["in_check"], frame["excluded_move"], beta - alpha > 1
    key, depth = frame["table_key"] ^ excluded, min(depth, MAX_PLY)

    # Step 2. Transposition table cutoff, and Syzygy tables.
    prefetch_corrections(position, ply, stack, thread)
    raw = evaluate(position, ply, thread)  # The table's entry arrives from memory meanwhile.
    entry = probe(table, key, ply)
    if entry.depth >= depth and not pv_node and cuts_off(entry, alpha, beta):
        return entry.score
    known = probe_tablebase(position, depth, ply, thread)
    if known != UNKNOWN and not excluded:
        store(table, key, ply, TableEntry(NO_MOVE, known, MAX_PLY, EXACT, pv_node))
        return known

    # Step 3. Static eval, with correction history. It also shows what the last move gained.
    static_eval = frame["static_eval"] = corrected(raw, position, frame, thread)
    improving = not in_check and static_eval > stack[ply - 2]["static_eval"]
    if not (in_check or above["in_check"] or excluded):
        gain = -static_eval - above["static_eval"]
        depth += 0 if pv_node else pruning.hindsight(reduced_by, gain, depth, thread)
        if not entry.bound:
            reward_eval_gain(gain, ply, stack, thread)

    if not (in_check or pv_node or excluded):
        # Step 4. Reverse futility pruning.
        estimate = best_estimate(entry, static_eval)
        if pruning.reverse_futility(estimate, beta, depth, improving, thread):
            return (estimate + beta) // 2

        # Step 5. Null move pruning: if even a pass holds beta, some move will.
        may_pass = frame["cut_node"] and above["piece_to"] != NULL_MOVE
        if may_pass and pruning.may_null_move(position, estimate, beta, depth):
            left = depth - pruning.null_move_reduction(estimate - beta, depth, thread)
            frame["piece_to"], frame["history_place"], after = NULL_MOVE, 0, null_move(position)
            enter(after, False, below, table)
            if -search(after, -beta, 1 - beta, left, ply + 1, stack, table, thread) >= beta:
                return beta

    # Step 6. Internal iterative reduction: a node with no table move probably matters little.
    depth -= depth >= thread["iir_depth"] and entry.move == NO_MOVE and not excluded

    # Step 7. Singular extension, if no other move comes near the table's; multi-cut, if one cuts.
    extension, may_extend = 0, ply < 2 * thread["depth"]
    if may_extend and not excluded and pruning.may_be_singular(entry, depth, thread):
        bar, frame["excluded_move"] = entry.score - depth, entry.move
        others = search(position, bar - 1, bar, (depth - 1) // 2, ply, stack, table, thread)
        frame["excluded_move"] = NO_MOVE
        if others >= bar >= beta:
            return bar
        cuts = entry.score >= beta
        extension = pruning.singular_extension(bar - others, cuts, pv_node, frame, thread)

    best, best_move, first_alpha, count = ply - MATE, entry.move, alpha, 0
    was_pv = pv_node or entry.was_pv
    shared = pruning.node_reduction(improving, pv_node, was_pv, static_eval - raw, frame, thread)
    start_picking(frame, entry.move, depth)
    while best < beta:
        move, move_score = next_move(position, ALL, ply, stack, thread)
        if move == NO_MOVE:
            break
        if move == excluded:
            continue
        count, quiet = count + 1, is_quiet(position, move)
        may_prune = best > -MATE_BOUND  # Until some move escapes mate, every one is tried.

        # Step 8. Late-move pruning of the quiet moves.
        if may_prune and quiet and pruning.late_move_pruning(count, depth, improving, thread):
            skip_quiet_moves(frame)
            continue

        # Step 9. Futility pruning and history pruning.
        calm = may_prune and quiet and not (in_check or checks_directly(position, move, frame))
        if calm and pruning.futility(alpha - static_eval, move_score, count, depth, thread):
            continue
        after = play(position, move)
        enter(after, not (pv_node or frame["cut_node"]), below, table)
        checks = below["in_check"]

        # Step 10. SEE pruning.
        if may_prune and pruning.see_pruning(
            position, move, move_score, depth, checks, ply, thread
        ):
            continue

        # Step 11. Extensions: the singular move's, or a check extension if the check is safe.
        note_move(position, move, count, ply, frame, thread)
        left = depth - 1
        if move == entry.move and extension:
            left += extension
        elif checks and may_extend:
            left += move_sees_at_least(position, move, 0)

        # Step 12. Late-move reduction: a shallow null-window search shows most moves to be worse.
        score = alpha + 1
        if count > 1:
            cut = pruning.late_move_reduction(shared, move_score, count, depth, checks, thread)
            frame["reduction"], below["cut_node"] = cut, cut > 0 or not frame["cut_node"]
            score = -search(after, -alpha - 1, -alpha, left - cut, ply + 1, stack, table, thread)
            if score > alpha and cut:
                left += may_extend and score > best + thread["lmr_deeper_margin"]
                below["cut_node"] = not frame["cut_node"]
                score = -search(after, -alpha - 1, -alpha, left, ply + 1, stack, table, thread)

        # Step 13. The full window, for the first move and for any that has beaten it.
        if count == 1 or alpha < score < beta:
            below["cut_node"] &= not pv_node
            score = -search(after, -beta, -alpha, left, ply + 1, stack, table, thread)
        if is_halted(thread):
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            if score < beta:
                update_pv(frame, move, below)

        # Step 14. Beta cutoff, which the histories learn from.
        if score >= beta:
            update_histories(position, move, depth, ply, stack, thread)
        else:
            note_failure(frame, move)

    # Step 15. Stalemate. Checkmate has left `best` as it began.
    if not (count or in_check or excluded):
        return 0

    # Step 16. Learn from a fail low and from the error of the static eval, and store the result.
    bound = bound_of(best, first_alpha, beta)
    if bound == UPPER and not excluded:
        reward_unanswered(depth, ply, stack, thread)
    informative = bound & (LOWER if best > static_eval else UPPER) and abs(best) < MATE_BOUND
    by_capture = bound != UPPER and not is_quiet(position, best_move)
    if informative and not (in_check or excluded or by_capture):
        update_corrections(best - static_eval, depth, frame, thread)
    store(table, key, ply, TableEntry(best_move, best, depth, bound, was_pv))
    return best
