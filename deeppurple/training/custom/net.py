"""`fit` for a user's Keras model: check it, give it our input and output, and train it."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import chess
import numpy as np

from deeppurple.corpus.dataset.cache import Split
from deeppurple.errors import ModelError, TrainingError
from deeppurple.games.chess.features.board2array import ENCODINGS, Board2Array
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.inference.card import Card
from deeppurple.training.core.backend import computing_in, keras
from deeppurple.training.core.export import float_graph
from deeppurple.training.core.nets import ToFloat
from deeppurple.training.core.presets import Optimiser, Preset, Trunk
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.spec import FitOptions, FitSpec

_OUTPUTS = {
    "policy": (POLICY_SIZE, "a logit for each origin and target"),
    "value": (3, "logits of the mover's win, draw and loss"),
}
_BOARDS = chess.STARTING_FEN, "r3k2r/1pp2ppp/p1n2n2/3q4/3P2b1/2N2N2/PP2BPPP/R2Q1RK1 b kq - 0 11"


@contextmanager
def custom_run(
    kind: str, net: Any, options: FitOptions
) -> Iterator[tuple[FitOptions, Callable[..., KerasRun]]]:
    """Give the options and the kind of run that fit `net`. Its own layers load in this block."""
    if options.preset or options.start_from:
        raise TrainingError("a net of your own takes neither preset nor start_from")
    whole, planes = adapted(kind, net, options.planes)
    with _knowing_layers_of(whole):
        options = dataclasses.replace(options, preset=preset_of(whole, planes))
        yield options, partial(_CustomRun, whole)


class _CustomRun(KerasRun):
    """It begins with the weights of `net`, and leaves the trained ones there."""

    def __init__(
        self, net: keras.Model, spec: FitSpec, splits: dict[str, Split], out: Path
    ) -> None:
        super().__init__(spec, splits, out)
        self._net = net
        try:
            self.learner.net.set_weights(net.get_weights())
        except ValueError as cause:
            raise TrainingError(f"{out}: the run to resume began with another net") from cause
        # Find out now, and not after hours of training, if the net cannot be exported.
        float_graph(self.learner.finished_net(), sample_planes(spec.preset.planes))

    def export(self) -> Card:
        self._net.set_weights(self.learner.net.get_weights())
        return super().export()


def adapted(kind: str, net: Any, planes: str | None) -> tuple[keras.Model, str]:
    """Wrap `net` to take uint8 planes and give a dict, and name the plane set that it takes.

    Its own input and output may have any name. Of several outputs, the one that fits is taken.
    """
    if kind not in _OUTPUTS:
        raise ModelError(f"a Keras model can be a policy net or a value net, not a {kind} net")
    if not isinstance(net, keras.Model):
        raise ModelError(f"the net must be a keras.Model, not {type(net).__name__}")
    planes = _planes_taken(net, planes)
    sample = sample_planes(planes)
    with computing_in("float32"):
        inputs = keras.Input(sample.shape[1:], dtype="uint8", name="planes")
        try:
            outputs = net(ToFloat(name="to_float")(inputs))
        except (ValueError, TypeError, RuntimeError) as cause:
            reason = " ".join(str(cause).split())[:300]
            shape = (None, *sample.shape[1:])
            raise ModelError(f"the net cannot take planes of shape {shape}: {reason}") from cause
        whole = keras.Model(inputs, {kind: _head(kind, outputs)})
    logits = keras.ops.convert_to_numpy(whole(sample)[kind]).astype(np.float32)
    if (logits >= 0).all() and np.allclose(logits.sum(1), 1, atol=1e-3):
        raise ModelError("the net gives probabilities, and must give logits: drop its last softmax")
    return whole, planes


def preset_of(net: keras.Model, planes: str) -> Preset:
    """The preset holds the architecture, so that a checkpoint or a card is enough to train on.

    It uses Adam throughout, since Muon would have to be told which layers are the trunk.
    """
    optimiser = Optimiser(2e-3, muon=False)
    return Preset(Trunk(0, 0, plain=True), planes, optimiser, architecture=net.to_json())


def sample_planes(planes: str) -> np.ndarray:
    return Board2Array(planes).batch(_BOARDS)


def _planes_taken(net: keras.Model, planes: str | None) -> str:
    if planes is not None and planes not in ENCODINGS:
        raise ModelError(f"no plane set {planes!r}; choose from {', '.join(ENCODINGS)}")
    names = [planes] if planes else list(ENCODINGS)
    shapes = {name: (None, 8, 8, len(ENCODINGS[name])) for name in names}
    # A subclassed model does not declare its input.
    declared = [tensor.shape for tensor in getattr(net, "inputs", None) or []]
    for name, shape in shapes.items():
        if declared in ([], [shape]):
            return name
    wanted = " or ".join(f"{shape} for the {name} planes" for name, shape in shapes.items())
    raise ModelError(f"the net takes {', '.join(map(str, declared))}; it must take {wanted}")


def _head(kind: str, outputs: Any) -> Any:
    size, meaning = _OUTPUTS[kind]
    heads = keras.tree.flatten(outputs)
    fitting = [head for head in heads if head.shape[1:] == (size,)]
    if len(fitting) != 1:
        found = ", ".join(str(head.shape) for head in heads)
        raise ModelError(f"the net gives {found}; a {kind} net gives one (None, {size}): {meaning}")
    return fitting[0]


def _knowing_layers_of(net: Any) -> AbstractContextManager[Any]:
    """In this block Keras can rebuild the net's own classes, though they are not registered."""
    own = {type(layer) for layer in net._flatten_layers()}
    return keras.saving.custom_object_scope(
        {kind.__name__: kind for kind in own if not kind.__module__.startswith("keras.")}
    )
