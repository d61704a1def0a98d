"""Messages: eight ASCII digits, `CCCCffTT`, for a command and two squares."""

from enum import IntEnum
from typing import NamedTuple

import chess

LENGTH = 8


class Command(IntEnum):
    MOVE = 0
    TO_KNIGHT, TO_BISHOP, TO_ROOK, TO_QUEEN = 1, 2, 3, 4
    HUMAN_AND_ENGINE, TWO_ENGINES, TWO_HUMANS = 7001, 7002, 7003
    HUMAN_IS_WHITE, HUMAN_IS_BLACK = 7201, 7202
    NEW_BOARD = 7400
    ASK_TARGETS, TARGET, END_OF_TARGETS = 7700, 7800, 7899
    WHITE_WON, BLACK_WON, DRAWN = 8001, 8002, 8003
    UNDO, RESTART = 9900, 9901
    REFUSED = 9999


class RefusalCode(IntEnum):
    MALFORMED = 1
    UNKNOWN_COMMAND = 2
    BAD_FIELD = 3
    ILLEGAL_MOVE = 4
    PROMOTION_NEEDED = 5
    NOT_YOUR_TURN = 6
    GAME_OVER = 7
    NOTHING_TO_UNDO = 8
    BUSY = 9


class MessageRefused(Exception):
    def __init__(self, reason: RefusalCode) -> None:
        self.message = Message(Command.REFUSED, 0, reason)


class Message(NamedTuple):
    command: int
    origin: int = 0
    target: int = 0

    def __bytes__(self) -> bytes:
        return b"%04d%02d%02d" % self

    @classmethod
    def read(cls, frame: bytes) -> "Message":
        if len(frame) != LENGTH or not frame.isdigit():
            raise MessageRefused(RefusalCode.MALFORMED)
        return cls(int(frame[:4]), int(frame[4:6]), int(frame[6:]))

    @classmethod
    def of_move(cls, move: chess.Move) -> "Message":
        return cls((move.promotion or chess.PAWN) - chess.PAWN, move.from_square, move.to_square)

    @property
    def move(self) -> chess.Move:
        promotion = chess.PAWN + self.command if self.command else None
        return chess.Move(self.origin, self.target, promotion)


class Framer:
    """Cuts a stream into frames of eight bytes, however it arrives.

    Whitespace ends a frame early, so a client that has lost count can always start afresh.
    """

    def __init__(self) -> None:
        self._frame = bytearray()

    def feed(self, received: bytes) -> list[bytes]:
        frames = []
        for byte in received:
            if not (is_space := bytes([byte]).isspace()):
                self._frame.append(byte)
            if len(self._frame) == LENGTH or (is_space and self._frame):
                frames.append(bytes(self._frame))
                self._frame.clear()
        return frames
