"""Exchanges, threats, and the material that the forcing part of a line wins."""

from collections.abc import Sequence
from functools import cached_property

import chess

WORTH = (0, 1, 3, 3, 5, 9, 100)  # In pawns, by piece type.
_FORCING_PLIES = 8  # A longer combination is too much to ask of a reader.
_MOST_THREATS = 2  # The forcing part may hold this many moves that only threaten something.
_SETTLING_PLIES = 6


def worth(board: chess.Board, square: chess.Square) -> int:
    return WORTH[board.piece_type_at(square) or 0]


def victim(board: chess.Board, move: chess.Move) -> chess.PieceType:
    """Return the type of the piece that `move` captures, or 0."""
    if not board.is_capture(move):
        return 0
    return board.piece_type_at(move.to_square) or chess.PAWN


def after(board: chess.Board, *moves: chess.Move) -> chess.Board:
    board = board.copy(stack=False)
    for move in moves:
        board.push(move)
    return board


def cheapest_capture(board: chess.Board, square: chess.Square) -> chess.Move | None:
    captures = board.generate_legal_moves(to_mask=chess.BB_SQUARES[square])
    return min(captures, key=lambda move: worth(board, move.from_square), default=None)


def exchange_gain(board: chess.Board, move: chess.Move) -> int:
    """Return what `move` nets once both sides have finished capturing on its square."""
    later = after(board, move)
    reply = cheapest_capture(later, move.to_square)
    return WORTH[victim(board, move)] - (max(exchange_gain(later, reply), 0) if reply else 0)


def winning_capture(board: chess.Board, square: chess.Square) -> chess.Move | None:
    """Return the mover's capture on `square`, if there is one that wins the exchange."""
    move = cheapest_capture(board, square) if board.is_attacked_by(board.turn, square) else None
    return move if move and exchange_gain(board, move) > 0 else None


def mate_in_one(board: chess.Board) -> chess.Move | None:
    """Return a move that mates by direct check. Trying only those is several times as quick."""
    king = chess.lsb(board.kings & board.occupied_co[not board.turn])
    probe = board.copy(stack=False)
    for kind in chess.PIECE_TYPES[:-1]:
        probe.set_piece_at(king, chess.Piece(kind, not board.turn))
        checks = probe.attacks_mask(king) | (chess.BB_BACKRANKS if kind == chess.PAWN else 0)
        for move in board.generate_legal_moves(board.pieces_mask(kind, board.turn), checks):
            if after(board, move).is_checkmate():
                return move
    return None


def passed(board: chess.Board) -> chess.Board | None:
    """Return the position after the mover passes, which a side in check cannot do."""
    return None if board.is_check() else after(board, chess.Move.null())


def threat_of(board: chess.Board, move: chess.Move) -> chess.Move | None:
    """Return the mate, or else the best new capture, that `move` threatens. A check has none."""
    if not (again := passed(after(board, move))):
        return None
    if mate := mate_in_one(again):
        return mate
    captures = [
        capture
        for square in chess.SquareSet(again.occupied_co[not board.turn])
        if again.attackers_mask(board.turn, square) & ~board.attackers_mask(board.turn, square)
        and (capture := winning_capture(again, square))
        and not winning_capture(board, square)
    ]
    return max(captures, key=lambda capture: exchange_gain(again, capture), default=None)


class PlayedLine:
    """A line of best play, with the position before each move and after the last.

    A search may cut its line in the middle of an exchange, so the exchange is played out.
    """

    def __init__(self, board: chess.Board, moves: Sequence[chess.Move]) -> None:
        self.moves, self.boards = list[chess.Move](), [board]
        for move in moves:
            self._push(move)
        while reply := self._recapture():
            self._push(reply)

    def _push(self, move: chess.Move) -> None:
        self.moves.append(move)
        self.boards.append(after(self.boards[-1], move))

    def _recapture(self) -> chess.Move | None:
        board, last = self.boards[-1], len(self.moves) - 1
        reply = self.is_violent(last) and cheapest_capture(board, self.moves[last].to_square)
        return reply if reply and exchange_gain(board, reply) >= 0 else None

    def victim(self, ply: int) -> chess.PieceType:
        return victim(self.boards[ply], self.moves[ply]) if ply < len(self.moves) else 0

    def is_check(self, ply: int) -> bool:
        return ply < len(self.moves) and self.boards[ply + 1].is_check()

    def is_taken(self, ply: int) -> bool:
        """Return whether the piece that moves at `ply` is taken by the very next move."""
        replies = self.moves[ply + 1 : ply + 2]
        return any(reply.to_square == self.moves[ply].to_square for reply in replies)

    def is_violent(self, ply: int) -> bool:
        """Return whether the move at `ply` changes the material."""
        return ply < len(self.moves) and bool(self.victim(ply) or self.moves[ply].promotion)

    def is_forcing(self, ply: int) -> bool:
        """Return whether the move at `ply` changes the material, checks, or answers a check."""
        is_answer = ply < len(self.moves) and self.boards[ply].is_check()
        return self.is_violent(ply) or self.is_check(ply) or is_answer

    @cached_property
    def _balances(self) -> list[int]:
        balances = [0]
        for ply, move in enumerate(self.moves):
            gain = WORTH[self.victim(ply)] + (WORTH[move.promotion] - 1 if move.promotion else 0)
            balances.append(balances[-1] + (-gain if ply % 2 else gain))
        return balances

    def gain(self, first: int, start: int, stop: int) -> int:
        """Return what the side that moves at ply `first` gains from ply `start` to ply `stop`."""
        gain = self._balances[min(stop, len(self.moves))] - self._balances[start]
        return -gain if first % 2 else gain

    def calm_from(self, ply: int) -> int:
        """Return the first ply from this one at which no exchange or run of checks is under way."""
        while self.is_forcing(ply) or self.is_violent(ply + 1):
            ply += 1
        return ply

    @property
    def net_gain(self) -> int:
        """What the side that starts the line has gained once things have settled."""
        return self.gain(0, 0, self.calm_from(_SETTLING_PLIES))

    def forcing_end(self, first: int) -> int:
        """Return the ply at which the side that moves at ply `first` stops forcing matters."""
        ply, threats = first, 0
        while ply < min(len(self.moves), first + _FORCING_PLIES) or self._retakes(ply):
            if not self.is_forcing(ply):
                threats += 1
                if threats > _MOST_THREATS or not threat_of(self.boards[ply], self.moves[ply]):
                    break
            ply += 2
        return min(ply, len(self.moves))

    def win_end(self, first: int, start: int) -> int | None:
        """Return how many plies show the material that the side moving at ply `first` wins.

        Material counts from ply `start`. The gain must come in the forcing part of the line, and
        at least partly still be there when the line has calmed down. Otherwise the result is None.
        """
        end = self.forcing_end(first)
        if (lasting := min(self.kept(first, start, end), self.gain(first, start, end))) < 1:
            return None
        stops = []
        for ply in filter(self.is_violent, range(first, min(end, first + _FORCING_PLIES), 2)):
            stop = ply + 1 + self.is_violent(ply + 1)
            goes_on = stop == ply + 2 and self._retakes(stop)
            # A little more, later on, does not change the point of winning a piece.
            if not goes_on and self.gain(first, start, stop) >= 0.6 * lasting:
                stops.append(stop)
        exact = (stop for stop in stops if not self.overstates(first, start, stop))
        return next(exact, stops[0] if stops and lasting >= 2 else None)

    def kept(self, first: int, start: int, stop: int) -> int:
        """Return the gain once the line has calmed down, a move or more after ply `stop`."""
        return self.gain(first, start, self.calm_from(stop + 2))

    def overstates(self, first: int, start: int, stop: int) -> bool:
        """Return whether more than a pawn of the gain at ply `stop` is given back later."""
        kept = self.kept(first, start, self.forcing_end(first))
        slack = kept >= 2 or self.victim(first) > chess.PAWN
        return self.gain(first, start, stop) > kept + slack

    def _retakes(self, ply: int) -> bool:
        is_exchange = ply > 0 and self.is_violent(ply) and self.is_violent(ply - 1)
        return is_exchange and self.moves[ply].to_square == self.moves[ply - 1].to_square
