"""DeepPurple turns PGN archives into a chess engine on an ordinary CPU.

The names in `__all__` are the whole public API. Each is imported on first use, so that nothing
but training ever loads TensorFlow.
"""

import importlib
import os
from typing import Any

__version__ = "1.2.0"

# ONNX Runtime keeps a device ID and an event log for Microsoft unless this is set before it is
# imported, and Ray reports usage to its makers. Worker processes inherit both settings.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")

_HOMES = {
    "Analysis": "engine.analysis",
    "Board2Array": "games.chess.features.board2array",
    "DataError": "errors",
    "Dataset": "training.custom.dataset",
    "DeepPurpleError": "errors",
    "Engine": "engine.engine",
    "Filters": "corpus.pgn.filters",
    "Limit": "limit",
    "Line": "engine.analysis",
    "ModelError": "errors",
    "RulesError": "errors",
    "SearchControl": "engine.player",
    "TrainingError": "errors",
    "evaluate": "measure.accuracy",
    "export": "training.custom.export",
    "fit": "training.supervised.fit",
    "plot_runs": "measure.plots",
    "predict": "engine.human.prediction",
    "preprocess": "corpus.preprocess",
    "read_metrics": "inference.metrics",
    "train": "training.pipeline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
