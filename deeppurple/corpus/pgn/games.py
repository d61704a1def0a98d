"""PGN as python-chess games, by the same reader that makes shards."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import chess
import chess.pgn
import numpy as np

from deeppurple.corpus.games import RESULT_TEXTS, offsets_of
from deeppurple.corpus.io.archives import Text, find_archives, stream_texts, texts
from deeppurple.corpus.limits import MAX_SKIPPED_IN_A_ROW
from deeppurple.corpus.pgn.pages import Page, Skipped, cause_of, pages
from deeppurple.corpus.pgn.pieces import Piece, pieces
from deeppurple.corpus.pgn.scanner.faults import NULL_MOVE
from deeppurple.corpus.pgn.scanner.variations import (
    CLOSE,
    COMMENT,
    FAULT,
    MOVE,
    NAG,
    OPEN,
    UNPLAYABLE,
    events_of,
)
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.errors import DataError
from deeppurple.games.chess.boards import move_from_action
from deeppurple.games.chess.notation.characters import as_array

__all__ = ["Entry", "Skipped", "each_entry", "each_game"]

Source = bytes | str | Path

_GLYPHS = {
    **{"!": 1, "?": 2, "!!": 3, "‼": 3, "??": 4, "⁇": 4, "!?": 5, "⁉": 5, "?!": 6, "⁈": 6, "□": 7},
    **{"=": 10, "∞": 13, "+=": 14, "+/=": 14, "⩲": 14, "=+": 15, "=/+": 15, "⩱": 15},
    **{"+/-": 16, "±": 16, "-/+": 17, "∓": 17, "+-": 18, "-+": 19, "N": 146},
}
_GLYPH = re.compile("|".join(map(re.escape, sorted(_GLYPHS, key=len, reverse=True))))
_THE_MOVE = re.compile(r".*[1-8Oo0]|[a-h][x:-]?[a-h]")
_THE_PROMOTION = re.compile(r"[=/(]?\w")
_COMMAND = re.compile(r"\[%[^\[\]]*\]")


@dataclass(frozen=True)
class Entry:
    """A good game that has been checked, but costs nothing more until it is asked for."""

    _page: Page
    _index: int
    _first_ply: int
    plies: int  # This counts the main line only.

    @cached_property
    def tags(self) -> dict[str, str]:
        """The usual tags have their usual case, and `Result` agrees with the moves and board."""
        result = RESULT_TEXTS[self._page.scan.records[self._index]["result"]]
        return self._page.tags(self._index) | {"Result": result}

    def board(self) -> chess.Board:
        """Return the first position."""
        return chess.Board(fen_of(self._page.scan.starts[self._index]))

    def moves(self) -> Iterator[chess.Move]:
        """Yield the moves of the main line."""
        return map(move_from_action, self._page.scan.moves[self._first_ply :][: self.plies])

    def game(self, annotated: bool = False, max_plies: int | None = None) -> chess.pgn.Game:
        """Return the main line, and if `annotated` its variations, comments, clocks and glyphs.

        The game's `errors` name each place where moves could not be kept as moves. A line is kept
        as a comment from its first bad move on. Variations past `max_plies` in all are left out.
        """
        if max_plies and self.plies > max_plies:
            raise DataError(f"the game has more than {max_plies:,} plies")
        game = chess.pgn.Game()
        game.headers.update(self.tags)
        game.setup(self.board())
        if not annotated:
            game.add_line(self.moves())
            return game
        text, scan = self._page.text, self._page.scan
        events = events_of(as_array(text), scan.records[self._index], scan.starts[self._index])
        if max_plies and (excess := int((events["kind"] == MOVE).sum()) - max_plies) > 0:
            events = _without_last_variations(events, excess)
            cause = f"the game has more than {max_plies:,} plies with its variations"
            loss = f"the last {excess:,} moves of variations are left out"
            game.errors.append(DataError(f"{cause}; {loss}"))
        _GameBuilder(game).add_all(text, events)
        return game


def _without_last_variations(events: np.ndarray, moves: int) -> np.ndarray:
    """Drop the last `moves` moves that are in variations, with their comments and glyphs."""
    kinds = events["kind"]
    inside = (np.cumsum(kinds == OPEN) > np.cumsum(kinds == CLOSE)) & ~np.isin(kinds, (OPEN, CLOSE))
    inside[: np.flatnonzero(inside & (kinds == MOVE))[-moves]] = False
    return events[~inside]


@dataclass
class _OpenLine:
    """The main line or a variation, as far as it has been read."""

    node: chess.pgn.GameNode  # This is its last move.
    fork: chess.pgn.GameNode  # A variation that opens now starts here.
    intro: list[str] | None = None  # These are a variation's comments before its first move.
    bad_move: tuple[int, bytes, int] | None = None  # This is a fault, its word and its ply.


class _GameBuilder:
    """Builds a python-chess tree from the events of a movetext."""

    def __init__(self, game: chess.pgn.Game) -> None:
        self._game, self._lines = game, [_OpenLine(game, game)]
        self._comments = defaultdict[chess.pgn.GameNode, list[str]](list)

    def add_all(self, text: bytes, events: np.ndarray) -> None:
        for kind, value, start, stop, ply in events.tolist():
            self._add(kind, value, text[start:stop], ply)
        for node, parts in self._comments.items():
            node.add_line([], comment=_joined(parts))  # Every python-chess has this way in.

    def _add(self, kind: int, value: int, token: bytes, ply: int) -> None:
        line = self._lines[-1]
        if kind == MOVE:
            move, intro = move_from_action(value), _joined(line.intro)
            line.fork, line.intro = line.node, None
            line.node = line.node.add_variation(move, starting_comment=intro)
            line.node.nags.update(_glyphs(token, move))
        elif kind == COMMENT:
            self._comment(token[1 : len(token) - token.startswith(b"{")].decode())
        elif kind == OPEN:
            self._lines.append(_OpenLine(line.fork, line.fork, intro=[]))
        elif kind == CLOSE:
            self._lines.pop()
            self._comment(_joined(line.intro))
        elif kind == FAULT:
            line.fork, line.bad_move = line.node, (value, token, ply)
            if value != NULL_MOVE:  # A null move that only carries variations loses nothing.
                self._keep_as_comment(value, token, ply)
        elif kind == UNPLAYABLE:
            if not line.bad_move or line.bad_move[0] == NULL_MOVE:
                self._keep_as_comment(*line.bad_move or (value, b"", ply))
            text = _COMMAND.sub("", token.decode())  # Its clocks belong to other moves.
            self._comment(text.replace("{", "(").replace("}", ")"))
        elif line.intro is None and not line.bad_move:
            line.node.nags.update([value] if kind == NAG else _glyphs(token))

    def _comment(self, text: str) -> None:
        line = self._lines[-1]
        (self._comments[line.node] if line.intro is None else line.intro).append(text)

    def _keep_as_comment(self, fault: int, word: bytes, ply: int) -> None:
        move = f"{ply // 2}{'...' if ply % 2 else '.'} {word.decode()}" if word else ""
        self._comment(f"Not playable: {move}")
        cause = f"{cause_of(fault, word)} at move {ply // 2}"
        self._game.errors.append(DataError(f"{cause}; the line from there on is kept as a comment"))


def _joined(comments: list[str] | None) -> str:
    return " ".join(" ".join(comments or ()).split())


def _glyphs(word: bytes, move: chess.Move | None = None) -> list[int]:
    marks = _THE_MOVE.sub("", word.decode(errors="replace"), 1)
    if move and move.promotion:
        marks = _THE_PROMOTION.sub("", marks, 1)
    return [_GLYPHS[glyph] for glyph in _GLYPH.findall(marks)]


def each_entry(
    source: Source, name: str = "PGN", partial: bool = False, max_bytes: int | None = None
) -> Iterator[Entry | Skipped]:
    """Yield every game of a file, of "-" for a pipe, or of the bytes of a file called `name`.

    With `partial`, a game needs no result, one from a FEN needs no moves, and a null move ends
    the main line. `max_bytes` bounds the size of the text once it is unpacked.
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
    """Yield each game with its tags and main line only."""
    for entry in each_entry(source, name):
        yield entry if isinstance(entry, Skipped) else entry.game()
