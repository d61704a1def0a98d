"""The rating scales of Lichess and Chess.com, and the one conversion between them."""

from typing import Literal

from deeppurple.errors import DeepPurpleError

Site = Literal["lichess", "chesscom"]
SITE_NAMES: dict[Site, str] = {"lichess": "Lichess", "chesscom": "Chess.com"}

# The line under which the `human` policy finds the moves of Chess.com's players likeliest.
# `python -m benchmarks.human_fits scale` fits it.
_SLOPE, _OFFSET = 0.85, 430


def checked_site(site: str) -> Site:
    for known in SITE_NAMES:
        if site == known:
            return known
    raise DeepPurpleError(f"no site {site!r}; choose from {', '.join(SITE_NAMES)}")


def to_lichess(rating: int, site: str) -> int:
    """Return the Lichess rating of people who play as those of `rating` on `site` do.

    Only Chess.com's ratings are converted. Those of any other scale stay as they are.
    """
    return round(_SLOPE * rating + _OFFSET) if site == "chesscom" else rating


def from_lichess(rating: int, site: str) -> int:
    return round((rating - _OFFSET) / _SLOPE) if site == "chesscom" else rating
