"""Players: a search, its nets, a clock and levels."""
