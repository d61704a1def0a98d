"""The themes on which a player is compared with their peers.

A theme is either a kind of mistake or a sort of position. A mistake has exactly one kind, but its
position may belong to several themes, such as the ending, defending and time trouble.
"""

from typing import NamedTuple

import chess

from deeppurple.coach.prepare.openings import UNNAMED, family_of
from deeppurple.coach.review.kinds import ENDING, KINDS, MIDDLEGAME, OPENING
from deeppurple.coach.review.records import Review
from deeppurple.coach.store.games import StoredGame
from deeppurple.corpus.pgn.tags import time_control

KIND, PHASE, SITUATION, CLOCK, NAMED_OPENING = "kind", "phase", "situation", "clock", "opening"
GROUP_TITLES = {
    KIND: "Kinds of mistake",
    PHASE: "Parts of the game",
    SITUATION: "Winning and losing",
    CLOCK: "Use of the clock",
    NAMED_OPENING: "Your openings",
}
CONVERTING, DEFENDING = "converting a won game", "defending"
TIME_TROUBLE, QUICK_MOVES = "time trouble", "quick moves"
EARLY_PLIES = 30  # A named opening is judged by the first 15 moves of its games.

_WINNING, _WORSE = 0.75, 0.35  # The mover's winning chances.
_TROUBLE_SHARE, _QUICK_SHARE = 1 / 10, 1 / 200  # Shares of the time that a player starts with.
_OPENING_ADVICE = "Learn the usual plans of this opening, and the better moves in these positions."


class Theme(NamedTuple):
    name: str
    group: str
    title: str
    advice: str


_POSITION_ADVICE = {
    (OPENING, PHASE): "Bring your pieces out, castle early, and check what they threaten.",
    (
        MIDDLEGAME,
        PHASE,
    ): "Before each move, look at the checks, captures and threats of both sides.",
    (ENDING, PHASE): "Use your king, watch the passed pawns, and count before you trade.",
    (CONVERTING, SITUATION): "When you are winning, stop their threats first, and trade pieces.",
    (DEFENDING, SITUATION): "When you are worse, keep everything defended, and make them work.",
    (TIME_TROUBLE, CLOCK): "Play simple positions faster, so that you have time for hard ones.",
    (QUICK_MOVES, CLOCK): "When a move looks obvious, take a few seconds to check it.",
}
THEMES = {name: Theme(name, KIND, kind.title, kind.advice) for name, kind in KINDS.items()} | {
    name: Theme(name, group, name.capitalize(), advice)
    for (name, group), advice in _POSITION_ADVICE.items()
}


def theme_named(name: str) -> Theme:
    """Return a theme of the table above. Any other name is that of one of the player's openings."""
    return THEMES.get(name) or Theme(name, NAMED_OPENING, name, _OPENING_ADVICE)


def opening_theme(opening: str, side: chess.Color) -> str:
    """Return a name such as "Sicilian Defense, as Black", or UNNAMED."""
    family = family_of(opening)
    if family in ("", UNNAMED):
        return UNNAMED
    return f"{family}, as {chess.COLOR_NAMES[side].capitalize()}"


def move_themes(game: StoredGame, review: Review, side: chess.Color) -> dict[int, list[str]]:
    """Return the themes of the position at each ply at which `side` moved."""
    plies = range(side != game.first, len(review["losses"]), 2)
    themes = {ply: [review["phases"][ply]] for ply in plies}
    opening = opening_theme(game.opening, side)
    for ply in plies:
        if ply < EARLY_PLIES and opening != UNNAMED:
            themes[ply].append(opening)
        chances = review["chances"][ply] if side else 1 - review["chances"][ply]
        if chances >= _WINNING:
            themes[ply].append(CONVERTING)
        elif chances <= _WORSE:
            themes[ply].append(DEFENDING)

    clocks, control = review["clocks"], time_control(game.tags.get("TimeControl", ""))
    increment = control.increment if control else 0
    start = next((seconds for ply in plies if (seconds := clocks[ply])), 0)
    for ply in plies[1:]:
        before, after = clocks[ply - 2], clocks[ply]
        if before is None or after is None:
            continue
        if before < _TROUBLE_SHARE * start:
            themes[ply].append(TIME_TROUBLE)
        # Moves in the opening are quick because they are known, and a clock that gains more than
        # the increment has reached a new time control.
        elif OPENING not in themes[ply] and -1 < before + increment - after < _QUICK_SHARE * start:
            themes[ply].append(QUICK_MOVES)
    return themes
