"""How well a model predicts the moves and results of games."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.book import selected_games
from deeppurple.corpus.dataset.examples import conditions_of
from deeppurple.corpus.dataset.records import (
    TEACHES_MOVE,
    TEACHES_RESULT,
    earlier_turns,
    moves_of,
    records_of,
    states_of,
    wdl_of,
)
from deeppurple.corpus.dataset.scoring import (
    GameMean,
    Scores,
    in_batches,
    joined,
    move_scores,
    policy_scores,
    value_scores,
)
from deeppurple.corpus.games import Games
from deeppurple.corpus.pgn.filters import Filters
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.engine.human.habits import NO_TURN, RECALLED_TURNS, Past
from deeppurple.engine.human.model import HumanModel
from deeppurple.errors import DataError
from deeppurple.games.chess.facts import CHESSCOM, ONLINE, OVER_THE_BOARD
from deeppurple.games.chess.features.board2array import Board2Array
from deeppurple.inference.model import Model, open_model
from deeppurple.places import usable_cores

BAND_WIDTH = 200
_LATE = {"top1_after_ply_10": 10, "top1_after_move_10": 20}  # Maia's papers report the first.
_CALIBRATION_BINS = 10
_SCALES = {0: "unknown", OVER_THE_BOARD: "otb", ONLINE: "lichess", CHESSCOM: "chesscom"}


def evaluate(
    files: Sequence[str | Path] | str | Path,
    model: str | Path | Model = "accurate",
    *,
    progress: Callable[[int], object] | None = None,
    search: bool = False,
    player: str | None = None,
    sample: float = 1.0,
) -> dict[str, Any]:
    """Score every ply of the PGN `files`; the result is what `deeppurple evaluate --json` prints.

    With `search`, moves are predicted by the policy and the search together. `player` keeps one
    player's moves, and `sample` a random share of them, always the same. `progress` is called
    with the number of positions that have been scored since its last call.
    """
    if not 0 < sample <= 1:
        raise DataError(f"sample must be above 0 and at most 1, not {sample}")
    files = [files] if isinstance(files, str | Path) else files
    nets = (model if isinstance(model, Model) else open_model(model)).load()
    random = np.random.default_rng(0)
    with ThreadPoolExecutor(usable_cores()) as pool:
        card = _Scorecard(nets, search, pool, progress)
        for games in _games_of(files, player):
            card.add(games, random.random(len(games.moves)) < sample)
    if not card.policy:
        raise DataError(f"{', '.join(map(str, files))}: no move to score")
    return card.report()


def _games_of(files: Sequence[str | Path], player: str | None) -> Iterator[Games]:
    """A player's name is matched as `train --player` matches it."""
    if player is None:
        return read_games(files)
    return selected_games(files, Filters(player=player), Path(tempfile.gettempdir(), "evaluate"))


class _Scorecard:
    def __init__(
        self, nets: Model, search: bool, pool: Executor, progress: Callable[[int], object] | None
    ) -> None:
        self.nets, self.pool, self.progress = nets, pool, progress
        self.human, self.search = HumanModel(nets), search
        self.games = 0
        self.policy: dict[str, GameMean] = defaultdict(GameMean)
        self.value: dict[str, GameMean] = defaultdict(GameMean)
        self.bands: dict[int, dict[str, GameMean]] = defaultdict(lambda: defaultdict(GameMean))
        self.venues: set[int] = set()  # Those of the rated moves.
        self.results = np.zeros(3)
        self.overconfidence = np.zeros(_CALIBRATION_BINS)

    def add(self, games: Games, wanted: np.ndarray) -> None:
        records = records_of(games)
        game = np.repeat(np.arange(len(games.results)), np.diff(games.offsets))
        self.games += len(games.results)
        if (wanted := wanted & (records["flags"] & TEACHES_MOVE != 0)).any():
            self._add_moves(records, np.flatnonzero(wanted), game[wanted])
        if (finished := wanted & (records["flags"] & TEACHES_RESULT != 0)).any():
            self._add_results(records[finished], game[finished])

    def _add_moves(self, plies: np.ndarray, rows: np.ndarray, game: np.ndarray) -> None:
        records, parts = plies[rows], []
        for part in self.pool.map(partial(self._score_moves, plies), in_batches(rows)):
            parts.append(part)
            if self.progress:
                self.progress(len(part["top1"]))
        scores = joined(parts)
        hits, bands = scores["top1"], records["rating"] // BAND_WIDTH * BAND_WIDTH
        for name, values in scores.items():
            self.policy[name].add(values, game)
        for name, ply in _LATE.items():
            if (late := records["ply"] > ply).any():
                self.policy[name].add(hits[late], game[late])
        self.venues.update(np.unique(records["venue"][records["rating"] > 0]).tolist())
        for band in np.unique(bands[records["rating"] > 0]).tolist():
            inside = (bands == band) & (records["rating"] > 0)
            late = inside & (records["ply"] > _LATE["top1_after_ply_10"])
            self.bands[band]["top1"].add(hits[inside], game[inside])
            if late.any():
                self.bands[band]["top1_after_ply_10"].add(hits[late], game[late])

    def _score_moves(self, plies: np.ndarray, rows: np.ndarray) -> Scores:
        net, records = self.nets.policy, plies[rows]
        forgetful = Board2Array(net.encoder.planes, history=False, moves=net.encoder.moves)
        bare = policy_scores(net.graph, forgetful, records)
        scores = policy_scores(net.graph, net.encoder, records)
        if self.search or self.human.repertoire:
            scores["top1_policy_alone"] = scores["top1"]
            past = recorded_past(plies, rows) if self.search else None
            scores |= _forecast_scores(self.human, records, self.search, past)
        return scores | {"top1_without_history": bare["top1"]}

    def _add_results(self, records: np.ndarray, game: np.ndarray) -> None:
        scores = value_scores(self.nets.value.graph, self.nets.value.encoder, records)
        for name in ("accuracy", "loss"):
            self.value[name].add(scores[name], game)
        self.results += wdl_of(records).sum(0, dtype=np.float64)
        bins = np.minimum(scores["confidence"] * _CALIBRATION_BINS, _CALIBRATION_BINS - 1)
        np.add.at(self.overconfidence, bins.astype(int), scores["confidence"] - scores["accuracy"])

    def report(self) -> dict[str, Any]:
        value: dict[str, Any] = {"accuracy": None, "loss": None}
        if total := self.results.sum():
            rates = self.results[self.results > 0] / total
            value = _metrics(self.value) | {
                "calibration_error": round(float(np.abs(self.overconfidence).sum() / total), 5),
                "base_rate_accuracy": round(float(rates.max()), 5),
                "base_rate_loss": round(float(-rates @ np.log(rates)), 5),
            }
        folders = {"policy": self.nets.policy.folder, "value": self.nets.value.folder}
        if self.search:
            folders["predictor"] = self.human.predictor.folder
        return {
            "games": self.games,
            "positions": self.policy["top1"].count,
            "nets": {kind: str(folder) for kind, folder in folders.items()},
            "borrowed": {
                kind: folder.parent.name
                for kind, folder in folders.items()
                if kind not in self.nets.own
            },
            "policy": _metrics(self.policy),
            "value": value,
            "scales": [_SCALES[venue] for venue in sorted(self.venues)],
            "bands": {
                str(band): {"positions": means["top1"].count, "top1_after_ply_10": None}
                | _metrics(means)
                for band, means in sorted(self.bands.items())
            },
        }


def recorded_past(plies: np.ndarray, rows: np.ndarray) -> Past:
    """Return the earlier turns of the movers at `rows`, among the records of whole games."""
    turns = earlier_turns(plies, rows, RECALLED_TURNS)
    needed, places = np.unique(turns, return_inverse=True)
    records, recalled = plies[needed], np.where(turns == NO_TURN, NO_TURN, places)
    return Past(states_of(records), conditions_of(records), moves_of(records), recalled)


def hits_of(human: HumanModel, records: np.ndarray) -> np.ndarray:
    """Return 1 for each record whose move is the likeliest without a search, and otherwise 0."""
    scores = joined(_forecast_scores(human, batch, False) for batch in in_batches(records))
    return scores["top1"].astype(float)


def _forecast_scores(
    human: HumanModel, records: np.ndarray, search: bool, past: Past | None = None
) -> Scores:
    forecast = human.forecast(states_of(records), conditions_of(records), search, past)
    played = (forecast.moves == moves_of(records)[:, None]).argmax(1)
    return move_scores(np.log(forecast.probabilities + 1e-30), played)


def _metrics(means: dict[str, GameMean]) -> dict[str, float | None]:
    metrics = {name: round(metric.mean, 5) for name, metric in means.items()}
    return metrics | {
        f"{name}_margin": metric.margin and round(metric.margin, 5)
        for name, metric in means.items()
    }
