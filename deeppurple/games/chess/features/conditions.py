"""Who is playing, and in what kind of game: a rated net's inputs besides the position."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deeppurple.errors import DeepPurpleError
from deeppurple.games.chess.facts import (
    BLITZ,
    BULLET,
    CHESSCOM,
    CLASSICAL,
    ONLINE,
    OVER_THE_BOARD,
    RAPID,
    ULTRABULLET,
)
from deeppurple.games.chess.features.planes import Plane
from deeppurple.games.chess.ratings import checked_site, to_lichess

RECENT_YEAR = 2022  # Most of the shipped net's recent games are from it. Lichess's scale drifts.
NAMED_SPEEDS = {"bullet": BULLET, "blitz": BLITZ, "rapid": RAPID, "classical": CLASSICAL}
PLAUSIBLE_RATINGS = range(100, 3501)

Ratings = int | Sequence[int] | np.ndarray  # One for all positions, or one for each.

# A condition plane holds one number from -2 to 2 on all its squares, as ZERO + UNIT * number.
ZERO, UNIT = 128, 64
CONDITION_PLANES = (
    Plane("our_rating_known", "1 if the mover's rating is known"),
    Plane("our_rating", "(the mover's rating - 1600) / 600"),
    Plane("their_rating_known", "1 if the opponent's rating is known"),
    Plane("their_rating", "(the opponent's rating - 1600) / 600"),
    Plane("rating_lead", "(the mover's rating - the opponent's) / 300"),
    Plane("online", "1 for an online game"),
    Plane("over_the_board", "1 for a game over the board"),
    *(Plane(name, f"1 for a {name} game") for name in NAMED_SPEEDS),
    Plane("year_known", "1 if the year is known"),
    Plane("year", "(the year - 2015) / 10"),
)


class Conditions(NamedTuple):
    """Zero means unknown. The ratings are on the venue's own scale.

    The conditions of many positions are an (N, 5) array, with its columns in this order.
    """

    rating: int = 0  # The mover's.
    opponent: int = 0
    venue: int = 0
    speed: int = 0
    year: int = 0


def between(
    rating: int, opponent: int | None = None, site: str = "lichess", speed: int = RAPID
) -> Conditions:
    """Describe a recent game online, against an equal unless `opponent` is given."""
    venue = CHESSCOM if checked_site(site) == "chesscom" else ONLINE
    return Conditions(rating, rating if opponent is None else opponent, venue, speed, RECENT_YEAR)


def checked_conditions(
    count: int, rating: Ratings, opponent_rating: Ratings | None, speed: str, site: str
) -> np.ndarray:
    """Check a user's description of `count` positions, and return their (count, 5) conditions."""
    if speed not in NAMED_SPEEDS:
        raise DeepPurpleError(f"no speed {speed!r}; choose from {', '.join(NAMED_SPEEDS)}")
    conditions = np.tile(between(0, 0, site, NAMED_SPEEDS[speed]), (count, 1))
    conditions[:, 0] = conditions[:, 1] = _checked_ratings("rating", rating, count)
    if opponent_rating is not None:
        conditions[:, 1] = _checked_ratings("opponent_rating", opponent_rating, count)
    return conditions


def _checked_ratings(name: str, given: Ratings, count: int) -> np.ndarray:
    ratings, least, most = np.asarray(given), PLAUSIBLE_RATINGS[0], PLAUSIBLE_RATINGS[-1]
    if ratings.dtype.kind not in "iuf" or ratings.shape not in ((), (count,)):
        raise DeepPurpleError(f"{name} must be one number, or one for each of {count} positions")
    if (wrong := ratings[~((least <= ratings) & (ratings <= most))]).size:
        raise DeepPurpleError(f"{name} must be from {least} to {most}, not {wrong[0]}")
    return ratings


def on_lichess_scale(conditions: np.ndarray) -> np.ndarray:
    """Return (N, 5) conditions in which each Chess.com game has become its Lichess equal.

    Few of our games are from Chess.com. On one scale, both sites' games teach the same weights,
    and nets that never saw a Chess.com game can predict one.
    """
    converted = conditions.copy()
    for row in np.flatnonzero(conditions[:, 2] == CHESSCOM):
        ratings = [rating and to_lichess(rating, "chesscom") for rating in conditions[row, :2]]
        converted[row, :3] = *ratings, ONLINE
    return converted


def condition_features(conditions: np.ndarray) -> np.ndarray:
    """Return (N, 5) conditions as the numbers of CONDITION_PLANES. Whatever is unknown gives 0."""
    rating, opponent, venue, speed, year = on_lichess_scale(conditions).T.astype(np.float32)
    features = [
        rating > 0,
        (rating > 0) * (rating - 1600) / 600,
        opponent > 0,
        (opponent > 0) * (opponent - 1600) / 600,
        (rating * opponent > 0) * (rating - opponent) / 300,
        venue == ONLINE,
        venue == OVER_THE_BOARD,
        np.isin(speed, (ULTRABULLET, BULLET)),
        speed == BLITZ,
        speed == RAPID,
        speed >= CLASSICAL,
        year > 0,
        (year > 0) * (year - 2015) / 10,
    ]
    return np.stack(features, axis=1, dtype=np.float32).clip(-2, 2)


def condition_bytes(conditions: np.ndarray) -> np.ndarray:
    return np.minimum(np.round(ZERO + UNIT * condition_features(conditions)), 255).astype(np.uint8)
