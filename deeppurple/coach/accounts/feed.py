"""One account's games as they arrive, and the manners that both services ask of a client."""

import logging
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from typing import ClassVar, NamedTuple

import chess.pgn
import httpx

from deeppurple import __version__
from deeppurple.coach.store.importing import MAX_PLIES
from deeppurple.coach.store.tags import Tags, time_played
from deeppurple.corpus.pgn.games import Entry, each_entry
from deeppurple.errors import DataError
from deeppurple.text import printable

DAY = 86_400
TIMEOUT_SECONDS = 30.0
RETRY_SECONDS = 2.0
CONTACT_VARIABLE = "DEEPPURPLE_CONTACT"
_ATTEMPTS = 3
_LONGEST_WAIT = 300
_GAMES_A_BATCH = 20
_USERNAME = re.compile(r"[A-Za-z0-9_-]{1,50}")

Games = Generator[chess.pgn.Game, None, None]


class Span(NamedTuple):
    """A stretch of time whose games have all been fetched, in seconds since 1970."""

    oldest: int
    newest: int


class AccountError(DataError):
    """An account's games cannot be fetched."""


class PassingError(AccountError):
    """A failure that is worth another try after `seconds`."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Feed(ABC):
    """Fetches an account's games, one request at a time.

    Games arrive in order outwards from `span`, which grows with them. So whoever saves each batch
    and then the span may stop at any moment, and a later feed goes on from there without a gap.
    """

    site: ClassVar[str]
    title: ClassVar[str]
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    is_ordered_by_end: ClassVar[bool]  # Whether a game's time is when it ended, or when it began.
    busy_seconds: ClassVar[float]  # How long to wait after status 429, unless the reply says.

    def __init__(self, name: str) -> None:
        """`name` may also be the address of the account's page."""
        self.name = name.strip().rstrip("/").rpartition("/")[2].removeprefix("@")
        if not _USERNAME.fullmatch(self.name):
            raise AccountError(
                f"{name[:60]!r} is not a {self.title} user name, "
                "which has only letters, digits, hyphens and underscores"
            )
        self.span: Span | None = None
        self.left_out = 0  # Games of variants, and games without moves or a result.
        self.stop = threading.Event()  # Once it is set, the feed raises CancelledError.
        self.tell: Callable[[str], None] = logging.getLogger(__name__).warning

    def __str__(self) -> str:
        return f"{self.name} on {self.title}"

    def newer(self) -> Iterator[list[chess.pgn.Game]]:
        """Yield batches of the games after the span, or of all if there is none, oldest first.

        Some games that were fetched before come again.
        """
        return self._batches(lambda _: self._newer())

    def older(self, most: int | None = None, since: int = 0) -> Iterator[list[chess.pgn.Game]]:
        """Yield batches of at `most` so many games before the span, newest first."""
        return self._batches(lambda done: self._older(most and max(most - done, 1), since))

    @abstractmethod
    def _newer(self) -> Games: ...

    @abstractmethod
    def _older(self, most: int | None, since: int) -> Games: ...

    def cover(self, time: int) -> None:
        """Widen the span to take in this time."""
        oldest, newest = self.span or (time, time)
        self.span = Span(min(oldest, time), max(newest, time))

    def cover_game(self, tags: Tags) -> None:
        """Widen the span to take in a game, if its tags say when it was played."""
        with suppress(ValueError):
            time = time_played(tags, ended=self.is_ordered_by_end) + "Z"
            self.cover(int(datetime.strptime(time, "%Y.%m.%d.%H.%M.%S%z").timestamp()))

    def _batches(self, fetch: Callable[[int], Games]) -> Iterator[list[chess.pgn.Game]]:
        """After a passing failure, go on from the last game. `fetch` is told how many came."""
        done = failures = 0
        while True:
            batch, span_before, failure = [], self.span, None
            try:
                with closing(fetch(done)) as games:
                    for game in games:
                        batch.append(game)
                        done += 1
                        if len(batch) == _GAMES_A_BATCH:
                            yield batch
                            batch = []
            except (AccountError, CancelledError) as error:
                failure = error
            yield batch
            if failure is None:
                return
            failures = 1 if self.span != span_before else failures + 1
            if not isinstance(failure, PassingError) or failures == _ATTEMPTS:
                raise failure
            self.tell(f"{failure}. Trying again in {failure.seconds:.0f} s.")
            self.stop.wait(failure.seconds)

    def _game_in(self, pgn: bytes) -> chess.pgn.Game | None:
        self._heed_stop()
        entry = next(each_entry(pgn, self.title), None)
        if isinstance(entry, Entry) and 0 < entry.plies <= MAX_PLIES:
            return entry.game(annotated=True)
        self.left_out += 1
        return None

    def _heed_stop(self) -> None:
        if self.stop.is_set():
            raise CancelledError

    @contextmanager
    def _get(self, path: str, accept: str, **query: str | int) -> Iterator[httpx.Response]:
        """Yield a reply of status 200, 404 or 410, and close it afterwards.

        Lichess counts a stream that is left open against the address for up to an hour.
        """
        self._heed_stop()
        chosen = os.environ.get(self.url_variable)
        try:
            with httpx.stream(
                "GET",
                (chosen or self.default_url).rstrip("/") + path,
                params=query or None,
                headers={"User-Agent": _user_agent(), "Accept": accept},
                timeout=TIMEOUT_SECONDS,
                follow_redirects=True,
                trust_env=not chosen,  # The user's proxy is for the internet.
            ) as reply:
                self._check_status(reply)
                yield reply
        except httpx.TimeoutException:
            raise AccountError(f"{self.title} did not answer for {TIMEOUT_SECONDS:g} s") from None
        except (httpx.ReadError, httpx.RemoteProtocolError, httpx.DecodingError):
            raise self._broken_off() from None
        except (httpx.HTTPError, httpx.InvalidURL) as cause:
            raise AccountError(f"cannot reach {chosen or self.title}: {cause}") from None

    def _broken_off(self) -> PassingError:
        return PassingError(f"{self.title}'s answer broke off", RETRY_SECONDS)

    def _check_status(self, reply: httpx.Response) -> None:
        status = reply.status_code
        if status == httpx.codes.TOO_MANY_REQUESTS:
            asked = reply.headers.get("Retry-After", "")
            seconds = float(asked) if asked.isdecimal() else self.busy_seconds
            message = f"{self.title} has had too many requests (status 429)"
            if seconds > _LONGEST_WAIT:
                raise AccountError(f"{message}; try again in {seconds / 60:.0f} minutes")
            raise PassingError(message, seconds)
        if reply.is_server_error:
            raise PassingError(f"{self.title} is not working (status {status})", RETRY_SECONDS)
        if status not in (httpx.codes.OK, httpx.codes.NOT_FOUND, httpx.codes.GONE):
            raise AccountError(
                f"{self.title} refused to give {self.name}'s games (status {status})"
            )


def _user_agent() -> str:
    """Lichess refuses the names of HTTP libraries, and Chess.com likes to have a contact."""
    contact = printable(os.environ.get(CONTACT_VARIABLE, "")).encode("ascii", "ignore").decode()
    return f"DeepPurple/{__version__} (chess coach{f'; contact: {contact}' if contact else ''})"
