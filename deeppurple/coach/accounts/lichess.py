"""Lichess's export of a user's games: one stream of PGN, filtered by when each game began."""

import re
from collections.abc import Iterator

import httpx

from deeppurple.coach.accounts.feed import DAY, AccountError, Feed, Games
from deeppurple.coach.store.tags import LICHESS

_EARLIEST_MILLISECOND = 1_356_998_400_070  # Lichess refuses a time before this.
# A game is listed only once it has ended, so each fetch looks back as far as a game can last.
_LONGEST_LIVE_GAME, _LONGEST_DAILY_GAME = 2 * DAY, 365 * DAY
_MAX_GAME_BYTES = 1 << 20
_RESULT = rb"(?:1-0|0-1|1/2-1/2|\*)"
_BETWEEN_GAMES = re.compile(_RESULT + rb'\s*\n(?=\[\w+ ")')
_WHOLE_GAME = re.compile(rb"\s" + _RESULT + rb"\s*\Z")


class LichessFeed(Feed):
    site, title = LICHESS, "Lichess"
    url_variable, default_url = "DEEPPURPLE_LICHESS_URL", "https://lichess.org"
    is_ordered_by_end, busy_seconds = False, 60

    def _newer(self) -> Games:
        if self.span is None:
            yield from self._games(sort="dateAsc")
            return
        oldest, newest = self.span
        live = _milliseconds(max(oldest, newest - _LONGEST_LIVE_GAME))
        daily = _milliseconds(max(oldest, newest - _LONGEST_DAILY_GAME))
        if daily < live:
            yield from self._games(since=daily, until=live, perfType="correspondence")
        yield from self._games(since=live, sort="dateAsc")

    def _older(self, most: int | None, since: int) -> Games:
        if self.span is None:
            query = {"since": _milliseconds(since)} if since else {}
        elif since > self.span.oldest:
            return
        else:  # The tags give whole seconds, so the oldest game comes again.
            query = {"since": _milliseconds(since), "until": _milliseconds(self.span.oldest) + 999}
        yield from self._games(**query | ({"max": most + bool(self.span)} if most else {}))

    def _games(self, **query: str | int) -> Games:
        """No filter of speeds is sent, as it might also leave out games from a set position."""
        path, wanted = f"/api/games/user/{self.name}", {"clocks": "true", "opening": "true"}
        with self._get(path, "application/x-chess-pgn", **wanted, **query) as reply:
            if reply.status_code != httpx.codes.OK:
                raise AccountError(self._why_missing(reply))
            for pgn in self._records(reply):
                if game := self._game_in(pgn):
                    self.cover_game(game.headers)
                    yield game

    def _records(self, reply: httpx.Response) -> Iterator[bytes]:
        """Yield each game's text once it is whole."""
        unread = b""
        for chunk in reply.iter_bytes():
            unread = (unread + chunk).lstrip()
            while found := _BETWEEN_GAMES.search(unread):
                yield unread[: found.end()]
                unread = unread[found.end() :]
            if unread[:1] not in b"[" or len(unread) > _MAX_GAME_BYTES:
                raise AccountError("Lichess's answer is not PGN; does this network need a login?")
            if unread.endswith(b"\n\n") and _WHOLE_GAME.search(unread):
                yield unread
                unread = b""
        if _WHOLE_GAME.search(unread):
            yield unread
        elif unread:
            raise self._broken_off()

    def _why_missing(self, reply: httpx.Response) -> str:
        """An unknown name is answered in JSON, and a client that is turned away in HTML."""
        missing = f"Lichess has no account named {self.name!r}, or it has been closed"
        if "html" in reply.headers.get("Content-Type", ""):
            return f"{missing}; or else Lichess has refused this program"
        return missing


def _milliseconds(seconds: int) -> int:
    return max(1000 * seconds, _EARLIEST_MILLISECOND)
