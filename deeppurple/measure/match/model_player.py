"""The chess players that run in this process: our own models, and random moves."""

import math
import random
import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import partial

import chess

from deeppurple.engine.alphabeta.parameters import PARAMETERS
from deeppurple.engine.engine import Engine
from deeppurple.engine.levels import RATINGS, level_at, level_named
from deeppurple.engine.player import SearchControl
from deeppurple.errors import DeepPurpleError
from deeppurple.inference.model import HUMAN, checksum, open_model
from deeppurple.limit import Limit
from deeppurple.measure.match.players import MATE_CENTIPAWNS, Player, Reply, Tunable

_RANGES = {
    "elo": (1, 4000),
    "rating": (RATINGS[0], RATINGS[-1]),
    "threads": (1, 64),
    "hash": (1, 65536),
}
_WORDS = ("level", "search")


class ModelPlayer(Player):
    def __init__(self, model: str, options: dict[str, str]) -> None:
        numbers = {
            name: _number(model, name, text) for name, text in options.items() if name not in _WORDS
        }
        if len(options.keys() & {"level", "elo", "rating"}) > 1:
            raise DeepPurpleError(f"{model}: give only one of level, elo and rating")
        named = level_named(options.get("level", "full"))
        nets, self._control = open_model(model), SearchControl()
        self._new_engine = partial(
            Engine,
            nets,
            level=level_at(numbers["elo"]) if "elo" in numbers else named,
            rating=numbers.get("rating"),
            search=options.get("search", "auto").lower(),
            threads=numbers.get("threads", 1),
            megabytes=numbers.get("hash", 128),
        )
        self._values = {name: numbers.get(name, one.default) for name, one in PARAMETERS.items()}
        self.identity = nets.identity
        self.new_game(0)
        if self._engine.level.rating:
            self.human_nets = " ".join(map(checksum, open_model(HUMAN).own.values()))

    def tunables(self) -> dict[str, Tunable]:
        return {
            name: Tunable(self._values[name], one.least, one.most, one.step)
            for name, one in PARAMETERS.items()
        }

    def configure(self, values: Mapping[str, int]) -> None:
        self._values.update(values)

    def new_game(self, seed: int) -> None:
        """A new engine, so that a game does not depend on those before it."""
        self._engine = self._new_engine(seed=seed)
        self._engine.parameters.update(self._values)
        self._engine.warm_up()

    def think(self, board: chess.Board, limit: Limit, rival_clock: float | None = None) -> Reply:
        analysis = self._engine.analyse(board, limit, watch=self._control)
        best = analysis.lines[0]
        if best.mate:
            return Reply(analysis.move, int(math.copysign(MATE_CENTIPAWNS, best.mate)) - best.mate)
        return Reply(analysis.move, best.centipawns)

    def close(self) -> None:
        self._control.stop.set()


class RandomPlayer(Player):
    def __init__(self, options: dict[str, str]) -> None:
        if options:
            raise DeepPurpleError(f"random has no option {min(options)!r}")
        self._random = random.Random()

    def new_game(self, seed: int) -> None:
        self._random.seed(seed)

    def think(self, board: chess.Board, limit: Limit, rival_clock: float | None = None) -> Reply:
        return Reply(self._random.choice(list(board.legal_moves)))


def _number(model: str, name: str, text: str) -> int:
    ranges = _RANGES | {key: (one.least, one.most) for key, one in PARAMETERS.items()}
    if name not in ranges:
        known = ", ".join([*_WORDS, *_RANGES])
        similar = "".join(f", such as {one}" for one in get_close_matches(name, PARAMETERS, 1, 0))
        raise DeepPurpleError(
            f"{model}: no option {name!r}; a model takes {known} and the search parameters{similar}"
        )
    least, most = ranges[name]
    if not (re.fullmatch(r"-?\d{1,8}", text) and least <= int(text) <= most):
        raise DeepPurpleError(f"{model}: {name} must be from {least} to {most}, not {text!r}")
    return int(text)
