"""Bringing accounts' games into the coach's store."""

from collections.abc import Callable, Iterator, Sequence

import chess.pgn

from deeppurple.coach.accounts.chesscom import ChesscomFeed
from deeppurple.coach.accounts.feed import AccountError, Feed, Span
from deeppurple.coach.accounts.lichess import LichessFeed
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.importing import Imported, import_games
from deeppurple.coach.store.players import Person, common_name, name_counts

FIRST_GAMES = 20  # The first report is of these, so that it does not wait for years of games.


def feeds_for(lichess: Sequence[str], chesscom: Sequence[str]) -> list[Feed]:
    return [*map(LichessFeed, lichess), *map(ChesscomFeed, chesscom)]


def accounts_of(store: Store, person: Person) -> list[dict[str, str]]:
    """Return the `site` and `name` of each of their accounts that has been fetched."""
    query = (
        "SELECT site, name FROM accounts WHERE name IN (SELECT value FROM json_each(:spellings))"
    )
    return list(map(dict, store.rows(query, person.values)))


class AccountSync:
    """Fetches one person's accounts. `progress` is told how many new games each has given."""

    def __init__(
        self, store: Store, feeds: Sequence[Feed], progress: Callable[[Feed, int], None]
    ) -> None:
        self._store, self._feeds, self.progress = store, feeds, progress
        self.imported = {feed: Imported() for feed in feeds}

    def fetch_latest(self, most: int = FIRST_GAMES) -> list[str]:
        """Fetch what is new; or, of an account that was never fetched, its latest few games.

        Return the names under which the accounts play.
        """
        query = "SELECT oldest, newest FROM accounts WHERE site = ? AND name = ?"
        for feed in self._feeds:
            for row in self._store.rows(query, [feed.site, feed.name]):
                feed.span = Span(*row)
            self._save(feed, feed.newer() if feed.span else feed.older(most))
            if not feed.span:  # The latest few were all of variants.
                self._save(feed, feed.older())
        names = [name for feed in self._feeds if (name := self._name_in_games(feed))]
        if self._feeds and not names:
            accounts = " or ".join(map(str, self._feeds))
            raise AccountError(f"there are no finished games of standard chess by {accounts}")
        return names

    def fetch_older(self, most: int | None = None, since: int = 0) -> None:
        """Fetch the games before those that are stored, until each account has `most` in all.

        `since` is the time to go back to, in seconds since 1970.
        """
        query = """
            SELECT count(*) FROM sides JOIN games ON id = game
            WHERE name = ? COLLATE NOCASE AND scale = ?
        """
        for feed in self._feeds:
            (stored,) = self._store.row(query, [feed.name, feed.site])
            if most is None or stored < most:
                self._save(feed, feed.older(most and most - stored, since))

    def _save(self, feed: Feed, batches: Iterator[list[chess.pgn.Game]]) -> None:
        imported = self.imported[feed]
        self.progress(feed, imported.added)
        try:
            for batch in batches:
                import_games(self._store, iter(batch), imported)
                if feed.span:
                    with self._store.open() as connection:
                        row = feed.site, feed.name, *feed.span
                        connection.execute("REPLACE INTO accounts VALUES (?, ?, ?, ?)", row)
                self.progress(feed, imported.added)
        except AccountError as error:
            kept = f"; the {imported.added:,} new games that came before that are kept"
            raise AccountError(f"{error}{kept if imported.added else ''}") from None

    def _name_in_games(self, feed: Feed) -> str | None:
        """Chess.com forwards the old name of a renamed account, whose games have the new one."""
        names = (name for name in name_counts(self._store) if name.lower() == feed.name.lower())
        return next(names, None) or common_name(self.imported[feed].names)
