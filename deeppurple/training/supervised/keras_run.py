"""A fit of a policy or value CNN with Keras: what it learns from each record, and its export."""

from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.batches import TD_PLIES, sample
from deeppurple.corpus.dataset.examples import (
    Examples,
    coming_moves,
    policy_examples,
    value_examples,
    with_unknowns,
)
from deeppurple.corpus.dataset.records import COMING_PLIES, TEACHES_MOVE, TEACHES_RESULT
from deeppurple.corpus.dataset.scoring import Predict, means, policy_scores, value_scores
from deeppurple.games.chess.features.board2array import RATED, Board2Array
from deeppurple.inference.card import Card, Graph, softmax
from deeppurple.inference.nets import Net
from deeppurple.training.core.backend import framework, keras
from deeppurple.training.core.export import best_graph, float_graph, load_net, save_model
from deeppurple.training.core.learner import (
    Learner,
    policy_objective,
    unmasked_policy_objective,
    value_objective,
)
from deeppurple.training.core.nets import policy_net, rebuilt, value_net
from deeppurple.training.core.presets import Optimiser, Preset
from deeppurple.training.supervised.fit import FitRun

_CALIBRATION_POSITIONS = 1024
_FORGET_HISTORY = 0.1  # The share of examples that are shown as a bare FEN.
_TRUST_IN_TEACHER = 0.85  # The rest of the target is what happened in the game.


class KerasRun(FitRun):
    task: "PolicyTask | ValueTask"
    learner: Learner

    def new_task(self) -> "PolicyTask | ValueTask":
        teacher = Net(Path(self.spec.teacher), self.spec.kind) if self.spec.teacher else None
        if self.spec.kind == "value":
            return ValueTask(self.spec.preset, teacher)
        return PolicyTask(self.spec.preset, teacher, is_new=not self.spec.start_from)

    def new_learner(self, optimiser: Optimiser) -> Learner:
        keras.utils.set_random_seed(self.spec.seed)
        return Learner(self.task.build, self.task.objective, optimiser, framework.lanes())

    def use_threads(self, threads: int) -> None:
        """A GPU leaves the cores to make its batches. One thread keeps up with four that learn."""
        self.encoding_threads = max(1, threads - 2 if framework.has_gpu() else threads // 4)

    def inherit(self, folder: Path, card: Card) -> None:
        self.learner.inherit(load_net(folder, card))

    def export(self) -> Card:
        net, task = self.learner.finished_net(), self.task
        calibration = sample(self.train_split, task.flag, _CALIBRATION_POSITIONS)
        planes = task.examples(calibration)["planes"]
        if self.spec.preset.architecture:  # Only our own trunks are known to gain by int8.
            graph, precision = float_graph(net, planes), "float32"
        else:
            graph, precision = best_graph(net, planes, self._validation_loss)
        encoder = {"planes": task.encoder.planes, "history": task.encoder.history}
        if task.encoder.moves:
            encoder["moves"] = True
        figures = task.score(Graph(graph), self.scored)
        card = self.card(encoder, net.count_params(), precision, figures)
        return save_model(self.out, net, graph, card)

    def _validation_loss(self, graph: Graph) -> float:
        return self.task.score(graph, self.validated)["loss"]


class PolicyTask:
    flag = TEACHES_MOVE

    def __init__(self, preset: Preset, teacher: Net | None, is_new: bool = False) -> None:
        """A new net with the move head also learns to foresee the moves that come next."""
        self.preset, self.teacher = preset, teacher
        lists_moves = preset.lists_moves and preset.planes != "paper"
        self.encoder = Board2Array(preset.planes, moves=lists_moves)
        self.later = (COMING_PLIES,) if lists_moves and is_new else ()
        # The paper's nets learn what is legal as well, as they did in the paper.
        is_papers = preset.trunk.plain and not preset.architecture
        self.objective = unmasked_policy_objective if is_papers else policy_objective

    def build(self) -> keras.Model:
        if self.preset.architecture:
            return rebuilt(self.preset.architecture)
        return policy_net(self.encoder, self.preset.trunk)

    def examples(self, records: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        """They are for training if `random` is given, and otherwise for validation."""
        if random is None:
            return policy_examples(self.encoder, records)
        if records.ndim == 2:
            now, later = np.ascontiguousarray(records.T)
            return self.examples(now, random) | {"coming": coming_moves(later)}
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

    def __init__(self, preset: Preset, teacher: Net | None) -> None:
        self.preset, self.teacher = preset, teacher
        # With history, it would learn that whatever a master has just played must be sound.
        self.encoder = Board2Array(preset.planes, history=False)
        self.objective = value_objective
        self.later = TD_PLIES if teacher else ()

    def build(self) -> keras.Model:
        if self.preset.architecture:
            return rebuilt(self.preset.architecture)
        return value_net(self.encoder, self.preset.trunk, self.preset.pooled)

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
