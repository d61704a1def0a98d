"""Planes travel to the GPU as bitboards, an eighth of the size, and are unpacked there."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from deeppurple.corpus.dataset.records import states_of
from deeppurple.games.chess.features.planes import RICH
from deeppurple.games.chess.features.rich_planes import mark_rich_planes
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.position import load
from deeppurple.games.chess.squares import (
    EVERYWHERE,
    MAX_MOVES,
    MIRROR_MOVE,
    NO_PIECE,
    POLICY_SIZE,
    QUEEN,
    promotion_of,
)
from deeppurple.games.chess.state import HISTORY
from deeppurple.jit import kernel

_WIDEST = 72  # Moves. The move played is always among them.


def packed_planes(records: np.ndarray, forget: np.ndarray | bool) -> np.ndarray:
    """(N, planes, 8) bytes. Rows where `forget` is true lose their history."""
    states, masks = states_of(records), np.zeros((len(records), len(RICH)), np.int64)
    states[:, HISTORY] *= ~np.asarray(forget)
    _mark(states, masks, np.empty(MAX_MOVES, np.int64))
    return masks.view(np.uint8).reshape(*masks.shape, 8)


def unpacked_planes(batch: dict[str, Any]) -> Any:
    """What `encode` gives, from a batch's `planes` and any `conditions`."""
    planes = batch["planes"].mT[:, :, None] >> jnp.arange(8, dtype=jnp.uint8)[:, None] & 1
    if "conditions" not in batch:
        return planes
    return jnp.concatenate([planes, jnp.tile(batch["conditions"][:, None, None], (8, 8, 1))], 3)


def actions_of(records: np.ndarray) -> np.ndarray:
    """(N, K) policy indices: the other legal moves, zeros, and last the move played."""
    actions = np.zeros((len(records), _WIDEST), np.int16)
    _list(
        states_of(records), records["moves"] % POLICY_SIZE, actions, np.empty(MAX_MOVES, np.int64)
    )
    return actions


@kernel
def _mark(states: np.ndarray, masks: np.ndarray, moves: np.ndarray) -> None:
    for row in range(len(states)):
        mark_rich_planes(load(states[row]), states[row, HISTORY], masks[row], moves)


@kernel
def _list(states: np.ndarray, played: np.ndarray, actions: np.ndarray, moves: np.ndarray) -> None:
    for row in range(len(states)):
        position = load(states[row])
        flip = MIRROR_MOVE * position.turn
        for column in range(min(legal_moves(position, EVERYWHERE, EVERYWHERE, moves), _WIDEST)):
            action = moves[column] % POLICY_SIZE
            if action != played[row] and promotion_of(moves[column]) in (NO_PIECE, QUEEN):
                actions[row, column] = action ^ flip
        actions[row, -1] = played[row] ^ flip
