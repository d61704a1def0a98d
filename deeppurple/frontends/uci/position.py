"""The `position` command."""

from collections.abc import Sequence

import chess

from deeppurple.errors import RulesError
from deeppurple.games.chess.boards import board_from_fen, check_playable


class GuiPosition:
    """A GUI sends the whole game before every move, so only what has changed is replayed."""

    def __init__(self) -> None:
        self.board = chess.Board()
        self._start = ["startpos"]
        self._moves: list[str] = []

    def set(self, words: list[str]) -> None:
        """Follow `position <words>`, or raise RulesError and stay as before."""
        end = words.index("moves") if "moves" in words else len(words)
        start, moves = words[:end], words[end + 1 :]
        if start == self._start:
            board, kept = self.board, _shared_length(self._moves, moves)
        else:
            board, kept = _starting_board(start), 0
        dropped = board.move_stack[kept:]
        _rewind(board, kept)
        try:
            for word in moves[kept:]:
                board.push(legal_move(board, word))
            check_playable(board)
        except RulesError:
            _rewind(board, kept)
            for move in dropped:
                board.push(move)
            raise
        self.board, self._start, self._moves = board, start, moves


def legal_move(board: chess.Board, word: str) -> chess.Move:
    """Passing, 0000, counts when not in check: GUIs do it to show a threat."""
    try:
        move = board.parse_uci(word.lower())
        if move or (word == "0000" and not board.is_check()):
            return move
    except ValueError:
        pass
    raise RulesError(f"illegal move {word[:20]!r} in {board.fen()}")


def _starting_board(words: list[str]) -> chess.Board:
    if words == ["startpos"]:
        return chess.Board()
    if words[:1] == ["fen"]:
        return board_from_fen(" ".join(words[1:]), any_material=True)
    raise RulesError("expected startpos or fen FEN, and then moves MOVES if there are any")


def _shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _rewind(board: chess.Board, plies: int) -> None:
    while len(board.move_stack) > plies:
        board.pop()
