"""Training the NNUE's move head: a softmax over the quiet moves, where a quiet move was played.

No gradient goes on into the hidden layer, so the head costs the score nothing.
"""

import math

import numpy as np

from deeppurple.games.bits import lowest, without_lowest
from deeppurple.games.chess.features.piece_square import flip_of
from deeppurple.games.chess.features.quiet_moves import (
    ORIGIN,
    SQUARE_MAPS,
    TARGET,
    case_of,
    end_of,
    map_squares,
)
from deeppurple.games.chess.features.threats import ATTACK_MAPS, map_attacks
from deeppurple.games.chess.moves import is_quiet, legal_moves
from deeppurple.games.chess.position import Position, kind_at, load
from deeppurple.games.chess.squares import EVERYWHERE, MAX_MOVES, origin_of, target_of
from deeppurple.inference.move_head import MoveHead
from deeppurple.inference.nnue import BIASES
from deeppurple.jit import helper, kernel, summing
from deeppurple.training.nnue.gradients import add_to

_CASE = 2  # A move's terms are its TARGET's row, its ORIGIN's row, and then its case.
_SCRATCH = np.dtype(
    [
        ("attacks", "i8", ATTACK_MAPS),
        ("maps", "i8", SQUARE_MAPS),
        ("moves", "i8", MAX_MOVES),
        ("terms", "i8", (MAX_MOVES, 3)),
        ("logits", "f4", MAX_MOVES),
    ]
)
_ONE = np.float32(1)


def head_gradient(
    weights: np.ndarray, head: np.ndarray, states: np.ndarray, views: np.ndarray, moves: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the mean loss of the quiet `moves`, or 0 if there are none, and its gradient by
    the flat `head`. `weights` are the NNUE's, and `views` its inputs for the `states`."""
    gradient, hidden = np.zeros_like(head), np.empty((2, weights.shape[1]), np.float32)
    parts, by_part = MoveHead.within(head), MoveHead.within(gradient)
    scratch = np.empty(1, _SCRATCH)
    loss, count = _add_gradients(weights, parts, by_part, states, views, moves, hidden, scratch)
    gradient /= max(count, 1)
    return loss / max(count, 1), gradient


@kernel
def _add_gradients(
    weights: np.ndarray,
    head: MoveHead,
    gradient: MoveHead,
    states: np.ndarray,
    views: np.ndarray,
    played: np.ndarray,
    hidden: np.ndarray,
    scratches: np.ndarray,
) -> tuple[float, int]:
    scratch, loss, learnt = scratches[0], 0.0, 0
    terms = scratch["terms"]
    for row in range(len(states)):
        position = load(states[row])
        count, chosen = _list_terms(position, played[row], scratch)
        if chosen < 0:
            continue
        for view in range(2):
            _activate(weights, views[row, position.turn ^ view], hidden[view])
        logits, from_origin = scratch["logits"][:count], np.float32(0)
        for index in range(count):
            # The moves of one piece come together, and share their origin's term.
            if index == 0 or terms[index, ORIGIN] != terms[index - 1, ORIGIN]:
                from_origin = _dot(head.ends[terms[index, ORIGIN]], hidden)
            from_target = _dot(head.ends[terms[index, TARGET]], hidden)
            logits[index] = from_origin + from_target + head.cases[terms[index, _CASE]]
        loss, learnt = loss + _cross_entropy(logits, chosen), learnt + 1
        by_origin = np.float32(0)
        for index, by_logit in enumerate(logits):
            gradient.cases[terms[index, _CASE]] += by_logit
            _add_views(gradient.ends[terms[index, TARGET]], by_logit, hidden)
            by_origin += by_logit
            if index == count - 1 or terms[index, ORIGIN] != terms[index + 1, ORIGIN]:
                _add_views(gradient.ends[terms[index, ORIGIN]], by_origin, hidden)
                by_origin = np.float32(0)
    return loss, learnt


@helper
def _list_terms(position: Position, played: int, scratch: np.ndarray) -> tuple[int, int]:
    """Return how many quiet moves there are, and which of them was played, or -1."""
    map_attacks(position, scratch["attacks"])
    map_squares(position, scratch["attacks"], scratch["maps"])
    moves, flip, count, chosen = scratch["moves"], flip_of(position, position.turn), 0, -1
    for move in moves[: legal_moves(position, EVERYWHERE, EVERYWHERE, moves)]:
        if is_quiet(position, move):
            origin, target, terms = origin_of(move), target_of(move), scratch["terms"][count]
            kind = kind_at(position, origin)
            terms[TARGET] = end_of(TARGET, kind, target, flip)
            terms[ORIGIN] = end_of(ORIGIN, kind, origin, flip)
            terms[_CASE] = case_of(kind, origin, target, scratch["maps"])
            chosen, count = count if move == played else chosen, count + 1
    return count, chosen


@helper
def _activate(weights: np.ndarray, planes: np.ndarray, hidden: np.ndarray) -> None:
    hidden[:] = 0
    add_to(hidden, _ONE, weights[BIASES])
    for plane, squares in enumerate(planes):
        while squares:
            add_to(hidden, _ONE, weights[64 * plane + lowest(squares)])
            squares = without_lowest(squares)
    for unit in range(len(hidden)):
        hidden[unit] = min(max(hidden[unit], np.float32(0)), _ONE)


@helper
def _cross_entropy(logits: np.ndarray, chosen: int) -> float:
    """Return the loss, and turn each of the `logits` into the gradient by it."""
    highest, total = logits[chosen], 0.0
    for logit in logits:
        highest = max(highest, logit)
    loss = highest - logits[chosen]
    for index in range(len(logits)):
        logits[index] = math.exp(logits[index] - highest)
        total += logits[index]
    for index in range(len(logits)):
        logits[index] = logits[index] / total - (index == chosen)
    return loss + math.log(total)


@summing
def _dot(end: np.ndarray, hidden: np.ndarray) -> np.float32:
    total = np.float32(0)
    for unit in range(hidden.shape[1]):
        total += end[0, unit] * hidden[0, unit] + end[1, unit] * hidden[1, unit]
    return total


@helper
def _add_views(end: np.ndarray, factor: np.float32, hidden: np.ndarray) -> None:
    for view in range(2):
        add_to(end[view], factor, hidden[view])
