"""When a fit ends, and its learning rate until then."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from deeppurple.training.core.run import Metrics

WARM_UP_STEPS = 60
LEAST_STEPS = 40  # With fewer, a net has hardly learnt.
_DECAY_SHARE = 0.7
_PATIENCE = 4  # Validations in a row that are worse than the best, before giving up.
_WORSE = 0.005  # A rise in validation loss that is not noise.


@dataclass
class Tally:
    """What a fit has spent. The names are keys in checkpoints and logs."""

    step: int = 0
    positions: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    waiting_seconds: float = 0.0  # For data.


class Budget(NamedTuple):
    """Training ends at the first of the two, but time does not run out before LEAST_STEPS."""

    seconds: float = math.inf
    positions: float = math.inf

    def share_spent(self, tally: Tally) -> float:
        time_spent = min(tally.seconds / self.seconds, tally.step / LEAST_STEPS)
        return min(1.0, max(time_spent, tally.positions / self.positions))


class Progress(NamedTuple):
    share: float  # Of the budget.
    seconds_left: float
    positions: int
    figures: Metrics  # Recent `loss` and `accuracy`; `valid_` ones after the first validation.


def rate_share(steps: int, share_spent: float) -> float:
    """Warm up, hold, then fall linearly, to reach zero with the budget."""
    warm_up = max((steps + 1) / WARM_UP_STEPS, share_spent * 10)
    return max(0.0, min(1.0, warm_up, (1 - share_spent) / _DECAY_SHARE))


@dataclass
class EarlyStopping:
    best_variables: list[np.ndarray] = field(default_factory=list)
    best_loss: float = math.inf
    worse: int = 0  # Validations in a row.

    def note(self, loss: float, learner: Any) -> None:
        self.worse = self.worse + 1 if loss > self.best_loss + _WORSE else 0
        if loss < self.best_loss:
            self.best_variables, self.best_loss = learner.variables(), loss

    @property
    def is_out_of_patience(self) -> bool:
        return self.worse >= _PATIENCE
