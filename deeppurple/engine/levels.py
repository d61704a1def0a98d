"""Playing below full strength, by thinking less and choosing as loosely as people do."""

from typing import NamedTuple

from deeppurple.errors import DeepPurpleError


class Level(NamedTuple):
    name: str
    simulations: int | None  # 0 plays by the policy alone; None, as many as time allows.
    temperature: float  # Moves are drawn by prior, or visits, to the power 1 / temperature.
    elo: int  # Where UCI_Elo selects it; see docs/benchmarks.md.


LEVELS = (
    Level("beginner", 0, 1.8, 800),
    Level("novice", 0, 1.0, 1100),
    Level("casual", 0, 0.4, 1300),
    Level("club", 24, 0.4, 1650),
    Level("expert", 250, 0.25, 2000),
    Level("full", None, 0.0, 2400),
)
FULL = LEVELS[-1]


def level_named(name: str) -> Level:
    for level in LEVELS:
        if level.name == name.lower():
            return level
    names = ", ".join(level.name for level in LEVELS)
    raise DeepPurpleError(f"no level {name!r}; choose from {names}")


def level_at(elo: int) -> Level:
    """A level between the named ones."""
    import numpy as np  # Only here: `uciok` and --help name the levels, and cannot wait for it.

    if elo >= FULL.elo:
        return FULL
    elos = [level.elo for level in LEVELS]
    effort = [np.log1p(5000 if one.simulations is None else one.simulations) for one in LEVELS]
    simulations = round(float(np.expm1(np.interp(elo, elos, effort))))
    temperature = float(np.interp(elo, elos, [level.temperature for level in LEVELS]))
    return Level(f"Elo {elo}", simulations, temperature, elo)
