"""The predictor: a small net that corrects the policy by a search, and by the mover's habits.

It sees each legal move as a row of features, and adds a logit to that move's log prior.
"""

from pathlib import Path

import numpy as np

from deeppurple.engine.human.habits import HABITS
from deeppurple.engine.human.lookahead import DEPTHS, UNSEARCHED, chances_of, filled
from deeppurple.errors import ModelError
from deeppurple.games.chess.facts import CHESSCOM
from deeppurple.games.chess.features.conditions import (
    CONDITION_PLANES,
    Conditions,
    condition_features,
)
from deeppurple.games.chess.features.move_facts import MOVE_FACTS, move_facts
from deeppurple.games.chess.features.planes import index_in
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.inference.card import GRAPH, check_kind, load_graph, read_card
from deeppurple.inference.model import PREDICTOR
from deeppurple.inference.nnue import LOGIT

FEATURES_VERSION = 3  # The card's encoder version.
LOG_PRIOR, PRIOR = 0, 1  # Where the net finds them among the features.
LOG_PRIOR_SCALE = 4.0
FEATURE_COUNT = 5 + 4 * len(DEPTHS) + 5 + MOVE_FACTS + len(CONDITION_PLANES) + HABITS + 2
FEATURE_COUNTS = {2: FEATURE_COUNT - 2, 3: FEATURE_COUNT}  # Each version only adds to the end.
_RAREST = 1e-7
_MATE = 20_000
_VENUE, _RATING = Conditions._fields.index("venue"), index_in(CONDITION_PLANES, "our_rating")


def features_of(
    states: np.ndarray,
    moves: np.ndarray,
    priors: np.ndarray,
    scores: np.ndarray,
    conditions: np.ndarray,
    habits: np.ndarray | None = None,
) -> np.ndarray:
    """Return (N, K, FEATURE_COUNT) for (N, K) `moves`, their `priors` and Lookahead `scores`."""
    players, is_chesscom = condition_features(conditions), conditions[:, _VENUE] == CHESSCOM
    # The other features put Chess.com on Lichess's scale. These let it differ, rating by rating.
    site = np.stack([is_chesscom, is_chesscom * players[:, _RATING]], axis=1)
    parts = [
        _prior_features(priors),
        _search_features(priors, scores),
        move_facts(states, moves),
        np.repeat(players[:, None], moves.shape[1], axis=1),
        np.zeros((*moves.shape, HABITS)) if habits is None else habits,
        np.repeat(site[:, None], moves.shape[1], axis=1),
    ]
    return np.concatenate(parts, axis=2, dtype=np.float32) * (moves != NO_MOVE)[..., None]


def _prior_features(priors: np.ndarray) -> np.ndarray:
    logs, top = np.log(np.maximum(priors, _RAREST)), priors.max(1, keepdims=True)
    entropy = -(priors * logs).sum(1, keepdims=True)
    ratio = priors / np.maximum(top, _RAREST)
    return _stacked(logs / LOG_PRIOR_SCALE, priors, ratio, top, entropy - 1.5)


def _search_features(priors: np.ndarray, scores: np.ndarray) -> np.ndarray:
    full = filled(scores)
    logits = (full / LOGIT).clip(-20, 20)
    chances = chances_of(full)
    best, deepest = logits.max(1, keepdims=True), full[..., -1]
    # The square root spreads out the small losses, between which most choices lie.
    loss = 2 * np.sqrt(chances.max(1, keepdims=True) - chances)
    usual = (priors[..., None] * logits).sum(1, keepdims=True)  # What the policy would score.
    by_depth = [loss, np.log1p(best - logits), np.tanh(logits - usual), np.exp(8 * (logits - best))]
    others = _stacked(
        np.tanh(best[..., 0] / 3),
        np.tanh(best[..., -1] / 3),
        scores[..., -1] != UNSEARCHED,
        full[..., 2] > _MATE,
        (deepest > _MATE) * 1.0 - (deepest < -_MATE),
    )
    return np.concatenate([*by_depth, others], axis=2)


def _stacked(*columns: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)


class Predictor:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = read_card(folder, "chess", *FEATURE_COUNTS)
        check_kind(folder, self.card, PREDICTOR)
        self.graph = load_graph(folder, self.card)
        self._count = FEATURE_COUNTS[self.card["encoder"]["version"]]
        if self.graph.plane_shape[1:] != (self._count,) or self.graph.outputs != ["policy"]:
            raise ModelError(f"{folder / GRAPH}: is not the {PREDICTOR} that its card describes")

    def logits(self, features: np.ndarray) -> np.ndarray:
        """Return (N, K) logits. Those of the padding mean nothing."""
        return self.graph(np.ascontiguousarray(features[..., : self._count]))["policy"]
