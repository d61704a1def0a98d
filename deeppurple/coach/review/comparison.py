"""A played move beside the better one, which is what every reason is read from."""

from collections.abc import Iterable
from typing import NamedTuple

import chess

from deeppurple.coach.review import kinds
from deeppurple.coach.review.claims import claim, line_of, render
from deeppurple.coach.review.material import PlayedLine
from deeppurple.coach.review.records import Claim
from deeppurple.coach.review.search import ScoredLine


class Reason(NamedTuple):
    kind: str
    claim: Claim
    is_concrete: bool = True  # Whether the cause is weighty enough to mark even a small loss.

    @property
    def point(self) -> str:
        """What was overlooked. Two mistakes in a row that have the same point are one mistake."""
        if self.kind in (kinds.MISSED_MATE, kinds.ALLOWED_MATE):
            return self.kind
        return self.claim["move"]


class Viewpoint(NamedTuple):
    """One of the two lines, as seen by the side that profits from it."""

    line: PlayedLine
    other: PlayedLine  # The line that it is compared with, from the same position.
    first: int  # The ply of that side's first move: 1 in the refutation, and 0 in the better line.

    @property
    def verb(self) -> str:
        return "allowed" if self.first else "missed"

    @property
    def plies(self) -> range:
        """The plies at which that side moves."""
        return range(self.first, len(self.line.moves), 2)

    @property
    def moves(self) -> list[chess.Move]:
        """That side's moves."""
        return self.line.moves[self.first :: 2]

    @property
    def move(self) -> chess.Move:
        return self.line.moves[self.first]

    @property
    def is_pointed(self) -> bool:
        """Whether the side's first move is the point of its line, which the other line lacks."""
        return bool(self.plies) and self.move not in self.instead.moves[:2]

    @property
    def board(self) -> chess.Board:
        """The position before that side's first move."""
        return self.line.boards[self.first]

    @property
    def instead(self) -> "Viewpoint":
        """The other line, as seen by the same side."""
        return Viewpoint(self.other, self.line, self.first)

    def reason(
        self,
        kind: str,
        type_: str,
        squares: Iterable[chess.Square] = (),
        key: int | None = None,
        stop: int | None = None,
        counted_from: int | None = None,
    ) -> Reason:
        """Claim something of the line up to ply `stop`. The key move is by default the first."""
        board, key = self.line.boards[0], self.first if key is None else key
        return Reason(kind, claim(type_, board, self.line.moves[:stop], key, squares, counted_from))

    def about_move(self, kind: str, type_: str, *squares: chess.Square) -> Reason:
        """Claim something of the side's first move alone."""
        return self.reason(kind, type_, squares, stop=self.first + 1)


class Comparison:
    def __init__(
        self,
        board: chess.Board,
        played: ScoredLine,
        best: ScoredLine,
        repeats_position: bool = False,
    ) -> None:
        """`repeats_position` says that the played line draws by threefold repetition."""
        self.board, self.played, self.best = board, played, best
        self.repeats_position = repeats_position
        refutation, better = PlayedLine(board, played.moves), PlayedLine(board, best.moves)
        self.allowed = Viewpoint(refutation, better, 1)
        self.missed = Viewpoint(better, refutation, 0)

    @property
    def centipawns_lost(self) -> int:
        return self.best.centipawns - self.played.centipawns

    def is_allowed(self, reason: Reason) -> bool:
        """Return whether the reason lies in the played move, and does not name the better one."""
        return line_of(reason.claim)[0] == self.played.move

    def text(self, claims: Iterable[Claim]) -> str:
        chances = self.best.chances, self.played.chances
        return render(claims, self.board, self.played.move, chances)
