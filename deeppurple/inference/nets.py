"""Finding and loading the chess nets."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeppurple.errors import ModelError
from deeppurple.files import read_json
from deeppurple.games.chess.features.board2array import (
    ENCODINGS,
    Board2Array,
    encode,
    policy_indices,
)
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.inference.card import (
    CARD,
    GRAPH,
    MODEL_FORMAT,
    Card,
    check_kind,
    load_graph,
    read_card,
    softmax,
)
from deeppurple.inference.nnue import TACTICIAN, WEIGHTS_FILE, Nnue, load_nnue
from deeppurple.inference.pack import PACKED_NETS, unpack
from deeppurple.places import RUNS, SHIPPED_MODELS

HUMAN, PREDICTOR = "human", "predictor"
PLAYING = "playing"  # The folder of a second policy, which the search has taught. MCTS prefers it.
SHIPPED = ("accurate", "fast", HUMAN)
KINDS = ("policy", "value", TACTICIAN)
_OUTPUTS = {"policy": POLICY_SIZE, "value": 3}
# Promotions share one output. By piece: how many logits rarer than the queen's each one is.
_UNDER_PROMOTION = np.array([0, 0, 2.5, 4, 3.5, 0, 0, 0], np.float32)


class Net:
    """One net, with the encoder that its card names."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self.card = read_card(folder, "chess", ENCODER_VERSION)
        check_kind(folder, self.card, kind)
        self.encoder = encoder_of(folder, self.card)
        self.graph = load_graph(folder, self.card)
        expected = (8, 8, len(self.encoder.names))
        if self.graph.plane_shape != expected or self._output_shape(kind) != (1, _OUTPUTS[kind]):
            raise ModelError(f"{folder / GRAPH}: is not the {kind} net that its card describes")

    def _output_shape(self, head: str) -> tuple[int, ...]:
        """Found by running the graph, as kernels do not check the bounds of its output."""
        blank = np.zeros((1, *self.graph.plane_shape), np.uint8)
        return self.graph(blank)[head].shape if head in self.graph.outputs else ()


class Nets(NamedTuple):
    policy: Net
    value: Net
    tactician: Nnue | None = None
    playing: Net | None = None

    def for_search(self) -> "Nets":
        """With the policy that gives MCTS its priors."""
        return self._replace(policy=self.playing) if self.playing else self

    def logits(
        self, states: np.ndarray, moves: np.ndarray, conditions: np.ndarray | None = None
    ) -> np.ndarray:
        """The policy's score for each of the (N, K) `moves`. A rated net reads `conditions`."""
        logits = self.policy.graph(encode(self.policy.encoder, states, conditions))["policy"]
        indices = policy_indices(self.policy.encoder, states, moves)
        promotions = moves // POLICY_SIZE % len(_UNDER_PROMOTION)  # Padding may hold anything.
        return np.take_along_axis(logits, indices, 1) - _UNDER_PROMOTION[promotions]

    def wdl(self, states: np.ndarray, conditions: np.ndarray | None = None) -> np.ndarray:
        return softmax(self.value.graph(encode(self.value.encoder, states, conditions))["value"])


def encoder_of(folder: Path, card: Card) -> Board2Array:
    planes = card["encoder"].get("planes")
    if not isinstance(planes, str) or planes not in ENCODINGS:
        raise ModelError(f"{folder / CARD}: unknown plane set {planes!r}")
    if not isinstance(history := card["encoder"].get("history"), bool):
        raise ModelError(f"{folder / CARD}: 'encoder.history' must be true or false")
    return Board2Array(planes, history)


def load_nets(model: str | Path, fallback: str = "fast") -> Nets:
    """`model` is a shipped name, a folder with policy/ and value/ in it, or one net's folder.
    A net that it lacks comes from the shipped `fallback`."""
    found = find_nets(model, fallback)
    return Nets(
        Net(found["policy"], "policy"),
        Net(found["value"], "value"),
        load_nnue(found[TACTICIAN]) if TACTICIAN in found else None,
        Net(found[PLAYING], "policy") if PLAYING in found else None,
    )


def find_nets(model: str | Path, fallback: str = "fast") -> dict[str, Path]:
    """The folders, by the names of the fields of Nets. A model borrows the shipped NNUE only if
    it borrows the value net too: the NNUE would otherwise overrule the model's own."""
    policy, value = (find_net(model, kind, fallback) for kind in ("policy", "value"))
    folder = _folder_of(model)
    places = [folder / TACTICIAN, *([folder] if _kind_in(folder) == TACTICIAN else [])]
    if value.parent.parent == SHIPPED_MODELS:
        places.append(value.parent / TACTICIAN)
    found = {"policy": policy, "value": value}
    if tactician := next(filter(holds_a_net, places), None):
        found[TACTICIAN] = tactician
    if policy != folder and _began_as(policy.parent / PLAYING, policy):
        found[PLAYING] = policy.parent / PLAYING
    return found


def _began_as(net: Path, parent: Path) -> bool:
    """A playing policy that began as an earlier policy must not overrule the one fitted since."""
    if not ((net / CARD).exists() and (parent / CARD).exists()):
        return holds_a_net(net)
    stages, first = (
        read_json(one / CARD, MODEL_FORMAT, ModelError).get("training") for one in (net, parent)
    )
    return isinstance(stages, list) and isinstance(first, list) and stages[: len(first)] == first


def holds_a_net(folder: Path) -> bool:
    """Even one that has lost its card: loading it then says so, where skipping it would not."""
    return any((folder / name).exists() for name in (CARD, GRAPH, WEIGHTS_FILE))


def _kind_in(folder: Path) -> object:
    has_card = (folder / CARD).exists()
    return read_json(folder / CARD, MODEL_FORMAT, ModelError).get("kind") if has_card else None


def _folder_of(model: str | Path) -> Path:
    place = SHIPPED_MODELS / model if model in SHIPPED else Path(model).expanduser()
    return unpack(place) if place.is_file() else place


def own_nets(model: str | Path) -> dict[str, tuple[Path, Card]]:
    """By name, the nets that `model` holds and does not borrow. All must load."""
    folder = _folder_of(model)
    load_nets(model)
    places = {name: folder / name for name in PACKED_NETS}
    if (folder / CARD).exists():
        places = {str(_kind_in(folder)): folder}
    return {
        name: (place, read_json(place / CARD, MODEL_FORMAT, ModelError))
        for name, place in places.items()
        if (place / CARD).exists()
    }


def users_model_or(shipped: str) -> str | Path:
    """runs/, if the user has trained a net there."""
    return RUNS if any(holds_a_net(RUNS / kind) for kind in KINDS) else shipped


def find_net(model: str | Path, kind: str, fallback: str = "fast") -> Path:
    folder = _folder_of(model)
    if not folder.is_dir():
        raise ModelError(f"{model}: no such folder; the shipped models are {', '.join(SHIPPED)}")
    if (folder / CARD).exists():
        found = _kind_in(folder)
        return find_net(fallback, kind) if found in KINDS and found != kind else folder
    if holds_a_net(folder / kind):
        return folder / kind
    if model not in SHIPPED and any(holds_a_net(folder / other) for other in KINDS):
        return find_net(fallback, kind)
    raise ModelError(f"{folder}: no finished {kind} net here; `deeppurple fit {kind}` trains one")
