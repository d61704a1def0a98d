"""The games that self-play knows: those named here, and those of installed plug-ins."""

from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from deeppurple.errors import DeepPurpleError

if TYPE_CHECKING:  # Listing the games loads none of them.
    from deeppurple.games.rules import Rules

ENTRY_POINTS = "deeppurple.games"
BUILT_IN = {
    "quoridor": "deeppurple.games.quoridor.game:Quoridor",
    "connect4": "deeppurple.games.connect4.game:ConnectFour",
}


def known_games() -> dict[str, str]:
    """Return where each game's class is. A plug-in cannot replace a built-in game."""
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)} | BUILT_IN


def find_game(name: str) -> "Rules":
    """Return the game, with its default options."""
    from deeppurple.games.rules import Rules

    if not (place := BUILT_IN.get(name) or known_games().get(name)):
        raise DeepPurpleError(f"no game {name!r}; there are {', '.join(sorted(known_games()))}")
    try:
        game = EntryPoint(name, place, ENTRY_POINTS).load()()
    except Exception as cause:  # A plug-in can raise anything.
        raise DeepPurpleError(f"{place}: cannot be loaded: {cause!r}") from cause
    if not isinstance(game, Rules):
        raise DeepPurpleError(f"{place}: is not a subclass of deeppurple.games.rules.Rules")
    if getattr(game, "name", None) != name:
        raise DeepPurpleError(f"{place}: needs `name = {name!r}`, as it is registered")
    return game
