"""Writing up one move of a game, as a mistake or as a good move."""

import chess

from deeppurple.coach.review import kinds, people
from deeppurple.coach.review.claims import claim
from deeppurple.coach.review.comparison import Comparison, Reason
from deeppurple.coach.review.material import after, exchange_gain
from deeppurple.coach.review.people import Shares, Tags, shipped_people
from deeppurple.coach.review.probes import probed
from deeppurple.coach.review.reasons import explanation
from deeppurple.coach.review.records import (
    BLUNDER,
    INACCURACY,
    MISTAKE,
    Claim,
    GoodMove,
    Mistake,
    names_of,
    numbered,
    variation,
)
from deeppurple.coach.review.scan import DECIDED, Effort, ScoredMove, compare
from deeppurple.coach.review.search import Analyst

_POPULAR, _MOST_POPULAR = 0.06, 3  # Which of the peers' other moves are tried as answers.
_EXPECTED = 0.2  # The least share of a reply that a player can be said to have expected.
_RARE, _OBVIOUS = 0.2, 0.5  # Shares of the peers who find a good move.
_PLAYABLE = 0.4  # The least winning chances that a good move must keep.


class CardWriter:
    def __init__(self, analyst: Analyst, effort: Effort, tags: Tags) -> None:
        self._analyst, self._effort, self._tags = analyst, effort, tags
        self.scale = people.scale_of(tags)
        self.ratings = {side: people.rating_in(tags, side) for side in chess.COLORS}
        self.conditions = {
            side: people.peer_conditions(rating, tags) for side, rating in self.ratings.items()
        }

    def mistake(
        self, scored: ScoredMove, ply: int, clock: float | None
    ) -> tuple[Mistake, str] | None:
        """Return the move's record and the point that it overlooked, if it earns a mark."""
        if not (mark := scored.mark):
            return None
        board, move = scored.board, scored.played.move
        played, best = (
            self._analyst.completed(board, self._effort.quick, line)
            for line in (scored.played, scored.best)
        )
        played = scored.played if scored.is_repetition else played
        moves = Comparison(board, played, best, scored.is_repetition)
        moves, reason = probed(self._analyst, self._effort.quick, moves)
        if mark == INACCURACY and not _is_worth_saying(moves, reason):
            return None
        claims = explanation(moves, reason)
        claims[1:1] = self._oversight(moves, reason)
        rating = self.ratings[board.turn]
        shares = people.move_shares(shipped_people(), board, rating, self._tags)
        mistake: Mistake = {
            "game": None,
            "ply": ply,
            "fen": board.fen(),
            "last_move": board.peek().uci() if board.move_stack else None,
            "side": chess.COLOR_NAMES[board.turn],
            "move": move.uci(),
            "san": board.san(move),
            "label": numbered(board, move) + mark.symbol,
            "mark": mark.name,
            "loss": round(scored.loss, 4),
            "phase": kinds.phase_of(board),
            "kind": reason.kind,
            "why": moves.text(claims),
            "claims": claims,
            "hint": hint_for(board, best.move),
            "better": variation(board, moves.missed.line.moves),
            "refutation": variation(after(board, move), moves.allowed.line.moves[1:]),
            "chances": round(best.chances, 4),
            "score": best.white_score(board.turn),
            "good": names_of(self._answers(scored, shares)),
            "rating": rating,
            "scale": self.scale,
            "found": 0.0,
            "found_above": 0.0,
            "clock": clock,
            "repeats": [],
        }
        return people.with_shares(mistake, rating, shares), reason.point

    def _oversight(self, moves: Comparison, reason: Reason) -> list[Claim]:
        """Name the reply that peers expect, if it is harmless and the refutation is unexpected."""
        if not (reason.is_concrete and moves.is_allowed(reason) and reason.claim["before"]):
            return []
        played, reply = moves.allowed.line.moves[:2]
        board = moves.board.copy()
        board.push(played)
        conditions = self.conditions[moves.board.turn]
        (shares,) = shipped_people().probabilities([board], conditions, search=False)
        expected = next(iter(shares))
        if shares[expected] < max(_EXPECTED, 1.5 * shares[reply]):
            return []
        hoped = self._analyst.best(board, self._effort.quick, [expected]).preceded_by(played)
        if moves.best.chances - hoped.chances >= INACCURACY.loss:
            return []
        pairs = ("expected", expected), ("overlooked", reply)
        return [claim(type_, moves.board, [played, move], 1) for type_, move in pairs]

    def _answers(self, scored: ScoredMove, shares: list[Shares]) -> list[chess.Move]:
        """Return the better move, and the popular moves that are plainly as good."""
        best, known = scored.best, (scored.played.move, scored.best.move)
        most = {move: max(share[move] for share in shares) for move in shares[0]}
        popular = [move for move in most if most[move] >= _POPULAR and move not in known]
        answers = [best.move]
        for move in sorted(popular, key=lambda move: -most[move])[:_MOST_POPULAR]:
            line = self._analyst.best(scored.board, self._effort.quick, [move])
            other, allowance = ScoredMove(scored.board, line, best), scored.loss / 3
            if not other.misses_mate and other.loss <= min(INACCURACY.loss, allowance):
                answers.append(move)
        return answers

    def good_move(self, scored: ScoredMove, ply: int, shares: Shares) -> GoodMove | None:
        """Praise the only good move unless it is obvious, and a best move that few peers find."""
        board, move = scored.board, scored.played.move
        is_free_gift = board.is_capture(move) and exchange_gain(board, move) > 0
        needed = MISTAKE.loss if shares[move] <= _RARE else BLUNDER.loss
        if shares[move] > _OBVIOUS or is_free_gift or _lead(scored) < needed:
            return None
        scored = compare(self._analyst, board, move, self._effort.checks[:2][-1])
        if _lead(scored) < needed:
            return None
        rating, found = self.ratings[board.turn], round(shares[move], 3)
        keeps = "the advantage" if scored.played.chances > 1 - _PLAYABLE else "the balance"
        only = f"It is the only move that keeps {keeps}."
        rival = scored.rival.chances if scored.rival else 0.0
        is_only = rival < (1 - _PLAYABLE if keeps == "the advantage" else _PLAYABLE)
        return {
            "ply": ply,
            "fen": board.fen(),
            "side": chess.COLOR_NAMES[board.turn],
            "move": move.uci(),
            "san": board.san(move),
            "label": numbered(board, move) + "!",
            "why": only if is_only else "It is clearly stronger than any other move.",
            "rating": rating,
            "scale": self.scale,
            "found": found,
        }


def hint_for(board: chess.Board, move: chess.Move) -> str:
    piece = chess.piece_name(board.piece_type_at(move.from_square) or chess.PAWN)
    return f"Look for a move with the {piece} on {chess.square_name(move.from_square)}."


def _lead(scored: ScoredMove) -> float:
    """Return how much better the played move is than any other, in a game that is still open."""
    if not scored.rival or scored.rival.chances > DECIDED or scored.played.chances < _PLAYABLE:
        return 0.0
    return scored.played.chances - scored.rival.chances


def _is_worth_saying(moves: Comparison, reason: Reason) -> bool:
    """Return whether a small loss is worth a mark.

    It is not if no concrete cause is found, or if a pawn given in the opening may be a gambit.
    """
    is_early = kinds.phase_of(moves.board) == kinds.OPENING
    return reason.is_concrete and not (is_early and reason.kind == kinds.LOST_PAWN)
