"""A run that trains a policy or value CNN with Keras, and exports it to ONNX."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import sample
from deeppurple.inference.card import Card, Graph
from deeppurple.inference.nets import Net
from deeppurple.training.core import backend, objectives
from deeppurple.training.core.export import best_graph, float_graph, load_net, save_model
from deeppurple.training.core.learner import Learner
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.custom.net import rebuilt
from deeppurple.training.supervised.fit import FitRun
from deeppurple.training.supervised.tasks import TASKS

_CALIBRATION_POSITIONS = 1024


class KerasRun(FitRun):
    def new_task(self) -> Any:
        teacher = Net(Path(self.spec.teacher), self.spec.kind) if self.spec.teacher else None
        task: Any = TASKS[self.spec.kind](self.spec.preset, teacher)
        if architecture := self.spec.preset.architecture:
            task.build = partial(rebuilt, architecture)
            task.objective = objectives.policy if self.spec.kind == "policy" else objectives.value
        return task

    def new_learner(self, optimiser: Optimiser) -> Learner:
        backend.keras.utils.set_random_seed(self.spec.seed)
        return Learner(self.task.build, self.task.objective, optimiser, backend.lanes())

    def inherit(self, folder: Path, card: Card) -> None:
        """Take over the weights of every layer that the two nets share."""
        theirs = {layer.name: layer for layer in load_net(folder, card).layers}
        for layer in self.learner.net.layers:
            if layer.weights and layer.name in theirs:
                layer.set_weights(theirs[layer.name].get_weights())

    def metrics(self, graph: Graph) -> Card:
        """For the card."""
        return self.task.score(graph, self.scored)

    def graph(self, net: backend.keras.Model, planes: np.ndarray) -> tuple[bytes, str]:
        """The net as ONNX, and its precision. Only our own trunks are known to gain from int8."""
        if self.spec.preset.architecture:
            return float_graph(net, planes), "float32"
        task = self.task
        return best_graph(net, planes, lambda graph: task.score(graph, self.scored)[task.headline])

    def export(self) -> Card:
        net, task = self.learner.finished_net(), self.task
        calibration = sample(self.train_split, task.flag, _CALIBRATION_POSITIONS)
        graph, precision = self.graph(net, task.examples(calibration)["planes"])
        encoder = {"planes": task.encoder.planes, "history": task.encoder.history}
        card = self.card(encoder, net.count_params(), precision, self.metrics(Graph(graph)))
        return save_model(self.out, net, graph, card)
