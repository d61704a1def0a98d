"""Turning a plain function into a route. The function runs in a thread, so it blocks no other."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp

from deeppurple.frontends.web.limits import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from deeppurple.frontends.web.messages import Json, Kind, from_body, read_body, reply, until_gone


def get(path: str, answer: Callable[[], Json]) -> Route:
    return Route(path, lambda _: reply(answer()))


def post(
    path: str,
    answer: Callable[[Kind], Any],
    kind: type[Kind],
    respond: Callable[[Any], ASGIApp] = reply,
    max_bytes: int = MAX_BODY_BYTES,
    run: Callable[[Callable[[], ASGIApp]], Awaitable[ASGIApp]] = run_in_threadpool,
) -> Route:
    """`answer` is given the JSON body as the struct `kind`. `run` finds it a thread."""

    async def endpoint(request: Request) -> ASGIApp:
        body = await read_body(request, max_bytes)
        return await run(lambda: respond(answer(from_body(body, kind))))

    return Route(path, endpoint, methods=["POST"])


def upload(path: str, answer: Callable[[Mapping[str, str], bytes], Json]) -> Route:
    """Make a route whose body is a file. Its other fields come in the query string."""
    return long_upload(path, lambda query, body, _: answer(query, body))


def long_upload(
    path: str, answer: Callable[[Mapping[str, str], bytes, threading.Event], Json]
) -> Route:
    """Make an upload that can be stopped. Its event is set when the client or the server leaves."""

    async def endpoint(request: Request) -> ASGIApp:
        body, stop = await read_body(request, MAX_UPLOAD_BYTES), threading.Event()
        listener = asyncio.create_task(until_gone(request.receive))
        listener.add_done_callback(lambda _: stop.set())
        try:
            return await run_in_threadpool(lambda: reply(answer(request.query_params, body, stop)))
        finally:
            listener.cancel()

    return Route(path, endpoint, methods=["POST"])
