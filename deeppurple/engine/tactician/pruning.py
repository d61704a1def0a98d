"""Which lines deserve less depth, or none. Margins are in the net's units."""

import numpy as np

from deeppurple.engine.tactician.memory import DECIDED, DEEPEST
from deeppurple.engine.tactician.ordering import MOST_SUCCESS, URGENT, is_quiet
from deeppurple.games.chess.exchange import gains_at_least
from deeppurple.games.chess.position import Position
from deeppurple.games.chess.squares import MAX_MOVES, origin_of, target_of
from deeppurple.jit import helper

_SHALLOW = 7  # Plies left, up to which a guess may end a line.
_LEAD_A_PLY = 75
_HOPE, _HOPE_A_PLY = 110, 100
_LOGS = np.log(np.maximum(np.arange(MAX_MOVES), 1))
_LATENESS = (0.8 + np.outer(_LOGS[: DEEPEST + 2], _LOGS) / 2.3).astype(np.int64)  # By depth, rank.


@helper
def is_far_ahead(guess: int, beta: int, depth: int, improving: bool) -> bool:
    """So far that the plies left are unlikely to bring the score back under `beta`."""
    lead = _LEAD_A_PLY * (depth - improving)
    return depth <= _SHALLOW and guess - lead >= beta and max(guess, -beta) < DECIDED


@helper
def may_pass(position: Position, guess: int, beta: int, depth: int) -> bool:
    """Whether to test if even a pass holds `beta`. With only pawns, a pass may be the best move."""
    has_pieces = position.ours & ~(position.pawns | position.kings) != 0
    return depth >= 3 and guess >= beta > -DECIDED and has_pieces


@helper
def depth_after_pass(guess: int, beta: int, depth: int) -> int:
    return depth - 4 - depth // 4 - min((guess - beta) // 200, 2)


@helper
def has_tried_enough(tried: int, depth: int, improving: bool) -> bool:
    return tried >= (3 + depth * depth) // (2 - improving)


@helper
def is_futile(shortfall: int, tried: int, depth: int) -> bool:
    """Whether a quiet move is unlikely to make up for the standing's `shortfall`."""
    left = max(depth - _LATENESS[depth, tried], 0)
    return left <= 5 and shortfall >= _HOPE + _HOPE_A_PLY * left


@helper
def gives_too_much(position: Position, move: int, urgency: int, depth: int, checks: bool) -> bool:
    depth += 4 * checks  # A sacrifice with check is worth a look much nearer the leaves.
    if depth > _SHALLOW or urgency >= URGENT:
        return False
    affordable = 2 * depth // 3 + (not is_quiet(position, move))
    return not gains_at_least(position, origin_of(move), target_of(move), -affordable)


@helper
def reduction_of(urgency: int, tried: int, depth: int, leniency: int) -> int:
    """Plies to take off a late move's first search."""
    if depth < 3 or urgency >= URGENT:
        return 0
    record = 0 if abs(urgency) > URGENT // 2 else int(urgency / MOST_SUCCESS)
    return min(max(_LATENESS[depth, tried] + 1 - leniency - record, 0), depth - 2)
