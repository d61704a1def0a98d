"""A chess match in a folder: its openings, its record, when it stops and what it came to."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from deeppurple.files import locked, writing
from deeppurple.limit import Limit
from deeppurple.measure.match import openings
from deeppurple.measure.match.chess_referee import ChessReferee, close_players
from deeppurple.measure.match.config import EngineConfig, time_control_text
from deeppurple.measure.match.record import GAMES, RECORD, MatchRecord
from deeppurple.measure.match.runner import play_match
from deeppurple.measure.match.statistics import Sample, Sprt, elo_of
from deeppurple.places import RUNS
from deeppurple.workers import start_workers

Summary = dict[str, Any]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChessMatch:
    a: EngineConfig
    b: EngineConfig
    book: Path | None = None
    ending: str | None = None  # Such as "KQ-K", instead of a book.
    swap: bool = True  # If not, each opening is played once, with A to move.
    adjudicate: bool = False
    sprt: Sprt | None = None
    seed: int = 0

    @property
    def games_an_opening(self) -> int:
        return 2 if self.swap else 1

    def play(
        self,
        games: int,
        out: Path | None = None,
        concurrency: int = 1,
        report: Callable[[Summary], None] | None = None,
    ) -> Summary:
        """Play until the folder `out` holds so many games, or the SPRT has its answer."""
        starts = self._openings(games)
        a, b = _as_begun(self.a, "A", out), _as_begun(self.b, "B", out)
        referee = ChessReferee(a, b, self.seed, self.adjudicate)
        with ExitStack() as stack:
            stack.callback(close_players)
            settings = self._settings(referee, starts.identity)
            out = out or _new_folder()
            stack.enter_context(locked(out))
            record = MatchRecord.open(out, settings)
            _log.info(
                f"Resuming {out} after game {len(record.marks)}."
                if record.marks
                else f"If this match is stopped, the same command with --out {out} resumes it."
            )
            if concurrency > 1:
                close_players()
            pool = stack.enter_context(start_workers(concurrency))
            results = play_match(
                referee,
                games,
                pool,
                openings=starts.boards,
                swap=self.swap,
                first=len(record.marks),
            )
            while not self._is_decided(record) and (played := next(results, None)):
                record.add(out, played)
                if fault := played.fault:
                    _log.warning(f"game {fault['game']}, {fault['player']}: {fault['detail']}")
                if report:
                    report(self._summary(record, out))
            return self._summary(record, out)

    def _openings(self, games: int) -> openings.Openings:
        if self.ending:
            return openings.from_material(self.ending, self.seed)
        if self.book:
            return openings.from_book(self.book, self.seed, -(-games // self.games_an_opening))
        return openings.from_policy(self.seed)

    def _settings(self, referee: ChessReferee, starts: str) -> dict[str, Any]:
        """All that must stay the same for games to be counted together."""
        settings: dict[str, Any] = {}
        for label, config in (("A", referee.a), ("B", referee.b)):
            player = referee.watchdog(label).player
            settings[label] = config.text
            settings[f"{label}'s version"] = player.identity
            if player.human_nets:
                settings[f"{label}'s human nets"] = player.human_nets
            settings[f"{label}'s pace"] = time_control_text(config.limit)
        sprt = [self.sprt.elo0, self.sprt.elo1] if self.sprt else None
        rules = {"swap": self.swap, "adjudicate": self.adjudicate, "sprt": sprt}
        return {**settings, "seed": self.seed, "openings": starts, **rules}

    def _is_decided(self, record: MatchRecord) -> bool:
        if not self.sprt or not record.marks or len(record.marks) % self.games_an_opening:
            return False
        return self.sprt.verdict(Sample.of(record.points, self.games_an_opening)) is not None

    def _summary(self, record: MatchRecord, out: Path) -> Summary:
        sample = Sample.of(record.points, self.games_an_opening)
        summary = {
            "a": self.a.name,
            "b": self.b.name,
            "games": len(record.marks),
            "wins": record.marks.count("1"),
            "draws": record.marks.count("="),
            "losses": record.marks.count("0"),
            "score": round(sample.mean, 4),
            "score_interval": sample.interval(),
            "elo": _finite_elo(sample.mean),
            "elo_interval": [_finite_elo(score) for score in sample.interval()],
            "endings": record.endings,
            "faults": record.faults,
            "longest_win": record.longest_win,
            "pgn": str(out / GAMES),
        }
        if self.sprt:
            summary["sprt"] = {
                **vars(self.sprt),
                "llr": round(self.sprt.llr(sample), 2),
                "bound": round(self.sprt.BOUND, 2),
                "accepted": self.sprt.verdict(sample) if self._is_decided(record) else None,
            }
        return summary


def _as_begun(config: EngineConfig, label: str, out: Path | None) -> EngineConfig:
    """`--nodes` counted a model's simulations in version 1.0, so its matches go on that way."""
    if config.limit.nodes and out and (out / RECORD).exists():
        then = Limit(simulations=config.limit.nodes)
        if MatchRecord.load(out).settings.get(f"{label}'s pace") == time_control_text(then):
            _log.info(f"{config.name} goes on as it began, with {time_control_text(then)}.")
            return replace(config, limit=then)
    return config


def _new_folder() -> Path:
    """Making it claims it, so that matches begun at the same moment get one each."""
    matches, numbers = RUNS / "matches", count(1)
    with writing(matches):
        matches.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := matches / f"{next(numbers):03}").mkdir()
                return folder


def _finite_elo(score: float) -> float | None:
    """JSON has no infinity."""
    return round(elo, 1) if math.isfinite(elo := elo_of(score)) else None
