"""The application: every route, behind the guard."""

from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web import coach
from deeppurple.frontends.web.api import chess, games, pgn, quoridor, spar, training
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.guard import Guard
from deeppurple.frontends.web.messages import Json, Refusal, refusal
from deeppurple.frontends.web.routing import get
from deeppurple.frontends.web.searches import Searches
from deeppurple.frontends.web.site import site_routes


def create_app(catalog: Catalog, searches: Searches, host: str = "127.0.0.1") -> Guard:
    routes = [
        get("/api/options", partial(_options, catalog)),
        *chess.routes(catalog, searches),
        *spar.routes(catalog, searches),
        *pgn.routes(),
        *training.routes(catalog),
        *quoridor.routes(catalog, searches),
        *games.routes(catalog, searches),
        *coach.routes(catalog, searches),
        *site_routes(),
    ]
    handlers = {DeepPurpleError: _refuse, HTTPException: _refuse}
    return Guard(Starlette(routes=routes, exception_handlers=handlers), host)


def _options(catalog: Catalog) -> Json:
    return {
        "chess": {"models": list(catalog.chess_models())} | spar.options(catalog),
        "quoridor": quoridor.options(catalog),
    }


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = refusal(error.detail, error.status_code)
        response.headers.update(error.headers or {})
        return response
    return refusal(error, error.status if isinstance(error, Refusal) else 400)
