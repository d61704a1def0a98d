"""PGN as python-chess games, by the same reader that makes shards."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import chess
import chess.pgn

from deeppurple.corpus.bulk import offsets_of
from deeppurple.corpus.games import RESULT_TEXTS
from deeppurple.corpus.io.archives import Text, find_archives, stream_texts, texts
from deeppurple.corpus.limits import MAX_PLIES, MAX_SKIPPED_IN_A_ROW
from deeppurple.corpus.pgn.annotations import add_events
from deeppurple.corpus.pgn.pages import Page, Skipped, pages
from deeppurple.corpus.pgn.pieces import Piece, pieces
from deeppurple.corpus.pgn.scanner.variations import MOVE, events_of
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.errors import DataError
from deeppurple.games.chess.boards import move_from_action
from deeppurple.games.chess.notation.characters import as_array

__all__ = ["Entry", "Skipped", "each_entry", "each_game"]

Source = bytes | str | Path


@dataclass(frozen=True)
class Entry:
    """A good game that has been checked, but costs nothing more until it is asked for."""

    _page: Page
    _index: int
    _first_ply: int
    plies: int  # Of the main line.

    @cached_property
    def tags(self) -> dict[str, str]:
        """The usual ones are in their usual case, and `Result` is the settled one."""
        result = RESULT_TEXTS[self._page.scan.records[self._index]["result"]]
        return self._page.tags(self._index) | {"Result": result}

    def board(self) -> chess.Board:
        """The first position."""
        return chess.Board(fen_of(self._page.scan.starts[self._index]))

    def moves(self) -> Iterator[chess.Move]:
        """The main line."""
        return map(move_from_action, self._page.scan.moves[self._first_ply :][: self.plies])

    def game(self, annotated: bool = False, max_plies: int | None = None) -> chess.pgn.Game:
        """The main line; or if `annotated`, variations, comments, clocks and glyphs as well.

        A variation is cut at a bad move, which `errors` names. `max_plies` counts every line.
        """
        game, most = chess.pgn.Game(), max_plies or MAX_PLIES
        game.headers.update(self.tags)
        game.setup(self.board())
        if not annotated:
            _check_size(self.plies, most)
            game.add_line(self.moves())
            return game
        text, scan = self._page.text, self._page.scan
        events = events_of(as_array(text), scan.records[self._index], scan.starts[self._index])
        _check_size(int((events["kind"] == MOVE).sum()), most)
        add_events(game, text, events)
        return game


def _check_size(plies: int, most: int) -> None:
    if plies > most:
        raise DataError(f"the game and its variations have more than {most:,} plies")


def each_entry(
    source: Source, name: str = "PGN", partial: bool = False, max_bytes: int | None = None
) -> Iterator[Entry | Skipped]:
    """Every game of a file, or of the bytes of one called `name`, in bounded memory.

    With `partial`, a game needs no result, and one from a FEN no moves.
    `max_bytes` bounds the text, once unpacked.
    """
    bad_in_a_row = 0
    for piece in _at_most(max_bytes, pieces(_texts(source, name))):
        for page in pages(piece, partial):
            plies = page.scan.records["plies"]
            for index, first in enumerate(offsets_of(plies)[:-1].tolist()):
                skipped = page.skipped.get(index)
                bad_in_a_row = bad_in_a_row + 1 if skipped else 0
                if bad_in_a_row > MAX_SKIPPED_IN_A_ROW:
                    raise DataError(f"{skipped}, after {MAX_SKIPPED_IN_A_ROW:,} bad games in a row")
                yield skipped or Entry(page, index, first, int(plies[index]))


def _texts(source: Source, name: str) -> Iterator[Text]:
    if isinstance(source, bytes):
        return stream_texts(io.BufferedReader(io.BytesIO(source)), name, name)
    return texts(find_archives([source]))


def _at_most(max_bytes: int | None, stream: Iterator[Piece]) -> Iterator[Piece]:
    size = 0
    for piece in stream:
        if max_bytes and (size := size + piece.stop) > max_bytes:
            raise DataError(f"{piece.file}: holds more than {max_bytes / 2**20:.3g} MB of text")
        yield piece


def each_game(source: Source, name: str = "PGN") -> Iterator[chess.pgn.Game | Skipped]:
    """Tags and main lines."""
    return (one if isinstance(one, Skipped) else one.game() for one in each_entry(source, name))
