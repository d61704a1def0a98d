"""When people resign, and when they agree a draw."""

import math

import chess
import chess.polyglot
import numpy as np

from deeppurple.engine.alphabeta.thread_data import MATE_BOUND
from deeppurple.engine.human.model import HumanModel
from deeppurple.games.chess.boards import recent_plies, state_of
from deeppurple.games.chess.features.conditions import Conditions, on_lichess_scale
from deeppurple.games.interface import DRAW, WIN
from deeppurple.inference.nnue import LOGIT

# A logistic regression on `resigning_terms`. `python -m benchmarks.human_fits resigning` fits it.
_WEIGHTS = (-5.7, 0.82, -0.89, 0.15, 0.49, 0.46, 1.68, -0.61, -0.02, -0.22, -0.09, -1.09, -0.34)
_RECALLED_PLIES = 6
_LOSING, _LOST_BY_SEARCH = 0.4, -1.25 * LOGIT  # Nobody is made to resign a better position.
_SEARCH_NODES = 1000
_PIECE_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}

_WORSE, _NO_BETTER = 0.35, 0.55  # These are expected scores.
_DRAWISH, _EARLIEST_DRAW = 0.3, 30  # A chance of a draw, and a move's number.


def resigns(human: HumanModel, board: chess.Board, conditions: Conditions) -> bool:
    """Decide whether the mover gives up, with the chance that a person has of doing so now.

    The position seeds the draw, so asking twice gives the same answer.
    """
    if (terms := resigning_terms(human, board, conditions)) is None:
        return False
    random = np.random.default_rng([chess.polyglot.zobrist_hash(board), board.ply(), *conditions])
    return bool(random.logistic() < np.dot(_WEIGHTS, terms))


def resigning_terms(
    human: HumanModel, board: chess.Board, conditions: Conditions
) -> list[float] | None:
    """Describe how lost the mover is, and since when. Return None if it is too soon to resign.

    Most people who resign do so just after a loss of material. Those who have been lost for some
    turns already tend to play on to the mate.
    """
    earlier, _ = recent_plies(board, _RECALLED_PLIES)
    if len(earlier) < _RECALLED_PLIES or not any(board.legal_moves):
        return None
    states = np.array([state_of(board), earlier[-2], earlier[0]])
    scores = expected_score(human.wdl(states, conditions)).clip(0.002, 0.998)
    if scores[0] > _LOSING:
        return None
    _, searched = human.lookahead.best(states[0], np.empty(0, np.int64), _SEARCH_NODES)
    if searched > _LOST_BY_SEARCH:
        return None
    # A turn on which it was too soon to resign does not show that the mover likes to play on.
    could_resign = len(board.move_stack) - np.array([0, 2, _RECALLED_PLIES]) >= _RECALLED_PLIES
    now, a_turn_ago, three_turns_ago = (np.log(scores / (1 - scores)) * could_resign).tolist()
    skill = (on_lichess_scale(np.array([conditions]))[0, 0] - 1500) / 400
    ours, theirs = (_material(board, side) for side in (board.turn, not board.turn))
    is_mated = searched < -MATE_BOUND
    return [
        *(1.0, skill, now, skill * now, a_turn_ago, three_turns_ago),
        *(math.log(min(-searched / LOGIT, 12)), is_mated, is_mated * skill),
        *(min(max(theirs - ours, 0), 10) / 5, ours / 20, ours == 0, board.is_check()),
    ]


def is_draw_welcome(wdl: np.ndarray, searched: float, move_number: int) -> bool:
    """A player takes a draw when worse, or when no better late in a game that looks drawn."""
    score = (float(expected_score(wdl)) + searched) / 2
    is_dead = move_number >= _EARLIEST_DRAW and wdl[DRAW] >= _DRAWISH
    return score < _WORSE or bool(score < _NO_BETTER and is_dead)


def expected_score(wdl: np.ndarray) -> np.ndarray:
    return wdl[..., WIN] + wdl[..., DRAW] / 2


def _material(board: chess.Board, side: chess.Color) -> int:
    return sum(value * len(board.pieces(kind, side)) for kind, value in _PIECE_VALUES.items())
