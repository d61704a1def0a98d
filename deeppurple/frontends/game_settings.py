"""How to set up the engine for a game against a person."""

import dataclasses
from pathlib import Path

from deeppurple.engine.engine import Engine
from deeppurple.engine.levels import FULL, Level
from deeppurple.inference.model import Model
from deeppurple.limit import Limit

_VARIETY = 0.02  # Nobody wants the same opening every time.


@dataclasses.dataclass(frozen=True)
class GameSettings:
    """What the user asked for. Each game makes an engine of its own from them."""

    model: Model
    limit: Limit
    level: Level = FULL
    seed: int | None = None
    human_time: bool = False
    book: Path | None = None
    syzygy: str | None = None

    def engine(self) -> Engine:
        engine = Engine(
            self.model, level=self.level, seed=self.seed, book=self.book, syzygy=self.syzygy
        )
        engine.parameters.variety, engine.human_time = _VARIETY, self.human_time
        return engine
