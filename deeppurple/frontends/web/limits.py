"""How much the server accepts."""

from deeppurple.places import usable_cores

MAX_BODY_BYTES = 1 << 20
MAX_PLIES = 2000
MAX_PGN_GAMES = 50  # Of one file; the rest are not read.
MAX_SECONDS = 30.0
SEARCH_SLOTS = min(max(usable_cores(), 2), 4)
QUEUE_LENGTH = 64
TREE_MEGABYTES = 64  # For each slot.
MAX_RUNS = 50  # The latest logs under runs/.
MAX_POINTS = 400  # A longer curve is thinned.
