"""The queue of searches. A few run at a time, and each reports to its client until it ends."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.limits import QUEUE_LENGTH, SEARCH_SLOTS
from deeppurple.frontends.web.messages import Json, encoded, refusal, until_gone

Report = Callable[[Json], object]
# A job reports as it goes, ends soon after the event is set, and returns its last report.
Job = Callable[[Report, threading.Event], Json]

_STOPPING = "the server is stopping"
_HEADERS = [(b"content-type", b"application/x-ndjson")]


class Searches:
    def __init__(self, slots: int = SEARCH_SLOTS, queue_length: int = QUEUE_LENGTH) -> None:
        self.slots, self.queue_length = slots, queue_length
        self._threads = ThreadPoolExecutor(slots, "search")
        self._brief_thread = ThreadPoolExecutor(1, "brief search")
        self._brief_count = 0  # The brief searches that are running or waiting.
        self._stops: set[threading.Event] = set()  # One for each search, running or waiting.
        self._is_closed = False
        self._closers: list[Callable[[], object]] = []

    def __len__(self) -> int:
        return len(self._stops)

    def response(self, job: Job) -> ASGIApp:
        """Queue the job, and stream its reports as one JSON object a line."""
        return partial(self._respond, job)

    async def briefly(self, work: Callable[[], ASGIApp]) -> ASGIApp:
        """Run a search of a fraction of a second, such as a rated opponent's.

        These take turns on a thread of their own. They never wait for a long analysis, and a
        burst of them needs the memory of only one.
        """
        if self._is_closed or self._brief_count > self.queue_length:
            return self._refusal()
        self._brief_count += 1
        try:
            return await asyncio.wrap_future(self._brief_thread.submit(work))
        finally:
            self._brief_count -= 1

    def at_close(self, stop: Callable[[], object]) -> None:
        """Have `stop` called when the server stops, to end work that outlives its request."""
        self._closers.append(stop)

    def close(self) -> None:
        self._is_closed = True
        for stop in self._stops.copy():
            stop.set()
        for closer in self._closers:
            closer()

    def _refusal(self) -> ASGIApp:
        busy = f"the engine is busy: {self.queue_length} searches are waiting already"
        return refusal(_STOPPING if self._is_closed else busy, 503)

    async def _respond(self, job: Job, scope: Scope, receive: Receive, send: Send) -> None:
        if self._is_closed or len(self) >= self.slots + self.queue_length:
            await self._refusal()(scope, receive, send)
            return
        reports: asyncio.Queue[Json | None] = asyncio.Queue()
        if len(self) >= self.slots:
            reports.put_nowait({"waiting": len(self) - self.slots + 1})
        self._stops.add(stop := threading.Event())
        loop = asyncio.get_running_loop()
        search = self._threads.submit(
            _run, job, lambda report: loop.call_soon_threadsafe(reports.put_nowait, report), stop
        )
        search.add_done_callback(lambda _: self._stops.discard(stop))
        listener = asyncio.create_task(until_gone(receive))
        listener.add_done_callback(lambda _: reports.put_nowait(None))
        try:
            await _stream(reports, send)
        finally:
            stop.set()
            search.cancel()
            listener.cancel()


def _run(job: Job, report: Callable[[Json | None], object], stop: threading.Event) -> None:
    try:
        last = None if stop.is_set() else job(report, stop)
    except DeepPurpleError as error:
        last = {"error": str(error)}
    except Exception:
        logging.getLogger(__name__).exception("A search failed.")
        last = {"error": "the search failed; the server's log says why"}
    report({"error": _STOPPING} if stop.is_set() else last)
    report(None)


async def _stream(reports: asyncio.Queue[Json | None], send: Send) -> None:
    await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
    while (report := await reports.get()) is not None:
        await send({"type": "http.response.body", "body": encoded(report), "more_body": True})
    await send({"type": "http.response.body"})
