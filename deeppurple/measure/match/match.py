"""A match of any game: its record, its statistics, and when it stops.

A referee plays the games: `ChessReferee` for chess, and `Lockstep` for the self-play games.
"""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NotRequired, TypedDict

from deeppurple.files import locked, writing
from deeppurple.measure.match.record import Standings, append_games, open_record
from deeppurple.measure.match.runner import Forfeit, MatchSetup, PlayedGame, Referee, play_batches
from deeppurple.measure.match.statistics import Sample, Sprt, elo_of
from deeppurple.places import RUNS
from deeppurple.workers import start_workers

_log = logging.getLogger(__name__)


class SprtSummary(TypedDict):
    elo0: float
    elo1: float
    llr: float
    bound: float
    accepted: str | None  # "H0", "H1", or None while the test is undecided.


class MatchSummary(TypedDict):
    """The state of a match, from the side of player A. An Elo with no finite value is None."""

    a: str
    b: str
    borrowed: dict[str, str]  # The nets that "A" or "B" borrows, if any.
    games: int
    wins: int
    draws: int
    losses: int
    results: str  # 1, = or 0 for each game, in order.
    score: float | None
    score_interval: list[float]
    elo: float | None
    elo_interval: list[float | None]
    endings: dict[str, int]
    faults: list[Forfeit]
    longest_win: int
    mean_plies: float | None
    games_file: str
    sprt: NotRequired[SprtSummary]


@dataclass(frozen=True)
class Match:
    referee: Referee
    sprt: Sprt | None = None
    swap: bool = True  # If False, each opening is played once, with A to move.

    def play(
        self,
        games: int,
        out: Path | None = None,
        workers: int | None = 1,
        report: Callable[[MatchSummary], object] | None = None,
        overwrite: bool = False,
    ) -> MatchSummary:
        """Play until the folder `out` holds this many games, or the SPRT has its answer."""
        with closing(self.referee):
            setup = self._prepare()
            with locked(out := out or _new_folder()):
                standings = open_record(out, setup, overwrite)
                _log.info(
                    f"Resuming {out} after game {len(standings.marks)}."
                    if standings.marks
                    else f"If this match is stopped, resume it with --out {out}."
                )
                for batch in self._batches(setup, standings, games, workers):
                    append_games(out, setup.games_file, batch)
                    if report:
                        report(self._summary(setup, standings, out))
        return self._summary(setup, standings, out)

    def _prepare(self) -> MatchSetup:
        setup = self.referee.prepare()
        bounds = [self.sprt.elo0, self.sprt.elo1] if self.sprt else None
        setup.settings.update(swap=self.swap, sprt=bounds)
        return setup

    def _batches(
        self, setup: MatchSetup, standings: Standings, games: int, workers: int | None
    ) -> Iterator[list[PlayedGame]]:
        """Yield the games that count, once they are in the standings."""
        if self._verdict(standings):
            return
        if workers != 1:
            self.referee.close()  # The workers start players of their own.
        numbers = range(len(standings.marks), games)
        with start_workers(workers) as pool:
            for batch in play_batches(self.referee, setup.openings, numbers, pool, self.swap):
                if not batch:
                    return
                for counted, game in enumerate(batch, 1):
                    standings.add(game)
                    if game.fault:
                        _log.warning("game {game}, {player}: {detail}".format_map(game.fault))
                    if self._verdict(standings):
                        yield batch[:counted]
                        return
                yield batch
        if len(standings.marks) < games:
            _log.warning(f"The match ends after game {len(standings.marks)}: no opening is left.")

    def _sample(self, standings: Standings) -> Sample:
        return Sample.of(standings.points, 2 if self.swap else 1)

    def _verdict(self, standings: Standings) -> str | None:
        """Return the SPRT's answer. It gives none between the two games of an opening."""
        if not self.sprt or (self.swap and len(standings.marks) % 2):
            return None
        return self.sprt.verdict(self._sample(standings))

    def _summary(self, setup: MatchSetup, standings: Standings, out: Path) -> MatchSummary:
        marks, plies, sample = standings.marks, standings.plies, self._sample(standings)
        interval = sample.interval()
        summary = MatchSummary(
            a=setup.names[0],
            b=setup.names[1],
            borrowed=setup.borrowed,
            games=len(marks),
            wins=marks.count("1"),
            draws=marks.count("="),
            losses=marks.count("0"),
            results=marks,
            score=round(sample.mean, 4) if marks else None,
            score_interval=interval,
            elo=_finite_elo(sample.mean) if marks else None,
            elo_interval=[_finite_elo(score) for score in interval],
            endings=dict(standings.endings),
            faults=list(standings.faults),
            longest_win=standings.longest_win,
            mean_plies=round(plies / len(marks), 1) if plies else None,
            games_file=str(out / setup.games_file),
        )
        if self.sprt:
            summary["sprt"] = SprtSummary(
                elo0=self.sprt.elo0,
                elo1=self.sprt.elo1,
                llr=round(self.sprt.llr(sample), 2) or 0.0,  # Never -0.0.
                bound=round(self.sprt.BOUND, 2),
                accepted=self._verdict(standings),
            )
        return summary


def _new_folder() -> Path:
    """Claim a numbered folder by making it, so that matches begun together get one each."""
    matches, numbers = RUNS / "matches", count(1)
    with writing(matches):
        matches.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := matches / f"{next(numbers):03}").mkdir()
                return folder


def _finite_elo(score: float) -> float | None:
    """Return None for an infinite lead, which JSON cannot hold."""
    return round(elo, 1) if math.isfinite(elo := elo_of(score)) else None
