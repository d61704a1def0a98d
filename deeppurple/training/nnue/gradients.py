"""The NNUE's loss and its gradients, by hand.

Results alone are too few to teach the net. It also learns to agree with itself later in the game
(n-step TD), and to prefer where the player went to where random moves lead (a ranking loss). A
record's slots differ by a few inputs, so each accumulator is that of the move played, updated.
"""

import math

import numpy as np

from deeppurple.games.bits import has, lowest, without_lowest
from deeppurple.inference.nnue import BIASES, BLOCK, LOGIT, OUTPUTS, PAWN_WORTH
from deeppurple.jit import helper, inlined, kernel, summing
from deeppurple.training.nnue.examples import LATER, PLAYED, SLOTS

RANKING_WEIGHT = 0.05
_RANKING_SHARPNESS = 4.0  # Log odds that a human takes a move, for each logit that it is better.
_TD_SHARE = 0.85  # Of the target: the net's own later score, and not the result.
_NEGLIGIBLE = 1e-4  # The gradient of a negative sample far behind.
METRICS = "loss", "disorder", "accuracy"  # Logs call the ranking loss `disorder`.
_ZERO, _ONE = np.float32(0), np.float32(1)


@kernel
def add_gradients(
    weights: np.ndarray,
    planes: np.ndarray,
    buckets: np.ndarray,
    leads: np.ndarray,
    signs: np.ndarray,
    results: np.ndarray,
    accumulators: np.ndarray,
    scores: np.ndarray,
    totals: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add each record's METRICS to `totals`, and its gradient to `gradient`.

    `accumulators`, (SLOTS, 2, width), and `scores`, (SLOTS,), are scratch.
    """
    for row in range(len(planes)):
        for slot in range(SLOTS):
            logit = PAWN_WORTH / LOGIT * leads[row, slot]
            for colour in range(2 * (signs[row, slot] != 0)):
                _forward(weights, planes[row], slot, colour, accumulators)
                logit += _output(
                    accumulators[slot, colour], weights[OUTPUTS + buckets[row, slot, colour]]
                )
            scores[slot] = signs[row, slot] * logit
        _loss_gradients(scores, signs[row], results[row], totals)
        for colour in range(2):
            _backward(weights, planes[row], buckets[row], colour, accumulators, scores, gradient)


@helper
def _loss_gradients(
    scores: np.ndarray, signs: np.ndarray, result: float, totals: np.ndarray
) -> None:
    """From each slot's score for the recorded mover, to the loss's gradient by its logit."""
    played, best, weight = scores[PLAYED], scores[PLAYED], 0.0
    target = result + _TD_SHARE * abs(signs[LATER]) * (_chance(scores[LATER]) - result)
    for slot in range(LATER):
        best = max(best, scores[slot] if signs[slot] else best)
    for slot in range(LATER):
        sharpened = _RANKING_SHARPNESS * (scores[slot] - best)
        scores[slot] = math.exp(sharpened) if signs[slot] else 0.0
        weight += scores[slot]
    totals[0] += max(played, 0) + math.log1p(math.exp(-abs(played))) - target * played
    totals[1] += math.log(weight) + _RANKING_SHARPNESS * (best - played)
    totals[2] += played == best
    for slot in range(LATER):
        surprise = scores[slot] / weight - (slot == PLAYED)
        scores[slot] = signs[slot] * RANKING_WEIGHT * _RANKING_SHARPNESS * surprise
    scores[PLAYED] += signs[PLAYED] * (_chance(played) - target)


@helper
def _chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


@inlined
def _forward(
    weights: np.ndarray, planes: np.ndarray, slot: int, colour: int, accumulators: np.ndarray
) -> None:
    hidden = accumulators[slot, colour]
    start = weights[BIASES] if slot == PLAYED else accumulators[PLAYED, colour]
    for unit in range(_width(hidden)):
        hidden[unit] = start[unit]
    for plane in range(planes.shape[-1]):
        changed = _changed(planes, slot, colour, plane)
        while changed:
            sign = _ONE if has(planes[slot, colour, plane], lowest(changed)) else -_ONE
            add_to(hidden, sign, weights[64 * plane + lowest(changed)])
            changed = without_lowest(changed)


@inlined
def _backward(
    weights: np.ndarray,
    planes: np.ndarray,
    buckets: np.ndarray,
    colour: int,
    accumulators: np.ndarray,
    by_logit: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Uses `accumulators` up. The move played comes last, and gathers the others' gradients."""
    gathered, bucket = accumulators[PLAYED, colour], OUTPUTS + buckets[PLAYED, colour]
    _through_output(gathered, np.float32(by_logit[PLAYED]), weights[bucket], gradient[bucket])
    for slot in range(LATER - 1, PLAYED - 1, -1):
        hidden, bucket = accumulators[slot, colour], OUTPUTS + buckets[slot, colour]
        if slot != PLAYED:
            if abs(by_logit[slot]) < _NEGLIGIBLE:
                continue
            _through_output(hidden, np.float32(by_logit[slot]), weights[bucket], gradient[bucket])
            add_to(gathered, _ONE, hidden)
        for plane in range(planes.shape[-1]):
            changed = _changed(planes, slot, colour, plane)
            while changed:
                sign = _ONE if has(planes[slot, colour, plane], lowest(changed)) else -_ONE
                add_to(gradient[64 * plane + lowest(changed)], sign, hidden)
                changed = without_lowest(changed)
    add_to(gradient[BIASES], _ONE, gathered)


@inlined
def _width(row: np.ndarray) -> int:
    """Its length, put so that the compiler sees whole vectors and no remainder."""
    return len(row) & -BLOCK


@helper
def _changed(planes: np.ndarray, slot: int, colour: int, plane: int) -> int:
    return planes[slot, colour, plane] ^ (slot != PLAYED) * planes[PLAYED, colour, plane]


@summing
def _output(hidden: np.ndarray, outputs: np.ndarray) -> np.float32:
    total = _ZERO
    for unit in range(_width(hidden)):
        active = min(max(hidden[unit], _ZERO), _ONE)
        total += active * active * outputs[unit]
    return total


@helper
def _through_output(
    hidden: np.ndarray, upstream: np.float32, outputs: np.ndarray, output_gradient: np.ndarray
) -> None:
    """Each unit of `hidden` becomes the gradient by it."""
    for unit in range(_width(hidden)):
        active = min(max(hidden[unit], _ZERO), _ONE)
        output_gradient[unit] += upstream * active * active
        hidden[unit] = (upstream + upstream) * active * outputs[unit] * np.float32(active < _ONE)


@inlined
def add_to(total: np.ndarray, factor: np.float32, row: np.ndarray) -> None:
    for unit in range(_width(total)):
        total[unit] += factor * row[unit]
