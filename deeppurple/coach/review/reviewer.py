"""From a game to its review."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import chess
import chess.pgn

from deeppurple.coach.review import kinds
from deeppurple.coach.review.people import (
    Shares,
    log_likelihoods,
    move_shares,
    rating_in,
    with_shares,
)
from deeppurple.coach.review.position import LINE_PLIES, chances_of
from deeppurple.coach.review.records import (
    INACCURACY,
    MARKS,
    Mark,
    Mistake,
    Review,
    numbered,
    priority,
    variation,
)
from deeppurple.coach.review.scan import BULK, Effort, Progress, ScoredMove, best_of, score_moves
from deeppurple.coach.review.search import PlainSearch, Searcher
from deeppurple.engine.analysis import Line
from deeppurple.engine.human.model import HumanModel
from deeppurple.inference.card import CARD
from deeppurple.inference.nnue import TACTICIAN, Nnue, load_nnue
from deeppurple.places import SHIPPED_MODELS

RULES_VERSION = 1  # Raise it when the same nets would give another review.
_DECIDED = 0.85  # In winning chances.
_POPULAR, _MOST_POPULAR = 0.06, 3


@dataclass(frozen=True)
class Reviewer:
    """For one thread. `people` may be shared."""

    engine: Searcher
    people: HumanModel
    effort: Effort = BULK

    def review(self, game: chess.pgn.Game, progress: Progress = lambda: None) -> Review:
        return self.explain(game, self.score(game, progress))

    def score(self, game: chess.pgn.Game, progress: Progress = lambda: None) -> list[ScoredMove]:
        return score_moves(self.engine, game.end().board(), self.effort, progress)

    def explain(self, game: chess.pgn.Game, scored: list[ScoredMove]) -> Review:
        positions = [scored[0].before, *(one.after for one in scored)]
        boards, moves = [one.board for one in scored], [one.played.move for one in scored]
        mistakes = [
            self._mistake(one, mark, ply, game.headers, node.clock())
            for ply, (one, node) in enumerate(zip(scored, game.mainline(), strict=True))
            if (mark := mark_of(one))
        ]
        chances = (one.chances if one.board.turn else 1 - one.chances for one in positions)
        return {
            "chances": [round(one, 3) for one in chances],
            "scores": [one.white_score() for one in positions],
            "losses": [round(one.loss, 4) for one in scored],
            "phases": [kinds.phase_of(board) for board in boards],
            "mistakes": sorted(mistakes, key=priority, reverse=True),
            "likelihoods": log_likelihoods(self.people, boards, moves, game.headers),
        }

    def _mistake(
        self, scored: ScoredMove, mark: Mark, ply: int, tags: Mapping[str, str], clock: float | None
    ) -> Mistake:
        board, move, causes = scored.board, scored.played.move, kinds.causes(scored)
        rating = rating_in(tags, board.turn)
        mistake: Mistake = {
            "game": None,
            "ply": ply,
            "fen": board.fen(),
            "side": chess.COLOR_NAMES[board.turn],
            "move": move.uci(),
            "san": board.san(move),
            "label": numbered(board, move) + mark.symbol,
            "mark": mark.name,
            "loss": round(scored.loss, 4),
            "phase": kinds.phase_of(board),
            "kinds": [cause.kind for cause in causes if cause.kind],
            "why": kinds.explanation(scored, causes),
            "better": variation(board, scored.best.moves[:LINE_PLIES]),
            "refutation": variation(scored.after.board, scored.played.moves[1:]),
            "chances": round(chances_of(scored.best), 4),
            "score": scored.before.white_score(),
            "good": [scored.best.move.uci()],
            "rating": rating,
            "found": 0.0,
            "found_above": 0.0,
            "clock": clock,
        }
        shares = move_shares(self.people, board, rating, tags)
        for other in _popular(shares, {move, scored.best.move}):
            line = best_of(self.engine, board, [other], self.effort.quick)
            if line and is_as_good(line, mistake):
                mistake["good"].append(other.uci())
        return with_shares(mistake, rating, shares)


def mark_of(scored: ScoredMove) -> Mark | None:
    mark = next((mark for mark in MARKS if scored.loss >= mark.loss), None)
    if mark not in (None, INACCURACY):
        return mark
    return INACCURACY if scored.misses_mate or (mark and _is_worth_saying(scored)) else None


def _is_worth_saying(scored: ScoredMove) -> bool:
    """Of a small loss. Between quiet moves it is the engine's taste, in a decided game its noise,
    and in the opening it may be a gambit."""
    if chances_of(scored.played) > _DECIDED or chances_of(scored.best) < 1 - _DECIDED:
        return False
    is_early = kinds.phase_of(scored.board) == kinds.OPENING
    return any(cause.kind or not is_early for cause in kinds.causes(scored))


def is_as_good(line: Line, mistake: Mistake) -> bool:
    """Whether `line` would earn no mark, and keeps at least half of what the mistake gave away.
    Where a mate was missed, only a mate does."""
    if kinds.MISSED_MATE in mistake["kinds"]:
        return (line.mate or 0) > 0
    return mistake["chances"] - chances_of(line) < min(INACCURACY.loss, mistake["loss"] / 2)


def _popular(shares: list[Shares], known: set[chess.Move]) -> list[chess.Move]:
    most = {move: max(one[move] for one in shares) for move in shares[0] if move not in known}
    popular = [move for move, share in most.items() if share >= _POPULAR]
    return sorted(popular, key=lambda move: -most[move])[:_MOST_POPULAR]


def shipped_reviewer(effort: Effort = BULK) -> Reviewer:
    return Reviewer(PlainSearch(_shipped_nnue()), shipped_people(), effort)


@functools.cache
def shipped_people() -> HumanModel:
    return HumanModel("human")


@functools.cache
def _shipped_nnue() -> Nnue:
    """The one that never changes: the coach's winning chances are fitted to its scores."""
    return load_nnue(SHIPPED_MODELS / "human" / TACTICIAN)


@functools.cache
def review_method() -> str:
    """Names the rules and the nets, so that a stored review is made again when they change."""
    cards = sorted((SHIPPED_MODELS / "human").glob(f"*/{CARD}"))
    digest = hashlib.sha256(b"".join(card.read_bytes() for card in cards))
    return f"{RULES_VERSION}-{digest.hexdigest()[:12]}"
