"""Adding accounts' games to a PGN file.

The file is its own record of what has been fetched. Games are added oldest first, each with a tag
that names the account, so the account is complete up to the last game with that tag. A game
without it proves nothing, as it may have come with an opponent's games or from a partial export.
"""

import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import chess
import chess.pgn
from xopen import xopen

from deeppurple.coach.accounts.feed import AccountError, Feed
from deeppurple.coach.store.tags import Tags, are_one_game, fingerprint_of
from deeppurple.corpus.pgn.games import Entry, each_entry
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.errors import DataError
from deeppurple.files import atomic

_ACCOUNT_TAG = "FetchedFor"
_SAVE_SECONDS = 5


class GameFile:
    """A PGN file that only grows, and is whole at every moment."""

    def __init__(self, path: Path, feeds: Sequence[Feed], overwrite: bool = False) -> None:
        """Read the file's games, and set the span of each feed by them."""
        self.path, self.games, self._feeds = path, 0, feeds
        self.added = dict.fromkeys(feeds, 0)
        self._known = defaultdict[str, list[Tags]](list)  # By fingerprint.
        self._unsaved: list[str] = []
        self._extends = not overwrite and path.exists() and path.stat().st_size > 0
        if path.suffix.lower() == ".zip":
            raise DataError(f"{path}: games cannot be added to a zip file; name a .pgn file")
        if self._extends:
            self._read()

    def download(self, progress: Callable[[Feed, int], None]) -> None:
        """Add the games that the file lacks. Those that came before a failure are kept."""
        next_save = time.monotonic() + _SAVE_SECONDS
        try:
            for feed in self._feeds:
                progress(feed, 0)
                for batch in feed.newer():
                    for game in batch:
                        if self._is_new(game.board(), game.mainline_moves(), game.headers):
                            game.headers[_ACCOUNT_TAG] = _account(feed)
                            self._unsaved.append(pgn_text(game) + "\n\n")
                            self.added[feed] += 1
                    progress(feed, self.added[feed])
                    if (now := time.monotonic()) >= next_save:
                        self._save()
                        # Saving copies the file, so a large one is saved less often.
                        next_save = now + max(_SAVE_SECONDS, 20 * (time.monotonic() - now))
        except AccountError as error:
            added = sum(self.added.values())
            kept = f"; the {added:,} new games that came before that are in {self.path}"
            raise AccountError(f"{error}{kept if added else ''}") from None
        finally:
            self._save()

    def _read(self) -> None:
        advice = "choose another file, or add --overwrite to replace it"
        feeds = {_account(feed): feed for feed in self._feeds}
        for entry in each_entry(self.path):
            if isinstance(entry, Entry):
                self._is_new(entry.board(), entry.moves(), entry.tags)
                if feed := feeds.get(entry.tags.get(_ACCOUNT_TAG, "")):
                    feed.cover(0)
                    feed.cover_game(entry.tags)
        if not self.games:
            raise DataError(f"{self.path}: holds something other than games; {advice}")
        try:
            with xopen(self.path, encoding="utf-8", threads=0) as file:
                is_pgn = sum(line.lstrip("\ufeff").startswith("[") for line in file) > 0
        except UnicodeError:
            is_pgn = False
        if not is_pgn:
            raise DataError(f"{self.path}: games can be added only to PGN in UTF-8; {advice}")

    def _is_new(self, start: chess.Board, moves: Iterable[chess.Move], tags: Tags) -> bool:
        """Return whether the file lacks this game, and count it as there from now on."""
        twins = self._known[fingerprint_of(start, moves, tags)]
        if any(are_one_game(tags, twin) for twin in twins):
            return False
        twins.append(dict(tags))
        self.games += 1
        return True

    def _save(self) -> None:
        """A compressed file gains a second stream, which every reader takes as its continuation."""
        if not self._unsaved:
            return
        with atomic(self.path) as scratch:
            if self._extends:
                shutil.copy(self.path, scratch)
            with xopen(scratch, "ab", threads=0) as file:
                file.write(("\n" * self._extends + "".join(self._unsaved)).encode())
        self._unsaved, self._extends = [], True


def _account(feed: Feed) -> str:
    return f"{feed.site}/{feed.name.lower()}"
