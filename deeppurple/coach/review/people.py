"""What people of a rating would have played, by the `human` model."""

from collections.abc import Mapping, Sequence

import chess
import numpy as np

from deeppurple.coach.review.kinds import PHASES, phase_of
from deeppurple.coach.review.records import Mistake, moves_of
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.engine.human.model import HumanModel, by_move
from deeppurple.engine.levels import RATINGS
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.facts import ONLINE
from deeppurple.games.chess.features.conditions import Conditions, between

USUAL_RATING = 1500
RATING_STEP = 400  # How much stronger "above" is.
RATING_GRID = (600, 1000, 1400, 1800, 2200, 2600)
_LEAST_LIKELIHOOD = 1e-4  # So that one slip of the mouse does not outweigh a game.

Shares = dict[chess.Move, float]


def rating_in(tags: Mapping[str, str], side: chess.Color) -> int:
    """The side's rating, or else the opponent's, within the range that the model knows."""
    facts = facts_of(tags)
    own, other = (facts.white_rating, facts.black_rating)[:: 1 if side else -1]
    return known_rating(own or other or USUAL_RATING)


def known_rating(rating: int) -> int:
    return min(max(rating, RATINGS[0]), RATINGS[-1])


def conditions_at(ratings: Sequence[int], tags: Mapping[str, str]) -> list[Conditions]:
    """Online games between equals, at this game's speed. Lichess's scale drifts, so an online game
    also gives its year."""
    facts = facts_of(tags)
    told = {"speed": facts.speed, "year": facts.year if facts.venue == ONLINE else 0}
    known = {name: value for name, value in told.items() if value}
    return [between(rating)._replace(**known) for rating in ratings]


def move_shares(
    people: HumanModel, board: chess.Board, rating: int, tags: Mapping[str, str]
) -> list[Shares]:
    """How often each move is played at `rating`, and a step above it."""
    conditions = np.array(conditions_at((rating, rating + RATING_STEP), tags))
    states = np.tile(state_of(board), (2, 1))
    moves, priors, _ = people.forecast(states, conditions, search=False)
    # The search is most of the cost, and one serves both ratings.
    scores = people.lookahead.scores(states[:1], moves[:1], priors[:1], conditions[:1])
    scores = scores.repeat(2, axis=0)
    return list(map(by_move, moves, people.corrected(states, moves, priors, scores, conditions)))


def with_shares(mistake: Mistake, rating: int, shares: list[Shares]) -> Mistake:
    good = moves_of(mistake["good"])
    found, above = (round(sum(one[move] for move in good), 3) for one in shares)
    return {**mistake, "rating": rating, "found": found, "found_above": above}


def log_likelihoods(
    people: HumanModel,
    boards: Sequence[chess.Board],
    moves: Sequence[chess.Move],
    tags: Mapping[str, str],
) -> dict[str, dict[str, list[float]]]:
    """By side and phase, for each rating of the grid. The game's own ratings are not shown."""
    grid = conditions_at(RATING_GRID, tags)
    logs = np.log(people.likelihoods(boards, moves, grid).astype(float) + _LEAST_LIKELIHOOD)
    sums = {side: {phase: np.zeros(len(grid)) for phase in PHASES} for side in chess.COLOR_NAMES}
    for board, row in zip(boards, logs, strict=True):
        sums[chess.COLOR_NAMES[board.turn]][phase_of(board)] += row
    return {
        side: {phase: row.round(3).tolist() for phase, row in rows.items()}
        for side, rows in sums.items()
    }
