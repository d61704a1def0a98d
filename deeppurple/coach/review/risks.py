"""How often a player's peers would go wrong in a position, in what way, and at what cost.

The `human` model says what peers play. A sample of those moves gets a shallow search, and a
logistic regression gives the chance that a full review would call each a mistake or a blunder.
Nothing here depends on the move that was really played.
"""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import chess
import numpy as np

from deeppurple.coach.review import calibration
from deeppurple.coach.review.comparison import Comparison, Reason
from deeppurple.coach.review.kinds import ENDING, PHASES, phase_of
from deeppurple.coach.review.people import Shares
from deeppurple.coach.review.reasons import reasons
from deeppurple.coach.review.records import INACCURACY, RatingScale, Risks
from deeppurple.coach.review.scan import DECIDED
from deeppurple.coach.review.search import Analyst
from deeppurple.limit import Limit

_PANEL = 16  # Any move that one in so many peers plays is searched. The others are sampled.
_SHALLOW = Limit(depth=5, nodes=30_000)


class PeerMove(NamedTuple):
    """A move as the shallow search sees it."""

    best: float  # The winning chances after the best move.
    loss: float
    share: float  # Of the peers, who play it.
    is_ending: bool
    reason: Reason | None  # There is one only if the move loses enough.

    def features(self, board: chess.Board) -> list[float]:
        """Return what the chance of an error is regressed on."""
        is_decided = self.best - self.loss > DECIDED or self.best < 1 - DECIDED
        return [
            1.0,
            math.sqrt(self.loss),
            min(self.loss, 0.3),
            4 * self.best * (1 - self.best),
            is_decided,
            math.log(self.share + 0.01),
            self.is_ending,
            1 / board.fullmove_number,  # In the first moves, a deeper search seldom finds more.
            bool(self.reason and self.reason.is_concrete),
            min(self.loss, 0.1),
        ]

    def chance_of_error(self, board: chess.Board) -> float:
        return 1 / (1 + math.exp(-np.dot(self.features(board), calibration.ERROR_WEIGHTS)))


def panel_of(board: chess.Board, shares: Shares) -> Shares:
    """Sample the moves systematically, with weights that make any sum over them unbiased."""
    reached, panel = random.Random(board.fen()).random(), {}
    for move, share in shares.items():
        if int(reached + _PANEL * share) > int(reached):
            panel[move] = max(share, 1 / _PANEL)
        reached += _PANEL * share
    return panel


def peer_moves(
    analyst: Analyst, board: chess.Board, shares: Shares, moves: Iterable[chess.Move]
) -> dict[chess.Move, PeerMove]:
    wanted = list(dict.fromkeys([analyst.best(board, _SHALLOW).move, *moves]))
    best, *others = analyst.lines(board, _SHALLOW, wanted, len(wanted))
    found, is_ending = {}, phase_of(board) == ENDING
    for line in (best, *others):
        loss = max(best.chances - line.chances, 0.0)
        reason = next(reasons(Comparison(board, line, best))) if loss >= INACCURACY.loss else None
        found[line.move] = PeerMove(best.chances, loss, shares[line.move], is_ending, reason)
    return found


def error_factor(scale: RatingScale, lichess_rating: int) -> float:
    """Return how many errors real people make for each that the `human` model seems to."""
    factor = np.interp(lichess_rating, calibration.RATINGS, calibration.RATING_FACTORS)
    return float(factor) * (calibration.CHESSCOM_FACTOR if scale == "chesscom" else 1.0)


def risks_in(
    analyst: Analyst, board: chess.Board, shares: Shares, factor: float, counted: Collection[str]
) -> Risks:
    """Return the peers' risks by kind. A move whose point is already `counted` is a repeat."""
    panel = panel_of(board, shares)
    found = peer_moves(analyst, board, shares, panel)
    # The shallow search cannot tell the kind of every error. Drawing one kind for all the rest
    # keeps the record short, and adds up to the right proportions over a few games.
    fits, phase = calibration.KIND_FITS, PHASES.index(phase_of(board))
    usual = [fit.unseen[phase] for fit in fits.values()]
    (drawn,) = random.Random(board.epd()).choices(list(fits), usual)
    risks = defaultdict[str, np.ndarray](lambda: np.zeros(2))
    for move, weight in panel.items():
        peer = found[move]
        if peer.reason and peer.reason.point in counted:
            continue
        cost = max(peer.loss, calibration.LEAST_COST)
        risk = factor * weight * peer.chance_of_error(board) * np.array([1, cost])
        seen = fits[peer.reason.kind].seen if peer.reason else 0.0
        risks[drawn] += (1 - seen) * risk * fits[drawn].factor
        if peer.reason:
            risks[peer.reason.kind] += seen * risk * fits[peer.reason.kind].factor
    excess = max(sum(chance for chance, _ in risks.values()), 1.0)
    rounded = {kind: (risk / excess).round(4).tolist() for kind, risk in risks.items()}
    return {kind: risk for kind, risk in rounded.items() if risk[0]}
