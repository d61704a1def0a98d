"""When a game is over, where nobody is there to claim a draw."""

import chess


def outcome_of(board: chess.Board) -> chess.Outcome | None:
    """Unlike python-chess's `claim_draw`, a draw must be on the board, not one move away."""
    if outcome := board.outcome():
        return outcome
    if board.is_fifty_moves():
        return chess.Outcome(chess.Termination.FIFTY_MOVES, None)
    if board.is_repetition(3):
        return chess.Outcome(chess.Termination.THREEFOLD_REPETITION, None)
    return None
