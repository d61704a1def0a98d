"""Names of moves: `e2` moves the pawn there; `e3h` and `e3v` are walls.

A wall touches four squares, and takes the name of the one nearest a1.
"""

from deeppurple.errors import RulesError
from deeppurple.games.quoridor.squares import ACTIONS, FULL_SIZE, HORIZONTAL, VERTICAL, anchor

FILES = "abcdefghi"


def _name(action: int) -> str:
    if action >= VERTICAL:
        return _name(anchor(action)) + ("v" if action < HORIZONTAL else "h")
    rank, file = divmod(action, FULL_SIZE)
    return f"{FILES[file]}{rank + 1}"


NAMES = tuple(_name(action) for action in range(ACTIONS))
_ACTIONS = {name: action for action, name in enumerate(NAMES)}


def action_named(name: str) -> int:
    """Letter case and surrounding spaces do not matter."""
    action = _ACTIONS.get(name.strip().lower())
    if action is None:
        shown = name if len(name) <= 20 else name[:20] + "..."
        raise RulesError(f"{shown!a} is not a move: write a square (e2) or a wall (e3h, e3v)")
    return action
