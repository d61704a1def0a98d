"""The static eval: the NNUE's score for a position, in a fraction of a microsecond.

A position differs from its parent by a few inputs. So each ply keeps its hidden layer in an
accumulator, together with the inputs that it stands for, and the next ply only adds the difference.
"""

import numpy as np

from deeppurple.engine.alphabeta.endings import (
    HIGHEST_NET_SCORE,
    NO_RULE,
    pawn_wins,
    score_by_rule,
    tempered,
)
from deeppurple.engine.alphabeta.thread_data import Thread
from deeppurple.engine.alphabeta.vectors import activated_dot, add_multiple, load_block, store_block
from deeppurple.games.bits import has, lowest
from deeppurple.games.chess.features.piece_square import (
    MOST_PLANES,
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

_SIGN = 2  # A change holds its row in either view, and then 1 if it is added or -1 if removed.


def install(nnue: Nnue, thread: Thread) -> None:
    """Give a new thread the weights, the pawn endings, and accumulators for the empty board."""
    thread["pawn_wins"] = pawn_wins()
    blocks = nnue.rows.reshape(len(nnue.rows), -1, BLOCK).swapaxes(0, 1)
    features, weights = len(nnue.rows[:BIASES]), thread["weights"][: len(blocks)]
    thread["blocks"], thread["plane_count"] = len(blocks), features // 64
    weights[:, :features], weights[:, BIASES:] = blocks[:, :BIASES], blocks[:, BIASES:]
    thread["accumulators"][:, :, : len(blocks)] = blocks[:, BIASES, None]


@helper
def evaluate(position: Position, ply: int, thread: Thread) -> int:
    """Return the mover's score, and leave the attack maps and the accumulator of `ply`."""
    lead = material_lead(position)
    score = net_score(position, ply, thread) + PAWN_WORTH * lead
    known = score_by_rule(position, lead, thread)
    if known != NO_RULE:
        return known
    return tempered(min(max(score, -HIGHEST_NET_SCORE), HIGHEST_NET_SCORE), position, lead)


@helper
def net_score(position: Position, ply: int, thread: Thread) -> int:
    """Return what the net adds to the material, and leave the accumulator of `ply` up to date.

    Any accumulator would do as the start, since each knows its inputs. The parent's is nearest.
    """
    flips = flip_of(position, WHITE), flip_of(position, BLACK)
    mirroring, parent = mirroring_of(position), max(ply - 1, 0)
    changes = _list_changes(position, flips, mirroring, parent, ply, thread)
    before, after = (
        thread["accumulators"][mirroring, parent],
        thread["accumulators"][mirroring, ply],
    )
    outputs = OUTPUTS + output_bucket(position, WHITE), OUTPUTS + output_bucket(position, BLACK)
    total = 0
    for block in range(thread["blocks"]):
        rows = thread["weights"][block]
        white, black = load_block(before[block, WHITE]), load_block(before[block, BLACK])
        for index in range(changes):
            change = thread["changes"][index]
            white = add_multiple(white, load_block(rows[np.uint16(change[WHITE])]), change[_SIGN])
            black = add_multiple(black, load_block(rows[np.uint16(change[BLACK])]), change[_SIGN])
        store_block(after[block, WHITE], white)
        store_block(after[block, BLACK], black)
        total += activated_dot(white, load_block(rows[outputs[WHITE]]))
        total += activated_dot(black, load_block(rows[outputs[BLACK]]))
    return total // HIDDEN_ONE**2


@inlined
def mirroring_of(position: Position) -> int:
    """Each way of mirroring the two views has its own accumulators, because a change of view moves
    every input."""
    return flip_of(position, WHITE) % 2 * 2 + flip_of(position, BLACK) % 2


@inlined
def _list_changes(
    position: Position,
    flips: tuple[int, int],
    mirroring: int,
    parent: int,
    ply: int,
    thread: Thread,
) -> int:
    """List the inputs that differ from the parent's in thread["changes"], and return how many."""
    before, after = thread["accumulated"][mirroring, parent], thread["accumulated"][mirroring, ply]
    planes, stale, count = thread["planes"], 0, 0
    mark_planes(position, thread["attacks"][ply], planes[: thread["plane_count"]])
    differences = thread["differences"]
    for plane in range(MOST_PLANES):  # A branch for each plane would often be mispredicted.
        differences[plane] = planes[plane] ^ before[plane]
        after[plane] = planes[plane]
        stale |= (differences[plane] != 0) << plane
    while stale:  # There is one loop over all their squares, for the same reason.
        plane = lowest(stale)
        square = lowest(differences[plane])
        differences[plane] ^= 1 << square
        stale ^= (differences[plane] == 0) << plane
        change = thread["changes"][count]
        for colour in range(2):
            change[colour] = 64 * VIEW_ORDER[colour, plane] + (square ^ flips[colour])
        change[_SIGN] = 2 * has(planes[plane], square) - 1
        count += 1
    return count
