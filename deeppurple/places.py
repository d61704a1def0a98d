"""Where things live when no flag says otherwise."""

import os
from pathlib import Path

RUNS = Path("runs")
SHARDS = RUNS / "shards"
SAMPLE_RUN = RUNS / "sample"


def _bundled(name: str) -> Path:
    """A wheel holds models/ and data/ inside the package; a checkout, beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


SHIPPED_MODELS = _bundled("models")
SAMPLE_ARCHIVE = _bundled("data") / "sample.pgn.zst"


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cache_folder() -> Path:
    """Return the folder of compiled kernels and unpacked models, which is safe to delete."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("DEEPPURPLE_CACHE") or user_cache_dir("deeppurple"))
