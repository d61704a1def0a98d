"""A training step on PyTorch, on the one device that Keras chooses: CUDA, Apple's MPS or the CPU.

backend.py's `Framework` says what each function does.
"""

import contextlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import keras
import torch

from deeppurple.errors import TrainingError
from deeppurple.training.core.run import Examples

if TYPE_CHECKING:
    from deeppurple.training.core.backend import Step, Tensor, Tensors

_DEVICE = keras.ops.zeros(()).device

if os.environ.get("TF_CONFIG"):
    raise TrainingError(
        "only TensorFlow trains on several workers: unset TF_CONFIG or KERAS_BACKEND"
    )


def use_threads(threads: int, in_lanes: bool) -> None:
    torch.set_num_threads(threads)


def lanes() -> int:
    return 1


def has_gpu() -> bool:
    return _DEVICE.type != "cpu"


def gpu_has_bfloat16() -> bool:
    return _DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def replicas() -> int:
    return 1


def replicated() -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext()


def compiled(step: "Step", examples: Examples) -> Callable[[Examples], "Tensors"]:
    @torch.no_grad()
    def on_the_device(batch: Examples) -> "Tensors":
        try:
            return step({name: torch.from_numpy(rows).to(_DEVICE) for name, rows in batch.items()})
        except torch.OutOfMemoryError as cause:
            raise TrainingError("the GPU is out of memory; try a smaller --batch-size") from cause

    return on_the_device


def gradients(
    measure: "Step", batch: "Tensors", weights: list[Any], lanes: int
) -> tuple["Tensors", list["Tensor"]]:
    with torch.enable_grad():
        metrics = measure(batch)
    parameters = [weight.value for weight in weights]
    found = torch.autograd.grad(metrics["objective"], parameters, materialize_grads=True)
    return {name: metric.detach() for name, metric in metrics.items()}, list(found)
