"""A fit's speed, its share of the matrix-multiply rate, its waiting for data and its memory.

python -m benchmarks.fit SHARDS [policy|value] [MINUTES]
"""

import math
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from deeppurple import fit
from deeppurple.inference.metrics import read_metrics
from deeppurple.training.core.backend import Tensors, compute_policy, framework, keras
from deeppurple.training.core.export import load_net

MOST_WAITING, MOST_GIGABYTES = 0.1, 3.0


def matmul_rate() -> float:
    """Floating-point operations a second, in the precision and the lanes that training uses."""
    size, repeats, dtype = 2048, 10, keras.DTypePolicy(compute_policy()).compute_dtype
    matrix, lanes = keras.random.normal((size, size), dtype=dtype), framework.lanes()
    scales = {str(lane): np.ones(1, np.float32) for lane in range(lanes)}

    def products(scales: Tensors) -> Tensors:
        scaled = {lane: matrix * keras.ops.cast(scale, dtype) for lane, scale in scales.items()}
        return {lane: keras.ops.max(factor @ matrix) for lane, factor in scaled.items()}

    multiply = framework.compiled(products, scales)
    multiply(scales)
    began = time.perf_counter()
    for _ in range(repeats):
        float(sum(multiply(scales).values()))
    return repeats * lanes * 2 * size**3 / (time.perf_counter() - began)


def operations(net: keras.Model) -> int:
    """Count one position's operations, forwards and backwards, in convolutions and dense layers."""
    return sum(
        6 * math.prod(layer.output.shape[1:-1]) * math.prod(layer.kernel.shape)
        for layer in net.layers
        if isinstance(layer, keras.layers.Conv2D | keras.layers.Dense)
    )


def main(shards: str, kind: str = "policy", minutes: str = "1") -> int | str:
    with tempfile.TemporaryDirectory() as out:
        card = fit(kind, data=shards, out=out, minutes=float(minutes))
        rows, work = read_metrics(Path(out)), operations(load_net(Path(out), card))
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    first, last = rows[0], rows[-1]
    rate = (last["positions"] - first["positions"]) / (last["seconds"] - first["seconds"])
    waiting, peak = last["waiting_seconds"] / last["seconds"], matmul_rate()
    print(f"{rate:,.0f} positions/s, validation included; {compute_policy()}")
    print(f"{rate * work / peak:.0%} of {peak / 1e9:.0f} GFLOP/s")
    print(f"waited for data {waiting:.1%} of the time; peak memory {gigabytes:.2f} GB")
    return 0 if waiting < MOST_WAITING and gigabytes < MOST_GIGABYTES else "missed a target"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
