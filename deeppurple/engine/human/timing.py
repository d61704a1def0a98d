"""How people use their clock: how long they think, and how a short clock changes their play."""

import math
from collections.abc import Mapping
from dataclasses import replace

import chess
import numpy as np

from deeppurple.corpus.pgn.tags import speed
from deeppurple.games.chess.facts import RAPID, SPEEDS
from deeppurple.limit import Limit

_UNTIMED_CLOCK = 150.0  # With no clock, think as if half-way through a five-minute game.
_RESERVE = 1.0  # These seconds are never spent on seeming human.
# The largest share of the clock for one move, by the seconds left. It must never flag.
_MOST_OF_CLOCK = (15, 60), (0.04, 0.15)
_MOVES_TO_COME = 30
_CLOCK_HALF_LIFE = 70  # People have used about half of their time after so many plies.
_HASTE_SECONDS = 0.6  # Haste begins when the clock has less than this for each move.
_OPENING_PLIES = 20
_USUAL_OPENING_SECONDS = 3.0  # The pace begins as if one move had taken so long.
_OPENING_PIECES = 28  # With no more than these, a FEN's "move 1" is no opening.

# Regressions of log(seconds / fair share) on `time_terms`, without the mover's pace so far and with
# it, and the spreads that they leave. `python -m benchmarks.human_fits times` fits them.
_UNPACED = (
    *(-6.95, -0.37, 0.89, 0.68, 0.04, -0.29, 0.57, -0.44),
    *(-0.06, 3.34, 1.81, -1.56, -0.03, 0.03, -0.11, 0.12),
)
_PACED = (
    *(-3.84, -0.15, -0.26, 0.59, 0.04, -0.35, 0.5, -0.73, 0.06),
    *(1.25, 0.88, -1.08, -0.01, -0.02, -0.08, 0.11, 0.66, -0.15),
)
TIME_FITS = {False: (_UNPACED, 0.98), True: (_PACED, 0.89)}


def think_seconds(
    board: chess.Board,
    move: chess.Move | None,
    probabilities: Mapping[chess.Move, float],
    limit: Limit,
    random: np.random.Generator,
) -> float:
    """Draw a log-normal time for `move`, given people's `probabilities` of all the moves.

    It is at most a small share of the clock beyond a reserve, so the clock never runs out.
    """
    if len(board.move_stack) < board.ply():  # The clock may have started at a later move.
        limit = replace(limit, first_clock=None)
    weights, spread = TIME_FITS[knows_pace(limit)]
    usual = float(np.dot(weights, time_terms(board, move, probabilities, limit)))
    seconds = fair_share(limit) * random.lognormal(usual, spread)
    left = max(0.0, _clock(limit) - _RESERVE)
    return min(seconds, left * float(np.interp(left, *_MOST_OF_CLOCK)))


def time_terms(
    board: chess.Board,
    move: chess.Move | None,
    probabilities: Mapping[chess.Move, float],
    limit: Limit,
) -> list[float]:
    """People move quickly in the opening, in an exchange, and when the move is obvious. Those who
    have been quick so far stay so."""
    entropy = -sum(share * math.log(share) for share in probabilities.values() if share > 0)
    surprise = -math.log(probabilities[move] + 1e-3) if move else 0.0
    leisure = min(math.log(fair_share(limit)), 4.0)
    ply = min(game_ply(board), 120)
    opening = max(0.0, 1 - ply / _OPENING_PLIES)
    pieces = (board.occupied & ~board.pawns).bit_count()
    mover = move and board.piece_type_at(move.from_square)
    terms = [
        *(1.0, leisure, limit.increment / fair_share(limit)),
        *(math.sqrt(max(entropy, 0)), surprise * leisure, _follows_capture(board), pieces / 8),
        *(opening, opening * leisure, math.exp(-ply / 6), math.log1p(ply), ply / 60),
        *(leisure**2, bool(move and board.is_capture(move)), mover == chess.PAWN),
        math.sqrt(max(surprise, 0)),
    ]
    if not knows_pace(limit):
        return terms
    turns = board.ply() // 2
    spent = max((limit.first_clock or 0) - _clock(limit) + limit.increment * turns, 0)
    pace = math.log((spent + _USUAL_OPENING_SECONDS) / (turns + 1) / fair_share(limit))
    return [*terms, pace, pace * opening]


def knows_pace(limit: Limit) -> bool:
    """Return whether the clocks tell how much time the mover has used."""
    return bool(limit.first_clock and limit.clock is not None and not limit.moves_to_go)


def fair_share(limit: Limit) -> float:
    """Return the seconds that each of the coming moves could take."""
    moves = min(max(limit.moves_to_go or _MOVES_TO_COME, 1), _MOVES_TO_COME)
    return max(max(_clock(limit), 0) / moves + max(limit.increment, 0), 0.01)


def speed_at(board: chess.Board, limit: Limit) -> int:
    """Return the speed of game in which people have this much time left at this stage.

    So a player who has fallen behind on the clock in a rapid game goes on as in blitz.
    """
    if limit.clock is None:
        return RAPID
    start = max(limit.clock, 0) * 2 ** min(board.ply() / _CLOCK_HALF_LIFE, 2)
    control = f"{math.ceil(min(start, 36_000)) or 1}+{max(limit.increment, 0):.1f}"
    return SPEEDS.index(speed(control) or "rapid")


def haste(limit: Limit) -> float:
    """Return how short of time the mover is, from 0 to 1."""
    return max(0.0, 1 - fair_share(limit) / _HASTE_SECONDS)


def game_ply(board: chess.Board) -> int:
    """Return the board's ply, or a later one if too few pieces are left for an opening."""
    is_set_up = board.ply() < _OPENING_PLIES / 2 and board.occupied.bit_count() <= _OPENING_PIECES
    return _OPENING_PLIES if is_set_up else board.ply()


def _clock(limit: Limit) -> float:
    return _UNTIMED_CLOCK if limit.clock is None else limit.clock


def _follows_capture(board: chess.Board) -> bool:
    if not board.move_stack:
        return False
    earlier = board.copy(stack=1)
    return earlier.is_capture(earlier.pop())
