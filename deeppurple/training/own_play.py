"""Positions from the engine's own play, labelled by its own search. Needs no TensorFlow."""

import dataclasses
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeppurple.corpus.records import records_of_states
from deeppurple.engine.engine import CHESS_SEARCH
from deeppurple.engine.evaluator import ChessEvaluator
from deeppurple.engine.judgement import quieten
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.position import POSITION_SIZE
from deeppurple.games.chess.state import STATE_SIZE
from deeppurple.games.seam import UNDECIDED, step
from deeppurple.inference.nets import Net, Nets
from deeppurple.search.mcts import Search
from deeppurple.search.results import ranking, wdl_at
from deeppurple.search.settings import Limits

GAMES = 96  # Played side by side.
_PLIES = 24
_SIMULATIONS = 64
_STRAY_SHARE = 0.3  # Of moves drawn from the flattened policy, as a search's side lines are.
_STRAY_TEMPERATURE = 1.6
_LOOK_AHEAD = 0.75  # The share of a label that comes from the next one, after a best move.


class Task(NamedTuple):
    policy: Path
    value: Path
    starts: np.ndarray  # (GAMES, words) states
    seed: int


class _Ply(NamedTuple):
    states: np.ndarray  # (games, words)
    wdl: np.ndarray  # (games, 3): by the search
    in_play: np.ndarray  # (games,) bool
    best_played: np.ndarray  # (games,) bool


def play_on(task: Task) -> tuple[np.ndarray, float]:
    """Records of the quiet positions met in playing on from each start; and the CPU seconds."""
    began, random = time.process_time(), np.random.default_rng(task.seed)
    nets = Nets(Net(task.policy, "policy"), Net(task.value, "value"))
    states = np.zeros((len(task.starts), STATE_SIZE), np.int64)
    states[:, : task.starts.shape[1]] = task.starts
    settings = dataclasses.replace(CHESS_SEARCH, batch_size=2)
    search = Search(Chess(), ChessEvaluator(nets, progress_share=0.0), states, settings)
    plies = [_play_ply(search, random) for _ in range(_PLIES)]
    for later, earlier in zip(plies[:0:-1], plies[-2::-1], strict=True):
        share = _LOOK_AHEAD * (earlier.best_played & earlier.in_play)[:, None]
        earlier.wdl[:] += share * (later.wdl[:, ::-1] - earlier.wdl)
    states = np.concatenate([ply.states[ply.in_play] for ply in plies])
    labels = np.concatenate([ply.wdl[ply.in_play] for ply in plies])
    settled = quieten(states, np.arange(len(states))).states
    asked = (settled[:, :POSITION_SIZE] == states[:, :POSITION_SIZE]).all(1)
    return records_of_states(states[asked], labels[asked]), time.process_time() - began


def _play_ply(search: Search, random: np.random.Generator) -> _Ply:
    states = search.states.copy()
    outcomes = step(search.game, states).outcomes
    in_play = outcomes == UNDECIDED
    wdl, best_played = np.eye(UNDECIDED + 1, 3)[outcomes], np.zeros(len(states), bool)
    search.run(Limits(_SIMULATIONS * in_play))
    for tree in np.flatnonzero(in_play).tolist():
        children = search.children(tree)
        best = played = ranking(children)[0]
        if random.random() < _STRAY_SHARE:
            weights = children["prior"].astype(float) ** (1 / _STRAY_TEMPERATURE)
            played = random.choice(len(weights), p=weights / weights.sum())
        wdl[tree], best_played[tree] = wdl_at(children[best])[::-1], played == best
        search.advance(children["action"][played], tree)
    return _Ply(states, wdl, in_play, best_played)
