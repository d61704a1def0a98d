"""From PGN archives to shards, to a cache of packed positions, to batches."""
