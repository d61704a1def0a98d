"""How strongly to play: as people of some rating do, or at full strength."""

from typing import NamedTuple

from deeppurple.errors import DeepPurpleError
from deeppurple.games.chess.ratings import SITE_NAMES, Site, checked_site

RATINGS = range(600, 2401)  # On Lichess's rapid scale.
_CHESSCOM_RATINGS = range(400, RATINGS.stop)


class Level(NamedTuple):
    name: str
    rating: int | None  # None is full strength.
    site: Site = "lichess"  # Whose scale the rating is on.

    @property
    def elo(self) -> int:
        """Its place on the scale of `UCI_Elo`."""
        return self.rating or RATINGS[-1]


LEVELS = (
    Level("beginner", 800),
    Level("novice", 1100),
    Level("casual", 1400),
    Level("club", 1700),
    Level("expert", 2000),
    Level("full", None),
)
FULL = LEVELS[-1]


def ratings_on(site: str) -> range:
    """Return the ratings that the engine can play at, on a site's scale."""
    return _CHESSCOM_RATINGS if checked_site(site) == "chesscom" else RATINGS


def at_rating(rating: int, site: str = "lichess") -> Level:
    site, ratings = checked_site(site), ratings_on(site)
    if rating not in ratings:
        raise DeepPurpleError(
            f"a {SITE_NAMES[site]} rating is from {ratings[0]} to {ratings[-1]}, not {rating!r}"
        )
    where = "" if site == "lichess" else f" on {SITE_NAMES[site]}"
    return Level(f"rated {int(rating)}{where}", int(rating), site)


def level_named(name: str) -> Level:
    for level in LEVELS:
        if level.name == name.lower():
            return level
    names = ", ".join(level.name for level in LEVELS)
    raise DeepPurpleError(f"no level {name!r}; choose from {names}")


def level_at(elo: int, site: str = "lichess") -> Level:
    """Return the level for a value of `UCI_Elo`, whose highest is full strength."""
    return FULL if elo >= FULL.elo else at_rating(max(elo, ratings_on(site)[0]), site)
