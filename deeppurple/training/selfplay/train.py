"""`selfplay GAME train`: play a generation of games, learn from it, save, and repeat.

There is no gate: the latest net always plays the next games.
"""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from deeppurple.errors import TrainingError
from deeppurple.files import as_record, locked
from deeppurple.games.rules import Rules
from deeppurple.inference.card import Card, StageCard, read_card
from deeppurple.inference.selfplay import SelfPlayNet, find_net, load_net
from deeppurple.inference.stages import inherit_logs
from deeppurple.mcts.evaluator import Evaluator, Indifferent
from deeppurple.training import migrations
from deeppurple.training.core import backend, export
from deeppurple.training.core.learner import Learner
from deeppurple.training.core.presets import Optimiser, Trunk
from deeppurple.training.core.run import (
    CHECKPOINT,
    Checkpoint,
    Examples,
    Flags,
    Metrics,
    RunTally,
    TrainingRun,
    load_checkpoint,
    must_resume,
    only_given,
    resume,
)
from deeppurple.training.selfplay.curves import RatedNet, measures
from deeppurple.training.selfplay.games import GreedyGuide, play_games, timed
from deeppurple.training.selfplay.net import policy_and_value, selfplay_net
from deeppurple.training.selfplay.replay import Replay
from deeppurple.training.selfplay.spec import SelfPlaySpec, make_spec
from deeppurple.workers import Workers, start_workers

_KIND = "policy and value"
_OPTIMISER = Optimiser(rate=4e-3, weight_decay=0.03)
_BATCH_SIZE = 128
_EXAMPLES_FOR_FULL_REUSE = 20_000
_WARM_UP_STEPS, _DECAY_STEPS = 30, 1200
_LOWEST_RATE_SHARE = 0.08
_LEAST_TASKS = 2  # So that one core and two train the same net.
_BOOTSTRAP_GENERATIONS = 2
_RATED_KEPT = 3
_CALIBRATION_POSITIONS = 512


@dataclasses.dataclass
class SelfPlayTally(RunTally):
    generation: int = 0
    games: int = 0
    examples: int = 0  # Made by self-play.
    simulations: int = 0


def train(
    game: Rules,
    out: str | Path,
    *,
    board: Flags | None = None,
    report: Callable[[Metrics], None] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    **flags: Any,
) -> Card:
    """Train until the budget is spent, and return the card.

    `board` holds the game's own options. `flags` are `resume`, `overwrite` and the fields of
    SelfPlaySpec. `report` gets each row of the log.
    """
    with locked(out := Path(out)):
        flags = only_given(migrations.with_started_flags(out, flags | {"board": board or {}}))
        board, checkpoint = flags.pop("board"), None
        if must_resume(out, flags.pop("resume", False), flags.pop("overwrite", False)):
            checkpoint = load_checkpoint(out, Checkpoint[SelfPlaySpec, SelfPlayTally])
            if checkpoint.spec.game != game.name:
                raise TrainingError(f"{out / CHECKPOINT}: belongs to {checkpoint.spec.game}")
            spec = resume(checkpoint.spec, out, {**board, **flags})
        else:
            spec = make_spec(game, out, board, flags)
        game = as_record(out / CHECKPOINT, spec.board, type(game), TrainingError)
        # Batches are not split between cores, or the net would depend on the number of workers.
        backend.use_threads(None if ray else workers, in_lanes=False)
        with start_workers(workers, ray=ray) as pool:
            run = SelfPlayRun(spec, game, out, pool, report)
            if checkpoint:
                run.restore(checkpoint)
            else:
                run.begin()
            return run.finish()


class SelfPlayRun(TrainingRun[SelfPlaySpec, SelfPlayTally]):
    learner: Learner

    def __init__(
        self,
        spec: SelfPlaySpec,
        game: Rules,
        out: Path,
        workers: Workers,
        report: Callable[[Metrics], None] | None,
    ) -> None:
        super().__init__(spec, SelfPlayTally(), out)
        self.game, self.workers, self.report = game, workers, report
        self.replay = Replay.empty(game, spec.auxiliary)
        self.graph = b""  # The latest net, as the workers run it.
        self.rated: list[tuple[bytes, float]] = []  # Earlier graphs, each with its Elo.
        self._is_spent = False
        backend.keras.utils.set_random_seed(spec.seed)
        build = partial(selfplay_net, game, Trunk(spec.channels, spec.blocks), spec.auxiliary)
        self.learner = Learner(build, policy_and_value, _OPTIMISER)

    def begin(self) -> None:
        """Take any parent's weights, and write checkpoint 0."""
        if self.spec.start_from:
            self._inherit(find_net(self.game, self.spec.start_from))
        super().save()

    def finish(self) -> Card:
        if self.rows:  # The run may have died between its checkpoint and its model.
            self.write_log()
            self._publish()
        self.train()
        return self.card

    def is_finished(self) -> bool:
        return self._is_spent

    def round(self) -> Iterator[Examples]:
        """A round is a generation."""
        self.tally.generation += 1
        self.random = np.random.default_rng([self.spec.seed, self.tally.generation])
        fresh, self._game_metrics = self._play(self.random)
        reuse = self.spec.reuse
        if self.spec.earlier:  # A trained net would forget much by overfitting a few examples.
            reuse *= min(1, self.replay.size / _EXAMPLES_FOR_FULL_REUSE)
        for _ in range(max(math.ceil(reuse * fresh / _BATCH_SIZE), 1)):
            yield self.replay.batch(self.game, _BATCH_SIZE, self.random)

    def rate_share(self) -> float:
        """The usual rate follows the steps and not the budget, so that any run can be extended.
        A chosen rate falls in a straight line with the budget, until it meets the usual one."""
        step = self.tally.step + 1
        warm_up = min(step / _WARM_UP_STEPS, 1)
        decay = 1 / (1 + (self.spec.inherited("step") + step) / _DECAY_STEPS)
        usual = min(warm_up, max(decay, _LOWEST_RATE_SHARE))
        chosen = (1 - self._share_spent()) * (self.spec.rate or 0) / _OPTIMISER.rate
        return max(usual, warm_up * chosen)

    def _share_spent(self) -> float:
        """The run ends with the generation that reaches any one of its three budgets."""
        spent = (self.tally.seconds / 60, self.tally.generation, self.tally.cpu_seconds / 60)
        allowed = (self.spec.minutes, self.spec.generations, self.spec.cpu_minutes)
        return max(used / (most or math.inf) for used, most in zip(spent, allowed, strict=True))

    def validate(self) -> Metrics:
        planes = self.replay.batch(self.game, _CALIBRATION_POSITIONS, self.random)["planes"]
        exact = export.float_graph(self.learner.finished_net(), planes)
        self.graph = export.int8_graph(exact, planes)
        self.read_clocks()
        metrics = self._game_metrics
        # Measure at generations 1, 3, 6, 10 and so on, as strength changes ever more slowly.
        scheduled = math.sqrt(8 * self.tally.generation + 1).is_integer()
        if scheduled or self._share_spent() >= 1:
            metrics |= self._measure(self.random)
        if scheduled:
            rated = [*self.rated, (self.graph, metrics["elo"])]
            self.rated = rated[-_RATED_KEPT:]
        return metrics

    def save(self) -> None:
        super().save()
        self._publish()
        if self.report:
            self.report(self.rows[-1])

    def arrays(self) -> list[np.ndarray]:
        """The replay buffer, the earlier graphs' Elo, all the graphs, and then the learner's."""
        elos = np.array([elo for _, elo in self.rated], float)
        graphs = [self.graph, *(graph for graph, _ in self.rated)]
        stored = [np.frombuffer(graph, np.uint8) for graph in graphs]
        return [*self.replay, elos, *stored, *super().arrays()]

    def restore_arrays(self, arrays: list[np.ndarray]) -> None:
        self.replay = Replay._make(arrays[: len(Replay._fields)])
        if not self.replay.fits(self.game, self.spec.auxiliary):
            raise TrainingError(f"{self.out / CHECKPOINT}: its replay does not fit its board")
        elos, graph, *rest = arrays[len(Replay._fields) :]
        self.graph = graph.tobytes()
        self.rated = [(rest[index].tobytes(), elo) for index, elo in enumerate(elos.tolist())]
        super().restore_arrays(rest[len(elos) :])

    def _inherit(self, folder: Path) -> None:
        """Layers are matched by name. An added block starts by changing nothing."""
        card = read_card(folder, self.game.name, self.game.encoder_version)
        self.learner.inherit(export.load_net(folder, card))
        self.graph = load_net(folder, self.game).content
        self.rated = [(self.graph, 0.0)]
        inherit_logs(folder, len(self.spec.earlier), self.out)

    def _play(self, random: np.random.Generator) -> tuple[int, Metrics]:
        """Play a generation. Return how many examples it gave, and the games' metrics."""
        seeds = random.integers(1 << 62, size=max(_LEAST_TASKS, self.workers.count)).tolist()
        # Each task has its own evaluator, so that its cache does not depend on where it runs.
        task = partial(play_games, self.game)
        parts = self._spread([partial(task, self._evaluator(), self.spec, seed) for seed in seeds])
        fresh = Replay.joined(part.examples for part in parts)
        if not fresh.size + self.replay.size:
            raise TrainingError("the games gave no example; raise --games or --full-share")
        games = len(seeds) * self.spec.games
        self.tally.games += games
        self.tally.examples += fresh.size
        self.tally.simulations += sum(part.simulations for part in parts)
        replay = Replay.joined([self.replay, fresh])
        ever_made = self.spec.inherited("examples") + self.tally.examples
        self.replay = replay.recent(ever_made, fresh.size)
        return fresh.size, {
            "game_plies": sum(part.plies for part in parts) / games,
            "draws": sum(part.draws for part in parts) / games,
        }

    def _evaluator(self) -> Evaluator:
        if self.spec.bootstrap and self.tally.generation <= _BOOTSTRAP_GENERATIONS:
            return GreedyGuide(self.game)
        # The heads start at zero, so an untrained net is exactly indifferent.
        return self._net(self.graph) if self.graph else Indifferent()

    def _measure(self, random: np.random.Generator) -> Metrics:
        earlier = [RatedNet(self._net(graph), elo) for graph, elo in self.rated]
        seed = int(random.integers(1 << 62))
        tasks = measures(self._net(self.graph), earlier, self.spec.curve_games, seed)
        return {name: value for part in self._spread(tasks) for name, value in part.items()}

    def _net(self, graph: bytes) -> SelfPlayNet:
        return SelfPlayNet(self.game, graph)

    def _spread(self, tasks: list[Callable[[], Any]]) -> list[Any]:
        """Each task reports its own CPU time, since it may run here or on another machine."""
        self.read_clocks()
        results = list(self.workers.map(timed, tasks))
        self.tally.cpu_seconds += sum(seconds for _, seconds in results)
        self.cpu_read_at = time.process_time()
        return [result for result, _ in results]

    def stages(self) -> list[StageCard]:
        stage = {
            "command": self.spec.command(self.game, self.tally.generation),
            "kind": _KIND,
            "teacher": False,
            "selfplay": self.spec.settings(),
            **{name: round(count) for name, count in vars(self.tally).items()},
            "compute": self.learner.compute,
        }
        return [*self.spec.earlier, cast(StageCard, stage)]

    def _publish(self) -> None:
        net, latest = self.learner.finished_net(), self.rows[-1]
        card: Card = {
            "game": self.game.name,
            "kind": _KIND,
            "board": self.spec.board,
            "encoder": {"version": self.game.encoder_version},
            "net": {"width": self.spec.channels, "blocks": self.spec.blocks},
            "parameters": net.count_params(),
            "precision": "int8",
            "training": self.stages(),
            "figures": {name: latest[name] for name in latest if name not in vars(self.tally)},
        }
        self.card = export.save_model(self.out, net, self.graph, card)
        self._is_spent = self._share_spent() >= 1
