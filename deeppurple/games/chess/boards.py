"""The border with python-chess: boards and moves in, kernels' integers out, and back."""

import chess
import numpy as np

from deeppurple.errors import RulesError
from deeppurple.games.bits import signed
from deeppurple.games.chess.notation.fen import MAX_COUNTER
from deeppurple.games.chess.position import POSITION_SIZE, Position
from deeppurple.games.chess.squares import (
    BLACK,
    NO_PIECE,
    WHITE,
    move_of,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.games.chess.state import FIFTY_MOVES, HISTORY_MOVES, STATE_SIZE, advance
from deeppurple.jit import kernel

MAX_FEN_LENGTH = 120


def board_from_fen(fen: str, any_material: bool = False) -> chess.Board:
    """Read a FEN, or raise RulesError if it is malformed or cannot be played.

    Stale castling and en passant fields are common and harmless, so they are just dropped.
    Material that no game can reach is more often a slip, and is refused unless `any_material`.
    """
    if len(fen := " ".join(fen.split())) > MAX_FEN_LENGTH:
        raise RulesError(f"bad FEN: longer than {MAX_FEN_LENGTH} characters")
    try:
        board = chess.Board(fen)
    except ValueError as cause:
        raise RulesError(f"bad FEN: {cause}") from None
    board.promoted = 0
    check_playable(board)
    if not any_material:
        _check_material(board)
    board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    return board


def check_playable(board: chess.Board) -> None:
    """Kernels do not check bounds, so nothing that fails here may reach them."""
    if board.chess960 or board.uci_variant != "chess":
        raise RulesError("only standard chess is supported")
    if cause := _impossibility(board):
        raise RulesError(f"impossible position {board.fen()!r}: {cause}")


def _impossibility(board: chess.Board) -> str | None:
    for name, side in (("White", board.occupied_co[True]), ("Black", board.occupied_co[False])):
        if (kings := (board.kings & side).bit_count()) != 1:
            return f"{name} has {kings} kings" if kings else f"{name} has no king"
    if board.pawns & chess.BB_BACKRANKS:
        return "a pawn stands on a back rank"
    if board.was_into_check():
        return "the side that is not to move is in check"
    if max(board.halfmove_clock, board.fullmove_number) > MAX_COUNTER:
        return f"a move counter is over {MAX_COUNTER}"
    return None


def _check_material(board: chess.Board) -> None:
    at_start = ((board.knights, 2), (board.bishops, 2), (board.rooks, 2), (board.queens, 1))
    for name, side in (("White", board.occupied_co[True]), ("Black", board.occupied_co[False])):
        promoted = sum(max(0, (kind & side).bit_count() - usual) for kind, usual in at_start)
        if promoted + (board.pawns & side).bit_count() > 8:
            cause = f"{name} has more than eight pawns and promoted pieces"
            raise RulesError(f"impossible position {board.fen()!r}: {cause}")


def position_of(board: chess.Board) -> Position:
    check_playable(board)
    en_passant = 0
    if board.ep_square is not None and not board.status() & chess.STATUS_INVALID_EP_SQUARE:
        en_passant = board.has_legal_en_passant() << board.ep_square
    bitboards = (
        *(board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings),
        *(board.occupied_co[board.turn], board.occupied_co[not board.turn]),
        *(board.clean_castling_rights(), en_passant),
    )
    turn = WHITE if board.turn else BLACK
    return Position._make(
        (*map(signed, bitboards), turn, board.halfmove_clock, board.fullmove_number)
    )


def state_of(board: chess.Board, repetitions: bool = True) -> np.ndarray:
    """Return the board's state, with as much of its move stack as matters."""
    wanted = max(HISTORY_MOVES, min(board.halfmove_clock, FIFTY_MOVES) if repetitions else 0)
    state, moves = _unwound(board, wanted)
    if len(moves):
        _replay(state, moves)
    return state


def recent_plies(board: chess.Board, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the state before each of the board's last moves, and those moves."""
    state, moves = _unwound(board, most)
    states = np.empty((len(moves), STATE_SIZE), np.int64)
    for ply in range(len(moves)):
        states[ply] = state
        _replay(state, moves[ply : ply + 1])
    return states, moves


def _unwound(board: chess.Board, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an earlier state, and the moves since. It goes no further back than a null move."""
    earlier = board.copy(stack=most) if board.move_stack else board
    moves = []
    while earlier.move_stack and earlier.peek():
        move = earlier.pop()
        if not earlier.is_legal(move):
            raise RulesError(f"illegal move {move.uci()} in the history of {board.fen()!r}")
        if earlier.is_castling(move):
            move = earlier.parse_uci(move.uci())  # Turns e1h1 into e1g1.
        moves.append(action_of(move))
    state = np.zeros(STATE_SIZE, np.int64)
    state[:POSITION_SIZE] = position_of(earlier)
    return state, np.array(moves[::-1], np.int64)


@kernel
def _replay(state: np.ndarray, moves: np.ndarray) -> None:
    for move in moves:
        advance(state, move)


def action_of(move: chess.Move) -> int:
    return move_of(move.from_square, move.to_square, move.promotion or NO_PIECE)


def move_from_action(action: int) -> chess.Move:
    action = int(action)
    return chess.Move(origin_of(action), target_of(action), promotion_of(action) or None)
