"""One chess CNN, loaded for play: its ONNX graph, and the encoder that its card names."""

from pathlib import Path

import chess
import numpy as np

from deeppurple.errors import ModelError
from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.games.chess.features.board2array import (
    ENCODINGS,
    Board2Array,
    encode,
    policy_indices,
)
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.squares import POLICY_SIZE
from deeppurple.games.interface import step
from deeppurple.inference.card import CARD, GRAPH, Card, check_kind, load_graph, read_card, softmax

_OUTPUTS = {"policy": POLICY_SIZE, "value": 3}
# All promotions on a square share one output. This says, by piece, how many logits rarer than the
# queen each one is.
_UNDER_PROMOTION = np.array([0, 0, 2.5, 4, 3.5, 0, 0, 0], np.float32)


class Net:
    """A policy or a value net. Only a rated net reads the `conditions` that its methods take."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self.card = read_card(folder, "chess", ENCODER_VERSION)
        check_kind(folder, self.card, kind)
        self.encoder = encoder_of(folder, self.card)
        self.graph = load_graph(folder, self.card)
        expected = (8, 8, len(self.encoder.names))
        if self.graph.plane_shape != expected or self._output_shape(kind) != (1, _OUTPUTS[kind]):
            raise ModelError(f"{folder / GRAPH}: is not the {kind} net that its card describes")

    def logits(
        self, states: np.ndarray, moves: np.ndarray, conditions: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a policy's score for each of the (N, K) `moves`."""
        logits = self.graph(encode(self.encoder, states, conditions))["policy"]
        indices = policy_indices(self.encoder, states, moves)
        promotions = moves // POLICY_SIZE % len(_UNDER_PROMOTION)  # Padding may hold anything.
        return np.take_along_axis(logits, indices, 1) - _UNDER_PROMOTION[promotions]

    def probabilities(self, board: chess.Board) -> dict[chess.Move, float]:
        """Return a policy's probability for every legal move, likeliest first."""
        leaves = step(Chess(), state_of(board)[None])
        actions = leaves.actions[:, : leaves.counts[0]]
        if not actions.size:
            return {}
        chances = softmax(self.logits(leaves.states, actions))[0]
        return {move_from_action(actions[0, n]): float(chances[n]) for n in np.argsort(-chances)}

    def wdl(self, states: np.ndarray, conditions: np.ndarray | None = None) -> np.ndarray:
        """Return a value net's (N, 3) chances that the mover wins, draws and loses."""
        return softmax(self.graph(encode(self.encoder, states, conditions))["value"])

    def _output_shape(self, head: str) -> tuple[int, ...]:
        """Run the graph once to find out, because kernels do not check the bounds of its output."""
        blank = np.zeros((1, *self.graph.plane_shape), np.uint8)
        return self.graph(blank)[head].shape if head in self.graph.outputs else ()


def encoder_of(folder: Path, card: Card) -> Board2Array:
    encoder = card["encoder"]
    if encoder.get("planes") not in ENCODINGS:
        raise ModelError(f"{folder / CARD}: unknown plane set {encoder.get('planes')!r}")
    if "history" not in encoder:
        raise ModelError(f"{folder / CARD}: 'encoder.history' must be true or false")
    if encoder.get("moves") and encoder["planes"] == "paper":
        raise ModelError(f"{folder / CARD}: the paper's planes cannot list the moves")
    return Board2Array(encoder["planes"], encoder["history"], encoder.get("moves", False))
