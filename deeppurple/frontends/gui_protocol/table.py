"""One client's game: what each message does to it. It knows nothing of sockets."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import chess

from deeppurple.frontends.gui_protocol.messages import Command, Message, MessageRefused, RefusalCode
from deeppurple.games.chess.outcome import outcome_of

Think = Callable[[chess.Board], chess.Move | None]

_RESULTS = {chess.WHITE: Command.WHITE_WON, chess.BLACK: Command.BLACK_WON, None: Command.DRAWN}
_MODES = (Command.HUMAN_AND_ENGINE, Command.TWO_ENGINES, Command.TWO_HUMANS)
_COLOURS = (Command.HUMAN_IS_WHITE, Command.HUMAN_IS_BLACK)
_WITHOUT_FIELDS = (*_MODES, *_COLOURS, Command.NEW_BOARD, Command.UNDO, Command.RESTART)


class Seating(NamedTuple):
    mode: int = Command.HUMAN_AND_ENGINE
    human: chess.Color = chess.WHITE

    def is_human(self, side: chess.Color) -> bool:
        if self.mode == Command.HUMAN_AND_ENGINE:
            return side == self.human
        return self.mode == Command.TWO_HUMANS


class Table:
    def __init__(self, think: Think) -> None:
        self.think = think
        self.board = chess.Board()
        self.seating = self._next_seating = Seating()

    @property
    def is_engines_turn(self) -> bool:
        return not self.seating.is_human(self.board.turn) and not outcome_of(self.board)

    def answer(self, frame: bytes) -> Iterator[Message]:
        """Yield the replies to one message. Against a human, the engine's move is one of them."""
        try:
            yield from self._obey(Message.read(frame))
        except MessageRefused as refusal:
            yield refusal.message
        if self.is_engines_turn and self.seating.mode == Command.HUMAN_AND_ENGINE:
            yield from self.engine_turn()

    def engine_turn(self) -> list[Message]:
        move = self.think(self.board)
        assert move is not None
        return [Message.of_move(move), *self._push(move)]

    def _obey(self, message: Message) -> list[Message]:
        _check_fields(message)
        command = message.command
        if command <= Command.TO_QUEEN:
            return self._human_turn(message.move)
        if command == Command.ASK_TARGETS:
            return self._targets(message.origin)
        if command == Command.UNDO:
            return self._undo()
        if command in _MODES:
            self._next_seating = self._next_seating._replace(mode=command)
        elif command in _COLOURS:
            self._next_seating = self._next_seating._replace(human=command == _COLOURS[0])
        else:
            return self._start(message)
        return []

    def _start(self, message: Message) -> list[Message]:
        # Moves of the old game may be on their way: the echo tells the client where they end.
        echo = [message] if self.is_engines_turn else []
        self.board = chess.Board()
        if message.command == Command.NEW_BOARD:
            self.seating = self._next_seating
        return echo

    def _human_turn(self, move: chess.Move) -> list[Message]:
        if outcome_of(self.board):
            raise MessageRefused(RefusalCode.GAME_OVER)
        if not self.seating.is_human(self.board.turn):
            raise MessageRefused(RefusalCode.NOT_YOUR_TURN)
        legal = list(self.board.legal_moves)  # A list, as python-chess would take e1h1 too.
        if move in legal:
            return self._push(move)
        promotes = chess.Move(move.from_square, move.to_square, chess.QUEEN) in legal
        raise MessageRefused(RefusalCode.PROMOTION_NEEDED if promotes else RefusalCode.ILLEGAL_MOVE)

    def _push(self, move: chess.Move) -> list[Message]:
        self.board.push(move)
        outcome = outcome_of(self.board)
        return [Message(_RESULTS[outcome.winner])] if outcome else []

    def _targets(self, origin: chess.Square) -> list[Message]:
        moves = () if outcome_of(self.board) else self.board.legal_moves
        targets = sorted({move.to_square for move in moves if move.from_square == origin})
        replies = [Message(Command.TARGET, origin, target) for target in targets]
        return [*replies, Message(Command.END_OF_TARGETS)]

    def _undo(self) -> list[Message]:
        """Take back a human's last move, and the engine's reply if there was one."""
        plies = 1 if self.seating.is_human(not self.board.turn) else 2
        if self.seating.mode == Command.TWO_ENGINES or len(self.board.move_stack) < plies:
            raise MessageRefused(RefusalCode.NOTHING_TO_UNDO)
        moves = [self.board.pop() for _ in range(plies)]
        return [Message(Command.UNDO, move.from_square, move.to_square) for move in moves]


def _check_fields(message: Message) -> None:
    command, origin, target = message
    if command <= Command.TO_QUEEN:
        fits = origin in chess.SQUARES and target in chess.SQUARES
    elif command == Command.ASK_TARGETS:
        fits = origin in chess.SQUARES and not target
    elif command in _WITHOUT_FIELDS:
        fits = not origin and not target
    else:
        raise MessageRefused(RefusalCode.UNKNOWN_COMMAND)
    if not fits:
        raise MessageRefused(RefusalCode.BAD_FIELD)
