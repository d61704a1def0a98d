"""The static eval: the NNUE's score for a position, in a fraction of a microsecond.

Positions asked about in turn differ by a few inputs, so the hidden layer is kept in an accumulator
and only updated. Its loops run over blocks of a fixed size, which the compiler unrolls.
"""

import numpy as np

from deeppurple.engine.alphabeta.thread_data import Thread
from deeppurple.games.bits import has, lowest
from deeppurple.games.chess.bare_king import cornered, holds_by_force, mates_by_force
from deeppurple.games.chess.features.piece_square import (
    VIEW_ORDER,
    flip_of,
    mark_planes,
    output_bucket,
)
from deeppurple.games.chess.position import Position
from deeppurple.games.chess.see import material_lead
from deeppurple.games.chess.squares import BLACK, WHITE
from deeppurple.inference.nnue import BIASES, BLOCK, HIDDEN_ONE, OUTPUTS, PAWN_WORTH, Nnue
from deeppurple.jit import helper, inlined

_HIGHEST = 3000  # Of the net's scores; a bare king's come above.
_CORNER_WORTH = 3000  # So that a step outweighs the fading of the score with the fifty-move clock.
_MOST_LEAD = 100  # In pawns. More would reach the scores of mates.
_LEAST_WINNING_LEAD = 4  # In pawns, for a side that has none.


def install(nnue: Nnue, thread: Thread) -> None:
    """Give a new thread the weights, and accumulators for the empty board."""
    blocks = nnue.rows.reshape(len(nnue.rows), -1, BLOCK).swapaxes(0, 1)
    features, weights = len(nnue.rows[:BIASES]), thread["weights"][: len(blocks)]
    thread["blocks"], thread["plane_count"] = len(blocks), features // 64
    weights[:, :features], weights[:, BIASES:] = blocks[:, :BIASES], blocks[:, BIASES:]
    thread["accumulators"][:, : len(blocks)] = blocks[:, BIASES, None]


@helper
def evaluate(position: Position, thread: Thread) -> int:
    lead = material_lead(position)
    if mates_by_force(position, position.ours):
        return _mop_up(position, position.ours, lead)
    if mates_by_force(position, position.theirs):
        return -_mop_up(position, position.theirs, -lead)
    if holds_by_force(position, position.ours) or holds_by_force(position, position.theirs):
        return 0
    score = min(max(net_score(position, thread) + PAWN_WORTH * lead, -_HIGHEST), _HIGHEST)
    leader = position.ours if score > 0 else position.theirs
    return score if leader & position.pawns or abs(lead) >= _LEAST_WINNING_LEAD else score // 4


@helper
def _mop_up(position: Position, side: int, lead: int) -> int:
    return (
        _HIGHEST
        + PAWN_WORTH * min(lead, _MOST_LEAD)
        + int(_CORNER_WORTH * cornered(position, side))
    )


@inlined
def net_score(position: Position, thread: Thread) -> int:
    """What the net adds to the material."""
    accumulator, total = thread["accumulators"][_update_accumulator(position, thread)], 0
    rows = OUTPUTS + output_bucket(position, WHITE), OUTPUTS + output_bucket(position, BLACK)
    for block in range(thread["blocks"]):
        for colour in range(2):
            outputs, part = thread["weights"][block, rows[colour]], np.int32(0)
            for unit in range(BLOCK):  # Squared clipped ReLU. The casts keep the vectors narrow.
                hidden = accumulator[block, colour, unit]
                active = min(max(hidden, np.int16(0)), np.int16(HIDDEN_ONE))
                part = np.int32(part + np.int32(np.int16(active * outputs[unit]) * active))
            total += int(part)
    return total // HIDDEN_ONE**2


@inlined
def _update_accumulator(position: Position, thread: Thread) -> int:
    """Each way of mirroring the views has its own. Returns which one is now up to date."""
    flips = flip_of(position, WHITE), flip_of(position, BLACK)
    mirroring = flips[WHITE] % 2 * 2 + flips[BLACK] % 2
    before, accumulator = thread["accumulated"][mirroring], thread["accumulators"][mirroring]
    planes, stale = thread["planes"][: thread["plane_count"]], 0
    mark_planes(position, thread["attacks"], planes)
    for plane in range(len(planes)):  # Found first, since a branch for each would be mispredicted.
        stale |= (planes[plane] != before[plane]) << plane
    while stale:  # One loop over all their squares, for the same reason.
        plane = lowest(stale)
        square = lowest(before[plane] ^ planes[plane])
        before[plane] ^= 1 << square
        stale ^= (before[plane] == planes[plane]) << plane
        sign = np.int16(2 * has(planes[plane], square) - 1)
        _add_feature(plane, square, sign, flips, accumulator, thread)
    return mirroring


@inlined
def _add_feature(
    plane: int,
    square: int,
    sign: np.int16,
    flips: tuple[int, int],
    accumulator: np.ndarray,
    thread: Thread,
) -> None:
    for block in range(thread["blocks"]):
        for colour in range(2):
            feature = 64 * VIEW_ORDER[colour, plane] + (square ^ flips[colour])
            row = thread["weights"][block, feature]
            for unit in range(BLOCK):
                accumulator[block, colour, unit] += sign * row[unit]
