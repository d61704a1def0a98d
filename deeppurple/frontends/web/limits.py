"""How much the server accepts."""

from deeppurple.places import usable_cores

MAX_BODY_BYTES = 1 << 20
MAX_PLIES = 2000
MAX_NODES = 10_000  # The moves of one game, variations and all.
MAX_TREE_BYTES = 4 << 20  # Such a game as JSON, with its comments.
MAX_UPLOAD_BYTES = 16 << 20
MAX_UNPACKED_BYTES = 32 << 20
MAX_LISTED_GAMES = 50_000
MAX_CLOCK_SECONDS = 100 * 24 * 3600
MAX_SECONDS = 30.0
SEARCH_SLOTS = min(max(usable_cores(), 2), 4)
QUEUE_LENGTH = 64
TREE_MEGABYTES = 64  # For each slot.
MAX_RUNS = 50  # The latest logs under runs/.
MAX_POINTS = 400  # A longer curve is thinned.
