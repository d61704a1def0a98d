"""Judging the answer to a drill or a puzzle."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import chess

from deeppurple.coach.review.comparison import Comparison
from deeppurple.coach.review.material import after
from deeppurple.coach.review.reasons import reasons
from deeppurple.coach.review.records import Variation, variation
from deeppurple.coach.review.reviewer import own_analyst
from deeppurple.coach.review.scan import USUAL, ScoredMove
from deeppurple.limit import Limit

# An answer is searched with each of these in turn, until it is as good or loses at least so much.
_SEARCHES = {Limit(nodes=60_000): 0.25, Limit(nodes=200_000): 0.14, Limit(nodes=500_000): 0.0}
# Refusing a good answer does more harm than accepting a slightly worse one, so this allowance is
# a little above an inaccuracy.
_ALLOWANCE = 0.06


class Answer(NamedTuple):
    correct: bool
    text: str  # For a wrong answer it does not name the solution.
    line: Variation  # From the answer on.
    refutation: Variation | None = None  # Of a wrong answer, from the position after it.


def judge_answer(
    board: chess.Board,
    move: chess.Move,
    solution: Sequence[chess.Move],
    good: Collection[chess.Move] = (),
    played: chess.Move | None = None,
) -> Answer:
    """Judge a legal move against the `solution`, which is a line of best play.

    The `good` moves are known to be right. The move that was `played` in the game never is.
    """
    san, analyst = board.san(move), own_analyst()
    if move == solution[0]:
        return Answer(True, f"Yes, {san}.", variation(board, solution))
    for limit, plainly_worse in _SEARCHES.items():
        best = analyst.best(board, limit, solution[:1])
        scored = ScoredMove(board, analyst.beside(board, limit, move, best), best)
        is_as_good = not scored.misses_mate and (scored.loss < _ALLOWANCE or scored.is_decided)
        if is_as_good or scored.loss > plainly_worse or move in (*good, played):
            break
    line = analyst.completed(board, USUAL.quick, scored.played)
    if move in good or (is_as_good and move != played):
        text = f"Yes, {san} is as good as {board.san(solution[0])}."
        return Answer(True, text, variation(board, line.moves))
    moves = Comparison(board, line, best)
    faults = (reason for reason in reasons(moves) if reason.is_concrete)
    if (fault := next(filter(moves.is_allowed, faults), None)) and not scored.is_decided:
        text = moves.text([fault.claim])
    else:
        text = f"There is a {'forced mate' if scored.misses_mate else 'stronger move'}."
    opening = "That is what you played." if move == played else f"Not {san}."
    refutation = variation(after(board, move), line.moves[1:])
    return Answer(False, f"{opening} {text}", variation(board, line.moves), refutation)
