"""The job that fetches and reviews a player's games in the background."""

import logging
import threading
from concurrent.futures import CancelledError
from contextlib import closing

import msgspec
from starlette.routing import Route

from deeppurple.coach.accounts.feed import Feed
from deeppurple.coach.accounts.sync import FIRST_GAMES, AccountSync, feeds_for
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.profiles import OWN_BOARD, is_claimed, join_names, person_named
from deeppurple.coach.store.reviews import discard_damaged, review_games, unreviewed
from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.coach.requests import get, post
from deeppurple.frontends.web.messages import Json, Refusal
from deeppurple.frontends.web.searches import Searches
from deeppurple.places import usable_cores

_MOST_WORKERS = 8  # Each holds its own copy of the nets.
_OPPONENTS_GAMES = 1000  # The latest of each account. Lichess takes 50 s to give so many.


class _JobRequest(msgspec.Struct):
    """Every name that is given belongs to one person."""

    player: str = ""
    lichess: str = ""
    chesscom: str = ""
    own_board: bool = False  # Whether the games that are played on our board are theirs too.
    review: bool = True  # An opponent's games are only fetched.


def routes(searches: Searches) -> list[Route]:
    job = _CoachJob()
    searches.at_close(job.cancel)
    return [
        get("job", lambda _: job.status),
        post("job", job.start, _JobRequest),
        post("job/cancel", lambda _: job.cancel()),
    ]


def _status(state: str, player: str | None = None, review: bool = True) -> Json:
    """`reports` counts the times that there has been more to show, so that the page redraws."""
    counts = dict.fromkeys(("done", "total", "reports"), 0)
    texts = dict.fromkeys(("fetched", "fetching", "waiting", "error"))
    return {"state": state, "player": player, "review": review, **counts, **texts}


class _CoachJob:
    """Runs one job at a time. It outlives the request that starts it, and the page too."""

    def __init__(self) -> None:
        self.status = _status("idle")
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, request: _JobRequest) -> Json:
        feeds = feeds_for(request.lichess.split(), request.chesscom.split())
        if not (request.player or feeds):
            raise Refusal("player, lichess or chesscom must be a name")
        store = Store()
        player = person_named(store, request.player) if request.player else None
        with self._lock:
            if self.status["state"] == "running":
                if feeds or not player or self.status["player"] != player.name:
                    raise Refusal("other games are being fetched or reviewed", 409)
                return self.status
            discard_damaged(store)
            self.status = _status("running", player.name if player else None, request.review)
            if feeds:
                self.status |= {"fetching": str(feeds[0]), "fetched": 0}
            elif player:
                self.status["total"] = len(unreviewed(store, player))
            self._stop.clear()
            self._thread = threading.Thread(target=self._run, args=(store, feeds, request))
            self._thread.start()
            return self.status

    def cancel(self) -> Json:
        self._stop.set()
        if self._thread:
            self._thread.join()
        return self.status

    def _run(self, store: Store, feeds: list[Feed], request: _JobRequest) -> None:
        ending = {"state": "failed", "error": "the server's log says why"}
        try:
            if feeds:
                self._fetch(store, feeds, request)
            if request.review:
                self._review(store)
            ending = {"state": "done"}
        except CancelledError:
            ending = {"state": "cancelled"}
        except DeepPurpleError as error:
            ending["error"] = str(error)
        except Exception:
            logging.getLogger(__name__).exception("The job of %r failed.", self.status["player"])
        self.status |= ending | {"fetching": None}

    def _fetch(self, store: Store, feeds: list[Feed], request: _JobRequest) -> None:
        """The latest games are fetched and reviewed first, and the older ones after that."""

        def progress(feed: Feed, _: int) -> None:
            fetched = sum(imported.added for imported in sync.imported.values())
            self.status |= {"fetching": str(feed), "fetched": fetched, "waiting": None}

        for feed in feeds:
            feed.stop, feed.tell = self._stop, lambda text: self.status.update(waiting=text)
        sync = AccountSync(store, feeds, progress)
        names = [*filter(None, [self.status["player"]]), *sync.fetch_latest()]
        names += [OWN_BOARD] * (request.own_board and not is_claimed(store, OWN_BOARD))
        self.status["player"] = join_names(store, names).name
        if request.review:
            self._review(store, FIRST_GAMES)
        self.status["reports"] += 1
        sync.fetch_older(None if request.review else _OPPONENTS_GAMES)

    def _review(self, store: Store, most: int | None = None) -> None:
        player = person_named(store, self.status["player"])
        games = unreviewed(store, player)[:most]
        self.status |= {"fetching": None, "total": self.status["done"] + len(games)}
        with closing(review_games(store, games, min(usable_cores(), _MOST_WORKERS))) as saved:
            for _ in saved:
                self.status["done"] += 1
                if self.status["done"] == FIRST_GAMES and not most:
                    self.status["reports"] += 1
                if self._stop.is_set() and self.status["done"] < self.status["total"]:
                    raise CancelledError
