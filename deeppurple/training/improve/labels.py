"""Positions labelled by the alpha-beta search: from human games, and from self-play.

A label is a cache record like any other. Its move is the search's best, and its chances blend the
search's score with the scores that followed and the game's result (a TD(λ) return).
"""

from typing import NamedTuple

import numpy as np

from deeppurple.corpus.dataset.records import (
    TEACHES_MOVE,
    TEACHES_RESULT,
    moves_of,
    records_of_states,
    states_of,
)
from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.engine.analysis import split_score
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.moves import is_capture
from deeppurple.games.chess.position import checkers, load
from deeppurple.games.chess.squares import promotion_of
from deeppurple.games.chess.state import HISTORY, whole_states
from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, step
from deeppurple.inference.nnue import LOGIT, Nnue, expected_score
from deeppurple.jit import kernel

_LAMBDA = 0.8  # The share of a label that comes from the next one.
_MOST_PLIES = 200
_DECIDED, _DECIDED_PLIES = 6 * LOGIT, 6  # A game ends once its scores stay beyond this,
_LEVEL, _LEVEL_PLIES = 20, 16  # or within this.
_DRAWS_WHEN_EVEN = 0.45  # As between masters.
_RESULTS = {DRAW: 0.5, LOSS: 0.0}  # For the mover, when a game ends.


class Batch(NamedTuple):
    """One worker's task."""

    nnue: Nnue
    nodes: int  # A move, roughly.
    openings: np.ndarray  # Records to play a game from,
    positions: np.ndarray  # and records to search once.


class Ply(NamedTuple):
    state: np.ndarray
    move: int
    expected: float  # The mover's score, from 0 to 1.


def label(batch: Batch) -> np.ndarray:
    search, plies = AlphaBeta(batch.nnue, megabytes=1), []
    for starts, length in ((batch.openings, _MOST_PLIES), (batch.positions, 1)):
        for state in whole_states(states_of(starts)):
            plies += _play(search, state, batch.nodes, length)
    records, is_quiet = records_of_plies(plies), np.empty(len(plies), bool)
    # The NNUE is asked only about quiet positions; the others' scores come from tactics.
    _mark_quiet(states_of(records), moves_of(records), is_quiet)
    records["flags"][~is_quiet] ^= TEACHES_RESULT
    return records


def records_of_plies(plies: list[Ply]) -> np.ndarray:
    states, moves, expected = map(np.array, zip(*plies, strict=True))
    wdl = np.array([split_score(one, _DRAWS_WHEN_EVEN) for one in expected.tolist()])
    records = records_of_states(states, wdl)
    records["moves"] = states[:, HISTORY] << 16 | moves
    records["flags"] |= TEACHES_MOVE
    return records


def _play(search: AlphaBeta, state: np.ndarray, nodes: int, length: int) -> list[Ply]:
    game, plies, decided, level = Chess(), list[Ply](), 0, 0
    now = step(game, state[None])
    while len(plies) < length and decided < _DECIDED_PLIES and level < _LEVEL_PLIES:
        move, score = search.best_move(now.states[0], now.actions[0, : now.counts[0]], nodes)
        plies.append(Ply(now.states[0], move, expected_score(score)))
        now = step(game, now.states, np.array([move]))
        if now.outcomes[0] != UNDECIDED:
            break
        decided = decided + 1 if abs(score) > _DECIDED else 0
        level = level + 1 if abs(score) <= _LEVEL else 0
    later = _RESULTS.get(now.outcomes[0], 1 - plies[-1].expected)
    for index, ply in reversed(list(enumerate(plies))):
        later = ply.expected + _LAMBDA * (1 - later - ply.expected)
        plies[index] = Ply(ply.state, ply.move, later)
    return plies


@kernel
def _mark_quiet(states: np.ndarray, moves: np.ndarray, is_quiet: np.ndarray) -> None:
    for row, move in enumerate(moves):
        position = load(states[row])
        is_quiet[row] = not (checkers(position) or promotion_of(move) or is_capture(position, move))
