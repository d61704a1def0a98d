"""The Keras nets, under whichever backend is loaded, and a trained one on its way to export."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.files import atomic, read_json, write_json
from deeppurple.games.chess.features.board2array import ENCODINGS
from deeppurple.inference.model import Card
from deeppurple.training.core.nets import policy_net, value_net
from deeppurple.training.core.presets import Preset, Trunk
from deeppurple.training.supervised.predictor_net import predictor_net

_FORMAT = 1


def build(kind: str, planes: str, trunk: Trunk) -> Any:
    if kind == "predictor":
        return predictor_net(trunk)
    return {"policy": policy_net, "value": value_net}[kind](len(ENCODINGS[planes]), trunk)


def save_trained(out: Path, net: Any, kind: str, preset: Preset, stages: list[Card]) -> None:
    with atomic(out / "weights.npz") as scratch:
        np.savez(scratch, *net.get_weights())
    facts = {"format": _FORMAT, "kind": kind, "net": dataclasses.asdict(preset), "training": stages}
    write_json(out / "trained.json", facts)


def load_trained(folder: Path) -> tuple[Any, Card]:
    facts = read_json(folder / "trained.json", _FORMAT)
    net = build(facts["kind"], facts["net"]["planes"], Trunk(**facts["net"]["trunk"]))
    with np.load(folder / "weights.npz") as stored:
        net.set_weights([stored[f"arr_{index}"] for index in range(len(stored))])
    return net, facts
