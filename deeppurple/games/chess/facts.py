"""What is known of a game besides its moves. Zero always means unknown."""

from typing import NamedTuple

# The venue names the scale of the ratings: a FIDE-rated event held online is OVER_THE_BOARD.
# ONLINE is Lichess, or a server whose ratings we take as Lichess's.
VENUES = ("unknown", "over the board", "online", "Chess.com")
OVER_THE_BOARD, ONLINE, CHESSCOM = 1, 2, 3

SPEEDS = ("unknown", "ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence")
ULTRABULLET, BULLET, BLITZ, RAPID, CLASSICAL, CORRESPONDENCE = range(1, 7)

TERMINATIONS = ("unknown", "normal", "time forfeit", "abandoned", "other")
NORMAL, TIME_FORFEIT, ABANDONED, OTHER = range(1, 5)


class Facts(NamedTuple):
    white_rating: int = 0
    black_rating: int = 0
    year: int = 0
    seconds: int = 0  # On each clock at the start.
    increment: int = 0
    venue: int = 0
    speed: int = 0
    termination: int = 0
