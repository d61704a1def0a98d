"""A model folder: its card, and its graph under ONNX Runtime."""

import hashlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple import __version__
from deeppurple.errors import ModelError
from deeppurple.files import atomic, read_bytes, read_json, write_bytes, write_json
from deeppurple.inference.graph import Graph

MODEL_FORMAT = 1
CARD, GRAPH, KERAS_FILE, METRICS = "card.json", "model.onnx", "model.keras", "metrics.jsonl"
MAX_MODEL_BYTES = 1 << 30

Card = dict[str, Any]


def read_card(folder: Path, game: str, encoder_version: int) -> Card:
    path = folder / CARD
    if not path.is_file():
        cause = f"no {CARD} here, so no finished model" if folder.is_dir() else "no such folder"
        raise ModelError(f"{folder}: {cause}")
    card = read_json(path, MODEL_FORMAT, ModelError)
    if card.get("game") != game:
        raise ModelError(f"{path}: the model is for {card.get('game')!r}, not {game}")
    for section in ("encoder", "sha256"):
        if not isinstance(card.get(section), dict):
            raise ModelError(f"{path}: {section!r} is missing")
    if (found := card["encoder"].get("version")) != encoder_version:
        raise ModelError(f"{path}: needs encoder version {found}; this is {encoder_version}")
    return card


def check_kind(folder: Path, card: Card, kind: str) -> None:
    if card.get("kind") != kind:
        raise ModelError(f"{folder}: holds a {card.get('kind')} net, not a {kind} net")


def verified_bytes(folder: Path, card: Card, name: str) -> bytes:
    """The content of one of a model's files, if it is what the card says."""
    path = folder / name
    content = read_bytes(path, MAX_MODEL_BYTES, ModelError)
    if hashlib.sha256(content).hexdigest() != card["sha256"].get(name):
        raise ModelError(f"{path}: corrupt, truncated or from another model: its checksum is wrong")
    return content


def save_files(folder: Path, files: dict[str, bytes], card: Card) -> Card:
    """Write a model's files, which replace any earlier ones only once all are whole."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    card = {"format": MODEL_FORMAT, "deeppurple": __version__, **card, "sha256": checksums}
    with ExitStack() as replacing:
        write_json(replacing.enter_context(atomic(folder / CARD)), card)
        for name, content in files.items():
            replacing.enter_context(atomic(folder / name)).write_bytes(content)
    return card


def copy_model(source: Path, copy: Path) -> None:
    """Unless `copy` holds a model already."""
    if (copy / CARD).exists():
        return
    copy.mkdir(parents=True, exist_ok=True)
    for path in (*source.glob("model.*"), *source.glob("metrics*.jsonl"), source / CARD):
        write_bytes(copy / path.name, path.read_bytes())


def load_graph(folder: Path, card: Card) -> Graph:
    content = verified_bytes(folder, card, GRAPH)
    try:
        return Graph(content)
    except Exception as cause:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{folder / GRAPH}: ONNX Runtime cannot load it: {cause}") from cause


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
