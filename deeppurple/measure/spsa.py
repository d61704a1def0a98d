"""SPSA: tuning many parameters at once, from the results of games alone.

Each step moves every parameter by +c or -c at random, lets that player meet its mirror image, and
moves the parameters towards the winner. For pair k of N (Spall's gains, set by their last values):

    c = step * (N / k) ** 0.101
    a = rate * step ** 2 * (1.1 * N / (0.1 * N + k)) ** 0.602
    value += a / c * (wins - losses) * sign
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from deeppurple.engine.player import Tunable

Values = dict[str, int]

_ALPHA, _GAMMA = 0.602, 0.101
_STABILITY = 0.1


@dataclass(frozen=True)
class Spsa:
    parameters: Mapping[str, Tunable]
    pairs: int
    rate: float
    seed: int = 0

    def step(
        self, values: dict[str, float], played: int, lead: Callable[[Values, Values], float]
    ) -> dict[str, float]:
        """Return the next values. `lead` plays two sets, and returns the first's net wins."""
        now = np.array([values[name] for name in self.parameters])
        least, most, step = np.array(
            [(tunable.least, tunable.most, tunable.step) for tunable in self.parameters.values()]
        ).T
        pair, random = played + 1, np.random.default_rng([self.seed, played])
        c = step * (self.pairs / pair) ** _GAMMA
        a = self.rate * step**2
        a *= ((1 + _STABILITY) * self.pairs / (_STABILITY * self.pairs + pair)) ** _ALPHA
        signs = random.choice([-1, 1], len(now))
        # Rounding at random keeps the mean, so that small integers can be tuned too.
        rounding = random.random(len(now))
        plus, minus = (
            dict(zip(self.parameters, side.clip(least, most).astype(int).tolist(), strict=True))
            for side in np.floor([now + c * signs + rounding, now - c * signs + rounding])
        )
        now = (now + a / c * lead(plus, minus) * signs).clip(least, most)
        return dict(zip(self.parameters, now.tolist(), strict=True))
