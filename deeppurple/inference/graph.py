"""Running an ONNX graph."""

import functools
import logging
from typing import Any

import numpy as np

_REFERENCE_OPSET = 19  # The first whose quantised operators the reference evaluator has.


class Graph:
    """A net that only predicts. Any number of threads may call it at once."""

    def __init__(self, content: bytes) -> None:
        try:
            self._session, self._input, self.plane_shape, self.outputs = _onnx_runtime(content)
        except ModuleNotFoundError:  # It has no wheel for a new Python's first months.
            self._session, self._input, self.plane_shape, self.outputs = _reference(content)

    def __call__(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        """Return the logits of each head, for a uint8 array of (N, rows, columns, planes)."""
        logits = self._session.run(self.outputs, {self._input: planes})
        return dict(zip(self.outputs, logits, strict=True))


def _onnx_runtime(content: bytes) -> tuple[Any, str, tuple[int, ...], list[str]]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Batches vary in size, and planning memory for each size costs more than it saves.
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    (planes,) = session.get_inputs()
    outputs = [output.name for output in session.get_outputs()]
    shape = tuple(size if isinstance(size, int) else 0 for size in planes.shape[1:])  # 0: any.
    return session, planes.name, shape, outputs


def _reference(content: bytes) -> tuple[Any, str, tuple[int, ...], list[str]]:
    """Get the same results by NumPy, far more slowly."""
    import onnx.reference
    import onnx.version_converter

    _warn_once()
    model = onnx.version_converter.convert_version(onnx.load_from_string(content), _REFERENCE_OPSET)
    (planes,) = model.graph.input
    shape = tuple(size.dim_value for size in planes.type.tensor_type.shape.dim[1:])
    outputs = [output.name for output in model.graph.output]
    return onnx.reference.ReferenceEvaluator(model), planes.name, shape, outputs


@functools.cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "The CNNs run slowly without ONNX Runtime: pip install onnxruntime, or use an older Python."
    )
