"""Matches between two players of any game. Start reading at `match.py`."""
