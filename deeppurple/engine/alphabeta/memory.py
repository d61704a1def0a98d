"""Keeping the search from waiting for memory."""

from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_CACHE_LINE = 64


def aligned_zeros(count: int, dtype: np.dtype) -> np.ndarray:
    """Return zeros that begin on a cache line, so that no vector or pair of entries straddles
    two."""
    memory = np.zeros(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + count * dtype.itemsize].view(dtype)


def _typed_prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, arguments[1:]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        llvm_prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(llvm_prefetch, [address, word(0), word(3), word(1)])  # Read, keep, data.
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


# prefetch(array, index): have that item of a contiguous array on its way from memory.
prefetch = cast(Any, intrinsic(_typed_prefetch))
