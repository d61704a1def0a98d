"""The chess knowledge around the value net: what it is asked, and how its answer is read."""

import math
from typing import NamedTuple

import numpy as np

from deeppurple.games.bits import count, mix
from deeppurple.games.chess.bare_king import cornered, holds_by_force, mates_by_force
from deeppurple.games.chess.position import Position, insufficient_material, key, load, store
from deeppurple.games.chess.quiescence import MATE, MAX_PLIES, settle
from deeppurple.games.chess.squares import MAX_MOVES
from deeppurple.games.chess.state import FIFTY_MOVES, HISTORY
from deeppurple.games.interface import DRAW, LOSS, WIN
from deeppurple.jit import helper, kernel

_CLOCK_SHARE = 0.3  # This share of a win is lost as the fifty-move rule comes near.
_MATE_SEEN = 0.995  # Short of certain, so that the search goes on to prove it.


class Bias(NamedTuple):
    # This many logits are added for each pawn of material. In the games that the net learnt from,
    # a player who is material down mostly has something for it. In a search's stray lines, not.
    material_weight: float
    progress_share: float  # This share of a win is withheld until the winner makes progress.


class Quiet(NamedTuple):
    """Where the forcing play from N leaves ends."""

    states: np.ndarray  # (N, HISTORY + 1) int64, without history
    keys: np.ndarray  # (N,) int64: equal where the value net would see the same
    leads: np.ndarray  # (N,) int64: the material lead, or ±MATE, of the mover there
    flipped: np.ndarray  # (N,) bool: whether that is the leaf's other player


def quieten(states: np.ndarray, rows: np.ndarray) -> Quiet:
    keys, leads = np.empty((2, len(rows)), np.int64)
    quiet = Quiet(
        np.zeros((len(rows), HISTORY + 1), np.int64), keys, leads, np.empty(len(rows), bool)
    )
    _quieten(states, rows, quiet, np.empty((MAX_PLIES, MAX_MOVES), np.int64), MATE, 0)
    return quiet


@kernel
def _quieten(
    states: np.ndarray, rows: np.ndarray, quiet: Quiet, moves: np.ndarray, window: int, ply: int
) -> None:
    for slot, row in enumerate(rows):
        leaf = load(states[row])
        lead, end = settle(leaf, -window, window, ply, ply == 0, moves)
        store(end, quiet.states[slot])
        quiet.keys[slot] = mix(key(end), min(end.halfmove_clock // 10, 3))
        quiet.flipped[slot] = end.turn != leaf.turn
        quiet.leads[slot] = -lead if quiet.flipped[slot] else lead


@kernel
def judge(quiet: Quiet, logits: np.ndarray, bias: Bias, wdl: np.ndarray) -> None:
    """Turn the net's (N, 3) `logits` for the quiet states into chances for the leaves."""
    for slot in range(len(logits)):
        position, lead = load(quiet.states[slot]), quiet.leads[slot]
        win, loss = _chances(position, logits[slot], bias.material_weight * lead)
        if lead == -MATE:
            win, loss = 0.0, _MATE_SEEN
        elif bias.progress_share:
            win *= _convertible(position, position.ours, lead, bias.progress_share)
            loss *= _convertible(position, position.theirs, -lead, bias.progress_share)
        if quiet.flipped[slot]:
            win, loss = loss, win
        wdl[slot, WIN], wdl[slot, DRAW], wdl[slot, LOSS] = win, 1 - win - loss, loss


@helper
def _chances(position: Position, logits: np.ndarray, tilt: float) -> tuple[float, float]:
    holds = holds_by_force(position, position.ours) or holds_by_force(position, position.theirs)
    if holds or insufficient_material(position):
        return 0.0, 0.0
    if mates_by_force(position, position.ours):
        return 1.0, 0.0
    if mates_by_force(position, position.theirs):
        return 0.0, 1.0
    win = math.exp(logits[WIN] - logits[DRAW] + tilt) * _can_mate(position, position.ours)
    loss = math.exp(logits[LOSS] - logits[DRAW] - tilt) * _can_mate(position, position.theirs)
    return win / (1 + win + loss), loss / (1 + win + loss)


@helper
def _can_mate(position: Position, side: int) -> bool:
    men = side & ~position.kings
    return count(men) > 1 or men & ~(position.knights | position.bishops) != 0


@helper
def _convertible(position: Position, side: int, lead: int, progress_share: float) -> float:
    """Return the share of its winning chances that `side` is credited with. Among positions that
    are all won, it rises with progress, so that the engine converts instead of shuffling."""
    progress = math.tanh(max(lead, 0) / 10)
    if mates_by_force(position, side):
        progress = 0.25 + 0.25 * progress + 0.5 * cornered(position, side)
    stalling = min(position.halfmove_clock / FIFTY_MOVES, 1) ** 2
    return (1 - progress_share * (1 - progress)) * (1 - _CLOCK_SHARE * stalling)
