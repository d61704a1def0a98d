"""The rating that a player's moves suggest.

The `human` model gives the likelihood of their moves at each rating of a grid. The likeliest
rating is only a noisy reading of the true one, however many games there are, since style decides
moves too. So it is combined with a normal prior, which pulls it towards the usual rating.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from deeppurple.coach.report.peers import Z_95
from deeppurple.coach.review.people import RATING_GRID, USUAL_RATING
from deeppurple.inference.card import softmax

ALL = "all"
FEWEST_MOVES = 30
# The standard deviation of a reading that more games do not shrink: `benchmarks/coach.py rating`.
STYLE_SPREAD = {ALL: 200, "opening": 300, "middlegame": 200, "ending": 200}
_PRIOR_SPREAD = 500
_RATINGS = np.arange(RATING_GRID[0], RATING_GRID[-1] + 1, 5)
_RESAMPLES = 200


class Reading(NamedTuple):
    rating: float
    spread: float  # The standard error that comes of reading only so many games.

    def suggestion(self, phase: str) -> tuple[float, float]:
        """Return the posterior's mean, and its 95% margin."""
        variance = self.spread**2 + STYLE_SPREAD[phase] ** 2
        trust = _PRIOR_SPREAD**2 / (_PRIOR_SPREAD**2 + variance)
        rating = USUAL_RATING + trust * (self.rating - USUAL_RATING)
        return rating, Z_95 * (trust * variance) ** 0.5


def reading_of(logs: np.ndarray) -> Reading:
    """Read a rating from the log likelihoods, which have a row for each game.

    A game's moves are not independent, so the spread is the wider of the likelihood's own and that
    of a bootstrap over the games.
    """
    random = np.random.default_rng(0)
    draws = (random.integers(len(logs), size=len(logs)) for _ in range(_RESAMPLES))
    sums = np.array([logs.sum(axis=0), *(logs[draw].sum(axis=0) for draw in draws)])
    ratings, spreads = _moments(sums)
    return Reading(float(ratings[0]), float(max(spreads[0], ratings[1:].std())))


def _moments(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's mean and standard deviation. A polynomial fills in between the grid."""
    grid, ratings = np.divide(RATING_GRID, 1000), _RATINGS / 1000
    curves = polynomial.polyval(ratings, polynomial.polyfit(grid, logs.T, len(grid) - 2))
    weights = softmax(curves)
    means = weights @ _RATINGS
    return means, np.sqrt((weights * (_RATINGS - means[:, None]) ** 2).sum(axis=1))
