"""DeepPurple turns PGN archives into a chess engine on an ordinary CPU."""

__version__ = "1.0.0"
