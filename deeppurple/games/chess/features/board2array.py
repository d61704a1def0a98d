"""Board2Array: positions in, planes out."""

from collections.abc import Iterable
from typing import Any

import chess
import numpy as np

from deeppurple.errors import DeepPurpleError, RulesError
from deeppurple.games.chess.boards import action_of, move_from_action
from deeppurple.games.chess.features.conditions import (
    CONDITION_PLANES,
    ZERO,
    Ratings,
    checked_conditions,
    condition_bytes,
)
from deeppurple.games.chess.features.intake import states_for_planes
from deeppurple.games.chess.features.move_list import FACTS, MOVE_PLANES, list_moves
from deeppurple.games.chess.features.paper_planes import mark_paper_planes
from deeppurple.games.chess.features.planes import PLANE_SETS, RICH
from deeppurple.games.chess.features.rich_planes import mark_rich_planes
from deeppurple.games.chess.position import Position, load
from deeppurple.games.chess.squares import BLACK, MAX_MOVES, MIRROR_MOVE, POLICY_SIZE
from deeppurple.games.chess.state import HISTORY
from deeppurple.jit import kernel

RATED = "rated"
ENCODINGS = {**PLANE_SETS, RATED: (*RICH, *CONDITION_PLANES)}
_TURN = Position._fields.index("turn")


class Board2Array:
    """Encodes positions as uint8 arrays of 0 and 1, indexed [rank, file, plane].

    >>> encoder = Board2Array()
    >>> encoder(chess.Board()).shape
    (8, 8, 80)
    >>> int(encoder.named(chess.STARTING_FEN)["our_pawns"].sum())
    8

    The `rich` planes are seen from the mover's side, and show the last moves of a board that has
    a move stack unless `history` is off. The `paper` planes keep White at the bottom. The
    `rated` planes are the rich ones, then numbers that say who is playing: see `batch`.
    With `moves`, further planes list the legal moves, for a policy net whose card asks for them.
    """

    def __init__(self, planes: str = "rich", history: bool = True, moves: bool = False) -> None:
        if planes not in ENCODINGS:
            raise ValueError(f"no plane set {planes!r}; choose from {', '.join(ENCODINGS)}")
        if moves and planes == "paper":
            raise ValueError("the paper's planes cannot list the moves")
        self.planes, self.history, self.moves = planes, history, moves
        self.names = tuple(plane.name for plane in (*ENCODINGS[planes], *MOVE_PLANES * moves))

    def __call__(self, position: chess.Board | str, **conditions: Any) -> np.ndarray:
        """Return the planes of one position. The keywords are those of `batch`."""
        return self.batch([position], **conditions)[0]

    def named(self, position: chess.Board | str, **conditions: Any) -> dict[str, np.ndarray]:
        """Return each (8, 8) plane under its name."""
        planes = np.moveaxis(self(position, **conditions), -1, 0)
        return dict(zip(self.names, planes, strict=True))

    def batch(
        self,
        positions: Iterable[chess.Board | str],
        rating: Ratings | None = None,
        opponent_rating: Ratings | None = None,
        speed: str = "rapid",
        site: str = "lichess",
    ) -> np.ndarray:
        """Return (N, 8, 8, planes) for N boards or FENs.

        The `rated` planes take the players as `predict` does. With no rating, nothing is known.
        """
        states = states_for_planes(list(positions))
        if (rating is None and opponent_rating is None) and (speed, site) == ("rapid", "lichess"):
            return encode(self, states)
        if self.planes != RATED or rating is None:
            raise DeepPurpleError(f"to describe the game, use the {RATED!r} planes and a rating")
        conditions = checked_conditions(len(states), rating, opponent_rating, speed, site)
        return encode(self, states, conditions)

    def policy_index(self, board: chess.Board, move: chess.Move) -> int:
        """Return which of a policy net's 4096 outputs stands for `move`."""
        return int(
            policy_indices(self, states_for_planes([board]), np.array([[action_of(move)]]))[0, 0]
        )

    def policy_move(self, board: chess.Board, index: int) -> chess.Move:
        """Return the move, legal or not, that a policy output stands for. A pawn promotes to a
        queen."""
        if not 0 <= index < POLICY_SIZE:
            raise RulesError(f"a policy index is from 0 to {POLICY_SIZE - 1}, not {index}")
        move = move_from_action(self.policy_index(board, move_from_action(index)))
        if board.piece_type_at(move.from_square) == chess.PAWN and move.to_square // 8 in (0, 7):
            move.promotion = chess.QUEEN
        return move

    def legal_mask(self, board: chess.Board) -> np.ndarray:
        """Return a (4096,) mask of the policy's outputs that stand for legal moves."""
        moves = np.array([[action_of(move) for move in board.legal_moves]], np.int64)
        mask = np.zeros(POLICY_SIZE, bool)
        mask[policy_indices(self, states_for_planes([board]), moves)] = True
        return mask


def encode(
    encoder: Board2Array, states: np.ndarray, conditions: np.ndarray | None = None
) -> np.ndarray:
    """The fast path: planes for (N, words) states, of which the position and history are read.

    Only the rated planes show the (N, 5) `conditions`.
    """
    planes = np.empty((len(states), 64, len(encoder.names)), np.uint8)
    bitboards = len(PLANE_SETS.get(encoder.planes, RICH))
    masks, moves = np.empty(bitboards, np.int64), np.empty(MAX_MOVES, np.int64)
    _encode(states, encoder.planes != "paper", encoder.history, planes, masks, moves)
    if encoder.planes == RATED:
        numbers = ZERO if conditions is None else condition_bytes(conditions)[:, None]
        planes[:, :, bitboards : bitboards + len(CONDITION_PLANES)] = numbers
    if encoder.moves:
        list_moves(states, encoder.history, planes, moves, np.empty(len(FACTS), np.float32))
    return planes.reshape(len(states), 8, 8, len(encoder.names))


def policy_indices(encoder: Board2Array, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the policy output for each of the (N, K) `moves`."""
    mirrored = (states[:, _TURN, None] == BLACK) & (encoder.planes != "paper")
    return (moves ^ MIRROR_MOVE * mirrored) & (POLICY_SIZE - 1)


@kernel
def _encode(
    states: np.ndarray,
    rich: bool,
    history: bool,
    planes: np.ndarray,
    masks: np.ndarray,
    moves: np.ndarray,
) -> None:
    for row in range(len(states)):
        masks[:] = 0
        if rich:
            mark_rich_planes(load(states[row]), states[row, HISTORY] * history, masks, moves)
        else:
            mark_paper_planes(load(states[row]), masks)
        for square in range(64):
            for plane in range(len(masks)):
                planes[row, square, plane] = masks[plane] >> square & 1
