"""The grammar of PGN. It is compiled and reads bytes, for speed. Start reading at `scan`."""
