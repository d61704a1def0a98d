"""Keras, imported quietly on TensorFlow or PyTorch, and the little that differs between the two.

`framework` is the module for the one in use: on_tensorflow.py or on_torch.py. Everything else in
training is written once, in `keras.ops`.
"""

import contextlib
import gc
import importlib
import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol, cast

from deeppurple.errors import TrainingError
from deeppurple.places import cache_folder, usable_cores
from deeppurple.training.core.run import Examples

Tensor = Any  # The framework's own tensor.
Tensors = dict[str, Tensor]
Step = Callable[[Tensors], Tensors]  # From a batch to its metrics.


class Framework(Protocol):
    def use_threads(self, threads: int, in_lanes: bool) -> None: ...

    def lanes(self) -> int:
        """Return how many parts of a batch the CPU should learn from side by side."""

    def has_gpu(self) -> bool: ...

    def gpu_has_bfloat16(self) -> bool: ...

    def replicas(self) -> int:
        """Return how many devices share each batch, over all workers."""

    def replicated(self) -> contextlib.AbstractContextManager[object]:
        """Variables that are made in this block get a copy on every replica."""

    def compiled(self, step: Step, examples: Examples) -> Callable[[Examples], Tensors]:
        """Return `step` as a function of arrays that are shaped like `examples`."""

    def gradients(
        self, measure: Step, batch: Tensors, weights: list[Any], lanes: int
    ) -> tuple[Tensors, list[Tensor]]:
        """Return `measure(batch)`, and the gradients of its `objective` over all replicas."""


@contextlib.contextmanager
def native_chatter_hidden() -> Iterator[None]:
    """TensorFlow's libraries write to stderr as they load or export, whatever their log level."""
    stderr = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


@contextlib.contextmanager
def _garbage_left_alone() -> Iterator[None]:
    """Importing Keras makes many lasting objects, and looking them over takes a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


if os.environ.get("KERAS_BACKEND") != "torch":
    os.environ["KERAS_BACKEND"] = "tensorflow"
if not Path("~/.keras/keras.json").expanduser().exists():  # Keras would create it.
    os.environ.setdefault("KERAS_HOME", str(cache_folder() / "keras"))
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
if platform.machine() in ("x86_64", "AMD64"):
    # By default TensorFlow leaves oneDNN off where there is only AVX2, and is a third slower.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
with native_chatter_hidden(), _garbage_left_alone():
    try:
        import keras
    except ImportError as cause:
        raise TrainingError(
            f"training a CNN needs Keras, on TensorFlow or PyTorch ({cause}). Run pip install "
            "'.[train]' for tensorflow, or pip install '.[torch]' and set KERAS_BACKEND=torch. "
            "Playing and `fit tactician` work without them"
        ) from cause
    NAME: str = keras.config.backend()  # The caller may have imported Keras before us.
    if NAME not in ("tensorflow", "torch"):
        raise TrainingError(f"Keras runs on {NAME}; set KERAS_BACKEND to tensorflow or torch")
    framework = cast(Framework, importlib.import_module(f"deeppurple.training.core.on_{NAME}"))


def use_threads(threads: int | None, in_lanes: bool = True) -> None:
    """None means every core. TensorFlow heeds this only before its first operation."""
    framework.use_threads(threads or usable_cores(), in_lanes)


def compute_policy() -> str:
    """bfloat16 nearly doubles the speed of a CPU that has it, and slows any other down."""
    if framework.has_gpu():
        is_native = framework.gpu_has_bfloat16()
    else:
        cpu = Path("/proc/cpuinfo")
        is_native = cpu.exists() and "avx512_bf16" in cpu.read_text()
    return "mixed_bfloat16" if is_native else "float32"


@contextlib.contextmanager
def computing_in(policy: str) -> Iterator[None]:
    """Nets built in this block compute in the Keras dtype `policy`; weights stay float32."""
    previous = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(previous)
