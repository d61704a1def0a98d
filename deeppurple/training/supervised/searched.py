"""Positions with a search's scores for their moves: what the predictor learns from.

Searching is nearly all the cost of a fit, and hardly depends on the policy. So the scores are
kept on disk, and fitting the predictor again, to a better policy, takes a few minutes.
"""

import hashlib
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.examples import Examples, conditions_of
from deeppurple.corpus.dataset.records import (
    RECORD,
    TEACHES_MOVE,
    earlier_turns,
    moves_of,
    states_of,
)
from deeppurple.engine.human.habits import HABITS, RECALLED_TURNS, Choices, habits_of
from deeppurple.engine.human.lookahead import DEPTHS, UNSEARCHED
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.predictor import features_of
from deeppurple.files import atomic
from deeppurple.games.chess.squares import NO_MOVE

_FORMAT = 1
_WIDEST = 64  # Hardly one position in a thousand has more moves, and it is left out.
SEARCHED = np.dtype(
    [
        ("record", RECORD),
        ("moves", "<i2", _WIDEST),
        ("priors", "<f4", _WIDEST),
        ("scores", "<i2", (_WIDEST, len(DEPTHS))),
        ("habits", "<f2", (_WIDEST, HABITS)),
    ]
)


def searched(human: HumanModel, game: np.ndarray, folder: Path) -> np.ndarray:
    """SEARCHED rows for those records of a `game` in which there is a choice to learn."""
    every = human.choices(states_of(game), conditions_of(game))
    counts = (every.moves != NO_MOVE).sum(1)
    (usable,) = np.nonzero((game["flags"] & TEACHES_MOVE != 0) & (counts > 1) & (counts <= _WIDEST))
    rows = np.zeros(len(usable), SEARCHED)
    if not len(rows):
        return rows
    moves, priors = (np.ascontiguousarray(field[usable, :_WIDEST]) for field in every[1:])
    now = Choices(every.states[usable], moves, priors)
    conditions = conditions_of(game[usable])
    asked = human.lookahead.identity.encode() + now.states.tobytes() + conditions.tobytes()
    path = folder / f"v{_FORMAT}-{hashlib.sha256(asked).hexdigest()[:24]}.npz"
    scores = _kept(path, lambda: human.lookahead.scores(*now, conditions))
    habits = habits_of(now, every, moves_of(game), earlier_turns(game, usable, RECALLED_TURNS))
    rows["record"], rows["scores"] = game[usable], UNSEARCHED
    found = {"moves": moves, "priors": priors, "scores": scores, "habits": habits}
    for field, values in found.items():
        rows[field][:, : values.shape[1]] = values
    return rows


def _kept(path: Path, search: Callable[[], np.ndarray]) -> np.ndarray:
    try:
        with np.load(path, allow_pickle=False) as stored:
            return stored["scores"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        scores = search()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch:
        np.savez_compressed(scratch, scores=scores)
    return scores


def predictor_examples(rows: np.ndarray, forget: np.ndarray | bool = False) -> Examples:
    """Features go by the name of `planes`, as every net's input does.

    Rows where `forget` is true lose their habits, as a bare FEN does.
    """
    records, width = np.ascontiguousarray(rows["record"]), (rows["moves"] != NO_MOVE).sum(1).max()
    moves, priors, scores = (rows[field][:, :width] for field in ("moves", "priors", "scores"))
    moves, habits = moves.astype(np.int64), rows["habits"][:, :width].astype(np.float32)
    habits[forget] = 0
    states, conditions = states_of(records), conditions_of(records)
    return {
        "planes": features_of(states, moves, priors, scores, conditions, habits),
        "actions": np.indices(moves.shape, np.int32)[1],
        "legal": moves != NO_MOVE,
        "policy": (moves == moves_of(records)[:, None]).astype(np.float32),
    }
