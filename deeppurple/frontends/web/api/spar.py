"""An opponent at a rating: its replies, and its answers to offers of a draw.

Each takes milliseconds, so neither waits in the queue of searches, nor for a review.
"""

from functools import partial

import chess
from starlette.routing import Route

from deeppurple.engine.human.model import human_model
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.levels import LEVELS, RATINGS
from deeppurple.frontends.web.api.chess import board_to_play
from deeppurple.frontends.web.catalog import Catalog, chess_nets
from deeppurple.frontends.web.limits import MAX_CLOCK_SECONDS
from deeppurple.frontends.web.messages import Fields, Json
from deeppurple.frontends.web.routing import post
from deeppurple.inference.model import HUMAN

_USUAL_RATING = 1500
_LINES = 5


def routes(catalog: Catalog) -> list[Route]:
    return [
        post("/api/chess/reply", partial(reply, catalog)),
        post("/api/chess/draw-offer", partial(draw_offer, catalog)),
    ]


def options(catalog: Catalog) -> Json:
    return {
        "ratings": [RATINGS[0], RATINGS[-1]],
        "level_ratings": {one.name: one.rating for one in LEVELS if one.rating},
        "likenesses": catalog.likenesses(),
    }


def reply(catalog: Catalog, fields: Fields) -> Json:
    """The client does the waiting. Without a clock, `seconds` is the most that it will wait."""
    board, player = board_to_play(fields), _player(catalog, fields)
    clock = fields.number("clock", 0, 0, MAX_CLOCK_SECONDS) if "clock" in fields else None
    increment = fields.number("increment", 0, 0, MAX_CLOCK_SECONDS)
    decision = player.choose(board)
    seconds = player.think_seconds(board, decision, clock, increment)
    lines = [
        {"move": move.uci(), "text": board.variation_san([move]), "share": share}
        for move, share in list(decision.probabilities.items())[:_LINES]
    ]
    return {
        "move": str(decision.move),
        "seconds": min(seconds, fields.seconds()) if clock is None else seconds,
        "resigns": bool(player.resigns(board)),
        "rating": player.rating,
        "lines": lines,
        "wdl": decision.wdl,
    }


def draw_offer(catalog: Catalog, fields: Fields) -> Json:
    """`seat` is that of the opponent, to whom the draw is offered."""
    colour = chess.BLACK if fields.number("seat", 1, 0, 1) else chess.WHITE
    return {"accepts": bool(_player(catalog, fields).accepts_draw(board_to_play(fields), colour))}


def _player(catalog: Catalog, fields: Fields) -> RatedPlayer:
    rating = round(fields.number("rating", _USUAL_RATING, RATINGS[0], RATINGS[-1]))
    if "likeness" not in fields:
        return RatedPlayer(human_model(chess_nets(HUMAN)), rating)
    folder = catalog.chess_models()[fields.choice("likeness", catalog.likenesses())]
    return RatedPlayer(human_model(chess_nets(folder)), rating)
