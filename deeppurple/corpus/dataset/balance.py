"""Which positions a rated net sees more often, so that it learns every rating band alike."""

import numpy as np

from deeppurple.corpus.dataset.examples import conditions_of
from deeppurple.games.chess.facts import BULLET, ONLINE, ULTRABULLET
from deeppurple.games.chess.features.conditions import on_lichess_scale

_BAND_EDGES = np.arange(1000, 2400, 200)
_OTHERS = len(_BAND_EDGES) + 1  # The group of the games that are not rated online games.
_OTHERS_WORTH = 1.8  # In bands.
_HALF_LIFE = 4.0  # Years, of an online game: fashions change, and the rating scale drifts.
_BULLET_WEIGHT = 0.25
_LIGHTEST, _HEAVIEST = 0.1, 10.0  # Times the mean, so that no game is lost or overfitted.


class Balance:
    """Rejection sampling that gives each band of online ratings an equal share, and favours
    recent and slower games within it. Games of one kind and band are all kept."""

    def __init__(self, sample: np.ndarray) -> None:
        _, _, venue, _, year = on_lichess_scale(conditions_of(sample)).T
        self._newest = int((year * (venue == ONLINE)).max())
        groups, weights = self._grouped(sample)
        masses = np.bincount(groups, weights, _OTHERS + 1) / len(sample)
        shares = np.append(np.ones(_OTHERS), _OTHERS_WORTH) * (masses > 0)
        self._factors = shares / shares.sum() / np.maximum(masses, 1e-9)
        self._heaviest = self._weights(sample).max()
        self.kept_share = float(self._weights(sample).mean() / self._heaviest)

    def kept(self, records: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return a random mask of the records to keep."""
        return random.random(len(records)) * self._heaviest < self._weights(records)

    def _weights(self, records: np.ndarray) -> np.ndarray:
        groups, weights = self._grouped(records)
        return (weights * self._factors[groups]).clip(_LIGHTEST, _HEAVIEST)

    def _grouped(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each record's group, and its weight within it."""
        rating, _, venue, speed, year = on_lichess_scale(conditions_of(records)).T
        online = (venue == ONLINE) & (rating > 0)
        age = np.where(year > 0, np.maximum(self._newest - year, 0), _HALF_LIFE)
        hurried = np.isin(speed, (ULTRABULLET, BULLET))
        weights = 0.5 ** (age / _HALF_LIFE) * np.where(hurried, _BULLET_WEIGHT, 1)
        groups = np.where(online, np.digitize(rating, _BAND_EDGES), _OTHERS)
        return groups, np.where(online, weights, 1)
