"""The search's vector operations. A block of the hidden layer is one value, kept in registers.

A loop over an array would write every partial sum back to memory. LLVM splits these operations
into whatever vectors the CPU has, so nothing here is particular to one instruction set.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from deeppurple.inference.nnue import BLOCK, HIDDEN_ONE

LANES = 32  # `argmax_of_first` looks at so many words at once.


def _vector(bits: int, lanes: int = BLOCK) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)


class _BlockType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="block")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _vector(16))


_BLOCK = _BlockType()


def _operation(typed: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Any, intrinsic(typed))


@_operation
def load_block(typing: Any, row: Any) -> Any:
    """Read a contiguous row of BLOCK int16."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, row, arguments[0], _vector(16))

    return _BLOCK(row), emit


@_operation
def store_block(typing: Any, row: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _store(context, builder, row, *arguments)

    return types.none(row, _BLOCK), emit


@_operation
def store_clipped(typing: Any, row: Any, block: Any) -> Any:
    """Write clip(block, 0, HIDDEN_ONE) to a row of bytes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow = builder.trunc(_clipped(builder, arguments[1]), _vector(8))
        return _store(context, builder, row, arguments[0], narrow)

    return types.none(row, _BLOCK), emit


@_operation
def add_multiple(typing: Any, total: Any, block: Any, factor: Any) -> Any:
    """Return total + factor * block."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, block, factor = arguments
        return builder.add(total, builder.mul(block, _repeated(builder, factor, BLOCK)))

    return _BLOCK(_BLOCK, _BLOCK, types.int16), emit


@_operation
def activated_dot(typing: Any, hidden: Any, weights: Any) -> Any:
    """Return the sum of weights * clip(hidden, 0, HIDDEN_ONE) ** 2: a squared clipped ReLU.

    A weight times a unit fits in 16 bits, which lets the CPU do the rest as one multiply-add.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        active = _clipped(builder, arguments[0])
        factors = builder.mul(active, arguments[1]), active
        wide = (builder.sext(factor, _vector(32)) for factor in factors)
        return _reduced(builder, "add", builder.mul(*wide))

    return types.int32(_BLOCK, _BLOCK), emit


@_operation
def byte_dot(typing: Any, hidden: Any, weights: Any) -> Any:
    """Return the dot product of two contiguous (2, BLOCK) arrays, of uint8 and of int8."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, wide = _vector(8, 2 * BLOCK), _vector(32, 2 * BLOCK)
        left = builder.zext(_load(context, builder, hidden, arguments[0], narrow), wide)
        right = builder.sext(_load(context, builder, weights, arguments[1], narrow), wide)
        return _reduced(builder, "add", builder.mul(left, right))

    return types.int32(hidden, weights), emit


@_operation
def argmax_of_first(typing: Any, words: Any, count: Any) -> Any:
    """Return the index of the highest of the first min(count, LANES) int64 `words`, with no
    branch to mispredict. The array must have LANES items at least."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _vector(64, LANES)
        limit = _repeated(builder, arguments[1], LANES)
        counted = builder.select(
            builder.icmp_signed("<", kind(list(range(LANES))), limit),
            _load(context, builder, words, arguments[0], kind),
            kind([-1 << 63] * LANES),
        )
        highest = _repeated(builder, _reduced(builder, "smax", counted), LANES)
        places = builder.bitcast(builder.icmp_signed("==", counted, highest), ir.IntType(LANES))
        return builder.cttz(builder.zext(places, ir.IntType(64)), ir.IntType(1)(0))

    return types.int64(words, types.int64), emit


def _load(context: Any, builder: Any, kind: Any, array: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.load(builder.bitcast(data, vector.as_pointer()), align=1)


def _store(context: Any, builder: Any, kind: Any, array: Any, value: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    builder.store(value, builder.bitcast(data, value.type.as_pointer()), align=1)
    return context.get_dummy_value()


def _clipped(builder: Any, block: Any) -> Any:
    for comparison, bound in (("<", 0), (">", HIDDEN_ONE)):
        bounds = _vector(16)([bound] * BLOCK)
        block = builder.select(builder.icmp_signed(comparison, block, bounds), bounds, block)
    return block


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _vector(32, lanes)(None))


def _reduced(builder: Any, operation: str, vector: Any) -> Any:
    item = vector.type.element
    name = f"llvm.vector.reduce.{operation}.v{vector.type.count}i{item.width}"
    reduce = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(item, [vector.type]))
    return builder.call(reduce, [vector])
