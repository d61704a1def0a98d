"""The routes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from deeppurple.engine.levels import LEVELS
from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web import chess_api, pgn_api, quoridor_api, training_api
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.guard import Guard
from deeppurple.frontends.web.messages import Fields, Json, Refusal, read_body, refusal, reply
from deeppurple.frontends.web.searches import Searches
from deeppurple.frontends.web.site import site_routes


def create_app(catalog: Catalog, searches: Searches, host: str = "127.0.0.1") -> ASGIApp:
    stream = searches.response
    routes = [
        _get("/api/options", partial(_options, catalog)),
        _get("/api/training", partial(training_api.runs, catalog)),
        _post("/api/chess/positions", chess_api.positions),
        _post("/api/chess/planes", chess_api.planes),
        _post("/api/chess/search", partial(chess_api.search, catalog), respond=stream),
        _post("/api/chess/read-pgn", pgn_api.read, parse=bytes),
        _post("/api/chess/write-pgn", pgn_api.write),
        _post("/api/quoridor/positions", quoridor_api.positions),
        _post("/api/quoridor/search", partial(quoridor_api.search, catalog), respond=stream),
        *site_routes(),
    ]
    handlers = {DeepPurpleError: _refuse, HTTPException: _refuse}
    return Guard(Starlette(routes=routes, exception_handlers=handlers), host)


def _get(path: str, answer: Callable[[], Json]) -> Route:
    return Route(path, lambda _: reply(answer()))


def _post(
    path: str,
    answer: Callable[[Any], Any],
    parse: Callable[[bytes], Any] = Fields,
    respond: Callable[[Any], ASGIApp] = reply,
) -> Route:
    async def endpoint(request: Request) -> ASGIApp:
        body = await read_body(request)
        return await run_in_threadpool(lambda: respond(answer(parse(body))))

    return Route(path, endpoint, methods=["POST"])


def _options(catalog: Catalog) -> Json:
    sizes = {name: size for name, (_, size) in catalog.quoridor_models().items()}
    return {
        "chess": {"models": list(catalog.chess_models()), "levels": [one.name for one in LEVELS]},
        "quoridor": {"models": [{"name": name, "size": size} for name, size in sizes.items()]},
    }


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = refusal(error.detail, error.status_code)
        response.headers.update(error.headers or {})
        return response
    return refusal(error, error.status if isinstance(error, Refusal) else 400)
