"""The chess nets as the search's Evaluator."""

import threading

import numpy as np

from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.mcts.leaves import Bias, Quiet, judge, quieten
from deeppurple.games.chess.features.board2array import encode
from deeppurple.games.chess.state import HISTORY
from deeppurple.games.interface import Leaves
from deeppurple.inference.model import Model
from deeppurple.mcts.evaluator import Evaluation

PROGRESS_SHARE = 0.15
BARE_KING_PROGRESS_SHARE = 1.0  # Once the game has come to that, progress is all that counts.
_TAUGHT_MATERIAL_SHARE = 0.25  # A net that has learnt from leaves knows what material is worth.
_CACHE_ENTRIES = 1 << 17
_NOTHING = np.empty((0, 3), np.float32)


def bias_for(model: Model, parameters: Parameters, progress_share: float) -> Bias:
    share = _TAUGHT_MATERIAL_SHARE if model.value.card.get("knows_leaves") else 1.0
    return Bias(share * parameters.material_weight, progress_share)


class ChessEvaluator:
    """Many lines settle into the same quiet position, so the value net's answers are cached."""

    def __init__(self, model: Model, progress_share: float = PROGRESS_SHARE) -> None:
        self.policy, self.value = model.search_policy, model.value
        self.bias = bias_for(model, Parameters(), progress_share)
        self._keys = np.zeros(_CACHE_ENTRIES, np.int64)
        self._logits = np.zeros((_CACHE_ENTRIES, 3), np.float32)
        self._lock = threading.Lock()

    def clear(self) -> None:
        self._keys.fill(0)

    def evaluate(
        self, leaves: Leaves, value_rows: np.ndarray, policy_rows: np.ndarray
    ) -> Evaluation:
        wdl = logits = _NOTHING
        if len(value_rows):
            quiet, wdl = (
                quieten(leaves.states, value_rows),
                np.empty((len(value_rows), 3), np.float32),
            )
            judge(quiet, self._value_logits(quiet), self.bias, wdl)
        if len(policy_rows):
            moves = leaves.actions[policy_rows, : leaves.counts.max()]
            logits = self.policy.logits(leaves.states[policy_rows, : HISTORY + 1], moves)
        return Evaluation(wdl, logits)

    def _value_logits(self, quiet: Quiet) -> np.ndarray:
        slots = quiet.keys & (_CACHE_ENTRIES - 1)
        with self._lock:
            logits = self._logits.take(slots, axis=0)
            (missing,) = (self._keys[slots] != quiet.keys).nonzero()
        if len(missing):
            planes = encode(self.value.encoder, quiet.states.take(missing, axis=0))
            logits[missing] = self.value.graph(planes)["value"]
            with self._lock:
                self._keys[slots], self._logits[slots] = quiet.keys, logits
        return logits
