"""A chess game as a request carries it, and the boards that it passes through."""

from collections.abc import Iterator

import chess
import msgspec

from deeppurple.errors import RulesError
from deeppurple.frontends.web.messages import Moves
from deeppurple.games.chess.boards import board_from_fen
from deeppurple.games.chess.outcome import outcome_of


class ChessRequest(msgspec.Struct):
    """The fields that every chess route shares."""

    fen: str = chess.STARTING_FEN  # The first position.
    moves: Moves = ()  # In UCI.
    play_on: bool = False  # Whether the game goes on past a draw that nobody claimed.

    def boards(self, since: int = 0) -> Iterator[chess.Board]:
        """Yield one board, changed in place, after `since` plies and after each later move."""
        board = board_from_fen(self.fen)
        for ply, text in enumerate(self.moves):
            if ply >= since:
                yield board
            board.push(legal_move(board, text, f"move {ply + 1}"))
        yield board

    def final_board(self) -> chess.Board:
        (board,) = self.boards(len(self.moves))
        return board

    def board_to_play(self) -> chess.Board:
        """Return the final board, unless the game is over."""
        board = self.final_board()
        if not any(board.legal_moves) or (outcome_of(board) and not self.play_on):
            raise RulesError("the game is over")
        return board


def legal_move(board: chess.Board, text: str, place: str) -> chess.Move:
    try:
        move = board.parse_uci(text)
    except ValueError:
        move = chess.Move.null()
    if not move:
        raise RulesError(f"{place}: {text[:20]!r} is not a legal move")
    return move
