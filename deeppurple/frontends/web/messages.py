"""Reading requests and writing replies. msgspec checks each request against a struct."""

import json
from collections.abc import Collection, Mapping, Sized
from typing import Annotated, Any, TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.limits import (
    MAX_BODY_BYTES,
    MAX_CLOCK_SECONDS,
    MAX_PLIES,
    MAX_SECONDS,
)

Json = dict[str, Any]
Kind = TypeVar("Kind")
Moves = Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_PLIES)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=MAX_SECONDS)]
ClockSeconds = Annotated[float, msgspec.Meta(ge=0, le=MAX_CLOCK_SECONDS)]

_LONGEST_MESSAGE = 300


class Refusal(DeepPurpleError):
    """A request that the server will not serve."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def from_body(body: bytes, kind: type[Kind]) -> Kind:
    """Decode a JSON body as the struct `kind`, or refuse it, naming the field at fault."""
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError as error:
        raise Refusal(str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Refusal("the body is not valid JSON") from None


def from_query(query: Mapping[str, str], kind: type[Kind]) -> Kind:
    """Convert a query string to the struct `kind`. An empty parameter counts as absent."""
    given = {name: value for name, value in query.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(str(error)) from None


def one_of(name: str, value: str | None, options: Collection[str]) -> str:
    """Check a field against options that are known only at run time. None takes the first."""
    chosen = next(iter(options), "") if value is None else value
    if chosen not in options:
        raise Refusal(f"{name} must be one of: {', '.join(options) or '(there is none)'}")
    return chosen


def check_since(since: int, moves: Sized) -> None:
    """`since` is how many of the game's positions the client has already."""
    if not 0 <= since <= len(moves):
        raise Refusal("since must be between 0 and the number of moves")


async def read_body(request: Request, max_bytes: int = MAX_BODY_BYTES) -> bytes:
    too_large = Refusal(f"a request may be at most {max_bytes >> 20} MB", 413)
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > max_bytes:
                raise too_large
    except ClientDisconnect:
        raise Refusal("the request broke off") from None
    return bytes(body)


async def until_gone(receive: Receive) -> None:
    """Return when the client leaves."""
    while (await receive())["type"] != "http.disconnect":
        pass


def encoded(content: Json) -> bytes:
    """Return one line of ASCII. UTF-8 would fail on a lone surrogate in the name of a file."""
    return json.dumps(content, separators=(",", ":")).encode() + b"\n"


def reply(content: Json, status: int = 200) -> Response:
    return Response(encoded(content), status, media_type="application/json")


def refusal(message: object, status: int) -> Response:
    response = reply({"error": str(message)[:_LONGEST_MESSAGE]}, status)
    if status == 503:
        response.headers["Retry-After"] = "5"
    return response
