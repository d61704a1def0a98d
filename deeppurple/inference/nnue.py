"""The NNUE's one description, which its training, its file and the search all follow.

The input planes feed one hidden layer for each player's view, and an output bucket reads both.
The width is that of the weights: any number of blocks up to the most.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deeppurple.errors import ModelError
from deeppurple.games.chess.features.piece_square import PHASES, PLANE_COUNTS
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import CARD, Card, check_kind, read_card, verified_bytes
from deeppurple.inference.move_head import (
    MOVES_FILE,
    MoveHead,
    head_size,
    packed_head,
    untrained_head,
)

TACTICIAN, WEIGHTS_FILE = "tactician", "model.bin"
BLOCK, MAX_BLOCKS = 128, 8
WIDTHS = range(BLOCK, BLOCK * MAX_BLOCKS + 1, BLOCK)
HIDDEN_ONE = 255  # What 1.0 is in the hidden layer, whose units are clipped to 0..1 and squared.
LOGIT = 256  # What 1.0 is in the output: the log odds of the mover's expected score.
LARGEST_OUTPUT = 0.5  # No output weight is larger, so that one times a unit fits in 16 bits.
PAWN_WORTH = 115  # Added to the output for each pawn of material, so that it need not be learnt.

# The weights are a row for each square of each plane, then the biases, then a row for each output
# bucket. These two count from the end.
BIASES, OUTPUTS = -2 * PHASES - 1, -2 * PHASES


class Nnue(NamedTuple):
    folder: Path
    card: Card
    rows: np.ndarray  # (rows, width) int16
    head: MoveHead


def row_count(plane_count: int) -> int:
    return 64 * plane_count - BIASES


def load_nnue(folder: Path) -> Nnue:
    card = read_card(folder, "chess", ENCODER_VERSION)
    check_kind(folder, card, TACTICIAN)
    content = verified_bytes(folder, card, WEIGHTS_FILE)
    planes = str(card["encoder"].get("planes"))
    if planes not in PLANE_COUNTS:
        raise ModelError(f"{folder / CARD}: a {TACTICIAN} has no planes {planes!r}")
    height = row_count(PLANE_COUNTS[planes])
    if len(content) / (2 * height) not in WIDTHS:
        raise ModelError(f"{folder / WEIGHTS_FILE}: is not the size of a {TACTICIAN} net")
    rows = np.frombuffer(content, "<i2").reshape(height, -1)
    if abs(rows[OUTPUTS:].astype(int)).max() > LARGEST_OUTPUT * LOGIT:
        raise ModelError(f"{folder / WEIGHTS_FILE}: has an output weight above {LARGEST_OUTPUT}")
    return Nnue(folder, card, rows, _load_head(folder, card, rows.shape[1]))


def _load_head(folder: Path, card: Card, width: int) -> MoveHead:
    """A net that was saved without a move head gets an untrained one."""
    if MOVES_FILE in card["sha256"]:
        content = verified_bytes(folder, card, MOVES_FILE)
    else:
        content = packed_head(untrained_head(width))
    if len(content) != head_size(width):
        raise ModelError(f"{folder / MOVES_FILE}: is not the size of this net's move head")
    return MoveHead.within(np.frombuffer(content, np.int8))


def expected_score(score: float) -> float:
    """Convert a score in the net's units to the mover's expected score, from 0 to 1."""
    return 0.5 + 0.5 * math.tanh(score / LOGIT / 2)


def packed(weights: np.ndarray) -> bytes:
    """Round trained weights to the content of a weights file."""
    return (weights * _scales(weights)).round().astype("<i2").tobytes()


def unpacked(rows: np.ndarray) -> np.ndarray:
    return rows / _scales(rows)


def _scales(rows: np.ndarray) -> np.ndarray:
    return np.where(np.arange(-len(rows), 0) < OUTPUTS, HIDDEN_ONE, LOGIT)[:, None]
