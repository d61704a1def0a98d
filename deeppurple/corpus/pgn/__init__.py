"""Reading and writing games: the PGN readers, JSON, the meaning of tags, and the filters."""
