"""A net that was trained elsewhere, as a model folder."""

import dataclasses
from pathlib import Path
from typing import Any

from deeppurple.errors import ModelError
from deeppurple.files import locked
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import CARD, Card
from deeppurple.places import RUNS
from deeppurple.training.core.run import CHECKPOINT
from deeppurple.training.migrations import STARTED


def export(
    kind: str,
    net: Any,
    out: str | Path | None = None,
    *,
    history: bool = True,
    overwrite: bool = False,
) -> Card:
    """Save a Keras model as the "policy" or "value" net in `out`, and return its card.

    `history` says whether the planes that it learnt from showed the last moves, as in `Dataset`.
    """
    from deeppurple.training.core import backend  # noqa: F401 (first, to say what is missing)
    from deeppurple.training.core.export import float_graph, save_model
    from deeppurple.training.custom.net import adapted, preset_of, sample_planes

    whole, planes = adapted(kind, net, None)
    folder = Path(out or RUNS / kind)
    with locked(folder):
        if not overwrite and any((folder / name).exists() for name in (CARD, CHECKPOINT)):
            raise ModelError(f"{folder}: holds a net; pass overwrite=True or another folder")
        card: Card = {
            "game": "chess",
            "kind": kind,
            "encoder": {"version": ENCODER_VERSION, "planes": planes, "history": bool(history)},
            "net": dataclasses.asdict(preset_of(whole, planes)),
            "parameters": whole.count_params(),
            "precision": "float32",
            "training": [],
        }
        card = save_model(folder, whole, float_graph(whole, sample_planes(planes)), card)
        for stale in (folder / CHECKPOINT, folder / STARTED, *folder.glob("metrics*.jsonl")):
            stale.unlink(missing_ok=True)
    return card
