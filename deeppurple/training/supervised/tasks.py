"""All that differs between teaching a policy net and teaching a value net."""

import numpy as np

from deeppurple.corpus.dataset.examples import (
    Examples,
    policy_examples,
    value_examples,
    with_unknowns,
)
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT
from deeppurple.corpus.dataset.scoring import Predict, means, policy_scores, value_scores
from deeppurple.games.chess.features.board2array import RATED, Board2Array
from deeppurple.inference.card import softmax
from deeppurple.inference.nets import Net
from deeppurple.training.core import objectives
from deeppurple.training.core.backend import keras
from deeppurple.training.core.nets import policy_net, value_net
from deeppurple.training.core.presets import Preset

_FORGET_HISTORY = 0.1  # The share of examples shown as a bare FEN.
_TRUST_IN_TEACHER = 0.85  # The rest of the target is what happened in the game.


class PolicyTask:
    flag = TEACHES_MOVE
    headline = "top1"
    n_step_td = False

    def __init__(self, preset: Preset, teacher: Net | None) -> None:
        self.trunk, self.teacher = preset.trunk, teacher
        self.encoder = Board2Array(preset.planes)
        # The paper's nets learn what is legal as well, as they did in the paper.
        self.objective = objectives.unmasked_policy if self.trunk.plain else objectives.policy

    def build(self) -> keras.Model:
        return policy_net(len(self.encoder.names), self.trunk)

    def examples(self, records: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        """For training if `random` is given, else for validation."""
        if random is None:
            return policy_examples(self.encoder, records)
        records = _dropped_out(self.encoder, records, random)
        forget = random.random(len(records)) < _FORGET_HISTORY
        examples = policy_examples(self.encoder, records, forget)
        if self.teacher:
            asked = policy_examples(self.teacher.encoder, records, forget)
            logits = self.teacher.graph(asked["planes"])["policy"]
            logits = np.take_along_axis(logits, asked["actions"], axis=1)
            taught = softmax(np.where(asked["legal"], logits, -np.inf))
            examples["policy"] += _TRUST_IN_TEACHER * (taught - examples["policy"])
        return examples

    def score(self, predict: Predict, records: np.ndarray) -> dict[str, float]:
        return means(policy_scores(predict, self.encoder, records))


class ValueTask:
    flag = TEACHES_RESULT
    headline = "accuracy"

    def __init__(self, preset: Preset, teacher: Net | None) -> None:
        self.trunk, self.teacher = preset.trunk, teacher
        # With history, it would learn that whatever a master has just played must be sound.
        self.encoder = Board2Array(preset.planes, history=False)
        self.objective = objectives.value_and_material
        self.n_step_td = teacher is not None

    def build(self) -> keras.Model:
        return value_net(len(self.encoder.names), self.trunk)

    def examples(self, records: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        """A result is a noisy label, and a game has only one. The teacher's view of where the
        players went next is far steadier, and differs all along the game."""
        if random is not None:
            records = _dropped_out(self.encoder, records, random)
        if records.ndim == 1 or self.teacher is None:
            return value_examples(self.encoder, records)
        now, later = np.ascontiguousarray(records.T)
        examples, goes_on = value_examples(self.encoder, now), later["flags"] != 0
        if goes_on.any():
            planes = value_examples(self.teacher.encoder, later[goes_on])["planes"]
            td_target = softmax(self.teacher.graph(planes)["value"])
            examples["value"][goes_on] += _TRUST_IN_TEACHER * (
                td_target - examples["value"][goes_on]
            )
        return examples

    def score(self, predict: Predict, records: np.ndarray) -> dict[str, float]:
        return means(value_scores(predict, self.encoder, records))


def _dropped_out(
    encoder: Board2Array, records: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    return with_unknowns(records, random) if encoder.planes == RATED else records


Task = PolicyTask | ValueTask
TASKS: dict[str, type[Task]] = {"policy": PolicyTask, "value": ValueTask}
