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
    wdl_of,
)
from deeppurple.engine.alphabeta.quick import Played, QuickSearch
from deeppurple.engine.analysis import split_score
from deeppurple.games.chess.moves import is_quiet
from deeppurple.games.chess.position import checkers, load
from deeppurple.games.chess.state import HISTORY, whole_states
from deeppurple.games.interface import DRAW, LOSS, WIN
from deeppurple.inference.model import Model
from deeppurple.inference.nnue import Nnue, expected_score
from deeppurple.jit import kernel

_LAMBDA = 0.8  # The share of a label that comes from the next one.
_MOST_PLIES = 200
_DRAWS_WHEN_EVEN = 0.45  # As between masters.
_RESULTS = {DRAW: 0.5, LOSS: 0.0}  # For the mover, when a game ends.


class LabelTask(NamedTuple):
    """One batch of work for a worker."""

    nnue: Nnue
    nodes: int  # A move, roughly.
    openings: np.ndarray  # Records to play a game from,
    positions: np.ndarray  # and records to search once.


def label(batch: LabelTask) -> np.ndarray:
    search = QuickSearch(batch.nnue, batch.nodes)
    games = [search.play(start, _MOST_PLIES) for start in whole_states(states_of(batch.openings))]
    games += [search.play(start, 1) for start in whole_states(states_of(batch.positions))]
    records = records_of_games(games)
    is_calm = np.empty(len(records), bool)
    # The NNUE is asked only about quiet positions; the others' scores come from tactics.
    _mark_calm(states_of(records), moves_of(records), is_calm)
    records["flags"][~is_calm] ^= TEACHES_RESULT
    return records


def records_of_games(games: list[Played]) -> np.ndarray:
    plies = np.concatenate([game.plies for game in games])
    wdl = [split_score(score, _DRAWS_WHEN_EVEN) for game in games for score in _returns(game)]
    records = records_of_states(plies["state"].copy(), np.array(wdl).reshape(-1, 3))
    records["moves"] = plies["state"][:, HISTORY] << 16 | plies["move"]
    records["flags"] |= TEACHES_MOVE
    return records


def with_draws_of(nets: Model, records: np.ndarray) -> np.ndarray:
    """Keep the expected scores, but take the chance of a draw from the value net.

    A search cannot tell how drawish a position is.
    """
    states = states_of(records)
    labelled, judged = wdl_of(records), nets.value.wdl(states)
    # Draws can be turned into as many wins as losses, and back, with no change to the score.
    room, judged_room = (
        wdl[:, DRAW] + 2 * wdl[:, [WIN, LOSS]].min(axis=1) for wdl in (labelled, judged)
    )
    gained = room * judged[:, DRAW] / judged_room.clip(1e-9) - labelled[:, DRAW]
    return records_of_states(states, labelled + gained[:, None] * np.array([-0.5, 1, -0.5]))


def _returns(game: Played) -> list[float]:
    """For each ply, the mover's expected score, from 0 to 1."""
    returns = list(map(expected_score, game.plies["score"].tolist()))
    later = _RESULTS.get(game.outcome)
    for index in reversed(range(len(returns))):
        if later is not None:
            returns[index] += _LAMBDA * (1 - later - returns[index])
        later = returns[index]
    return returns


@kernel
def _mark_calm(states: np.ndarray, moves: np.ndarray, is_calm: np.ndarray) -> None:
    for row, move in enumerate(moves):
        position = load(states[row])
        is_calm[row] = is_quiet(position, move) and not checkers(position)
