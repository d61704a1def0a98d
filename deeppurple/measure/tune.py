"""Tunes an engine's parameters by SPSA, in games against itself. The state is kept in tune.json."""

import fnmatch
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Annotated, TypedDict

from msgspec import Meta

from deeppurple.engine.player import Player, Tunable
from deeppurple.engine.uci_player import UciPlayer
from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.files import locked, read_record, write_json
from deeppurple.measure.match import openings
from deeppurple.measure.match.chess_referee import ChessReferee
from deeppurple.measure.match.config import EngineConfig, time_control_text
from deeppurple.measure.match.record import check_same_settings
from deeppurple.measure.match.runner import Settings, play_batches
from deeppurple.measure.spsa import Spsa, Values
from deeppurple.workers import start_workers

TUNE_FORMAT = 1
STATE = "tune.json"

_log = logging.getLogger(__name__)


@dataclass
class TuneState:
    format: int
    settings: Settings
    pairs: Annotated[int, Meta(ge=0)]  # How many pairs of games have been played.
    values: dict[str, float]


class TuneSummary(TypedDict):
    games: int
    parameters: dict[str, dict[str, float]]  # The "start" and the "value" of each.
    player: str  # The tuned player, as `match` takes it.


@dataclass(frozen=True)
class Tune:
    config: EngineConfig
    wanted: Sequence[str] = ()  # Each is NAME[=STEP], and a name may hold wildcards.
    book: Path | None = None
    rate: float = 0.002
    seed: int = 0

    def run(
        self,
        pairs: int,
        out: Path,
        concurrency: int = 1,
        report: Callable[[TuneSummary], object] | None = None,
        overwrite: bool = False,
    ) -> TuneSummary:
        """Play until the folder `out` has seen this many pairs, `concurrency` in each step."""
        book, seed = self.book, self.seed
        starts = openings.from_book(book, seed) if book else openings.from_policy(seed)
        referee = ChessReferee(self.config, self.config, seed, adjudicate=True)
        with closing(referee), ExitStack() as stack:
            player = referee.watchdog("A").player
            spsa = Spsa(self._chosen(player), pairs, self.rate, seed)
            settings = self._settings(spsa, player.identity, starts.identity)
            stack.enter_context(locked(out))
            if overwrite:
                (out / STATE).unlink(missing_ok=True)
            state = _open_state(out, settings, spsa.parameters)
            if concurrency > 1:
                referee.close()
            pool = stack.enter_context(start_workers(concurrency))
            # Every step has new players, so an opening that comes again gives new games.
            boards = islice(cycle(starts.boards), state.pairs, None)

            def lead(plus: Values, minus: Values) -> float:
                step = replace(referee, seed=seed + state.pairs, values=(plus, minus))
                batches = play_batches(step, islice(boards, batch), range(2 * batch), pool)
                games = list(chain.from_iterable(batches))
                for fault in filter(None, (game.fault for game in games)):
                    _log.warning(f"pair {state.pairs + 1}: {fault['detail']}")
                return sum(2 * game.points - 1 for game in games)

            while (batch := min(concurrency, pairs - state.pairs)) > 0:
                state.values = spsa.step(state.values, state.pairs, lead)
                state.pairs += batch
                write_json(out / STATE, state)
                if report:
                    report(self._summary(spsa, state))
            return self._summary(spsa, state)

    def _chosen(self, player: Player) -> dict[str, Tunable]:
        """Return the parameters to tune. Each starts at the value that the player has."""
        if not (offered := player.tunables()):
            raise DeepPurpleError(f"{self.config.who}: has no parameter to tune")
        if not self.wanted and isinstance(player, UciPlayer):  # It offers Hash and Threads too.
            raise DeepPurpleError(f"name what to tune with --parameter: {', '.join(offered)}")
        chosen = {}
        for text in self.wanted or ["*"]:
            pattern, _, step = map(str.strip, text.lower().partition("="))
            if step and not (step.isdecimal() and len(step) < 9 and int(step)):
                raise DeepPurpleError(f"{text}: a step is a positive whole number")
            names = [name for name in offered if fnmatch.fnmatchcase(name.lower(), pattern)]
            if not names:
                raise DeepPurpleError(f"no parameter {pattern!r}; there are {', '.join(offered)}")
            for name in names:
                chosen[name] = offered[name]._replace(step=float(step or offered[name].step))
        return chosen

    def _settings(self, spsa: Spsa, version: str, starts: str) -> Settings:
        return {
            "player": self.config.text,
            "time control": time_control_text(self.config.limit),
            **{f"parameter {name}": list(tunable) for name, tunable in spsa.parameters.items()},
            "count of parameters": len(spsa.parameters),
            "seed": self.seed,
            "version": version,
            "openings": starts,
        }

    def _summary(self, spsa: Spsa, state: TuneState) -> TuneSummary:
        tuned = {name.lower(): str(round(value)) for name, value in state.values.items()}
        options = tuple((dict(self.config.options) | tuned).items())
        return TuneSummary(
            games=2 * state.pairs,
            parameters={
                name: {"start": tunable.value, "value": round(state.values[name], 2)}
                for name, tunable in spsa.parameters.items()
            },
            player=replace(self.config, options=options).text,
        )


def _open_state(out: Path, settings: Settings, parameters: Mapping[str, Tunable]) -> TuneState:
    if not (out / STATE).exists():
        values = {name: float(tunable.value) for name, tunable in parameters.items()}
        return TuneState(TUNE_FORMAT, settings, 0, values)
    state = read_record(out / STATE, TuneState, TUNE_FORMAT)
    check_same_settings(out, "a tuning run", state.settings, settings)
    for name, tunable in parameters.items():
        if name not in state.values or not tunable.least <= state.values[name] <= tunable.most:
            raise DataError(f"{out / STATE}: corrupt: {name} is missing or out of its range")
    _log.info(f"Resuming {out} after game {2 * state.pairs}.")
    return state
