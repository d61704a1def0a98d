"""Finds and loads the net of a self-play game, and runs it as the search's evaluator."""

import hashlib
from pathlib import Path

import msgspec
import numpy as np

from deeppurple.errors import ModelError
from deeppurple.games.interface import Leaves
from deeppurple.games.rules import Rules
from deeppurple.inference.card import (
    CARD,
    GRAPH,
    Graph,
    load_graph,
    read_card,
    softmax,
    verified_bytes,
)
from deeppurple.mcts.evaluator import Evaluation
from deeppurple.places import RUNS, SHIPPED_MODELS

_CHUNK = 48  # Positions in one run. The activations of more would not fit the CPU's cache.
_CACHE_BYTES = 96 << 20
_ENTRY_BYTES = 200  # What Python adds to a cached position and its outputs.


class SelfPlayNet:
    """`content` is an ONNX graph that was trained on `game`."""

    def __init__(self, game: Rules, content: bytes) -> None:
        self.game, self.content = game, content
        self._graph = Graph(content)
        self._cache: dict[bytes, np.ndarray] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """A session cannot travel to a worker, but its graph can."""
        return SelfPlayNet, (self.game, self.content)

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:12]

    def can_play(self, game: Rules) -> bool:
        return (game.plane_shape, game.moves) == (self.game.plane_shape, self.game.moves)

    def predict(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the logits of all actions, (B, actions), and the mover's W/D/L, (B, 3)."""
        if not self.game.is_own_board(states):
            raise ModelError(f"the net plays {self.game}, and not this board")
        positions = states[:, : self.game.position_size]
        keys, cache = [position.tobytes() for position in positions], self._cache
        # A search reaches many positions by several orders of moves, so outputs are cached.
        missing = list({key: row for row, key in enumerate(keys) if key not in cache}.values())
        for start in range(0, len(missing), _CHUNK):
            rows = missing[start : start + _CHUNK]
            cache.update(zip([keys[row] for row in rows], self._run(positions[rows]), strict=True))
        outputs = np.array([cache[key] for key in keys])
        if len(cache) * (outputs[0].nbytes + positions[0].nbytes + _ENTRY_BYTES) > _CACHE_BYTES:
            self._cache = {}  # Not cleared, since another thread may be reading it.
        return outputs[:, :-3], outputs[:, -3:]

    def _run(self, positions: np.ndarray) -> np.ndarray:
        outputs = self._graph(self.game.encode(positions))
        logits = np.take_along_axis(outputs["policy"], self.game.policy_indices(positions), 1)
        return np.hstack([logits, softmax(outputs["value"])])

    def evaluate(
        self, leaves: Leaves, value_rows: np.ndarray, policy_rows: np.ndarray
    ) -> Evaluation:
        rows = np.union1d(value_rows, policy_rows)
        if not len(rows):
            return Evaluation(np.empty((0, 3), np.float32), np.empty((0, 0), np.float32))
        logits, wdl = self.predict(leaves.states[rows, : self.game.position_size])
        # Past its count, a row of actions holds anything at all.
        starts = rows.searchsorted(policy_rows)[:, None] * logits.shape[1]
        legal_logits = logits.take(starts + leaves.actions[policy_rows], mode="clip")
        return Evaluation(wdl[rows.searchsorted(value_rows)], legal_logits)


def find_net(game: Rules, model: str | Path | None = None, **options: object) -> Path:
    """Return the folder of `model`, which is a folder or the game's name for its shipped net.

    The default is the user's own net if it can play with these `options`, or else the shipped one.
    """
    if model is not None and model != game.name:
        return Path(model).expanduser()
    own, shipped = RUNS / game.name, SHIPPED_MODELS / game.name
    if model is None and (own / CARD).is_file():
        net = load_net(own, game)
        if net.can_play(net.game.with_options(**options)) or not shipped.is_dir():
            return own
    if not shipped.is_dir():
        raise ModelError(
            f"no net plays {game.name}; `deeppurple selfplay {game.name} train` makes one"
        )
    return shipped


def load_net(folder: Path, game: Rules) -> SelfPlayNet:
    """Load a net. It plays `game` with the options that are on its card."""
    card = read_card(folder, game.name, game.encoder_version)
    try:
        game = msgspec.convert(card.get("board"), type(game))
    except msgspec.ValidationError as cause:
        raise ModelError(f"{folder / CARD}: 'board' needs the game's options: {cause}") from cause
    graph = load_graph(folder, card)
    if graph.plane_shape != game.plane_shape or sorted(graph.outputs) != ["policy", "value"]:
        raise ModelError(f"{folder / GRAPH}: is not the net that its card describes")
    return SelfPlayNet(game, verified_bytes(folder, card, GRAPH))
