"""A block of the hidden layer as one value, which the compiler keeps in vector registers.

A loop over an array would write every partial sum back to memory. LLVM splits these operations
into whatever vectors the CPU has, so nothing here is particular to one instruction set.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from deeppurple.inference.nnue import BLOCK, HIDDEN_ONE

_SHORTS, _WORDS = (ir.VectorType(ir.IntType(bits), BLOCK) for bits in (16, 32))


class _BlockType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="block")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _SHORTS)


_BLOCK = _BlockType()


def _operation(typed: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Any, intrinsic(typed))


def _address(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, row).data
    return builder.bitcast(data, _SHORTS.as_pointer())


@_operation
def load_block(typing: Any, row: Any) -> Any:
    """Read a contiguous row of BLOCK int16."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, row, arguments[0]), align=2)

    return _BLOCK(row), emit


@_operation
def store_block(typing: Any, row: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[1], _address(context, builder, row, arguments[0]), align=2)
        return context.get_dummy_value()

    return types.none(row, _BLOCK), emit


@_operation
def add_multiple(typing: Any, total: Any, block: Any, factor: Any) -> Any:
    """Return total + factor * block."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, block, factor = arguments
        first = builder.insert_element(_SHORTS(None), factor, ir.IntType(32)(0))
        return builder.add(
            total, builder.mul(block, builder.shuffle_vector(first, first, _WORDS(None)))
        )

    return _BLOCK(_BLOCK, _BLOCK, types.int16), emit


@_operation
def activated_dot(typing: Any, hidden: Any, weights: Any) -> Any:
    """Return the sum of weights * clip(hidden, 0, HIDDEN_ONE) ** 2: a squared clipped ReLU.

    A weight times a unit fits in 16 bits, which lets the CPU do the rest as one multiply-add.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        active, weights = arguments
        for comparison, bound in (("<", _SHORTS(None)), (">", _SHORTS([HIDDEN_ONE] * BLOCK))):
            active = builder.select(builder.icmp_signed(comparison, active, bound), bound, active)
        wide = (builder.sext(factor, _WORDS) for factor in (builder.mul(active, weights), active))
        kind = ir.FunctionType(ir.IntType(32), [_WORDS])
        add_up = builder.module.declare_intrinsic(f"llvm.vector.reduce.add.v{BLOCK}i32", fnty=kind)
        return builder.call(add_up, [builder.mul(*wide)])

    return types.int32(_BLOCK, _BLOCK), emit
