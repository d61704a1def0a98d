"""The plan of a self-play run, how far it has come, and the checkpoint that holds both.

The names of the fields of Plan, Budget and Tally are keys in stored checkpoints.
"""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.errors import TrainingError
from deeppurple.games.rules import Rules
from deeppurple.training.core.run import load_checkpoint, save_checkpoint
from deeppurple.training.selfplay.games import SelfPlay
from deeppurple.training.selfplay.replay import Examples


@dataclass(frozen=True)
class Plan:
    """What stays the same through a run, however often it is resumed."""

    game: Rules
    seed: int = 0
    bootstrap: str | None = None
    selfplay: SelfPlay = field(default_factory=SelfPlay)
    width: int = 32
    blocks: int = 2
    curve_games: int = 40
    start_from: str | None = None
    earlier: list[dict[str, Any]] = field(default_factory=list)  # That net's stages of training.

    def inherited(self, count: str) -> int:
        return sum(stage[count] for stage in self.earlier)


@dataclass(frozen=True)
class Budget:
    """For the whole run. It ends with the generation that reaches any of these."""

    minutes: float | None = None
    generations: int | None = None
    cpu_minutes: float | None = None


@dataclass
class Tally:
    generation: int = 0
    games: int = 0
    examples: int = 0  # Made by self-play.
    simulations: int = 0
    step: int = 0
    positions: int = 0  # Learnt from, counting repeats.
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    def share_spent(self, budget: Budget) -> float:
        spent = (self.seconds / 60, self.generation, self.cpu_seconds / 60)
        allowed = (budget.minutes, budget.generations, budget.cpu_minutes)
        return max(used / most if most else 0 for used, most in zip(spent, allowed, strict=True))

    def has_spent(self, budget: Budget) -> bool:
        return self.share_spent(budget) >= 1


@dataclass
class Progress:
    """All that a run needs to go on as if it had never stopped."""

    plan: Plan
    budget: Budget
    replay: Examples
    tally: Tally = field(default_factory=Tally)
    rows: list[dict[str, float]] = field(default_factory=list)  # The log.
    graph: bytes = b""  # The latest net, as self-play runs it.
    rated: list[tuple[bytes, float]] = field(default_factory=list)  # Earlier graphs, with Elo.
    variables: list[np.ndarray] = field(default_factory=list)  # The learner's.

    @classmethod
    def new(cls, plan: Plan, budget: Budget) -> "Progress":
        return cls(plan, budget, Examples.none(plan.game, plan.selfplay.auxiliary))

    def save(self, path: Path) -> None:
        state: dict[str, Any] = {"rows": self.rows, "elos": [elo for _, elo in self.rated]}
        for name in ("plan", "budget", "tally"):
            state[name] = dataclasses.asdict(getattr(self, name))
        graphs = [self.graph, *(graph for graph, _ in self.rated)]
        replay = self.replay if self.plan.selfplay.auxiliary else self.replay[:-1]
        arrays = [*replay, *(np.frombuffer(graph, np.uint8) for graph in graphs)]
        save_checkpoint(path, {"game": self.plan.game.name, **state}, arrays + self.variables)

    @classmethod
    def load(cls, path: Path, game: Rules) -> "Progress":
        state, arrays = load_checkpoint(path)
        foreign = TrainingError(f"{path}: is not the checkpoint of a {type(game).__name__} run")
        if state.get("game") != game.name:
            raise foreign
        try:
            plan, stored = state["plan"], iter(arrays)
            game, selfplay = type(game)(**plan["game"]), SelfPlay(**plan["selfplay"])
            replay = [next(stored) for _ in Examples._fields[:-1]]
            endings = next(stored) if selfplay.auxiliary else replay[0][:, :0]
            progress = cls(
                plan=Plan(**{**plan, "game": game, "selfplay": selfplay}),
                budget=Budget(**state["budget"]),
                replay=Examples._make([*replay, endings]),
                tally=Tally(**state["tally"]),
                rows=state["rows"],
                graph=next(stored).tobytes(),
                rated=[(next(stored).tobytes(), elo) for elo in state["elos"]],
                variables=list(stored),
            )
        except (LookupError, TypeError, StopIteration, ValueError) as cause:
            raise foreign from cause
        if not _fits(progress.replay, game, selfplay.auxiliary):
            raise TrainingError(f"{path}: its replay buffer does not fit its board")
        return progress


def _fits(replay: Examples, game: Rules, auxiliary: bool) -> bool:
    for array, model in zip(replay, Examples.none(game, auxiliary), strict=True):
        if (array.dtype, array.shape) != (model.dtype, (replay.size, model.shape[1])):
            return False
    return all(game.is_own_board(one) for one in (replay.positions, replay.endings) if one.size)
