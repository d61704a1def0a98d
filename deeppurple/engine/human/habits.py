"""What a player's last few turns say of their next move.

A move that was passed over once is likely to be passed over again, and a player who has captured
more than the policy expected will go on doing so. Each feature sums, over those turns, the gap
between what was played and what was expected.
"""

from collections.abc import Sequence
from typing import NamedTuple

import chess
import numpy as np

from deeppurple.games.chess.boards import recent_plies
from deeppurple.games.chess.features.move_facts import move_facts
from deeppurple.games.chess.squares import NO_MOVE, origin_of, target_of
from deeppurple.games.chess.state import HISTORY_MOVES
from deeppurple.jit import helper, kernel

RECALLED_TURNS = 8
NO_TURN = -1
_MEMORIES = (0.0, 0.6, 0.9)  # How much of a turn is left one turn later: short, medium and long.
_ECHOES = 5  # The features for each of those decay rates.
HABITS = _ECHOES * len(_MEMORIES) + 3
_RAREST = 1e-4


class Past(NamedTuple):
    """T earlier turns, and which of them belong to each of N movers."""

    states: np.ndarray  # (T, words)
    conditions: np.ndarray  # (T, 5)
    played: np.ndarray  # (T,)
    recalled: np.ndarray  # (N, RECALLED_TURNS): the latest first, and then NO_TURN


class Choices(NamedTuple):
    """What the policy expects in some positions."""

    states: np.ndarray
    moves: np.ndarray  # (positions, K): the legal ones, and then NO_MOVE
    priors: np.ndarray


def past_of(boards: Sequence[chess.Board], conditions: np.ndarray) -> Past:
    """Return the earlier turns on the boards' move stacks. Each has a row of `conditions`."""
    recent = [recent_plies(board, 2 * RECALLED_TURNS + HISTORY_MOVES) for board in boards]
    states, played = ([plies[part][-2::-2][:RECALLED_TURNS] for plies in recent] for part in (0, 1))
    counts = np.array(list(map(len, played)))
    is_recalled = np.arange(RECALLED_TURNS) < counts[:, None]
    recalled = np.full(is_recalled.shape, NO_TURN)
    recalled[is_recalled] = np.arange(counts.sum())
    by_turn = conditions.repeat(counts, axis=0)
    return Past(np.concatenate(states), by_turn, np.concatenate(played), recalled)


def habits_of(now: Choices, then: Choices, played: np.ndarray, recalled: np.ndarray) -> np.ndarray:
    """Return (N, K, HABITS) features for the N positions `now`. With no past they are 0."""
    gaps = ((then.moves == played[:, None]) - then.priors).astype(np.float32)
    logs = np.log(then.priors + _RAREST)
    echoes = np.zeros((*now.moves.shape, len(_MEMORIES), _ECHOES), np.float32)
    _echo(now.moves, then.moves, gaps, logs, recalled, echoes)

    is_known = recalled != NO_TURN
    leanings = np.einsum("tk,tkf->tf", gaps, move_facts(then.states, then.moves))
    leaning = (leanings[recalled] * is_known[..., None]).sum(1)
    liking = np.einsum("nkf,nf->nk", move_facts(now.states, now.moves), leaning) / 4
    liking -= (now.priors * liking).sum(1, keepdims=True)
    predictability = ((gaps * logs).sum(1)[recalled] * is_known).sum(1, keepdims=True) / 4
    summaries = np.broadcast_arrays(liking, predictability, is_known.mean(1, keepdims=True))
    parts = [echoes.reshape(*now.moves.shape, -1), np.stack(summaries, axis=2)]
    return np.concatenate(parts, axis=2, dtype=np.float32)


@kernel
def _echo(
    moves: np.ndarray,
    earlier: np.ndarray,
    gaps: np.ndarray,
    logs: np.ndarray,
    recalled: np.ndarray,
    echoes: np.ndarray,
) -> None:
    """Sum how each move, its piece and its target fared in the recalled turns."""
    for row in range(len(moves)):
        for age, turn in enumerate(recalled[row]):
            if turn == NO_TURN:
                break
            for column, move in enumerate(moves[row]):
                _add_turn(move, earlier[turn], gaps[turn], logs[turn], age, echoes[row, column])


@helper
def _add_turn(
    move: int, earlier: np.ndarray, gaps: np.ndarray, logs: np.ndarray, age: int, echoes: np.ndarray
) -> None:
    for slot, other in enumerate(earlier):
        if move == NO_MOVE or other == NO_MOVE:
            break
        same_piece = origin_of(move) == origin_of(other)
        same_target = target_of(move) == target_of(other)
        if same_piece or same_target:
            for index, memory in enumerate(_MEMORIES):
                echo, weight = echoes[index], memory**age
                echo[0] += weight * gaps[slot] * same_piece
                echo[1] += weight * gaps[slot] * same_target
                if move == other:
                    echo[2] += weight * gaps[slot]
                    echo[3] += weight * (1 - memory)  # Whether it was legal then.
                    echo[4] += weight * (1 - memory) * (logs[slot] / 4 + 1)  # How likely.
