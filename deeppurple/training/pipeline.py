"""`deeppurple train`: from PGN files to a whole model, and a match that shows how it plays."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from deeppurple.corpus.io.archives import find_archives, is_regular, label
from deeppurple.corpus.pgn.filters import NO_FILTERS, Filters
from deeppurple.corpus.preprocess import PreprocessProgress, PreprocessSummary, preprocess
from deeppurple.errors import TrainingError
from deeppurple.files import locked, read_record, write_bytes, write_json
from deeppurple.inference.card import Card, open_card, save_files, verified_bytes
from deeppurple.inference.nnue import TACTICIAN
from deeppurple.limit import Limit
from deeppurple.measure.match.chess_referee import ChessReferee
from deeppurple.measure.match.config import EngineConfig
from deeppurple.measure.match.match import Match, MatchSummary
from deeppurple.places import RUNS, SAMPLE_ARCHIVE, SAMPLE_RUN, usable_cores
from deeppurple.training import migrations
from deeppurple.training.core.run import (
    CHECKPOINT,
    Flags,
    Reporter,
    RunProgress,
    RunSpec,
    must_resume,
    resume,
)
from deeppurple.training.improve import rounds
from deeppurple.training.supervised.fit import fit
from deeppurple.training.supervised.spec import FitOptions

RECORD, _RECORD_FORMAT = "train.json", 1
SELF_PLAY = "self-play"  # The stage, and the folder in which it works.
SECONDS_A_MOVE = 0.02  # In the closing match.

_SHARES = {"policy": 0.2, "value": 0.1, TACTICIAN: 0.7}  # Most of the strength is in the NNUE.
# The NNUE first trains on the games, for at most this many minutes or epochs. After that it gains
# more from self-play.
_GAMES_MINUTES, _GAMES_EPOCHS = 15.0, 4.0
_LEAST_SELF_PLAY = 1.0  # Minutes. Less would not repay the threat inputs, which slow the search.
# The end of self-play's time goes to a match between the NNUE before it and the NNUE after it.
_TEST_SHARE, _TEST_SECONDS_A_MOVE = 0.1, 0.002
_TEST_GAMES_A_MINUTE, _MOST_TEST_GAMES = 200, 2000  # The first is for each core.
_SAMPLE_MINUTES = 0.8
_GAMES, _SAMPLE_GAMES = 20, 4
_PLAYER_VALID_SHARE = 0.15  # One player has few games, so more are held out to measure the gain.


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainSpec(RunSpec):
    files: tuple[str, ...]  # Each one's name and size. There are none for the sample archive.
    filters: Filters

    def flags(self) -> Flags:
        return vars(self) | vars(self.filters)

    def fits(self) -> dict[str, dict[str, Any]]:
        """The flags of each net's fit."""
        if self.filters.player:
            return {"policy": {"minutes": self.minutes}}
        minutes = self.minutes or (None if self.files else _SAMPLE_MINUTES)
        fits: dict[str, dict[str, Any]] = {}
        for kind, share in _SHARES.items():
            fits[kind] = {"minutes": minutes and minutes * share}
            fits[kind] |= {} if self.files else {"preset": "small"}
        for_nnue = fits[TACTICIAN]["minutes"] or 0
        if for_nnue >= 2 * _LEAST_SELF_PLAY:
            fits[TACTICIAN]["epochs"] = _GAMES_EPOCHS
        if for_nnue >= 2 * _GAMES_MINUTES:
            fits[TACTICIAN]["minutes"] = _GAMES_MINUTES
        return fits


@dataclasses.dataclass
class _StoredPipeline:
    spec: TrainSpec
    to_replace: list[str]  # The kinds of net whose folders may still hold an older run's model.
    self_play: str = SELF_PLAY  # The folder.
    tested_stages: int = 0  # How many stages the last NNUE that self-play offered had.
    format: int = _RECORD_FORMAT


@dataclasses.dataclass
class TrainResult:
    """What `train` made. `model` is the folder to give to `Engine` or `--model`."""

    model: Path
    shards: PreprocessSummary | None = None  # None if the run was resumed after this stage.
    cards: dict[str, Card] = dataclasses.field(default_factory=dict)  # By the kind of net.
    self_play: MatchSummary | None = None  # The NNUE after self-play against the one before it.
    self_play_kept: bool = False
    match: MatchSummary | None = None  # The model against the shipped engine.


def train(
    files: Sequence[str | Path] = (),
    out: str | Path | None = None,
    *,
    minutes: float | None = None,
    filters: Filters = NO_FILTERS,
    games: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Reporter | None = None,
    on_stage: Callable[[str, TrainResult], None] | None = None,
) -> TrainResult:
    """Preprocess PGN files, fit the policy, the value net and the NNUE, and play a match.

    With `filters.player`, fine-tune the human policy on that player's moves instead. With no
    files, use the sample archive. `progress` gets a RunProgress many times a second. `on_stage`
    gets the name of each stage as it ends, and the result so far.
    """
    overwrite = overwrite or not (files or out)  # The last sample run is not worth asking about.
    result = TrainResult(Path(out or (RUNS if files else SAMPLE_RUN)))
    pipeline = _Pipeline(result, progress or (lambda _: None), on_stage or (lambda *_: None))
    pipeline.open(find_archives(files) if files else [], filters, minutes, resume, overwrite)
    pipeline.fit_nets()
    if not pipeline.spec.filters.player:
        pipeline.self_play()
    pipeline.closing_match(games)
    return result


@dataclasses.dataclass
class _Pipeline:
    result: TrainResult
    report: Reporter
    on_stage: Callable[[str, TrainResult], None]

    @property
    def out(self) -> Path:
        return self.result.model

    @property
    def spec(self) -> TrainSpec:
        return self.stored.spec

    def open(
        self,
        paths: list[Path],
        filters: Filters,
        minutes: float | None,
        resuming: bool,
        overwrite: bool,
    ) -> None:
        """Resume the run in `out`, or make the shards of a new one and store its spec."""
        files = tuple(map(_name_and_size, paths))
        if resuming and (path := self.out / RECORD).exists():
            self.stored = read_record(path, _StoredPipeline, _RECORD_FORMAT, TrainingError)
            given = {"files": files, "minutes": minutes, **vars(filters)}
            given = {name: value for name, value in given.items() if value}
            self.stored.spec = resume(self.spec, self.out, given)
            if paths and not (self.out / "shards").exists():
                self._preprocess(paths, overwrite=False)
        else:
            spec = TrainSpec(files=files, filters=filters, minutes=minutes)
            self._begin(spec, paths or [SAMPLE_ARCHIVE], resuming, overwrite)
        self._save()

    def _begin(self, spec: TrainSpec, paths: list[Path], resuming: bool, overwrite: bool) -> None:
        """No net or checkpoint is touched until the shards have been made."""
        kinds = spec.fits()
        new = [kind for kind in kinds if not must_resume(self.out / kind, resuming, overwrite)]
        self.stored = _StoredPipeline(spec, to_replace=[] if resuming else new)
        with ExitStack() as locks:
            for kind in new:
                locks.enter_context(locked(self.out / kind))
            from deeppurple.training.core import backend  # noqa: F401 (says now if it is missing)

            self._preprocess(paths, overwrite)
            for kind in new:
                (self.out / kind / CHECKPOINT).unlink(missing_ok=True)
        if TACTICIAN in new:  # Any self-play that is there began with an older NNUE.
            (self.out / SELF_PLAY / rounds.RECORD).unlink(missing_ok=True)
        elif migrations.improves_in_place(self.out):
            self.stored.self_play = "."

    def _preprocess(self, paths: list[Path], overwrite: bool) -> None:
        def report(done: PreprocessProgress) -> None:
            share = done.bytes_read / done.total_bytes if done.total_bytes else 0.0
            self.report(RunProgress("preprocess", share))

        flags: dict[str, Any] = {"filters": self.spec.filters, "overwrite": overwrite}
        if self.spec.filters.player:
            flags["filters"] = dataclasses.replace(self.spec.filters, no_duplicates=True)
            flags["valid_share"] = _PLAYER_VALID_SHARE
        self.result.shards = preprocess(paths, self.out / "shards", progress=report, **flags)
        self.on_stage("preprocess", self.result)

    def fit_nets(self) -> None:
        """A fit with a checkpoint is resumed. If it has finished, that only exports it again."""
        for kind, flags in self.spec.fits().items():
            folder = self.out / kind
            if kind == TACTICIAN and self._self_play_has_begun():
                self.result.cards[kind] = open_card(folder)
                continue
            is_new = kind in self.stored.to_replace and not (folder / CHECKPOINT).exists()
            flags |= {"data": self.out / "shards", "out": folder}
            flags |= {"overwrite": is_new, "resume": not is_new}
            if self.spec.filters.player:
                from deeppurple.training.supervised.personal import fit_player

                self.result.cards[kind] = fit_player(FitOptions(**flags), self.report)
            else:
                self.result.cards[kind] = fit(kind, progress=self.report, **flags)
            self.stored.to_replace = [other for other in self.stored.to_replace if other != kind]
            self._save()
            self.on_stage(kind, self.result)

    def self_play(self) -> None:
        """Spend what is left of the NNUE's time on `improve`, in a copy of the model.

        The new NNUE replaces the old one only if it scores at least half of a match against it.
        """
        folder, nnue = self.out / self.stored.self_play, self.out / TACTICIAN
        spent = self.result.cards[TACTICIAN]["training"][0]["seconds"] / 60
        left = (self.spec.minutes or 0) * _SHARES[TACTICIAN] - spent
        has_begun, has_time = self._self_play_has_begun(), left >= _LEAST_SELF_PLAY
        if not (has_begun or has_time):
            return
        flags = {"data": str(self.out / "shards"), "teach": TACTICIAN}
        flags |= {} if has_begun else {"model": str(self.out)}
        budget = {"minutes": left * (1 - _TEST_SHARE) if has_time else None}
        improvement = rounds.Improvement(folder, report=self.report)
        card = improvement.run(flags | budget, has_begun, overwrite=True)[TACTICIAN]
        if card != open_card(nnue) and len(card["training"]) != self.stored.tested_stages:
            self.result.self_play = self._test_nnue(folder, max(left, 0) * _TEST_SHARE)
            if (self.result.self_play["score"] or 0) >= 0.5:
                _replace_net(nnue, folder / TACTICIAN)
            self.stored.tested_stages = len(card["training"])
            self._save()
        self.result.cards[TACTICIAN] = open_card(nnue)
        self.result.self_play_kept = card == self.result.cards[TACTICIAN]
        self.on_stage(SELF_PLAY, self.result)

    def _test_nnue(self, model: Path, minutes: float) -> MatchSummary:
        """Play the new NNUE against the old one on a clock, since threat inputs slow it."""
        games = min(minutes * _TEST_GAMES_A_MINUTE * usable_cores(), _MOST_TEST_GAMES)
        new, old = (_player(path, _TEST_SECONDS_A_MOVE) for path in (model, self.out))
        return self._play_match(new, old, 2 * max(1, round(games / 2)), model, usable_cores())

    def closing_match(self, games: int | None) -> None:
        if games is None:
            games = 0 if self.spec.filters.player else _GAMES if self.spec.files else _SAMPLE_GAMES
        if games:
            shipped = EngineConfig.parse("fast", Limit(seconds=SECONDS_A_MOVE))
            ours = _player(self.out, SECONDS_A_MOVE)
            self.result.match = self._play_match(ours, shipped, games, self.out, workers=1)
            self.on_stage("match", self.result)

    def _play_match(
        self, first: EngineConfig, second: EngineConfig, games: int, model: Path, workers: int
    ) -> MatchSummary:
        def report(summary: MatchSummary) -> None:
            self.report(RunProgress("match", summary["games"] / games))

        folder = model / "matches" / time.strftime("%Y%m%d-%H%M%S")
        referee = ChessReferee(first, second, adjudicate=True)
        return Match(referee).play(games, folder, workers, report)

    def _self_play_has_begun(self) -> bool:
        return (self.out / self.stored.self_play / rounds.RECORD).exists()

    def _save(self) -> None:
        write_json(self.out / RECORD, self.stored)


def _name_and_size(path: Path) -> str:
    return f"{label(path)} ({path.stat().st_size:,} bytes)" if is_regular(path) else label(path)


def _player(model: Path, seconds: float) -> EngineConfig:
    return EngineConfig(str(model), str(model.resolve()), (), Limit(seconds=seconds))


def _replace_net(folder: Path, source: Path) -> None:
    """The checkpoint goes, since resuming it would bring the old net back."""
    card = open_card(source)
    (folder / CHECKPOINT).unlink(missing_ok=True)
    for log in source.glob("metrics*.jsonl"):
        write_bytes(folder / log.name, log.read_bytes())
    save_files(folder, {name: verified_bytes(source, card, name) for name in card["sha256"]}, card)
