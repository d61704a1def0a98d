"""Records as a net's inputs and targets."""

import numpy as np

from deeppurple.corpus.dataset.records import (
    BLACK_TO_MOVE,
    COMING_PLIES,
    moves_of,
    states_of,
    wdl_of,
)
from deeppurple.games.chess.features.board2array import Board2Array, encode, policy_indices
from deeppurple.games.chess.features.move_list import LISTED_MOVES, distinct_moves
from deeppurple.games.chess.position import load
from deeppurple.games.chess.squares import (
    MAX_MOVES,
    MIRROR_MOVE,
    NO_MOVE,
    POLICY_SIZE,
)
from deeppurple.games.chess.state import HISTORY
from deeppurple.jit import kernel

Examples = dict[str, np.ndarray]
CONDITION_FIELDS = ("rating", "opponent_rating", "venue", "speed", "year")  # As in Conditions.
_LARGEST_SWING = 5  # In pawns.
_DROP_ONE, _DROP_ALL = 0.05, 0.04


def conditions_of(records: np.ndarray) -> np.ndarray:
    """Return each record's Conditions, as an (N, 5) array."""
    return np.stack([records[field] for field in CONDITION_FIELDS], axis=1, dtype=np.int64)


def with_unknowns(records: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a copy with some conditions dropped out, so that a net learns to do without them."""
    records, all_unknown = records.copy(), random.random(len(records)) < _DROP_ALL
    for field in CONDITION_FIELDS:
        records[field][all_unknown | (random.random(len(records)) < _DROP_ONE)] = 0
    return records


def policy_examples(
    encoder: Board2Array, records: np.ndarray, forget: np.ndarray | None = None
) -> Examples:
    """Return `planes`, and three (N, K) arrays: the moves' policy indices as `actions`, which of
    those are `legal` and not padding, and the `policy` target.

    Rows where `forget` is true lose their history, as a bare FEN does.
    """
    states = states_of(records)
    if forget is not None:
        states[forget, HISTORY] = 0
    moves = np.empty((len(states), MAX_MOVES), np.int64)
    moves = moves[:, : max(_distinct_moves(states, moves), LISTED_MOVES)]
    played = moves_of(records)[:, None] % POLICY_SIZE
    return {
        "planes": encode(encoder, states, conditions_of(records)),
        "actions": policy_indices(encoder, states, moves).astype(np.int32),
        "legal": moves != NO_MOVE,
        "policy": (moves % POLICY_SIZE == played).astype(np.float32),
    }


def coming_moves(later: np.ndarray) -> np.ndarray:
    """Return the policy indices of the COMING_PLIES moves that end with each `later` record's own.

    They are seen from its mover's side, and are NO_MOVE if it has no flags.
    """
    moves = later["moves"][:, None] >> 16 * np.arange(COMING_PLIES)[::-1] & POLICY_SIZE - 1
    flips = MIRROR_MOVE * (later["flags"] & BLACK_TO_MOVE).astype(np.int32)
    return np.where(later["flags"][:, None], moves ^ flips[:, None], NO_MOVE).astype(np.int32)


def value_examples(encoder: Board2Array, records: np.ndarray) -> Examples:
    """Return `planes`, the (N, 3) `value` target, and the material `swings` to come."""
    return {
        "planes": encode(encoder, states_of(records), conditions_of(records)),
        "value": wdl_of(records),
        "swings": records["swings"].clip(-_LARGEST_SWING, _LARGEST_SWING).astype(np.float32),
    }


@kernel
def _distinct_moves(states: np.ndarray, moves: np.ndarray) -> int:
    """List each state's moves in the order of the planes that list them, and return the most."""
    widest = 0
    for row in range(len(states)):
        count = distinct_moves(load(states[row]), moves[row])
        moves[row, count:] = NO_MOVE
        widest = max(widest, count)
    return widest
