"""The tactical motif by which a forcing line wins material."""

from collections.abc import Iterator
from typing import NamedTuple

import chess

from deeppurple.coach.review.material import (
    WORTH,
    PlayedLine,
    exchange_gain,
    mate_in_one,
    passed,
    winning_capture,
    worth,
)

_TACTIC_PLIES = 5  # A motif further down the line is not the point of its first move.


class Motif(NamedTuple):
    type: str  # A key of claims.SENTENCES.
    ply: int  # Of the move that makes it.
    squares: tuple[chess.Square, ...]  # Of the defender's pieces that it concerns.


class _Step(NamedTuple):
    """One of the attacker's moves, in a line whose first `end` plies win the material."""

    line: PlayedLine
    ply: int
    end: int

    @property
    def before(self) -> chess.Board:
        return self.line.boards[self.ply]

    @property
    def after(self) -> chess.Board:
        return self.line.boards[self.ply + 1]

    @property
    def move(self) -> chess.Move:
        return self.line.moves[self.ply]

    @property
    def reply(self) -> chess.Move | None:
        return self.line.moves[self.ply + 1] if self.ply + 1 < len(self.line.moves) else None

    @property
    def captures(self) -> list[chess.Move]:
        """The attacker's later captures."""
        later = range(self.ply + 2, self.end, 2)
        return [self.line.moves[ply] for ply in later if self.line.victim(ply)]

    def wins(self, square: chess.Square) -> bool:
        """Return whether the piece on `square` is captured later, wherever it goes."""
        for ply in range(self.ply + 1, self.end):
            move = self.line.moves[ply]
            if move.to_square == square:
                return True
            square = move.to_square if move.from_square == square else square
        return False

    @property
    def costs_attacker(self) -> bool:
        """Whether the moved piece is simply taken, and nothing but an exchange follows."""
        square = self.move.to_square
        is_taken = self.line.is_taken(self.ply)
        return is_taken and all(capture.to_square == square for capture in self.captures)

    def motif(self, type_: str, *squares: chess.Square) -> Motif:
        return Motif(type_, self.ply, squares)


def motif_of(line: PlayedLine, first: int, end: int) -> Motif | None:
    """Return the earliest motif of the side that moves at ply `first`, and wins by ply `end`."""
    steps = (_Step(line, ply, end) for ply in range(first, min(end, first + _TACTIC_PLIES), 2))
    return next((motif for step in steps for rule in _RULES if (motif := rule(step))), None)


def _fork(step: _Step) -> Motif | None:
    """One piece attacks two that cannot both be saved."""
    board, square = step.after, step.move.to_square
    attacked = board.attacks(square) & board.occupied_co[board.turn]
    targets = [target for target in attacked if _is_threatened(board, square, target)]
    targets.sort(key=lambda target: -worth(board, target))
    won = [target for target in targets if step.wins(target)]
    if len(targets) < 2 or not won or not any(m.from_square == square for m in step.captures):
        return None
    other = next(target for target in targets if target != won[0])
    if worth(board, other) == 1 or step.line.is_taken(step.ply):
        return None
    return step.motif("fork", *(target for target in targets if target in (won[0], other)))


def _skewer(step: _Step) -> Motif | None:
    """A piece steps out of an attack, and a lesser one behind it is taken."""
    board, square = step.after, step.move.to_square
    for attacker, front, back in _lineups(board):
        flees = attacker == square and step.reply and step.reply.from_square == front
        is_greater = worth(board, front) >= worth(board, back) > 1
        if flees and is_greater and chess.Move(square, back) in step.captures:
            return step.motif("skewer", front, back)
    return None


def _pin(step: _Step) -> Motif | None:
    """A piece that shields a greater one is attacked and lost, or cannot take back."""
    board, square = step.after, step.move.to_square
    for pinner, front, back in _lineups(board):
        if worth(board, back) <= worth(board, front) or not _is_threatened(board, pinner, back):
            continue
        is_lost = (step.wins(front) and worth(board, front) > 1) or step.wins(back)
        if front in board.attacks(square) and is_lost and not board.is_check():
            return step.motif("pin" if pinner == square else "pinned target", front, back)
        is_off_the_line = not chess.ray(pinner, back) & chess.BB_SQUARES[square]
        guards = board.attackers(board.turn, square)
        would_win = worth(board, front) < worth(board, square) or len(guards) == 1
        if front in guards and is_off_the_line and would_win and not step.line.is_taken(step.ply):
            return step.motif("pinned defender", front, back)
    return None


def _discovery(step: _Step) -> Motif | None:
    """A move uncovers a check, or an attack that wins the target or the moved piece's prey."""
    board, square = step.after, step.move.to_square
    for attacker in chess.SquareSet(_sliders(board) & ~chess.BB_SQUARES[square]):
        for target in board.attacks(attacker) & board.occupied_co[board.turn] & ~board.pawns:
            if step.move.from_square not in chess.SquareSet.between(attacker, target):
                continue
            pays = chess.Move(attacker, target) in step.captures or (
                _is_threatened(board, attacker, target) and not step.costs_attacker
            )
            if pays:
                return step.motif("discovered attack", target)
    return None


def _trap(step: _Step) -> Motif | None:
    """An attacked piece loses material wherever it goes."""
    board, again = step.after, passed(step.after)
    if not again:
        return None
    for square in board.attacks(step.move.to_square) & board.occupied_co[board.turn] & ~board.pawns:
        if not winning_capture(again, square) or board.is_pinned(board.turn, square):
            continue
        flights = board.generate_legal_moves(from_mask=chess.BB_SQUARES[square])
        if step.wins(square) and all(exchange_gain(board, flight) < 0 for flight in flights):
            return step.motif("trap", square)
    return None


def _lost_defender(step: _Step) -> Motif | None:
    """The defender of the next victim is captured, or is made to capture elsewhere."""
    board, square, reply = step.before, step.move.to_square, step.reply
    if not (reply and step.line.victim(step.ply + 2) and step.ply + 2 < step.end):
        return None
    capture = step.line.moves[step.ply + 2]
    target, later = capture.to_square, step.line.boards[step.ply + 2]
    if target in (square, reply.to_square) or board.color_at(target) != (not board.turn):
        return None
    was_safe = not board.is_legal(capture) or exchange_gain(board, capture) <= 0
    if not was_safe or exchange_gain(later, capture) < WORTH[step.line.victim(step.ply + 2)]:
        return None
    guards = board.attackers(not board.turn, target)
    if square in guards and reply.to_square == square:
        return step.motif("removed defender", square, target)
    if reply.to_square == square and reply.from_square in guards:
        return step.motif("overloaded defender", reply.from_square, target)
    return None


def _mate_threat(step: _Step) -> Motif | None:
    again = step.captures and not step.costs_attacker and passed(step.after)
    return step.motif("mate threat") if again and mate_in_one(again) else None


_RULES = (_fork, _skewer, _discovery, _pin, _lost_defender, _trap, _mate_threat)


def _lineups(board: chess.Board) -> Iterator[tuple[chess.Square, chess.Square, chess.Square]]:
    """Yield a slider of the side that has just moved, a piece it attacks, and the one behind."""
    theirs = board.occupied_co[board.turn]
    for slider in chess.SquareSet(_sliders(board)):
        for front in board.attacks(slider) & theirs:
            for back in chess.SquareSet(chess.ray(slider, front) & theirs):
                if chess.between(slider, back) & board.occupied == chess.BB_SQUARES[front]:
                    yield slider, front, back


def _sliders(board: chess.Board) -> chess.Bitboard:
    return (board.bishops | board.rooks | board.queens) & board.occupied_co[not board.turn]


def _is_threatened(board: chess.Board, attacker: chess.Square, target: chess.Square) -> bool:
    is_greater = worth(board, target) > worth(board, attacker)
    return is_greater or not board.is_attacked_by(board.turn, target)
