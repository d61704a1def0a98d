"""Bringing the reviews that release 1.1 stored to today's shape, until they are made again."""

from typing import Any, cast

import chess

from deeppurple.coach.review.cards import hint_for
from deeppurple.coach.review.kinds import POSITIONAL
from deeppurple.coach.review.records import Mistake, Review


def upgraded_mistake(stored: dict[str, Any]) -> Mistake:
    if "kind" in stored:
        return cast(Mistake, stored)
    better = chess.Move.from_uci(stored["better"]["moves"][0])
    added: dict[str, Any] = {
        "kind": next(iter(stored["kinds"]), POSITIONAL),
        "claims": [],
        "hint": hint_for(chess.Board(stored["fen"]), better),
        "last_move": None,
        "scale": "lichess",
        "repeats": [],
    }
    return cast(Mistake, stored | added)


def upgraded_review(stored: dict[str, Any]) -> Review:
    """An old review says nothing of peers, so its risks and ratings are empty."""
    added = {
        "clocks": [None] * len(stored["losses"]),
        "risks": [],
        "repeats": [],
        "good_moves": [],
        "ratings": {},
        "scale": "lichess",
    }
    mistakes = list(map(upgraded_mistake, stored["mistakes"]))
    return cast(Review, added | stored | {"mistakes": mistakes})
