"""Why a move was bad: its one main kind, and the claims that say so.

Mates, draws and material are found here, and the quieter causes in positional.py.
"""

from collections.abc import Iterator

import chess

from deeppurple.coach.review import kinds, positional
from deeppurple.coach.review.claims import claim
from deeppurple.coach.review.comparison import Comparison, Reason, Viewpoint
from deeppurple.coach.review.material import (
    WORTH,
    exchange_gain,
    passed,
    victim,
    winning_capture,
)
from deeppurple.coach.review.motifs import Motif, motif_of
from deeppurple.coach.review.records import Claim

_LONGEST_SHOWN_MATE, _LONGEST_MATE = 4, 7
_LEAST_CENTIPAWNS_A_PAWN = 35  # Material that moves the score less is paid for in other ways.
_MOST_CENTIPAWNS_A_PAWN = 350  # Material that moves the score more is not the whole story.
_PLAIN_MOTIFS = ("fork", "skewer", "pin", "pinned target")  # They tell even with no amount.
_MOTIF_KINDS = {
    "fork": "fork",
    "pin": "pin",
    "pinned target": "pin",
    "pinned defender": "pin",
    "skewer": "skewer",
    "discovered attack": "discovered attack",
}


def reasons(moves: Comparison) -> Iterator[Reason]:
    """Yield every reason, the most telling first. The last always holds, and names no cause."""
    yield from _draws(moves)
    yield from _mates(moves, _LONGEST_SHOWN_MATE)
    found = sorted(_material(moves), key=lambda pair: (-pair[0], len(pair[1].claim["then"])))
    enough = moves.centipawns_lost / _MOST_CENTIPAWNS_A_PAWN
    yield from (reason for pawns, reason in found if pawns >= min(enough, 2))
    yield from _mates(moves, _LONGEST_MATE)
    yield from positional.weighty_reasons(moves)
    yield from (reason for _, reason in found)
    yield from unclear_gains(moves)
    yield from positional.slight_reasons(moves)


def explanation(moves: Comparison, main: Reason) -> list[Claim]:
    """Return the main reason's claim, and one that names the better move and what it achieves."""
    if not moves.is_allowed(main):
        return [main.claim]
    if moves.missed.line.is_forcing(0) or main.kind == kinds.ALLOWED_DRAW:
        for reason in reasons(moves):
            is_gain = reason.kind == kinds.MISSED_MATE or reason.claim["counted_from"] == 0
            if is_gain and not moves.is_allowed(reason):
                return [main.claim, reason.claim]
    return [main.claim, claim("better", moves.board, [moves.best.move])]


def _draws(moves: Comparison) -> Iterator[Reason]:
    """A better position is let slip into a draw, or a stalemate would have saved a worse one."""
    view, line = moves.allowed, moves.allowed.line
    if moves.best.centipawns == 0 and moves.missed.line.boards[-1].is_stalemate():
        yield moves.missed.reason("missed tactic", "later stalemate")
    if abs(moves.played.centipawns) > 20 or moves.played.mate:
        return
    if line.boards[1].is_stalemate():
        yield Reason(kinds.ALLOWED_DRAW, claim("stalemate", moves.board, line.moves))
    elif line.boards[-1].is_stalemate():
        yield view.reason(kinds.ALLOWED_DRAW, "later stalemate")
    elif line.boards[-1].is_insufficient_material() and len(line.moves) <= 6:
        yield Reason(kinds.SPOILED_ENDING, claim("dead draw", moves.board, line.moves))
    elif moves.repeats_position:
        yield Reason(kinds.ALLOWED_DRAW, claim("repetition", moves.board, line.moves))
    elif len(line.moves) >= 6 and all(map(line.is_check, view.plies)):
        yield view.reason(kinds.ALLOWED_DRAW, "perpetual check", stop=6)


def _mates(moves: Comparison, longest: int) -> Iterator[Reason]:
    best, played = moves.best.mate or 0, moves.played.mate or 0
    if -longest <= played < 0 <= best:
        yield _mate(moves.allowed, kinds.ALLOWED_MATE, -played)
    if played <= 0 < best <= longest:
        yield _mate(moves.missed, kinds.MISSED_MATE, best)


def _mate(view: Viewpoint, kind: str, length: int) -> Reason:
    line, stop = view.line, view.first + 2 * length - 1
    if length > _LONGEST_SHOWN_MATE or not line.boards[min(stop, len(line.moves))].is_checkmate():
        return view.about_move(kind, "long mate")
    if view.first and length == 1 and (before := passed(line.boards[0])):
        if before.is_legal(line.moves[1]):
            before.push(line.moves[1])
        if before.is_checkmate():
            return view.reason(kind, "ignored mate", stop=stop)
    is_back_rank = _is_back_rank_mate(line.boards[min(stop, len(line.moves))])
    return view.reason(kind, "back-rank mate" if is_back_rank else "mate", stop=stop)


def _is_back_rank_mate(board: chess.Board) -> bool:
    """Return whether the king is mated along its first rank, shut in by its own pieces."""
    rank, king = chess.BB_RANKS[0 if board.turn else 7], board.kings & board.occupied_co[board.turn]
    around = chess.BB_KING_ATTACKS[chess.lsb(king)]
    checkers = board.checkers_mask() & rank & ~around
    free = around & ~rank & ~board.occupied_co[board.turn]
    return bool(king & rank and checkers) and free.bit_count() <= 1


def _material(moves: Comparison) -> Iterator[tuple[int, Reason]]:
    """Yield what the played move loses and what the better one wins, each with its size in pawns.

    Material is a reason only as far as the two lines really differ in it.
    """
    difference = moves.missed.line.net_gain - moves.allowed.line.net_gain
    for view in (moves.allowed, moves.missed) if difference > 0 else ():
        start = _first_counted(moves) if view.first else 0
        if (end := view.line.win_end(view.first, start)) is None:
            continue
        gain = view.line.gain(view.first, start, end)
        if view.line.overstates(view.first, start, end):
            gain = view.line.kept(view.first, start, view.line.forcing_end(view.first))
        pawns = min(gain, difference) if view.first else min(gain - _also_won(moves), difference)
        is_felt = pawns * _LEAST_CENTIPAWNS_A_PAWN <= moves.centipawns_lost
        if pawns > 0 and 2 * pawns >= gain - 1 and is_felt:
            yield pawns, _material_reason(view, start, end)


def unclear_gains(moves: Comparison) -> Iterator[Reason]:
    """Yield a tactic or a capture that takes something, though its line keeps no clear lead."""
    found = []
    for view in (view for view in (moves.allowed, moves.missed) if view.is_pointed):
        line, first = view.line, view.first
        motif = motif_of(line, first, line.forcing_end(first))
        is_plain = motif and motif.type in _PLAIN_MOTIFS and motif.ply <= first + 2
        if motif and is_plain and not line.is_taken(motif.ply):
            kind = _kind_of(motif, view)
            reason = view.reason(kind, motif.type, motif.squares, motif.ply, motif.ply + 1)
            yield reason._replace(is_concrete=False)
        is_same_square = view.move.to_square == moves.played.move.to_square
        taken = WORTH[moves.allowed.line.victim(0)] * is_same_square  # By the played move.
        prize, repaid = (WORTH[line.victim(ply)] for ply in (first, first + 1))
        is_kept = not repaid and line.gain(first, first, first + 4) >= prize
        gain = prize if is_kept else exchange_gain(view.board, view.move)
        if prize > repaid and gain >= min(prize, 2):  # A trade for a pawn does not win the piece.
            found.append((gain - taken, first, view))
    for gain, _, view in sorted(found, reverse=True):
        if gain > 0:
            kind, type_ = _loss_by_capture(view) if view.first else _missed_capture(view)
            reason = view.about_move(kind, type_, _victims_square(view.board, view.move))
            yield reason._replace(is_concrete=False)


def _first_counted(moves: Comparison) -> int:
    """Return 1 if the played move only completes a trade, whose gain then does not count."""
    line, square = moves.allowed.line, moves.played.move.to_square
    goes_on = len(line.moves) > 1 and line.moves[1].to_square == square
    is_due = _is_recapture(moves.board, moves.played.move) or moves.best.move.to_square == square
    return int(bool(line.victim(0)) and is_due and not goes_on)


def _also_won(moves: Comparison) -> int:
    """Return the worth of the piece that both the played and the better move capture."""
    is_same = moves.played.move.to_square == moves.best.move.to_square
    return WORTH[moves.allowed.line.victim(0)] * is_same


def _is_recapture(board: chess.Board, move: chess.Move) -> bool:
    if not (board.move_stack and board.peek().to_square == move.to_square):
        return False
    earlier = board.copy(stack=1)
    last = earlier.pop()
    return WORTH[victim(earlier, last)] >= WORTH[victim(board, move)] > 0


def _material_reason(view: Viewpoint, start: int, end: int) -> Reason:
    line, first = view.line, view.first
    board, move = line.boards[first], line.moves[first]
    at_once = exchange_gain(board, move) + line.gain(first, start, first)
    gain = line.gain(first, start, end)
    is_plain = line.victim(first) and (end == first + 1 or at_once >= min(max(gain - 1, 1), 3))
    motif = motif_of(line, first, end)
    counted_from = None if line.overstates(first, start, end) else start
    if promotion := positional.promotion(view, end):
        return promotion
    if is_plain and not (motif and motif[:2] == ("pinned defender", first)):
        kind, type_ = _loss_by_capture(view) if first else _missed_capture(view)
        squares = [_victims_square(board, move)]
        # A capture that later costs a pawn is not "for nothing".
        is_clear = end > first + 1 or line.kept(first, start, end) >= gain
        is_clear |= bool(first and line.victim(0))
        return view.reason(kind, type_, squares, first, end, counted_from if is_clear else None)
    if motif:
        kind = _kind_of(motif, view)
        return view.reason(kind, motif.type, motif.squares, motif.ply, end, counted_from)
    pieces_taken = sum(line.victim(ply) > chess.PAWN for ply in range(start, end))
    kind = (
        kinds.LOST_PAWN if first and gain == 1 and pieces_taken % 2 == 0 else f"{view.verb} tactic"
    )
    return view.reason(kind, "combination", stop=end, counted_from=counted_from)


def _victims_square(board: chess.Board, move: chess.Move) -> chess.Square:
    return move.to_square ^ 8 if board.is_en_passant(move) else move.to_square


def _kind_of(motif: Motif, view: Viewpoint) -> str:
    if motif.type == "trap" and view.first:
        return kinds.TRAPPED_PIECE
    return f"{view.verb} {_MOTIF_KINDS.get(motif.type, 'tactic')}"


def _missed_capture(view: Viewpoint) -> tuple[str, str]:
    is_recapture = _is_recapture(view.line.boards[0], view.line.moves[0])
    return kinds.MISSED_CAPTURE, "recapture" if is_recapture else "capture"


def _loss_by_capture(view: Viewpoint) -> tuple[str, str]:
    """Return the kind and the type of claim, by how the played move left the victim to be taken."""
    line = view.line
    (before, now), (played, reply) = line.boards[:2], line.moves[:2]
    square, is_pawn = reply.to_square, line.victim(1) == chess.PAWN
    kind = kinds.LOST_PAWN if is_pawn else kinds.HUNG_PIECE
    if square == played.to_square and line.victim(0) > chess.PAWN:
        return kinds.BAD_TRADE, "bad trade"
    if square != played.to_square and not now.is_en_passant(reply):
        unmoved = passed(before)
        if unmoved and unmoved.is_legal(reply) and winning_capture(unmoved, square):
            return kind if is_pawn else kinds.IGNORED_THREAT, "ignored threat"
        if played.from_square in chess.SquareSet.between(reply.from_square, square):
            return kind, "exposed"
        guards = (board.attackers(before.turn, square) for board in (before, now))
        if played.from_square in next(guards) and played.to_square not in next(guards):
            return kind, "unguarded"
    return kind, "hanging pawn" if is_pawn else "hanging"
