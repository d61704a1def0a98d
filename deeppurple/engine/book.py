"""Polyglot opening books, as `deeppurple book` and other programs write them."""

import dataclasses
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Self

import chess
import chess.polyglot
import numpy as np

from deeppurple.engine.analysis import Analysis
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.errors import DataError
from deeppurple.limit import Limit

_KEYS_CHECKED = 256


class Book:
    """The file is mapped, not read, so its size costs nothing."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path).expanduser()
        if not path.is_file():
            raise DataError(f"{path}: no such file")
        try:
            self._reader = chess.polyglot.open_reader(path)
        except OSError as error:
            cause = error.strerror or "not a Polyglot book, or one that is cut short"
            raise DataError(f"{path}: {cause}") from None
        # The format has no signature, but its keys are sorted.
        size = len(self._reader)
        keys = [self._reader[at].key for at in range(0, size, size // _KEYS_CHECKED + 1)]
        if not any(keys) or keys != sorted(keys):
            self.close()
            raise DataError(f"{path}: not a Polyglot book, or an empty one")

    def moves(self, board: chess.Board) -> dict[chess.Move, int]:
        """Return the legal moves that have any weight, heaviest first; none out of book."""
        weights = Counter[chess.Move]()
        for entry in self._reader.find_all(board):
            weights[entry.move] += entry.weight
        return dict(weights.most_common())

    def choose(self, board: chess.Board, random: np.random.Generator) -> chess.Move | None:
        """Draw a move in proportion to its weight."""
        if not (moves := self.moves(board)):
            return None
        weights = np.array(list(moves.values()))
        return list(moves)[random.choice(len(moves), p=weights / weights.sum())]

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclasses.dataclass
class BookPlayer(Player):
    """Plays from a book while it has a move, and then leaves the game to another player."""

    player: Player
    book: Book
    random: np.random.Generator

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        """The book is passed over for a question about certain moves or a mate, and where it has
        gone round in a circle."""
        is_passed_over = only or limit.mate or board.is_repetition(2)
        if is_passed_over or not (move := self.book.choose(board, self.random)):
            return self.player.analyse(board, limit, lines=lines, only=only, watch=watch)
        glance = dataclasses.replace(limit, nodes=1)  # Just enough to give the move a score.
        found = self.player.analyse(board, glance, only=[move], watch=watch)
        return dataclasses.replace(found, from_book=True)
