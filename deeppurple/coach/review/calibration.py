"""The fitted numbers behind risks.py. `benchmarks/risks.py` prints them."""

# The logistic regression from PeerMove.features to whether a full review finds an error.
ERROR_WEIGHTS = (-5.53, 3.15, 14.14, 1.9, -1.66, -0.41, -0.2, -5.47)
# The mean loss of an error that looks smaller than this to the shallow search.
LEAST_COST = 0.180
# For each kind that the shallow search sees, the share of errors in which a full review agrees.
SEEN_SHARES = {
    "hung piece": 0.68,
    "ignored threat": 0.89,
    "lost pawn": 0.67,
    "bad trade": 0.49,
    "trapped piece": 0.15,
    "allowed fork": 0.55,
    "allowed pin": 0.76,
    "allowed skewer": 0.68,
    "allowed discovered attack": 0.82,
    "allowed tactic": 0.52,
    "allowed mate": 0.97,
    "allowed draw": 0.68,
    "missed capture": 0.76,
    "missed fork": 0.67,
    "missed pin": 0.49,
    "missed skewer": 0.45,
    "missed discovered attack": 0.56,
    "missed tactic": 0.59,
    "missed mate": 0.89,
    "passed pawn": 0.54,
    "spoiled ending": 0.82,
    "weakened king": 0.49,
    "slow development": 0.48,
    "positional error": 0.77,
}
# For each phase, the counts of the kinds that the shallow search missed or got wrong.
UNSEEN_KINDS = {
    "opening": {
        "positional error": 14,
        "lost pawn": 9,
        "slow development": 4,
        "missed capture": 3,
        "missed tactic": 3,
        "weakened king": 2,
        "allowed fork": 2,
        "allowed tactic": 2,
        "allowed discovered attack": 1,
        "ignored threat": 1,
        "bad trade": 1,
    },
    "middlegame": {
        "positional error": 55,
        "lost pawn": 13,
        "allowed tactic": 10,
        "missed tactic": 8,
        "bad trade": 6,
        "weakened king": 6,
        "missed capture": 4,
        "ignored threat": 4,
        "allowed fork": 3,
        "allowed mate": 3,
        "passed pawn": 2,
        "slow development": 2,
        "missed fork": 2,
        "hung piece": 1,
        "allowed pin": 1,
        "allowed discovered attack": 1,
        "missed mate": 1,
        "missed discovered attack": 1,
    },
    "ending": {
        "positional error": 13,
        "spoiled ending": 12,
        "missed tactic": 7,
        "allowed tactic": 5,
        "missed capture": 4,
        "passed pawn": 3,
        "lost pawn": 3,
        "bad trade": 2,
        "missed pin": 1,
        "allowed fork": 1,
        "missed fork": 1,
        "weakened king": 1,
        "allowed pin": 1,
    },
}
# For each site: Lichess ratings, and real people's errors for each of the model's at those.
CORRECTIONS = {"lichess": ((1040, 2180), (0.93, 0.88)), "chesscom": ((700, 1850), (0.93, 0.96))}
# Lichess ratings, and the errors that a full review finds there for each one that the constants
# above expect. `benchmarks/peers.py calibration` fits this to the rated player's games.
REVIEWED_SHARES = (1000, 1800), (1.15, 0.82)
