"""One net's folder: the card that describes it, and the files that the card vouches for."""

import hashlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Required, TypedDict, cast

import numpy as np

from deeppurple import __version__
from deeppurple.errors import ModelError
from deeppurple.files import as_record, atomic, read_bytes, read_json, write_bytes, write_json
from deeppurple.inference.graph import Graph

MODEL_FORMAT = 1
CARD, GRAPH, KERAS_FILE, METRICS = "card.json", "model.onnx", "model.keras", "metrics.jsonl"
MAX_MODEL_BYTES = 1 << 30


class EncoderCard(TypedDict, total=False):
    """What the net takes as input."""

    version: Required[int]
    planes: str
    history: bool
    moves: bool  # Whether the planes also list the legal moves.
    search: str  # For a predictor, the search whose scores it was fitted to.


class StageCard(TypedDict, total=False):
    """One stage of a net's training. A net that began as another one has several."""

    command: str
    kind: str | None
    teacher: bool | None  # Whether it was distilled from another net.
    data: dict[str, Any]  # The manifest of the shards.
    positions: int
    seconds: float
    cpu_seconds: float
    compute: str  # The Keras dtype policy.
    own_positions: int  # How many of its labels came from our own search.
    # The rest belong to a game that is learnt by self-play.
    selfplay: dict[str, Any]
    generation: int
    games: int
    examples: int
    simulations: int
    step: int


class LikenessCard(TypedDict):
    """The person whom a policy imitates, and their median rating."""

    player: str | None
    rating: int | None


class Card(TypedDict, total=False):
    """The content of card.json. It is a dictionary, because `fit` returns it to users as one."""

    format: int
    deeppurple: str
    game: str
    kind: str
    board: dict[str, Any]
    encoder: EncoderCard
    net: dict[str, Any]
    parameters: int
    precision: str
    training: list[StageCard]
    figures: dict[str, Any]
    knows_leaves: bool
    likeness: LikenessCard
    reproduce: str
    sha256: dict[str, str]


def open_card(folder: Path) -> Card:
    """Read the card in `folder`, of any game, and check the type of everything on it."""
    path = folder / CARD
    if not path.is_file():
        cause = f"no {CARD} here, so no finished model" if folder.is_dir() else "no such folder"
        raise ModelError(f"{folder}: {cause}")
    content = read_json(path, MODEL_FORMAT, ModelError)
    as_record(path, content, Card, ModelError)  # Its result would lack any key that a user added.
    for section in ("game", "kind", "encoder", "sha256"):
        if section not in content:
            raise ModelError(f"{path}: {section!r} is missing")
    return cast(Card, content)


def read_card(folder: Path, game: str, *encoder_versions: int) -> Card:
    """Read the card of a net that must be for this game, and one of its encoder's versions."""
    card, path = open_card(folder), folder / CARD
    if card["game"] != game:
        raise ModelError(f"{path}: the model is for {card['game']!r}, not {game}")
    if (found := card["encoder"]["version"]) not in encoder_versions:
        raise ModelError(f"{path}: needs encoder version {found}; this is {max(encoder_versions)}")
    return card


def check_kind(folder: Path, card: Card, kind: str) -> None:
    if card["kind"] != kind:
        raise ModelError(f"{folder}: holds a {card['kind']} net, not a {kind} net")


def verified_bytes(folder: Path, card: Card, name: str) -> bytes:
    """Read one of a net's files, and check it against the card's checksum."""
    path = folder / name
    content = read_bytes(path, MAX_MODEL_BYTES, ModelError)
    if hashlib.sha256(content).hexdigest() != card["sha256"].get(name):
        raise ModelError(f"{path}: corrupt, truncated or from another model: its checksum is wrong")
    return content


def save_files(folder: Path, files: dict[str, bytes], card: Card) -> Card:
    """Write a net's files. They replace any earlier ones only once all are whole."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    card = {"format": MODEL_FORMAT, "deeppurple": __version__, **card, "sha256": checksums}
    with ExitStack() as replacing:
        write_json(replacing.enter_context(atomic(folder / CARD)), card)
        for name, content in files.items():
            replacing.enter_context(atomic(folder / name)).write_bytes(content)
    return card


def copy_model(source: Path, copy: Path) -> None:
    """Copy a net's folder, unless `copy` holds a net already."""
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
