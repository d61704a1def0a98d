"""The limits on size and nesting that every reader applies."""

# A game that passes one of these is skipped.
MAX_TAG_BYTES = 4096
MAX_TAGS = 256
MAX_COMMENT_BYTES = 64 << 10
MAX_VARIATION_DEPTH = 100
MAX_PLIES = 20_000  # The 75-move rule ends every game sooner.
MAX_GAME_BYTES = 1 << 20

# A file that passes one of these is refused.
MAX_BYTES_WITHOUT_A_GAME = 16 << 20
MAX_SKIPPED_IN_A_ROW = 100_000
MAX_EXPANSION = 1000  # Real PGN packs about 4 to 1, and shards about 5 to 1.
EXPANSION_ALLOWANCE = 128 << 20  # Unpacked bytes before MAX_EXPANSION applies.
MAX_SHARD_LINE_BYTES = 256
