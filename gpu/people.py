"""The human games: which the nets learn from, how often, and where self-play starts."""

import json
from pathlib import Path

import h5py
import numpy as np

from deeppurple.corpus.dataset.balance import Balance
from deeppurple.corpus.dataset.records import starts_game
from deeppurple.games.chess.facts import ONLINE
from deeppurple.inference.model import Card

_OPENING_PLIES, _OPENING_WEIGHT = 10, 0.4  # The first moves repeat, so they teach less.
_ONE_GAME_IN = {"online": 14, "other": 100}  # Is set aside for the predictor.
_START_PLIES, _LATE_START_SHARE = range(7, 46), 0.2


def read_records(shards: Path, split: str) -> np.ndarray:
    """From the cache that any `deeppurple fit` leaves beside the shards."""
    with h5py.File(shards / "positions.h5", locking=False) as cache:
        return cache[split][:]


def described(shards: Path) -> Card:
    manifest = json.loads((shards / "manifest.json").read_text())
    return {name: one for name, one in manifest.items() if name != "shards"}


def set_aside(records: np.ndarray) -> np.ndarray:
    """The predictor must see the policy as it is on new games, so the policy never sees these."""
    games = np.cumsum(starts_game(records))
    period = np.where(records["venue"] == ONLINE, _ONE_GAME_IN["online"], _ONE_GAME_IN["other"])
    return games % period == 0


def weights_of(records: np.ndarray) -> np.ndarray:
    """The root of `fit`'s weights: over many epochs, those would teach the thin bands by heart."""
    balance = Balance(records[:: max(1, len(records) // 200_000) | 1])
    parts = np.array_split(records, 1 + len(records) // 100_000)
    weights = np.sqrt(np.concatenate([balance.weights(part) for part in parts], dtype=np.float32))
    return weights * np.where(records["ply"] <= _OPENING_PLIES, np.float32(_OPENING_WEIGHT), 1)


def starts_from(records: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Mostly from openings and early middlegames, since the games reach endings by themselves."""
    drawn = records[random.integers(len(records), size=8 * count)]
    is_late = drawn["ply"] >= _START_PLIES.stop
    kept = (drawn["ply"] >= _START_PLIES.start) & ~is_late
    return drawn[kept | is_late & (random.random(len(drawn)) < _LATE_START_SHARE)][:count]
