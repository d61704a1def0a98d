"""What `analyse` prints for a game: a table and PGN from White's side, or JSON from the mover's."""

from typing import Any, NamedTuple

import chess
import chess.pgn

from deeppurple.coach.review.annotate import annotated, found_text
from deeppurple.coach.review.position import COLUMNS, line_json, percentages, rounded
from deeppurple.coach.review.records import (
    MARK_NAMED,
    MARKS,
    GoodMove,
    Mistake,
    Review,
    accuracies,
    marks_by_ply,
    numbered,
)
from deeppurple.coach.review.scan import ScoredMove
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.mcts.results import Wdl
from deeppurple.text import printable

_BETTER_PLIES = 4


class AnalysedGame(NamedTuple):
    game: chess.pgn.Game
    scored: list[ScoredMove]
    review: Review
    masters: list[float]  # How likely a master is to play each move.

    def table(self) -> str:
        title = "{White} - {Black}, {Result}; scores are from White's side"
        rows = [printable(title.format_map(self.game.headers))]
        rows.append(COLUMNS.format("Move", "Score", "W/D/L", "Masters", "Better"))
        rows += (self._row(ply, mark) for ply, mark in enumerate(marks_by_ply(self.review)))
        for side, accuracy in accuracies(self.review, self.game.turn()).items():
            counts = ", ".join(f"{mark} {count}" for mark, count in self._marks(side).items())
            shown = "" if accuracy is None else f"; accuracy {accuracy:.0f}"
            rows.append(f"{side.capitalize()}: {counts}{shown}")
        if mistakes := self.review["mistakes"]:
            rows += ["", "Why, the most avoidable first:", *map(_card, mistakes)]
        if good_moves := self.review["good_moves"]:
            rows += ["", "Good moves:", *map(_card, good_moves)]
        return "\n".join(rows)

    def pgn(self) -> str:
        notes = [
            f"W/D/L {self._odds_after(ply)}, masters {share:.0%}"
            for ply, share in enumerate(self.masters)
        ]
        return pgn_text(annotated(self.game, self.review, notes)) + "\n"

    def json(self) -> dict[str, Any]:
        return {
            "tags": dict(self.game.headers),
            "moves": list(map(_move_json, self.scored, marks_by_ply(self.review), self.masters)),
            "white": self._marks("white"),
            "black": self._marks("black"),
            "accuracy": accuracies(self.review, self.game.turn()),
            "mistakes": self.review["mistakes"],
            "repeats": self.review["repeats"],
            "good_moves": self.review["good_moves"],
            "pgn": self.pgn(),
        }

    def _marks(self, side: str) -> dict[str, int]:
        earned = [mistake["mark"] for mistake in self.review["mistakes"] if mistake["side"] == side]
        return {mark.name: earned.count(mark.name) for mark in MARKS}

    def _odds_after(self, ply: int) -> str:
        if ply + 1 < len(self.scored):
            return percentages(self.scored[ply + 1].best.wdl, self.scored[ply + 1].board.turn)
        return percentages(self.scored[ply].played.wdl, self.scored[ply].board.turn)

    def _row(self, ply: int, mark: str | None) -> str:
        board, played, *_ = scored = self.scored[ply]
        is_good = any(move["ply"] == ply for move in self.review["good_moves"])
        return COLUMNS.format(
            numbered(board, played.move) + (MARK_NAMED[mark].symbol if mark else "!" * is_good),
            self.review["scores"][ply + 1],
            self._odds_after(ply),
            f"{self.masters[ply]:.0%}",
            board.variation_san(scored.best.moves[:_BETTER_PLIES]) if mark else "",
        ).rstrip()


def _card(move: Mistake | GoodMove) -> str:
    return f"{move['label']:<15}{move['why']} {found_text(move)}"


def _move_json(scored: ScoredMove, mark: str | None, masters: float) -> dict[str, Any]:
    played, best = scored.played, scored.best
    return {
        "fen": scored.board.fen(),
        "move": played.move.uci(),
        "san": scored.board.san(played.move),
        "masters": round(masters, 4),
        "wdl": rounded(played.wdl),
        "loss": round(max(_expected_score(best.wdl) - _expected_score(played.wdl), 0.0), 4),
        "mark": mark,
        "best": line_json(scored.board, best),
    }


def _expected_score(wdl: Wdl) -> float:
    return wdl[0] + wdl[1] / 2
