"""The fitted numbers behind risks.py. `python -m benchmarks.peers fit` prints them."""

# The logistic regression from PeerMove.features to whether a full review finds an error.
ERROR_WEIGHTS = (-6.8, 8.0, 12.0, 1.5, -1.5, -0.2, 0.3)
# Of the errors in which the shallow search sees a loss, the share whose kind it gets right.
SEEN_SHARE = 0.7
# The mean loss of an error that looks smaller than this to the shallow search.
LEAST_COST = 0.17
# For each phase, the counts of the kinds that the shallow search missed or got wrong.
UNSEEN_KINDS = {
    "opening": {"positional error": 1},
    "middlegame": {"positional error": 1},
    "ending": {"spoiled ending": 1},
}
# For each site: Lichess ratings, and real people's errors for each of the model's at those.
CORRECTIONS = {"lichess": ((800, 2400), (1.0, 1.0)), "chesscom": ((800, 2400), (1.0, 1.0))}
