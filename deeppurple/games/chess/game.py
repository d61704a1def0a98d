"""Chess behind the game interface."""

import numpy as np

from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.position import checkers, insufficient_material, load
from deeppurple.games.chess.squares import EVERYWHERE, MAX_MOVES
from deeppurple.games.chess.state import FIFTY_MOVES, STATE_SIZE, advance, copy_state, repetitions
from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, Leaves, Paths, empty_leaves
from deeppurple.jit import helper, kernel


class Chess:
    state_size = STATE_SIZE
    max_actions = MAX_MOVES

    def follow(self, states: np.ndarray, paths: Paths) -> Leaves:
        leaves = empty_leaves(self, len(paths.starts))
        _follow(states, paths, leaves)
        return leaves


@kernel
def _follow(states: np.ndarray, paths: Paths, leaves: Leaves) -> None:
    for row in range(len(paths.starts)):
        state = leaves.states[row]
        copy_state(states[paths.starts[row]], state)
        for ply in range(paths.lengths[row]):
            advance(state, paths.actions[row, ply])
        leaves.counts[row] = legal_moves(load(state), EVERYWHERE, EVERYWHERE, leaves.actions[row])
        leaves.outcomes[row] = outcome_of(state, leaves.counts[row] > 0)


@helper
def outcome_of(state: np.ndarray, can_move: bool) -> int:
    """A first repetition counts as a draw: what was worth repeating once will be again."""
    position = load(state)
    if not can_move:
        return LOSS if checkers(position) else DRAW
    if position.halfmove_clock >= FIFTY_MOVES or insufficient_material(position):
        return DRAW
    return DRAW if repetitions(state) else UNDECIDED
