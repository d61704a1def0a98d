"""The fitted numbers behind risks.py. `benchmarks/risks.py` prints them."""

from typing import NamedTuple


class KindFit(NamedTuple):
    seen: float  # If the shallow search sees an error of this kind, how often a full review agrees.
    unseen: tuple[int, int, int]  # By phase, how many it overlooked or took for another kind.
    factor: float  # Real people's errors of this kind for each of the `human` model's.


# The logistic regression from PeerMove.features to whether a full review finds an error.
ERROR_WEIGHTS = (-5.28, 1.19, 13.28, 1.42, -2.86, -0.35, -0.19, -4.75, 0.81, 9.26)
# The mean loss of an error that looks smaller than this to the shallow search.
LEAST_COST = 0.170
KIND_FITS = {
    "hung piece": KindFit(0.95, (5, 9, 2), 0.9),
    "ignored threat": KindFit(0.82, (8, 15, 2), 0.93),
    "lost pawn": KindFit(0.64, (23, 34, 12), 0.95),
    "bad trade": KindFit(0.84, (5, 21, 2), 0.97),
    "trapped piece": KindFit(0.49, (2, 3, 0), 0.81),
    "allowed fork": KindFit(0.68, (10, 19, 4), 1.05),
    "allowed pin": KindFit(0.47, (1, 8, 2), 1.01),
    "allowed skewer": KindFit(0.81, (0, 3, 2), 0.85),
    "allowed discovered attack": KindFit(0.51, (0, 6, 1), 1.07),
    "allowed tactic": KindFit(0.41, (10, 24, 11), 1.03),
    "allowed mate": KindFit(0.99, (0, 5, 1), 0.88),
    "allowed draw": KindFit(0.9, (0, 2, 7), 0.96),
    "missed capture": KindFit(0.8, (12, 29, 6), 0.94),
    "missed fork": KindFit(0.54, (4, 9, 2), 1.19),
    "missed pin": KindFit(0.61, (0, 5, 1), 0.92),
    "missed skewer": KindFit(0.94, (0, 0, 1), 1.03),
    "missed discovered attack": KindFit(0.67, (1, 7, 0), 0.86),
    "missed tactic": KindFit(0.45, (17, 38, 13), 0.88),
    "missed mate": KindFit(0.91, (0, 0, 1), 0.81),
    "passed pawn": KindFit(0.49, (1, 8, 14), 0.89),
    "spoiled ending": KindFit(0.8, (0, 0, 62), 0.94),
    "weakened king": KindFit(0.51, (16, 25, 3), 0.94),
    "slow development": KindFit(0.5, (8, 3, 0), 0.82),
    "positional error": KindFit(0.7, (69, 180, 25), 1.02),
}
# Real people's errors for each of the model's, at these Lichess ratings and on Chess.com.
RATINGS = (600, 1000, 1400, 1800, 2200)
RATING_FACTORS = (1.21, 1.02, 0.94, 0.85, 0.66)
CHESSCOM_FACTOR = 0.97
