"""From a Keras net to a model folder."""

import contextlib
import io
import logging
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization

from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.errors import DataError, ModelError, TrainingError
from deeppurple.inference.card import GRAPH, KERAS_FILE, Card, Graph, save_files, verified_bytes
from deeppurple.training.core.backend import keras, native_chatter_hidden
from deeppurple.training.core.nets import computing_in

HEADS = ("policy", "value")  # Any other output only helps training, and is left out.
INT8_MAY_COST = 0.003  # Of accuracy.
_TOLERANCE = 2e-3
_TRUNK = r"/(block|squares/|add(_\d+)?/|re_lu)"


def float_graph(net: keras.Model, planes: np.ndarray) -> bytes:
    """The net as ONNX, checked against it on `planes`."""
    heads = {name: output for name, output in net.output.items() if name in HEADS}
    playing = keras.Model(net.input, heads)
    expected = playing(planes[:64])
    with _quiet(), _scratch() as folder, native_chatter_hidden():
        playing.export(f"{folder}/{GRAPH}", format="onnx", verbose=False, opset_version=17)
        content = Path(folder, GRAPH).read_bytes()
    found = Graph(content)(planes[:64])
    for name in heads:
        if not np.allclose(found[name], expected[name], rtol=_TOLERANCE, atol=_TOLERANCE):
            raise TrainingError(f"the exported graph's {name} differs from the Keras net's")
    return content


def int8_graph(content: bytes, planes: np.ndarray) -> bytes:
    """A float graph with its trunk in int8, calibrated on `planes`."""
    graph = onnx.load_from_string(content)
    batches = ({graph.graph.input[0].name: batch} for batch in in_batches(planes, 64))

    class Calibration(quantization.CalibrationDataReader):
        def get_next(self) -> Any:
            return next(batches, None)

    with _quiet(), _scratch() as folder:
        # Given a graph in memory, ONNX Runtime 1.20 loses its weights.
        (source := Path(folder, "float.onnx")).write_bytes(content)
        quantization.quantize_static(
            source,
            Path(folder, GRAPH),
            Calibration(),
            per_channel=True,
            reduce_range=True,  # Full-range weights overflow on CPUs without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=_trunk_of(graph.graph),
        )
        return Path(folder, GRAPH).read_bytes()


def _trunk_of(graph: onnx.GraphProto) -> list[str]:
    """The nodes to quantise: whole runs of them, or converting between them eats the gain.

    Dense layers stay exact. They cost little, and the value head's has inputs of such different
    sizes that rounding its weights would add more error than all the rest.
    """
    layers = {node.name: node.name.rpartition("/")[0] for node in graph.node}
    dense = {layers[node.name] for node in graph.node if node.op_type == "MatMul"}
    return [name for name in layers if re.search(_TRUNK, name) and layers[name] not in dense]


def best_graph(
    net: keras.Model, planes: np.ndarray, accuracy: Callable[[Graph], float]
) -> tuple[bytes, str]:
    """The int8 graph if it keeps its `accuracy`, else the float one; and which it is."""
    exact = float_graph(net, planes)
    small = int8_graph(exact, planes)
    if accuracy(Graph(exact)) - accuracy(Graph(small)) < INT8_MAY_COST:
        return small, "int8"
    return exact, "float32"


def save_model(folder: Path, net: keras.Model, graph: bytes, card: Card) -> Card:
    with _scratch() as staging:
        net.save(Path(staging, KERAS_FILE))
        files = {GRAPH: graph, KERAS_FILE: Path(staging, KERAS_FILE).read_bytes()}
    return save_files(folder, files, card)


def load_net(folder: Path, card: Card) -> keras.Model:
    verified_bytes(folder, card, KERAS_FILE)
    try:
        with computing_in("float32"):
            return keras.saving.load_model(folder / KERAS_FILE, compile=False)
    except (OSError, ValueError, TypeError, KeyError) as cause:
        raise ModelError(f"{folder / KERAS_FILE}: Keras cannot load it: {cause}") from cause


@contextlib.contextmanager
def _scratch() -> Iterator[str]:
    """Keras and the quantiser write only to files."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield folder
        except OSError as cause:
            raise DataError(f"{folder}: cannot write the model's scratch files: {cause}") from cause


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
