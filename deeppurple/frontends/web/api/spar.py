"""Play as people do: a rated opponent, the coach's view of a move, and which moves are popular.

Each takes a fraction of a second, so they wait in the queue of brief searches, and never behind
an analysis or a review.
"""

from functools import partial
from pathlib import Path
from typing import Literal

import chess
import numpy as np
from starlette.routing import Route

from deeppurple.coach.review.reviewer import judge_move
from deeppurple.engine.human.model import human_model
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.human.prediction import popularity
from deeppurple.engine.levels import LEVELS, RATINGS, at_rating, ratings_on
from deeppurple.frontends.web.api.boards import ChessRequest
from deeppurple.frontends.web.catalog import Catalog, chess_model
from deeppurple.frontends.web.messages import ClockSeconds, Json, Refusal, Seconds, one_of
from deeppurple.frontends.web.routing import post
from deeppurple.frontends.web.searches import Searches
from deeppurple.games.chess.ratings import Site, to_lichess
from deeppurple.inference.model import HUMAN
from deeppurple.limit import Limit

_LINES = 5
_RATING_STEP = 100


class SparRequest(ChessRequest):
    rating: float = 1500
    site: Site = "lichess"  # Whose scale the rating is on.
    likeness: str | None = None

    def checked_rating(self) -> int:
        at_rating(rating := round(self.rating), self.site)
        return rating


class ReplyRequest(SparRequest):
    clock: ClockSeconds | None = None
    increment: ClockSeconds = 0
    first_clock: ClockSeconds | None = None
    seconds: Seconds = 1.0  # Without a clock, the longest that the opponent takes.


class DrawOffer(SparRequest):
    seat: Literal[0, 1] = 1  # That of the opponent, to whom the draw is offered.


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    brief = partial(post, run=searches.briefly)
    return [
        brief("/api/chess/reply", partial(reply, catalog), ReplyRequest),
        brief("/api/chess/draw-offer", partial(draw_offer, catalog), DrawOffer),
        brief("/api/chess/judge", judge, SparRequest),
        brief("/api/chess/popularity", popular_moves, SparRequest),
    ]


def options(catalog: Catalog) -> Json:
    return {
        "ratings": [RATINGS[0], RATINGS[-1]],
        "level_ratings": {level.name: level.rating for level in LEVELS if level.rating},
        "chesscom_ratings": {
            rating: to_lichess(rating, "chesscom")
            for rating in ratings_on("chesscom")[::_RATING_STEP]
        },
        "likenesses": catalog.likenesses(),
    }


def reply(catalog: Catalog, request: ReplyRequest) -> Json:
    """Answer at once, with the seconds that a person would take. The client does the waiting."""
    board, player, clock = request.board_to_play(), _player(catalog, request), request.clock
    limit = Limit(clock=clock, increment=request.increment, first_clock=request.first_clock)
    decision = player.choose(board, _book_move(catalog, request, board), limit=limit)
    seconds = player.think_seconds(board, decision, limit)
    lines = [
        {"move": move.uci(), "text": board.variation_san([move]), "share": share}
        for move, share in list(decision.probabilities.items())[:_LINES]
    ]
    return {
        "move": str(decision.move),
        "seconds": min(seconds, request.seconds) if clock is None else seconds,
        "resigns": bool(player.resigns(board)),
        "rating": player.rating,
        "site": request.site,
        "lines": lines,
        "wdl": decision.wdl,
    }


def draw_offer(catalog: Catalog, request: DrawOffer) -> Json:
    colour = chess.BLACK if request.seat else chess.WHITE
    board, player = request.board_to_play(), _player(catalog, request)
    return {"accepts": bool(player.accepts_draw(board, colour))}


def judge(request: SparRequest) -> Json:
    """Say what is wrong with the game's last move, if anything, as a review would."""
    if not request.moves:
        raise Refusal("there is no move to judge")
    board = request.final_board()
    move = board.pop()
    return {"mistake": judge_move(board, move, to_lichess(request.checked_rating(), request.site))}


def popular_moves(request: SparRequest) -> Json:
    """Say how often people of each rating would play each of the most popular moves."""
    board = request.final_board()
    ratings, curves = popularity(board, request.site)
    moves = [
        {"move": move.uci(), "name": board.san(move), "shares": shares}
        for move, shares in list(curves.items())[:_LINES]
    ]
    return {"ratings": ratings, "moves": moves}


def _book_move(catalog: Catalog, request: SparRequest, board: chess.Board) -> list[chess.Move]:
    """Return the book's choice, if it has one. A likeness plays its own player's openings."""
    if not catalog.book or request.likeness or board.is_repetition(2):
        return []
    move = catalog.book.choose(board, np.random.default_rng())
    return [move] if move else []


def _player(catalog: Catalog, request: SparRequest) -> RatedPlayer:
    model: str | Path = HUMAN
    if request.likeness is not None:
        model = catalog.chess_models()[one_of("likeness", request.likeness, catalog.likenesses())]
    return RatedPlayer(human_model(chess_model(model)), request.checked_rating(), site=request.site)
