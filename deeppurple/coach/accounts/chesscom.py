"""Chess.com's archives of a user's games: a JSON list for each month, by when each game ended."""

import re
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TypeVar

import httpx
import msgspec

from deeppurple.coach.accounts.feed import DAY, AccountError, Feed, Games, Span
from deeppurple.coach.store.tags import CHESSCOM

_MAX_REPLY_BYTES = 256 << 20  # A month of 60,000 games.
_MONTH = re.compile(r"/(2\d{3})/(0[1-9]|1[0-2])/?$")

Reply = TypeVar("Reply")


class _PlayerProfile(msgspec.Struct):
    status: str = ""


class _ArchiveList(msgspec.Struct):
    archives: list[str]


class _ArchivedGame(msgspec.Struct):
    pgn: str | None = None
    rules: str = "chess"
    end_time: int = 0


class _MonthArchive(msgspec.Struct):
    games: list[_ArchivedGame]


class ChesscomFeed(Feed):
    site, title = CHESSCOM, "Chess.com"
    url_variable, default_url = "DEEPPURPLE_CHESSCOM_URL", "https://api.chess.com"
    is_ordered_by_end, busy_seconds = True, 10

    def _newer(self) -> Games:
        newest = self.span.newest if self.span else 0
        for month in self._months:
            if month.newest >= newest:
                # A file's tags may be in another time zone, so the last day is read again.
                archive = [game for game in self._archive(month) if game.end_time >= newest - DAY]
                yield from self._games(archive)

    def _older(self, most: int | None, since: int) -> Games:
        count = 0
        for month in reversed(self._months):
            if month.newest < since or count == most:
                return
            if self.span and month.oldest >= self.span.oldest:
                continue
            oldest = self.span.oldest if self.span else month.newest
            archive = [game for game in self._archive(month) if game.end_time <= oldest]
            for game in self._games(archive[::-1]):
                if count == most:
                    return
                count += 1
                yield game
            self.cover(month.oldest)

    def _games(self, archive: list[_ArchivedGame]) -> Games:
        for record in archive:
            if record.rules != "chess" or not record.pgn:
                self.left_out += 1
            elif game := self._game_in(record.pgn.encode()):
                yield game
                self.cover(record.end_time)

    @cached_property
    def _months(self) -> list[Span]:
        """Only the dates are taken from the list, so that no request goes to another host."""
        listed = self._json("/games/archives", _ArchiveList)
        dates = [
            found for url in (listed.archives if listed else []) if (found := _MONTH.search(url))
        ]
        if dates:
            return sorted({_month(int(found[1]), int(found[2])) for found in dates})
        profile = self._json("", _PlayerProfile)
        if profile and profile.status.startswith("closed"):
            raise AccountError(f"the Chess.com account {self.name!r} has been closed")
        if not listed:
            raise AccountError(
                f"Chess.com has no account named {self.name!r}, or it has been closed"
            )
        return []

    def _archive(self, month: Span) -> list[_ArchivedGame]:
        """Return a month's games in the order in which they ended."""
        name = f"{datetime.fromtimestamp(month.oldest, UTC):%Y/%m}"
        if (archive := self._json(f"/games/{name}", _MonthArchive)) is None:
            self.tell(f"Chess.com lists games of {self.name} for {name}, but does not give them.")
            return []
        for game in archive.games:
            game.end_time = min(max(game.end_time, month.oldest), month.newest)
        return sorted(archive.games, key=lambda game: game.end_time)

    def _json(self, path: str, kind: type[Reply]) -> Reply | None:
        """Return None if there is no such page."""
        body = bytearray()
        with self._get(f"/pub/player/{self.name.lower()}{path}", "application/json") as reply:
            if reply.status_code != httpx.codes.OK:
                return None
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise AccountError(f"Chess.com's answer is over {_MAX_REPLY_BYTES >> 20} MB")
        try:
            return msgspec.json.decode(body, type=kind)
        except (ValueError, msgspec.DecodeError, RecursionError) as cause:
            raise AccountError(f"Chess.com's answer cannot be read: {cause}") from None


def _month(year: int, month: int) -> Span:
    first = datetime(year, month, 1, tzinfo=UTC)
    following = (first + timedelta(days=31)).replace(day=1)
    return Span(int(first.timestamp()), int(following.timestamp()) - 1)
