"""Examples for the NNUE. A record of a human game becomes a few quiet positions: where the move
played led, where negative samples (random moves) would have, and where the game stood later."""

import numpy as np

from deeppurple.corpus.dataset.examples import Examples
from deeppurple.corpus.dataset.records import moves_of, states_of, wdl_of
from deeppurple.games.chess.features.piece_square import nnue_inputs
from deeppurple.games.chess.moves import legal_moves, play
from deeppurple.games.chess.position import POSITION_SIZE, load, store
from deeppurple.games.chess.quiescence import MATE, MAX_PLIES, settle
from deeppurple.games.chess.see import material_lead, see_at_least
from deeppurple.games.chess.squares import EVERYWHERE, MAX_MOVES, origin_of, target_of
from deeppurple.games.interface import DRAW, WIN
from deeppurple.jit import kernel

PLAYED, LATER, SLOTS = 0, 7, 8  # The negative samples lie between the first two.
_DRAWS = 2  # A move that loses material is drawn again: it would teach little.


def nnue_examples(
    records: np.ndarray, later: np.ndarray, plane_count: int, random: np.random.Generator
) -> Examples:
    """By record and slot: `planes`, `buckets`, material `leads`, and `signs`, which turn a score
    there into the recorded mover's, or are 0 where a slot is empty. By record: its `score`,
    and for the move head its own `states`, `views` and `moves`."""
    shape = len(records), SLOTS
    ends = np.empty((*shape, POSITION_SIZE), np.int64)
    signs, leads = np.empty((2, *shape), np.float32)
    draws = random.integers(1 << 30, size=(*shape, _DRAWS))
    scratch = np.empty((MAX_PLIES + 1, MAX_MOVES), np.int64)
    states, moves = states_of(records), moves_of(records)
    _settle_slots(states, moves, states_of(later), draws, ends, signs, leads, scratch, MATE, 0)
    signs[:, LATER] *= later["flags"] != 0
    planes, buckets = nnue_inputs(ends.reshape(-1, POSITION_SIZE), plane_count)
    wdl = wdl_of(records)
    return {
        "planes": planes.reshape(*shape, *planes.shape[1:]),
        "buckets": buckets.reshape(*shape, 2),
        "leads": leads,
        "signs": signs,
        "score": wdl[:, WIN] + wdl[:, DRAW] / 2,
        "states": states,
        "views": nnue_inputs(states, plane_count)[0],
        "moves": moves,
    }


def label_examples(records: np.ndarray, plane_count: int) -> Examples:
    """The same for a search's labels. They are quiet and have looked ahead already, so each fills
    one slot with its own position, and is learnt nine times as quickly as a human move."""
    states, shape, wdl = states_of(records), (len(records), SLOTS), wdl_of(records)
    views, own_buckets = nnue_inputs(states, plane_count)
    planes = np.empty((*shape, *views.shape[1:]), np.int64)
    buckets, (leads, signs) = np.zeros((*shape, 2), np.int64), np.zeros((2, *shape), np.float32)
    planes[:, PLAYED], buckets[:, PLAYED], signs[:, PLAYED] = views, own_buckets, 1
    _count_material(states, leads)
    return {
        "planes": planes,
        "buckets": buckets,
        "leads": leads,
        "signs": signs,
        "score": wdl[:, WIN] + wdl[:, DRAW] / 2,
        "states": states,
        "views": views,
        "moves": moves_of(records),
    }


@kernel
def _count_material(states: np.ndarray, leads: np.ndarray) -> None:
    for row in range(len(states)):
        leads[row, PLAYED] = material_lead(load(states[row]))


@kernel
def _settle_slots(
    states: np.ndarray,
    played: np.ndarray,
    later: np.ndarray,
    draws: np.ndarray,
    ends: np.ndarray,
    signs: np.ndarray,
    leads: np.ndarray,
    scratch: np.ndarray,
    window: int,
    ply: int,
) -> None:
    moves = scratch[MAX_PLIES]
    for row in range(len(states)):
        position = load(states[row])
        count = legal_moves(position, EVERYWHERE, EVERYWHERE, moves)
        for slot in range(SLOTS):
            move, is_negative = played[row], PLAYED < slot < LATER
            for draw in draws[row, slot, : _DRAWS * is_negative]:
                move = moves[draw % count]
                if see_at_least(position, origin_of(move), target_of(move), 0):
                    break
            start = load(later[row]) if slot == LATER else play(position, move)
            _, end = settle(start, -window, window, ply, ply != 0, scratch)
            store(end, ends[row, slot])
            sign = 1 if end.turn == position.turn else -1
            signs[row, slot] = 0 if is_negative and move == played[row] else sign
            leads[row, slot] = material_lead(end)
