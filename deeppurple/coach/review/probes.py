"""Short searches that ask "what if?", to find out whether a reason is the real one.

A line of best play shows what happens, but not why. So a side is made to pass, or to do without its
move, or to defend in another way, and the scores are compared.
"""

from collections.abc import Iterator
from functools import cached_property

import chess

from deeppurple.coach.review import kinds, positional
from deeppurple.coach.review.claims import claim, line_of
from deeppurple.coach.review.comparison import Comparison, Reason, Viewpoint
from deeppurple.coach.review.material import PlayedLine, exchange_gain, passed, threat_of
from deeppurple.coach.review.reasons import reasons, unclear_gains
from deeppurple.coach.review.search import Analyst, ScoredLine
from deeppurple.limit import Limit

_TELLING_SHARE = 0.4  # A move is the point if so much of the loss depends on it.
_NOISE = 0.03  # In winning chances.
_AS_GOOD = 45  # Centipawns.
_DEFENCES = 3  # How many of the defender's moves are compared in each position.
_THREAT_PLIES, _ZUGZWANG_PLIES = 5, 8

# These reasons lie in the played move itself, so they hold whichever reply is best.
_OWN_FAULTS = (
    *("unsound sacrifice", "wrong capturer", "even trade", "queen trade"),
    *("passed pawn", "displaced king"),
)
_KINGS_FAULTS = ("king shelter", "lost castling")  # A threat that they allow tells more.
_FORCING = ("sacrifice", "mate threat", "tempo")
_LAST_RESORTS = ("too late", "development", "entry", "lost time")


def probed(analyst: Analyst, limit: Limit, moves: Comparison) -> tuple[Comparison, Reason]:
    """Return the main reason, and the lines that show it, which may have a better defence."""
    main = next(reasons(moves))
    if main.claim["counted_from"] is not None:
        moves = _Probe(analyst, limit, moves).with_best_defence(main)
        main = next(reasons(moves))
    if not main.is_concrete:
        main = next(_Probe(analyst, limit, moves).causes())._replace(is_concrete=False)
    return moves, main


class _Probe:
    def __init__(self, analyst: Analyst, limit: Limit, moves: Comparison) -> None:
        self._analyst, self._limit, self.moves = analyst, limit, moves
        self._telling = _TELLING_SHARE * (moves.best.chances - moves.played.chances)

    def causes(self) -> Iterator[Reason]:
        """Yield the slight reasons that the searches bear out, the most telling first."""
        moves, kind = self.moves, positional.usual_kind(self.moves.board)
        *slight, plain = positional.slight_reasons(moves)
        yield from unclear_gains(moves)
        yield from (reason for reason in slight if reason.claim["type"] in _OWN_FAULTS)
        for view in (moves.allowed, moves.missed):
            own = [reason for reason in slight if moves.is_allowed(reason) == bool(view.first)]
            if hinges := self._hinges_on(view):
                yield from (reason for reason in own if reason.claim["type"] in _FORCING)
                yield from self._threat(view, kind)
            yield from (reason for reason in own if reason.claim["type"] in _KINGS_FAULTS)
            if hinges:
                yield from (reason for reason in own if reason.claim["type"] not in _LAST_RESORTS)
            if hinges and view.first:
                yield from self._prevention(kind)
        for view in (moves.allowed, moves.missed):
            yield from self._zugzwang(view, kind)
        if not self._reply_stands_out:
            yield from self._threat(moves.allowed, kind)
        yield from (reason for reason in slight if reason.claim["type"] in _LAST_RESORTS)
        yield plain

    def _hinges_on(self, view: Viewpoint) -> bool:
        """Return whether the loss lies in the side's first move.

        It does if every other move gains much less. If the played move is harmless in itself, the
        better move need not be the only one.
        """
        if view.first:
            return self._reply_stands_out
        return self._better_stands_out() or (self._is_harmless() and not self._reply_stands_out)

    @cached_property
    def _reply_stands_out(self) -> bool:
        view = self.moves.allowed
        if not view.plies or not (other := self._best_but(view.board, view.move)):
            return False
        return 1 - other.chances - self.moves.played.chances >= self._telling

    def _better_stands_out(self) -> bool:
        moves = self.moves
        other = self._best_but(moves.board, moves.best.move, moves.played.move)
        return not other or moves.best.chances - other.chances >= self._telling

    def _is_harmless(self) -> bool:
        """Return whether the played move is about as good as a pass, or better."""
        if not (again := passed(self.moves.board)) or again.is_game_over():
            return False
        passing = 1 - self._analyst.best(again, self._limit).chances
        return passing - self.moves.played.chances < self._telling

    def _best_but(self, board: chess.Board, *barred: chess.Move) -> ScoredLine | None:
        others = [move for move in board.legal_moves if move not in barred]
        return self._analyst.best(board, self._limit, others) if others else None

    def with_best_defence(self, reason: Reason) -> Comparison:
        """Return the comparison with another defence, if one as good gives up less material.

        A search that is losing anyway may throw in a piece where a person would not.
        """
        moves, is_allowed = self.moves, self.moves.is_allowed(reason)
        view, scored = (moves.allowed, moves.played) if is_allowed else (moves.missed, moves.best)
        shown = len(line_of(reason.claim))
        kept = view.line.kept(view.first, 0, shown)
        for ply in range(view.first + 1, shown, 2):
            found = self._analyst.lines(view.line.boards[ply], self._limit, count=_DEFENCES)
            for defence in found:
                names = (*view.line.moves[:ply], *defence.moves)
                line = PlayedLine(moves.board, names)
                gap = found[0].centipawns - defence.centipawns
                is_as_good = not defence.mate and gap < _AS_GOOD
                is_new = defence.move != view.line.moves[ply] and len(names) >= shown + 2
                if is_as_good and is_new and 2 * line.kept(view.first, 0, shown) <= kept - 1:
                    other = scored._replace(moves=names)
                    pair = (other, moves.best) if is_allowed else (moves.played, other)
                    return Comparison(moves.board, *pair)
        return moves

    def _threat(self, view: Viewpoint, kind: str) -> Iterator[Reason]:
        """The side's first move is quiet, and would mate or win material after a pass."""
        again = view.is_pointed and passed(view.line.boards[view.first + 1])
        if not again or view.line.is_violent(view.first) or again.is_game_over():
            return
        found = self._analyst.best(again, self._limit)
        was = 1 - self.moves.played.chances if view.first else self.moves.best.chances
        line = PlayedLine(again, found.moves)
        stop = 2 * found.mate - 1 if found.mate else line.win_end(0, 0)
        is_short = stop and 0 < stop <= min(_THREAT_PLIES, len(line.moves))
        if not (stop and is_short) or found.chances < was + _NOISE:
            return
        if stop == 1 and not found.mate and exchange_gain(again, line.moves[0]) <= 0:
            return  # The line only puts off taking back.
        if line.victim(0) > chess.PAWN and threat_of(view.board, view.move) == line.moves[0]:
            yield view.about_move(kind, "attack", line.moves[0].to_square)
        elif line.is_forcing(0) and (found.mate or not line.overstates(0, 0, stop)):
            lead = [*view.line.moves[: view.first + 1], chess.Move.null()]
            # Nobody has checked the defence, so only one exchange is counted.
            is_exchange = len({move.to_square for move in line.moves[:stop]}) == 1
            is_counted = is_exchange and not found.mate
            type_, start = ("winning threat", len(lead)) if is_counted else ("threat", None)
            names = lead + line.moves[: stop if is_counted or found.mate else 1]
            if not self._was_there(view, line.moves[0], found):
                yield Reason(kind, claim(type_, self.moves.board, names, view.first, (), start))

    def _was_there(self, view: Viewpoint, first: chess.Move, threat: ScoredLine) -> bool:
        """Return whether the threat would have been as strong without the move before it."""
        if not view.board.is_legal(first):
            return False
        at_once = self._analyst.best(view.board, self._limit, [first])
        return at_once.chances > threat.chances - _NOISE

    def _zugzwang(self, view: Viewpoint, kind: str) -> Iterator[Reason]:
        """In an ending, the other side comes to a position in which it would rather pass."""
        last = min(_ZUGZWANG_PLIES, len(view.line.moves)) * (kind == kinds.SPOILED_ENDING)
        for ply in range(view.first + 1, last, 2):
            board = view.line.boards[ply]
            if (again := passed(board)) and not (again.is_game_over() or board.is_game_over()):
                moving, passing = (self._analyst.best(b, self._limit) for b in (board, again))
                if 1 - passing.chances - moving.chances >= 2 * self._telling:
                    yield view.reason(kind, "zugzwang", stop=ply)

    def _prevention(self, kind: str) -> Iterator[Reason]:
        """The reply would not have been possible, or not good, after the better move."""
        moves, view = self.moves, self.moves.allowed
        otherwise = moves.missed.line.boards[1]
        if not view.is_pointed or view.board.is_check() or otherwise.is_check():
            return
        if otherwise.is_legal(view.move):
            # A quiet reply may fail only because it overlooks what the better move threatens.
            if not (view.line.is_forcing(1) or threat_of(view.board, view.move)):
                return
            then = self._analyst.best(otherwise, self._limit, [view.move])
            if 1 - then.chances - moves.best.chances < self._telling:
                return
        elif view.line.is_violent(1) or otherwise.is_game_over():
            return
        type_ = "unhindered" if otherwise.is_legal(view.move) else "unprevented"
        yield view.about_move(kind, type_)
