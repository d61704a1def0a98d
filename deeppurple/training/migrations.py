"""Opening the runs that earlier releases left unfinished. Only this module knows their layouts."""

import shlex
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.errors import TrainingError
from deeppurple.files import as_record, read_json

STARTED = "started.json"  # Version 1.1 kept a run's flags here until its first checkpoint.
_OLD_VALUE_BATCH = (128, 64)
_OLD_NNUE_ARRAYS = 4

Json = dict[str, Any]


def with_started_flags(out: Path, flags: Json) -> Json:
    """Turn the resuming of a run that has only a started.json into starting it again.

    A checkpoint beside that file belongs to an older run, which this one was told to overwrite.
    """
    if not (flags.get("resume") and (path := out / STARTED).exists()):
        return flags
    stored = as_record(path, read_json(path, 1, TrainingError).get("flags"), Json, TrainingError)
    if "game" in stored:  # Self-play kept its flags in groups.
        budget, board, settings = (stored.get(key, {}) for key in ("budget", "board", "settings"))
        stored = budget | settings | {"start_from": stored.get("start_from")}
        flags = flags | {"board": board | flags["board"]}
    else:
        stored = {name: value for name, value in stored.items() if name in flags}
    if stored.get("preset") == "own" and not flags["preset"]:
        raise TrainingError(f"{out}: was stopped before its first checkpoint; pass net= again")
    given = {name: value for name, value in flags.items() if value is not None}
    budget = dict.fromkeys(stored.keys() & {"minutes", "epochs", "generations", "cpu_minutes"})
    stored |= budget if given.keys() & budget else {}
    return stored | given | {"resume": False, "overwrite": True}


def upgraded_checkpoint(state: Json, arrays: list[np.ndarray]) -> tuple[Json, list[np.ndarray]]:
    """Bring a checkpoint of format 1, in which a fit and self-play had a layout each, up to 2."""
    if state["format"] > 1:
        return state, arrays
    plan = state["plan"]
    if "game" not in state:
        words = shlex.split(plan["command"])
        flags = dict(pairwise(words))
        plan |= {"preset_name": flags.get("--preset"), "start_from": flags.get("--from")}
        plan |= {"fingerprint": state.get("games")}  # Version 1.0 kept none.
        return {"spec": plan, "rows": state["tally"].pop("rows"), "tally": state["tally"]}, arrays
    spec = plan | plan["selfplay"] | state["budget"]
    spec |= {"game": state["game"], "board": plan["game"], "channels": plan["width"]}
    spec |= {"simulations": spec["full_simulations"]}
    if not spec.get("auxiliary"):
        arrays.insert(4, arrays[0][:, :0])  # The replay buffer's endings, which were left out.
    arrays.insert(5, np.array(state["elos"], float))
    return state | {"spec": spec}, arrays


def with_gained_inputs(stored: list[np.ndarray], fresh: list[np.ndarray]) -> list[np.ndarray]:
    """Give a predictor of version 1.1 zero weights, and moments, for the features added since."""
    return [
        np.pad(old, ((0, len(new) - len(old)), (0, 0))) if old.ndim == 2 else old
        for old, new in zip(stored, fresh, strict=True)
    ]


def with_move_head(stored: list[np.ndarray], fresh: list[np.ndarray]) -> list[np.ndarray]:
    """Give an NNUE of version 1.1 or before an untrained move head, whose arrays come last."""
    return stored + fresh[len(stored) :] if len(stored) == _OLD_NNUE_ARRAYS else stored


def is_improve_1_0(out: Path) -> bool:
    """Version 1.0's `improve` kept only the value net's checkpoint, and no labels."""
    return not (out / "improve.json").exists() and (out / "value/checkpoint.npz").exists()


def batch_begun_with(steps: int, positions: int) -> tuple[int, int] | None:
    """How many human positions and labels a batch has, if version 1.0 began this `improve`."""
    return _OLD_VALUE_BATCH if 0 < positions == steps * sum(_OLD_VALUE_BATCH) else None


def improves_in_place(out: Path) -> bool:
    """Whether version 1.1's `train` got as far as self-play, which it ran in the model's folder."""
    is_current = (out / "tactician").exists() and not (out / "policy" / STARTED).exists()
    return is_current and (out / "improve.json").exists()
