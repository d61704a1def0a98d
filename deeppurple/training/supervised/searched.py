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
from deeppurple.corpus.dataset.records import RECORD, moves_of, states_of
from deeppurple.engine.human.lookahead import DEPTHS, UNSEARCHED
from deeppurple.engine.human.model import HumanModel, legal_moves_of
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
    ]
)


def searched(people: HumanModel, records: np.ndarray, folder: Path) -> np.ndarray:
    """SEARCHED rows for those `records` in which there is a choice to predict."""
    moves = legal_moves_of(states_of(records))
    counts = (moves != NO_MOVE).sum(1)
    usable = (counts > 1) & (counts <= _WIDEST)
    records, moves = records[usable], moves[usable, :_WIDEST]
    rows, width = np.zeros(len(records), SEARCHED), moves.shape[1]
    if len(rows):
        states, conditions = states_of(records), conditions_of(records)
        priors = people.priors(states, moves, conditions)
        asked = people.lookahead.identity.encode() + states.tobytes() + conditions.tobytes()
        name = hashlib.sha256(asked).hexdigest()
        path = folder / f"v{_FORMAT}-{name[:24]}.npz"
        scores = _kept(path, lambda: people.lookahead.scores(states, moves, priors, conditions))
        rows["record"], rows["scores"] = records, UNSEARCHED
        for field, found in (("moves", moves), ("priors", priors), ("scores", scores)):
            rows[field][:, :width] = found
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


def predictor_examples(rows: np.ndarray) -> Examples:
    """Features go by the name of `planes`, as every net's input does."""
    records, width = np.ascontiguousarray(rows["record"]), (rows["moves"] != NO_MOVE).sum(1).max()
    moves, priors, scores = (rows[field][:, :width] for field in ("moves", "priors", "scores"))
    moves = moves.astype(np.int64)
    return {
        "planes": features_of(states_of(records), moves, priors, scores, conditions_of(records)),
        "actions": np.indices(moves.shape, np.int32)[1],
        "legal": moves != NO_MOVE,
        "policy": (moves == moves_of(records)[:, None]).astype(np.float32),
    }
