"""What the coach's routes share: checked parameters, uploads and downloads."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from deeppurple.coach.export import file_name
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.players import Person
from deeppurple.coach.store.profiles import person_named
from deeppurple.coach.store.reviews import discard_damaged
from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web import routing
from deeppurple.frontends.web.limits import MAX_TREE_BYTES
from deeppurple.frontends.web.messages import Json, Refusal, from_query, reply

_PREFIX = "/api/coach/"
_LONGEST_PAGE = 200
_LONGEST_NAME = 200
_MEDIA_TYPES = {"pgn": "application/x-chess-pgn", "html": "text/html", "zip": "application/zip"}

Query = Mapping[str, str]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
Name = Annotated[str, msgspec.Meta(min_length=1)]
Side = Literal["white", "black"]


class EmptyRequest(msgspec.Struct):
    pass


class IdRequest(msgspec.Struct):
    id: Count


class PlayerRequest(msgspec.Struct):
    player: Name

    def person(self) -> Person:
        return person_named(Store(), self.player)


class _PageRequest(msgspec.Struct):
    offset: Count = 0
    limit: Count = 50


def get(name: str, answer: Callable[[Any], Any], kind: type | None = None) -> Route:
    """`answer` is given the query string, as the struct `kind` if there is one.

    It returns JSON or a response, and runs in a thread.
    """

    def respond(query: Query) -> ASGIApp:
        return _response(_answered(answer, from_query(query, kind) if kind else query))

    return Route(_PREFIX + name, lambda request: respond(request.query_params))


def post(name: str, answer: Callable[[Any], Any], kind: type = EmptyRequest) -> Route:
    """`answer` is given the JSON body as the struct `kind`."""
    answered = partial(_answered, answer)
    return routing.post(_PREFIX + name, answered, kind, _response, MAX_TREE_BYTES)


def upload(name: str, answer: Callable[[Query, bytes], Json]) -> Route:
    return routing.upload(_PREFIX + name, answer)


def long_upload(name: str, answer: Callable[[Query, bytes, threading.Event], Json]) -> Route:
    return routing.long_upload(_PREFIX + name, answer)


def download(content: str | bytes, name: str, suffix: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name(name)}.{suffix}"'}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[suffix])


def page_in(query: Query) -> slice:
    page = from_query(query, _PageRequest)
    return slice(page.offset, page.offset + min(page.limit, _LONGEST_PAGE))


def name_in(query: Query, default: str) -> str:
    return query.get("name", "").strip()[:_LONGEST_NAME] or default


def player_in(query: Query) -> Person:
    return from_query(query, PlayerRequest).person()


def _answered(answer: Callable[[Any], Any], request: object) -> Any:
    """Checking every review takes too long for each request, so it is done only if one fails."""
    try:
        return answer(request)
    except MissingError as error:
        raise Refusal(str(error), 404) from None
    except (ValueError, LookupError, TypeError) as error:
        if isinstance(error, DeepPurpleError) or not discard_damaged(Store()):
            raise
        return _answered(answer, request)


def _response(content: Json | ASGIApp) -> ASGIApp:
    return reply(content) if isinstance(content, dict) else content
