"""`deeppurple improve`: teach a value net the positions that a search really visits.

Masters leave few pieces hanging and resign before mate, yet a search meets little else. So the
engine plays on from their positions, straying on purpose, and its search labels what it meets.
"""

import dataclasses
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from deeppurple.corpus.batches import shuffled
from deeppurple.corpus.cache import open_cache
from deeppurple.corpus.records import RECORD, TEACHES_MOVE, states_of
from deeppurple.errors import TrainingError
from deeppurple.files import locked
from deeppurple.inference.model import Card
from deeppurple.inference.nets import find_net, load_nets
from deeppurple.training import backend
from deeppurple.training.checkpoint import load_checkpoint, save_checkpoint
from deeppurple.training.export import copy_model
from deeppurple.training.fit import fit_in, refuse_to_overwrite
from deeppurple.training.learner import Examples
from deeppurple.training.own_play import GAMES, Task, play_on
from deeppurple.training.plan import FitOptions, command_line
from deeppurple.training.run import Report, Run
from deeppurple.workers import start_workers

PLAYED = "own-play-*.npz"
_PLAYING_SHARE = 0.85  # Of the minutes; the rest is for learning.
_OWN_SHARE = 0.4  # Of each batch. Human results keep the net honest about the long run.
_MOST_REUSE = 12  # Times that one own position is learnt from.
_RATE = 1.5e-3
_SAVE_SECONDS = 30.0


@dataclasses.dataclass(frozen=True)
class ImproveOptions:
    model: str | Path
    data: Path
    out: Path  # Gets value/ and a copy of the model's policy/.
    minutes: float
    workers: int | None = None
    resume: bool = False
    seed: int = 0


def improve(options: ImproveOptions, playing: Callable[[float], object], report: Report) -> Card:
    """`playing` is told the share of the playing that is done; `report`, how the learning goes."""
    out = options.out / "value"
    load_nets(options.model)
    backend.use_threads(options.workers)
    with locked(out):
        if not options.resume:
            refuse_to_overwrite(out)
            if any(out.glob(PLAYED)):
                raise TrainingError(f"{out}: holds unfinished work; pass --resume or --out")
        _play(options, out, playing)
        flags = FitOptions(
            data=options.data,
            minutes=options.minutes * (1 - _PLAYING_SHARE),
            start_from=find_net(options.model, "value"),
            rate=_RATE,
            resume=options.resume,
            seed=options.seed,
        )
        card = fit_in(out, "value", flags, _ImprovingRun, report)
    copy_model(find_net(options.model, "policy"), options.out / "policy")
    return card


def _play(options: ImproveOptions, out: Path, playing: Callable[[float], object]) -> None:
    """Add files of labelled positions until the time is spent. A kill loses only the last."""
    states = [load_checkpoint(path)[0] for path in sorted(out.glob(PLAYED))]
    spent, allowed = sum(one["seconds"] for one in states), 60 * options.minutes * _PLAYING_SHARE
    policy, value = (find_net(options.model, kind) for kind in ("policy", "value"))
    flags = {name: getattr(options, name) for name in ("model", "data", "out", "minutes", "seed")}
    command = command_line(["improve"], flags)
    with open_cache(options.data) as splits, start_workers(options.workers) as workers:
        seed = int(np.random.default_rng([options.seed, len(states)]).integers(1 << 31))
        starts = shuffled(splits["train"], TEACHES_MOVE, GAMES, seed)
        tasks = (Task(policy, value, states_of(one), seed + n) for n, one in enumerate(starts))
        harvests = workers.map(play_on, tasks)
        for number in itertools.count(len(states)):
            if spent >= allowed:
                break
            began, parts, cpu_seconds, seconds = time.monotonic(), [], 0.0, 0.0
            while seconds < min(_SAVE_SECONDS, allowed - spent):
                records, cost = next(harvests)
                parts.append(records)
                cpu_seconds, seconds = cpu_seconds + cost, time.monotonic() - began
                playing(min(1.0, (spent + seconds) / allowed))
            spent += seconds
            state = {"seconds": seconds, "cpu_seconds": cpu_seconds, "command": command}
            path = out / PLAYED.replace("*", f"{number:05}")
            save_checkpoint(path, state, [np.concatenate(parts).view(np.uint8)])


class _ImprovingRun(Run):
    def finish(self, report: Report | None) -> Card:
        stored = [load_checkpoint(path) for path in sorted(self.out.glob(PLAYED))]
        self._states = [state for state, _ in stored]
        self._own = np.concatenate([arrays[0].view(RECORD) for _, arrays in stored])
        epochs = _MOST_REUSE * len(self._own) / _OWN_SHARE / self.epoch
        self.plan = dataclasses.replace(self.plan, epochs=epochs)
        # Human games are only part of what it learns, so they cannot say which weights are best.
        self.keeps_best = False
        return super().finish(report)

    def batches(self) -> Iterator[Examples]:
        random = np.random.default_rng([self.plan.seed, self.tally.step])
        for records in self.records():
            own = round(_OWN_SHARE * len(records))
            records[:own] = self._own[random.integers(len(self._own), size=own)]
            yield self.lesson.examples(records, random)

    def stretch(self) -> Card:
        stretch = super().stretch()
        for cost in ("seconds", "cpu_seconds"):
            stretch[cost] += round(sum(state[cost] for state in self._states))
        return stretch | {"command": self._states[-1]["command"], "own_positions": len(self._own)}
