"""What a score says: intervals, Elo and the sequential probability ratio test (SPRT)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deeppurple.errors import DeepPurpleError


def wilson(hits: float, trials: float, z: float = 1.96) -> list[float]:
    """Return Wilson's 95% interval of a share. It stays sound at no hits and at all hits."""
    middle = hits + z**2 / 2
    spread = z * math.sqrt(hits * (trials - hits) / (trials or 1) + z**2 / 4)
    return [round(abs(middle + sign * spread) / (trials + z**2), 4) for sign in (-1, 1)]


def elo_of(score: float) -> float:
    """Return the lead at which this score, from 0 to 1, is expected."""
    if not 0 < score < 1:
        return math.inf if score else -math.inf
    return 400 * math.log10(score / (1 - score))


def score_at(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


class Sample(NamedTuple):
    """Scores from 0 to 1. The two games of an opening are not independent, so they count once."""

    size: int
    mean: float
    squares: float  # The sum of the squared deviations from the mean.

    @staticmethod
    def of(points: ArrayLike, together: int = 2) -> "Sample":
        """Count each `together` games in a row as one observation."""
        if not (scores := np.asarray(points, float)).size:
            return Sample(0, 0.5, 0.0)
        groups = np.arange(scores.size) // together
        means, mean = np.bincount(groups, scores) / np.bincount(groups), float(scores.mean())
        return Sample(len(means), mean, float(((means - mean) ** 2).sum()))

    def interval(self) -> list[float]:
        """Return Wilson's 95% interval, for as many coin tosses as would be equally precise.

        The variance is estimated from the sample, so Student's t takes the place of 1.96, and one
        observation says nothing. Adding 1 to both sums of squares keeps a run of equal results
        from passing for certainty.
        """
        if self.size < 2:
            return [0.0, 1.0]
        from scipy.special import stdtrit

        squares_of_coins = self.size * self.mean * (1 - self.mean)
        tosses = self.size * (squares_of_coins + 1) / (self.squares + 1)
        return wilson(self.mean * tosses, tosses, float(stdtrit(self.size - 1, 0.975)))


@dataclass(frozen=True)
class Sprt:
    """Tests whether the lead is `elo1` (H1) or only `elo0` (H0), with 5% error either way."""

    elo0: float
    elo1: float

    BOUND = math.log(0.95 / 0.05)

    def __post_init__(self) -> None:
        if not -1000 <= self.elo0 < self.elo1 <= 1000:
            raise DeepPurpleError("an SPRT takes two rising Elo bounds within 1000, such as 0 10")

    def llr(self, sample: Sample) -> float:
        """Return the log-likelihood ratio of H1 to H0, by the normal approximation."""
        low, high = score_at(self.elo0), score_at(self.elo1)
        variance = (sample.squares + 0.5) / (sample.size + 2)  # Two coin tosses act as a prior.
        return sample.size * (high - low) * (2 * sample.mean - low - high) / (2 * variance)

    def verdict(self, sample: Sample) -> str | None:
        llr = self.llr(sample)
        return None if abs(llr) < self.BOUND else "H1" if llr > 0 else "H0"
