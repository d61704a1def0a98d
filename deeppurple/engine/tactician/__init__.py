"""The tactician: an alpha-beta search that checks the tree's moves. Start at `root.py`."""
