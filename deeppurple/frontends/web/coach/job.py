"""The job that reviews a player's games in the background."""

import logging
import threading
from contextlib import closing

from starlette.routing import Route

from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person
from deeppurple.coach.store.reviews import discard_damaged, review_games, unreviewed
from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.coach.requests import PlayerRequest, get, post
from deeppurple.frontends.web.messages import Json, Refusal
from deeppurple.frontends.web.searches import Searches
from deeppurple.places import usable_cores

_MOST_WORKERS = 8  # Each holds its own copy of the nets.


def routes(searches: Searches) -> list[Route]:
    job = _ReviewJob()
    searches.at_close(job.cancel)
    return [
        get("job", lambda _: job.status),
        post("job", job.start, PlayerRequest),
        post("job/cancel", lambda _: job.cancel()),
    ]


class _ReviewJob:
    """One at a time. It outlives the request that starts it, and the page that watches it."""

    def __init__(self) -> None:
        self.status: Json = {"state": "idle", "player": None, "done": 0, "total": 0, "error": None}
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, request: PlayerRequest) -> Json:
        player = request.person()
        with self._lock:
            if self.status["state"] != "running":
                discard_damaged(store := Store())
                games = unreviewed(store, player)
                self.status = {"state": "running", "player": player.name, "error": None}
                self.status |= {"done": 0, "total": len(games)}
                self._stop.clear()
                self._thread = threading.Thread(target=self._run, args=(store, player, games))
                self._thread.start()
            elif self.status["player"] != player.name:
                raise Refusal(f"the games of {self.status['player']!r} are being reviewed", 409)
        return self.status

    def cancel(self) -> Json:
        self._stop.set()
        if self._thread:
            self._thread.join()
        return self.status

    def _run(self, store: Store, player: Person, games: list[int]) -> None:
        try:
            with closing(review_games(store, games, min(usable_cores(), _MOST_WORKERS))) as saved:
                for _ in saved:
                    self.status["done"] += 1
                    if self._stop.is_set():
                        break
            is_cut_short = self._stop.is_set() and self.status["done"] < len(games)
            self.status |= {"state": "cancelled" if is_cut_short else "done"}
        except DeepPurpleError as error:
            self.status |= {"state": "failed", "error": str(error)}
        except Exception:
            logging.getLogger(__name__).exception("The review of %r failed.", player.name)
            self.status |= {"state": "failed", "error": "the server's log says why"}
