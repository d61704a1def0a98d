"""Sets of up to 64 things, each held in one signed 64-bit integer.

Signed, because numba turns a mix of signed and unsigned integers into floats. Python's `>>`
and `-` then do the wrong thing with the top bit, so the operations that meet it are here.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from deeppurple.jit import helper

_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)


def _unary(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def typed(context: Any, value: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: emit(builder, *args)

    return cast(Any, intrinsic(typed))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Callable[[int, int], int]:
    def typed(context: Any, left: Any, right: Any) -> Any:
        signature = types.int64(types.int64, types.int64)
        return signature, lambda _, builder, __, args: emit(builder, *args)

    return cast(Any, intrinsic(typed))


count = _unary(lambda builder, bits: builder.ctpop(bits))
lowest = _unary(lambda builder, bits: builder.cttz(bits, _ZERO_IS_DEFINED))
leading_zeros = _unary(lambda builder, bits: builder.ctlz(bits, _ZERO_IS_DEFINED))
reverse_bytes = _unary(lambda builder, bits: builder.bswap(bits))
reverse_bits = _unary(lambda builder, bits: builder.bitreverse(bits))
shift_down = _binary(lambda builder, bits, places: builder.lshr(bits, places))
wrapping_subtract = _binary(lambda builder, left, right: builder.sub(left, right))
wrapping_multiply = _binary(lambda builder, left, right: builder.mul(left, right))


def _typed_has_each(typing: Any, words: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, lane = ir.IntType(64), ir.IntType(32)
        kind = ir.VectorType(word, 8)
        array = context.make_array(words)(context, builder, arguments[0])
        bit = builder.insert_element(kind(None), builder.shl(word(1), arguments[1]), lane(0))
        bits = builder.shuffle_vector(bit, bit, ir.VectorType(lane, 8)(None))
        loaded = builder.load(builder.bitcast(array.data, kind.as_pointer()), align=8)
        is_set = builder.icmp_signed("!=", builder.and_(loaded, bits), kind(None))
        return builder.zext(builder.bitcast(is_set, ir.IntType(8)), word)

    return types.int64(words, types.int64), emit


# has_each(words, index): for eight contiguous words, a byte whose bit n is has(words[n], index).
has_each = cast(Any, intrinsic(_typed_has_each))


def signed(bits: int) -> int:
    """Convert a non-negative Python integer to the signed form that kernels hold."""
    return bits - (1 << 64) if bits >> 63 else bits


_GOLDEN_RATIO = signed(0x9E3779B97F4A7C15)


@helper
def without_lowest(bits: int) -> int:
    return bits & wrapping_subtract(bits, 1)


@helper
def has(bits: int, index: int) -> bool:
    return (bits >> index) & 1 != 0


@helper
def rehashed(word: int) -> int:
    """Return a quick hash of a word, of which only the high bits are well mixed."""
    return wrapping_multiply(word ^ shift_down(word, 32), _GOLDEN_RATIO)


@helper
def mix(digest: int, word: int) -> int:
    """Fold one more word into a 64-bit hash."""
    digest = rehashed(wrapping_multiply(digest ^ word, _GOLDEN_RATIO))
    return digest ^ shift_down(digest, 29)
