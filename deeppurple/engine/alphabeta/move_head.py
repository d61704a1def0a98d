"""The logits of quiet moves, read from the accumulator that the static eval has just left."""

import numpy as np

from deeppurple.engine.alphabeta.nnue import mirroring_of
from deeppurple.engine.alphabeta.thread_data import Thread
from deeppurple.engine.alphabeta.vectors import byte_dot, load_block, store_clipped
from deeppurple.games.bits import lowest, without_lowest
from deeppurple.games.chess.features.piece_square import flip_of
from deeppurple.games.chess.features.quiet_moves import ENDS, ORIGIN, TARGET, end_of
from deeppurple.games.chess.position import Position, kind_at
from deeppurple.games.chess.squares import origin_of, target_of
from deeppurple.inference.move_head import CASE_ONE, END_ONE, MoveHead
from deeppurple.inference.nnue import BLOCK, HIDDEN_ONE
from deeppurple.jit import helper, inlined

LOGIT_ONE = END_ONE * (HIDDEN_ONE + 1)  # A power of two is quicker to divide by.


def install_head(head: MoveHead, thread: Thread) -> None:
    blocks = head.ends.reshape(ENDS, 2, -1, BLOCK).transpose(2, 0, 1, 3)
    thread["end_weights"][: len(blocks)] = blocks
    thread["case_logits"] = head.cases.astype(int) * (LOGIT_ONE // CASE_ONE)


@helper
def add_end_logits(position: Position, moves: np.ndarray, ply: int, thread: Thread) -> None:
    """Add what the hidden layer says of each move's two ends to its entry of thread["logits"]."""
    accumulators = thread["accumulators"][mirroring_of(position), ply]
    for block in range(thread["blocks"]):
        for view in range(2):
            hidden = load_block(accumulators[block, position.turn ^ view])
            store_clipped(thread["clipped"][block, view], hidden)
    flip, origins = flip_of(position, position.turn), 0
    for move in moves:
        origins |= 1 << origin_of(move)
    while origins:
        origin = lowest(origins)
        end = end_of(ORIGIN, kind_at(position, origin), origin, flip)
        thread["origin_logits"][origin] = _end_logit(end, thread)
        origins = without_lowest(origins)
    for index, move in enumerate(moves):
        origin = origin_of(move)
        end = end_of(TARGET, kind_at(position, origin), target_of(move), flip)
        thread["logits"][index] += thread["origin_logits"][origin] + _end_logit(end, thread)


@inlined
def _end_logit(end: int, thread: Thread) -> int:
    total = 0
    for block in range(thread["blocks"]):
        total += byte_dot(thread["clipped"][block], thread["end_weights"][block, end])
    return total
