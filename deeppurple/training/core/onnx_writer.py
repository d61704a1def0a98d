"""Writes one of our own Keras nets as an ONNX graph, layer by layer.

The graph is the same whichever framework trained the net, and it takes milliseconds to write.
Keras keeps a board as (N, rows, columns, channels). In the graph the uint8 input does too, but
every float board is (N, channels, rows, columns), which is what ONNX's convolutions take.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from deeppurple.games.chess.features.conditions import CONDITION_PLANES, UNIT, ZERO
from deeppurple.games.chess.features.move_list import (
    FACT_UNIT,
    FACT_ZERO,
    LISTED_MOVES,
    MOVE_PLANES,
)
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.training.core import nets
from deeppurple.training.core.backend import keras
from deeppurple.training.core.presets import HEAD_WIDTH

layers = keras.layers

OPSET, _IR_VERSION = 17, 8
_TO_CHANNELS_FIRST, _TO_CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
_END = np.iinfo(np.int64).max


class UnknownLayer(Exception):
    """The net has a layer that none of ours has."""


def written_graph(net: keras.Model) -> bytes:
    """`net` is a functional model whose outputs are a dict."""
    writer, names = _Writer(), {id(net.input): net.input.name}
    for layer in net.operations:
        if isinstance(layer, keras.Model):  # A user's net, whose `input` is its own and not ours.
            raise UnknownLayer(layer.name)
        if not isinstance(layer, layers.InputLayer):
            inputs = [names[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
            outputs = keras.tree.flatten(writer.layer(layer, *inputs))
            names.update(zip(map(id, keras.tree.flatten(layer.output)), outputs, strict=True))
    for head, tensor in net.output.items():
        writer.nodes.append(helper.make_node("Identity", [names[id(tensor)]], [head], head))
    graph = helper.make_graph(
        writer.nodes,
        "net",
        [_declared(net.input.name, net.input)],
        [_declared(head, tensor) for head, tensor in net.output.items()],
        writer.constants,
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
    return model.SerializeToString()


def _declared(name: str, tensor: keras.KerasTensor) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype))
    return helper.make_tensor_value_info(name, kind, ["batch", *tensor.shape[1:]])


class _Writer:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.untransposed: dict[str, str] = {}  # Pooling these spares transposing the input.

    def layer(self, layer: Any, first: str, *others: str) -> str | tuple[str, ...]:
        node = self.node
        match layer:
            case nets.ToFloat():
                return self.floats(first)
            case nets.SplitConditions():
                count = len(CONDITION_PLANES)
                corner = node("Slice", first, [0, 0, -count], [1, 1, _END], [1, 2, 3])
                conditions = node("Div", node("Sub", self.floats(corner), ZERO * 1.0), UNIT * 1.0)
                return node("Slice", first, [0], [-count], [3]), conditions
            case nets.SplitMoves():
                return self.split_moves(first)
            case nets.MoveEnds():
                return self.move_ends(first, *others)
            case nets.MoveLogits():
                return self.move_logits(layer, first, *others)
            case layers.Conv2D():
                kernel, *bias = layer.get_weights()
                pads = [size // 2 * (layer.padding == "same") for size in layer.kernel_size] * 2
                convolved = node("Conv", first, kernel.transpose(3, 2, 0, 1), *bias, pads=pads)
                return self.activated(layer, convolved)
            case layers.Dense() if layer.input.ndim == 2:
                return self.activated(layer, node("Gemm", first, *layer.get_weights()))
            case layers.Dense() if layer.input.ndim == 3:
                kernel, *bias = layer.get_weights()
                product = node("MatMul", first, kernel)
                return self.activated(layer, node("Add", product, *bias) if bias else product)
            case nets.Embedding():
                return node("Add", first, _channels_first(layer.offsets.numpy()))
            case nets.BoardWide():
                return self.board_wide(layer, first)
            case nets.Attention():
                return self.attention(layer, first, *others)
            case layers.ReLU():
                return node("Relu", first)
            case layers.Add():
                return node("Add", first, *others)
            case layers.Multiply():
                return node("Mul", first, *others)
            case layers.Dot():
                return node("MatMul", first, node("Transpose", *others, perm=(0, 2, 1)))
            case layers.Concatenate():
                return node("Concat", first, *others, axis=1)
            case layers.Rescaling():
                scale = np.broadcast_to(layer.scale, layer.input.shape[1:])
                return node("Mul", first, _channels_first(scale))
            case layers.GlobalAveragePooling2D() if first in self.untransposed:
                return node("ReduceMean", self.untransposed[first], axes=(1, 2), keepdims=0)
            case layers.GlobalAveragePooling2D():
                return node("Flatten", node("GlobalAveragePool", first))
            case layers.GlobalMaxPooling2D():
                return node("Flatten", node("GlobalMaxPool", first))
            case layers.Permute():
                axes = [_TO_CHANNELS_LAST[axis] for axis in (0, *layer.dims)]
                return node("Transpose", first, perm=[axes[axis] for axis in _TO_CHANNELS_FIRST])
            case layers.Flatten() | layers.Reshape():
                if layer.input.ndim == 4:
                    first = node("Transpose", first, perm=_TO_CHANNELS_LAST)
                return node("Reshape", first, [-1, *layer.output.shape[1:]])
        raise UnknownLayer(type(layer).__name__)

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of a tensor, or else a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self.constants)}"
        array = array.astype({"f": np.float32, "i": np.int64, "u": np.uint8}[array.dtype.kind])
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def floats(self, planes: str) -> str:
        floats = self.node("Cast", planes, to=TensorProto.FLOAT)
        board = self.node("Transpose", floats, perm=_TO_CHANNELS_FIRST)
        self.untransposed[board] = floats
        return board

    def activated(self, layer: keras.layers.Layer, linear: str) -> str:
        return self.node("Relu", linear) if layer.activation is keras.activations.relu else linear

    def split_moves(self, planes: str) -> tuple[str, str, str]:
        node, first = self.node, -len(MOVE_PLANES)
        listed = node("Slice", planes, [first], [_END], [3])
        table = node("Reshape", listed, [-1, LISTED_MOVES, len(MOVE_PLANES)])
        ends = (node("Gather", table, end, axis=2) for end in (0, 1))
        origins, targets = (node("Cast", end, to=TensorProto.INT64) for end in ends)
        actions = node("Add", node("Mul", origins, 64), targets)
        zero = np.uint8(FACT_ZERO)
        facts = node(
            "DequantizeLinear", node("Slice", table, [2], [_END], [2]), 1 / FACT_UNIT, zero
        )
        return node("Slice", planes, [0], [first], [3]), actions, facts

    def move_ends(self, origins: str, targets: str, actions: str) -> tuple[str, ...]:
        moves = self.node("Unsqueeze", actions, [2])
        return tuple(
            self.node("GatherND", vectors, self.node(operator, moves, 64), batch_dims=1)
            for vectors, operator in ((origins, "Div"), (targets, "Mod"))
        )

    def move_logits(self, layer: nets.MoveLogits, *inputs: str) -> tuple[str, str]:
        node, (origins, targets, correction, actions) = self.node, inputs
        products = node("ReduceSum", node("Mul", origins, targets), [2], keepdims=0)
        scores = node("Add", products, node("Squeeze", correction, [2]))
        listed = node("Add", scores, node("Gather", layer.offsets.numpy(), actions))
        raised = node(
            "Where", node("Greater", actions, 0), node("Add", listed, nets.LISTED_LEAD), 0.0
        )
        shape = node("Concat", node("Shape", actions, end=1), [POLICY_SIZE], axis=0)
        zeros = node("ConstantOfShape", shape)
        return listed, node("ScatterElements", zeros, actions, raised, axis=1)

    def board_wide(self, layer: nets.BoardWide, features: str) -> str:
        node, side, channels = self.node, layer.side, layer.channels
        matrices = layer.taps.numpy()[layer.steps].transpose(2, 0, 1)
        squares = node("Reshape", features, [-1, channels, side**2])
        mixed = node("MatMul", node("Transpose", squares, perm=(1, 0, 2)), matrices)
        return node("Reshape", node("Transpose", mixed, perm=(1, 0, 2)), [-1, channels, side, side])

    def attention(self, layer: nets.Attention, *parts: str) -> str:
        node, side = self.node, layer.side
        split = [-1, layer.heads, HEAD_WIDTH, side**2]
        queries, keys, values = (node("Reshape", part, split) for part in parts)
        scores = node("MatMul", node("Transpose", queries, perm=(0, 1, 3, 2)), keys)
        biases = nets.BIAS_GAIN * layer.biases.numpy()[:, layer.steps]
        weights = node("Softmax", node("Add", scores, biases))
        mixed = node("MatMul", values, node("Transpose", weights, perm=(0, 1, 3, 2)))
        return node("Reshape", mixed, [-1, layer.channels, side, side])


def _channels_first(constant: np.ndarray) -> np.ndarray:
    """Turn a constant in the shape of one example, if it is a board."""
    return constant.transpose(2, 0, 1)[None] if constant.ndim == 3 else constant
