"""`selfplay GAME train`: play a generation of games, learn from it, save, and repeat.

There is no gate: the latest net always plays the next games.
"""

import dataclasses
import math
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.errors import TrainingError
from deeppurple.files import locked
from deeppurple.inference.card import METRICS, Card, read_card
from deeppurple.inference.selfplay import SelfPlayNet, find_net, load_net
from deeppurple.inference.stages import inherit_logs
from deeppurple.mcts.evaluator import Evaluator, Indifferent
from deeppurple.training.core import backend, export
from deeppurple.training.core.learner import Learner
from deeppurple.training.core.presets import Optimiser, Trunk
from deeppurple.training.core.run import (
    CHECKPOINT,
    Metrics,
    Run,
    flags_started_with,
    must_resume,
    starting,
    write_metrics,
)
from deeppurple.training.selfplay.curves import Rated, measures
from deeppurple.training.selfplay.games import GreedyGuide, play_games, timed
from deeppurple.training.selfplay.net import policy_and_value, selfplay_net
from deeppurple.training.selfplay.options import (
    TrainOptions,
    as_flag,
    begin,
    settings_of,
    usual_settings,
)
from deeppurple.training.selfplay.progress import Plan, Progress
from deeppurple.training.selfplay.replay import Examples
from deeppurple.workers import Workers, start_workers

_OPTIMISER = Optimiser(rate=4e-3, weight_decay=0.03)
_BATCH_SIZE = 128
_EXAMPLES_FOR_FULL_REUSE = 20_000
_WARM_UP_STEPS, _DECAY_STEPS = 30, 1200
_LOWEST_RATE_SHARE = 0.08
_LEAST_TASKS = 2  # So that one core and two train the same net.
_BOOTSTRAP_GENERATIONS = 2
_RATED_KEPT = 3
_CALIBRATION_POSITIONS = 512

Report = Callable[[Metrics], None]


def train(options: TrainOptions, report: Report | None = None) -> Card:
    """Train until the budget is spent; `report` gets each row of the log. Returns the card."""
    out = Path(options.out)
    with locked(out), ExitStack() as stack:
        resuming = must_resume(out, options.resume, options.overwrite)
        if options.resume and not resuming:
            options = options.on_top_of(flags_started_with(out))
        with nullcontext() if resuming else starting(out, options.flags()):
            progress = begin(options, resuming)
            # Lanes would make the net depend on the number of workers.
            backend.use_threads(None if options.ray else options.workers, in_lanes=False)
            workers = stack.enter_context(start_workers(options.workers, ray=options.ray))
            run = SelfPlayRun(progress, out, workers, report)
        return run.finish()


class SelfPlayRun(Run):
    def __init__(
        self, progress: Progress, out: Path, workers: Workers, report: Report | None
    ) -> None:
        super().__init__()
        self.progress, self.out, self.workers, self.report = progress, out, workers, report
        self.plan, self.tally, self.rows = progress.plan, progress.tally, progress.rows
        self._is_spent = False
        backend.keras.utils.set_random_seed(self.plan.seed)
        self.game, trunk = self.plan.game, Trunk(self.plan.width, self.plan.blocks)
        build = partial(selfplay_net, self.game, trunk, self.plan.selfplay.auxiliary)
        self.learner = Learner(build, policy_and_value, _OPTIMISER)
        if progress.variables:
            try:
                self.learner.restore(progress.variables)
            except ValueError as cause:
                raise TrainingError(f"{out / CHECKPOINT}: does not fit its own net") from cause
        elif self.plan.start_from:
            self._inherit(find_net(self.game, self.plan.start_from))

    def finish(self) -> Card:
        if self.rows:  # The run may have died between its checkpoint and its model.
            self._publish()
        self.train()
        return self.card

    def is_finished(self) -> bool:
        return self._is_spent

    def round(self) -> Iterator[dict[str, np.ndarray]]:
        """A round is a generation."""
        self.tally.generation += 1
        self.random = np.random.default_rng([self.plan.seed, self.tally.generation])
        fresh, self._game_metrics = self._play(self.random)
        reuse, replay = self.plan.selfplay.reuse, self.progress.replay
        if self.plan.earlier:  # A trained net would forget much to learn a few examples by heart.
            reuse *= min(1, replay.size / _EXAMPLES_FOR_FULL_REUSE)
        for _ in range(max(math.ceil(reuse * fresh / _BATCH_SIZE), 1)):
            yield replay.batch(self.game, _BATCH_SIZE, self.random)

    def rate_share(self) -> float:
        """The usual rate follows the steps and not the budget, so that any run can be extended.
        A chosen rate falls in a straight line with the budget, until it meets the usual one."""
        step = self.tally.step + 1
        warm_up = min(step / _WARM_UP_STEPS, 1)
        decay = 1 / (1 + (self.plan.inherited("step") + step) / _DECAY_STEPS)
        usual = min(warm_up, max(decay, _LOWEST_RATE_SHARE))
        left = 1 - self.tally.share_spent(self.progress.budget)
        chosen = left * (self.plan.selfplay.rate or 0) / _OPTIMISER.rate
        return max(usual, warm_up * chosen)

    def validate(self) -> Metrics:
        replay = self.progress.replay
        planes = replay.batch(self.game, _CALIBRATION_POSITIONS, self.random)["planes"]
        exact = export.float_graph(self.learner.finished_net(), planes)
        self.progress.graph = export.int8_graph(exact, planes)
        self.read_clocks()
        metrics = self._game_metrics
        # Generations 1, 3, 6, 10 and so on: strength changes ever more slowly.
        scheduled = math.sqrt(8 * self.tally.generation + 1).is_integer()
        if scheduled or self.tally.has_spent(self.progress.budget):
            metrics |= self._measure(self.random)
        if scheduled:
            rated = [*self.progress.rated, (self.progress.graph, metrics["elo"])]
            self.progress.rated = rated[-_RATED_KEPT:]
        return metrics

    def save(self) -> None:
        self.progress.variables = self.learner.variables()
        self.progress.save(self.out / CHECKPOINT)
        self._publish()
        if self.report:
            self.report(self.rows[-1])

    def _inherit(self, folder: Path) -> None:
        """Layers are matched by name. An added block starts by changing nothing."""
        card = read_card(folder, self.game.name, self.game.encoder_version)
        theirs = {layer.name: layer for layer in export.load_net(folder, card).layers}
        for layer in self.learner.net.layers:
            if layer.weights and layer.name in theirs:
                layer.set_weights(theirs[layer.name].get_weights())
        self.progress.graph = load_net(folder, self.game).content
        self.progress.rated = [(self.progress.graph, 0.0)]
        inherit_logs(folder, len(self.plan.earlier), self.out)

    def _play(self, random: np.random.Generator) -> tuple[int, Metrics]:
        """How many examples the games gave, and metrics of them."""
        seeds = random.integers(1 << 62, size=max(_LEAST_TASKS, self.workers.count)).tolist()
        # An evaluator each, so that what a task finds cached does not depend on where it runs.
        task, settings = partial(play_games, self.game), self.plan.selfplay
        parts = self._spread([partial(task, self._evaluator(), settings, seed) for seed in seeds])
        fresh = Examples.joined(part.examples for part in parts)
        if not fresh.size + self.progress.replay.size:
            raise TrainingError("the games gave no example; raise --games or --full-share")
        games = len(seeds) * self.plan.selfplay.games
        self.tally.games += games
        self.tally.examples += fresh.size
        self.tally.simulations += sum(part.simulations for part in parts)
        replay = Examples.joined([self.progress.replay, fresh])
        ever_made = self.plan.inherited("examples") + self.tally.examples
        self.progress.replay = replay.recent(ever_made, fresh.size)
        return fresh.size, {
            "game_plies": sum(part.plies for part in parts) / games,
            "draws": sum(part.draws for part in parts) / games,
        }

    def _evaluator(self) -> Evaluator:
        if self.plan.bootstrap and self.tally.generation <= _BOOTSTRAP_GENERATIONS:
            return GreedyGuide(self.game)
        # The heads start at zero, so an untrained net is exactly indifferent.
        return self._net(self.progress.graph) if self.progress.graph else Indifferent()

    def _measure(self, random: np.random.Generator) -> Metrics:
        earlier = [Rated(self._net(graph), elo) for graph, elo in self.progress.rated]
        seed = int(random.integers(1 << 62))
        tasks = measures(self._net(self.progress.graph), earlier, self.plan.curve_games, seed)
        return {name: one for part in self._spread(tasks) for name, one in part.items()}

    def _net(self, graph: bytes) -> SelfPlayNet:
        return SelfPlayNet(self.game, graph)

    def _spread(self, tasks: list[Callable[[], Any]]) -> list[Any]:
        """Each task reports its own CPU time, since it may run here or on another machine."""
        self.read_clocks()
        results = list(self.workers.map(timed, tasks))
        self.tally.cpu_seconds += sum(seconds for _, seconds in results)
        self.cpu_read_at = time.process_time()
        return [result for result, _ in results]

    def _publish(self) -> None:
        net, latest = self.learner.finished_net(), self.progress.rows[-1]
        plan = dataclasses.asdict(self.plan)
        card = {
            "game": self.game.name,
            "kind": "policy and value",
            "board": plan.pop("game"),
            "encoder": {"version": self.game.encoder_version},
            "net": {name: plan.pop(name) for name in ("width", "blocks")},
            "parameters": net.count_params(),
            "precision": "int8",
            "training": [
                *self.plan.earlier,
                {
                    "command": _command(self.plan, self.tally.generation),
                    "selfplay": plan["selfplay"],
                    **{name: round(latest[name]) for name in vars(self.tally)},
                    "compute": backend.compute_policy(),
                },
            ],
            "figures": {name: one for name, one in latest.items() if name not in vars(self.tally)},
        }
        write_metrics(self.out / METRICS, self.progress.rows)
        self.card = export.save_model(self.out, net, self.progress.graph, card)
        self._is_spent = self.tally.has_spent(self.progress.budget)


def _command(plan: Plan, generations: int) -> str:
    usual, settings = usual_settings(plan.game), settings_of(plan)
    flags = dataclasses.asdict(plan.game)
    if plan.start_from:
        flags["from"] = shlex.quote(Path(plan.start_from).name)
    flags |= {name: one for name, one in settings.items() if one != usual[name]}
    bootstrap = flags.pop("bootstrap", None)
    flags |= {"seed": plan.seed, "generations": generations}
    words = [as_flag(*flag) for flag in flags.items()] + ["--bootstrap greedy"] * bool(bootstrap)
    return " ".join(["deeppurple selfplay", plan.game.name, "train", *words])
