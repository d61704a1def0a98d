"""One stage of training: its budget in seconds, its log, and what a card says of it."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import jax

from deeppurple.files import write_bytes
from deeppurple.inference.model import METRICS, Card

_ROUNDS = 20
_WARM_UP, _DECAY = 0.03, 0.7  # Shares of the stage.


class Stage:
    """Make one after compiling, which the budget is spared."""

    def __init__(self, seconds: float) -> None:
        self.budget, self.steps, self.positions = seconds, 0, 0
        self.rows: list[dict[str, Any]] = []
        self._began, self._cpu_began = time.monotonic(), time.process_time()

    @property
    def share(self) -> float:
        return (time.monotonic() - self._began) / self.budget

    @property
    def is_finished(self) -> bool:
        return bool(self.rows) and self.rows[-1]["seconds"] >= self.budget

    @property
    def is_due(self) -> bool:
        """Whether to validate."""
        return self.share >= min((len(self.rows) + 1) / _ROUNDS, 1)

    def rate_share(self) -> float:
        return max(min(self.share / _WARM_UP, 1, (1 - self.share) / _DECAY), 0)

    def count(self, steps: int, positions: int) -> None:
        self.steps, self.positions = self.steps + steps, self.positions + positions

    def log(self, **metrics: Any) -> None:
        spent = {
            "seconds": round(time.monotonic() - self._began, 3),
            "cpu_seconds": round(time.process_time() - self._cpu_began, 3),
        }
        row = {"format": 1, "step": self.steps, "positions": self.positions, **spent}
        self.rows.append(row | {name: round(float(one), 6) for name, one in metrics.items()})
        print(*(f"{name} {one}" for name, one in list(self.rows[-1].items())[1:]), flush=True)

    def finish(self, out: Path, data: Card) -> Card:
        """Write the log, and return the card's entry."""
        out.mkdir(parents=True, exist_ok=True)
        write_bytes(out / METRICS, "".join(json.dumps(row) + "\n" for row in self.rows).encode())
        return {
            "command": " ".join(["python -m", f"gpu.{Path(sys.argv[0]).stem}", *sys.argv[1:]]),
            "data": data,
            "positions": self.positions,
            "seconds": round(self.rows[-1]["seconds"]),
            "cpu_seconds": round(self.rows[-1]["cpu_seconds"]),
            "compute": "mixed_bfloat16",
            "device": jax.devices()[0].device_kind,
        }
