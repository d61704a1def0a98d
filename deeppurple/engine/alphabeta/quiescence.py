"""Quiescence search: good captures and ways out of check, until the position is quiet."""

import numpy as np

from deeppurple.engine.alphabeta.history import (
    corrected,
    piece_to_of,
    prefetch_corrections,
)
from deeppurple.engine.alphabeta.move_picker import next_move, start_picking
from deeppurple.engine.alphabeta.nnue import evaluate
from deeppurple.engine.alphabeta.node import enter, is_drawn, is_halted, update_pv
from deeppurple.engine.alphabeta.pruning import delta_pruning
from deeppurple.engine.alphabeta.table import (
    LOWER,
    UPPER,
    TableEntry,
    best_estimate,
    cuts_off,
    probe,
    store,
)
from deeppurple.engine.alphabeta.thread_data import (
    ALL,
    GOOD_CAPTURES,
    MATE,
    MATE_BOUND,
    MAX_PLY,
    Thread,
)
from deeppurple.games.chess.moves import is_quiet, play
from deeppurple.games.chess.position import Position
from deeppurple.games.chess.squares import NO_MOVE, promotion_of
from deeppurple.jit import recursive

_MOST_CAPTURES = 2  # After so many, only forcing ones are tried.


@recursive
def quiesce(
    position: Position,
    alpha: int,
    beta: int,
    ply: int,
    stack: np.ndarray,
    table: np.ndarray,
    thread: Thread,
) -> int:
    frame, below, pv_node = stack[ply], stack[ply + 1], beta - alpha > 1
    thread["nodes"] += 1
    frame["pv_length"] = 0
    if is_drawn(position, ply, stack, thread):
        return 0
    prefetch_corrections(position, ply, stack, thread)
    raw = evaluate(position, ply, thread)  # The table's entry arrives from memory meanwhile.
    entry = probe(table, frame["table_key"], ply)
    if not pv_node and cuts_off(entry, alpha, beta):
        return entry.score
    if ply >= MAX_PLY:
        return raw
    static_eval, best_move = corrected(raw, position, frame, thread), entry.move
    stand_pat = static_eval if pv_node else best_estimate(entry, static_eval)
    best = ply - MATE if frame["in_check"] else stand_pat
    start_picking(frame, NO_MOVE, 0 * ply)  # A literal 0 would compile it twice.
    count = 0
    while best < beta:
        stage = ALL if best < -MATE_BOUND else GOOD_CAPTURES
        move, _ = next_move(position, stage, ply, stack, thread)
        if move == NO_MOVE or (best > -MATE_BOUND and is_quiet(position, move)):
            break
        after = play(position, move)
        enter(after, False, below, table)
        is_forcing = frame["in_check"] or below["in_check"] or promotion_of(move) != 0
        count += 1
        if not is_forcing and (
            count > _MOST_CAPTURES or delta_pruning(position, move, alpha - static_eval, thread)
        ):
            continue
        frame["piece_to"] = piece_to_of(position, move)
        score = -quiesce(after, -beta, -max(alpha, best), ply + 1, stack, table, thread)
        if is_halted(thread):
            return 0
        if score > best:
            best, best_move = score, move
            if pv_node:
                update_pv(frame, move, below)
    bound = LOWER if best >= beta else UPPER
    store(table, frame["table_key"], ply, TableEntry(best_move, best, 0, bound, entry.was_pv))
    return best
