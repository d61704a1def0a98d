"""A game of Quoridor, with all that a board on the screen shows."""

from collections.abc import Iterable

from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.quoridor.notation import NAMES, shortest_path, sides
from deeppurple.games.quoridor.squares import VERTICAL
from deeppurple.games.record import SEATS, GameRecord

__all__ = ["SEATS", "Board"]


class Board(GameRecord):
    """Pairs are indexed by seat. Seat 0 starts on rank 1, and seat 1 on the last rank.

    >>> board = Board(moves="e2 e8 e2h")
    >>> board.pawns, board.walls, board.walls_left
    (('e2', 'e8'), ['e2h'], (9, 10))
    >>> len(board.shortest_path(0))
    8
    """

    game: Quoridor

    def __init__(self, game: Quoridor | None = None, moves: str | Iterable[str] = ()) -> None:
        super().__init__(game or Quoridor(), moves)

    @property
    def pawns(self) -> tuple[str, ...]:
        return tuple(NAMES[side.pawn] for side in sides(self.state))

    @property
    def walls(self) -> list[str]:
        """The walls on the board, in the order that they were built."""
        return [NAMES[action] for action in self.actions if action >= VERTICAL]

    @property
    def walls_left(self) -> tuple[int, ...]:
        return tuple(int(side.walls) for side in sides(self.state))

    def shortest_path(self, seat: int) -> list[str]:
        return shortest_path(self.state, seat)
