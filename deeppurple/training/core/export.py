"""From a Keras net to a model folder."""

import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.errors import DataError, ModelError, TrainingError
from deeppurple.inference.card import GRAPH, KERAS_FILE, Card, Graph, save_files, verified_bytes
from deeppurple.training.core.backend import computing_in, keras, native_chatter_hidden
from deeppurple.training.core.onnx_writer import OPSET, UnknownLayer, written_graph

HEADS = ("policy", "value")  # Any other output only helps training, and is left out.
_INT8_MAY_COST = 0.008  # Of loss. That is about 0.3 points of a policy's top-1.
_TOLERANCE = 2e-3
_NARROWEST_TRUNK = 16  # In channels.


def float_graph(net: keras.Model, planes: np.ndarray) -> bytes:
    """Return the net as ONNX, after checking that the two agree on `planes`."""
    heads = {name: output for name, output in net.output.items() if name in HEADS}
    with keras.device("cpu"):  # A GPU rounds more than the check allows.
        playing = keras.Model(net.input, heads)
        expected = keras.tree.map_structure(keras.ops.convert_to_numpy, playing(planes[:64]))
        try:
            content = written_graph(playing)
        except UnknownLayer:
            content = _traced_graph(playing)
    found = Graph(content)(planes[:64])
    for name in heads:
        if not np.allclose(found[name], expected[name], rtol=_TOLERANCE, atol=_TOLERANCE):
            raise TrainingError(f"the exported graph's {name} differs from the Keras net's")
    return content


def _traced_graph(net: keras.Model) -> bytes:
    """Keras's own exporter takes any layer. It uses tf2onnx or PyTorch, and is far slower."""
    with _quiet(), _scratch() as folder, native_chatter_hidden():
        try:
            net.export(f"{folder}/{GRAPH}", format="onnx", verbose=False, opset_version=OPSET)
        except (ImportError, RuntimeError, ValueError) as cause:
            reason = " ".join(str(cause).split())[:300]
            raise TrainingError(f"Keras cannot export the net to ONNX: {reason}") from cause
        model = onnx.load(f"{folder}/{GRAPH}")
    # tf2onnx copies an operation that it cannot convert into the graph, and only logs that.
    if unknown := [
        node for node in model.graph.node if not onnx.defs.has(node.op_type, node.domain)
    ]:
        raise TrainingError(f"Keras cannot export the operation {unknown[0].name} to ONNX")
    for head, output in zip(net.output, model.graph.output, strict=True):
        if output.name != head:  # PyTorch only numbers them.
            model.graph.node.append(onnx.helper.make_node("Identity", [output.name], [head]))
            output.name = head
    return model.SerializeToString()


def int8_graph(content: bytes, planes: np.ndarray) -> bytes:
    """Return a float graph with its trunk in int8, calibrated on `planes`."""
    model = onnx.shape_inference.infer_shapes(content)
    batches = ({model.graph.input[0].name: batch} for batch in in_batches(planes, 64))

    class Calibration(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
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
            nodes_to_quantize=_trunk_of(model.graph),
        )
        return Path(folder, GRAPH).read_bytes()


def _trunk_of(graph: onnx.GraphProto) -> list[str]:
    """Name the nodes to quantise: the convolutions of boards, and the sums and ReLUs that follow.

    They must be whole runs of nodes, or converting between them eats the gain. Dense layers and
    the heads' narrow convolutions stay exact. They cost little, and the value head's inputs
    differ so much in size that rounding them would add more error than all the rest.
    """
    shapes = {
        tensor.name: [size.dim_value for size in tensor.type.tensor_type.shape.dim]
        for tensor in graph.value_info
    }
    convolved = [shapes[node.output[0]] for node in graph.node if node.op_type == "Conv"]
    narrowest = min(_NARROWEST_TRUNK, max(shape[1] for shape in convolved))
    chosen: dict[str, str] = {}  # Nodes, by their outputs.
    for node in graph.node:
        if node.op_type == "Conv":
            _, channels, rows, _ = shapes[node.output[0]]
            is_trunk = rows > 1 and channels >= narrowest
        else:
            is_trunk = node.op_type in ("Add", "Relu") and not chosen.keys().isdisjoint(node.input)
        if is_trunk:
            chosen[node.output[0]] = node.name
    return list(chosen.values())


def best_graph(
    net: keras.Model, planes: np.ndarray, loss: Callable[[Graph], float]
) -> tuple[bytes, str]:
    """Return the int8 graph if its `loss` is nearly as low, else the float one; and say which."""
    exact = float_graph(net, planes)
    small = int8_graph(exact, planes)
    if loss(Graph(small)) - loss(Graph(exact)) < _INT8_MAY_COST:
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
