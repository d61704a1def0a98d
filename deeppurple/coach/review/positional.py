"""The reasons for a mistake that loses no material by force.

Each is something that happens in one of the two lines and not in the other.
"""

from collections.abc import Iterator

import chess

from deeppurple.coach.review import kinds
from deeppurple.coach.review.claims import claim
from deeppurple.coach.review.comparison import Comparison, Reason, Viewpoint
from deeppurple.coach.review.material import (
    WORTH,
    PlayedLine,
    after,
    exchange_gain,
    mate_in_one,
    passed,
    threat_of,
    winning_capture,
)

_WON, _LOST = 0.7, 0.3  # Winning chances.
_LAST_DEVELOPING_MOVE = 15
_ATTACK_PLIES = 8


def weighty_reasons(moves: Comparison) -> Iterator[Reason]:
    """Yield the causes that can decide a game."""
    views = moves.allowed, moves.missed
    yield from _pawn_ending(moves)
    for view in views:
        if not promotion(view.instead) and (reason := promotion(view)):
            yield reason
    for view, kind in zip(views, (kinds.WEAKENED_KING, "missed tactic"), strict=True):
        if (stop := _attack_end(view)) and not _attack_end(view.instead):
            yield view.reason(kind, "king attack", stop=stop)


def slight_reasons(moves: Comparison) -> Iterator[Reason]:
    """Yield the causes that a coach would point to for want of better, and last a plain verdict."""
    for reason in _slight_reasons(moves, usual_kind(moves.board)):
        yield reason._replace(is_concrete=False)


def usual_kind(board: chess.Board) -> str:
    """Return the kind of a mistake that has no more particular one."""
    return kinds.SPOILED_ENDING if _is_technical(board) else kinds.POSITIONAL


def _slight_reasons(moves: Comparison, usual: str) -> Iterator[Reason]:
    views = [view for view in (moves.allowed, moves.missed) if view.plies]
    for view in views:
        if (stop := _runner_end(view)) and not _runner_end(view.instead):
            yield view.reason(kinds.PASSED_PAWN, "passed pawn", stop=stop)
    pointed = [view for view in views if view.is_pointed]
    yield from _unsound_sacrifice(moves)
    for rule in (_sacrifice, _mate_threat, _displaced_king):
        for view in pointed:
            yield from rule(view, usual)
    yield from _king_safety(moves)
    for view in views:
        yield from _queen_trade(view, usual)
    yield from _trades(moves, usual)
    if moves.allowed.is_pointed:  # A piece that is chased about matters more than one at home.
        yield from (r for r in _attack(moves.allowed, usual) if r.claim["type"] == "tempo")
    yield from _development(moves)
    for rule in (_pawn_break, _attack, _exchange, _activity):
        for view in pointed:
            yield from rule(view, usual)
    yield from _active_king(moves)
    if moves.allowed.is_pointed:
        yield from _entry(moves, usual)
    for view in reversed(pointed):
        yield from _advance(view, usual)
    for view in pointed:
        yield from _in_between_check(view, usual)
    yield from _delay(moves, usual)
    yield from _lost_time(moves, usual)
    yield from _exchange(moves.missed, usual)  # The other line makes it a move too late.
    line = moves.allowed.line.moves[:2]
    yield Reason(usual, claim("reply" if line[1:] else "end", moves.board, line, len(line) - 1))


def promotion(view: Viewpoint, stop: int | None = None) -> Reason | None:
    """Return the promotion that the side makes before ply `stop`, if it makes one."""
    moves = view.line.moves
    if (last := next((p for p in view.plies if moves[p].promotion), None)) is None:
        return None
    if stop is not None and last >= stop:
        return None
    square = moves[last].to_square
    for ply in range(last, view.first - 1, -2):
        square = moves[ply].from_square if moves[ply].to_square == square else square
    return view.reason(kinds.PASSED_PAWN, "promotion", [square], stop=last + 1)


def _is_technical(board: chess.Board) -> bool:
    """Return whether this is an ending in which nobody has a queen and another piece."""
    pieces = board.occupied & ~board.pawns & ~board.kings
    is_quiet = not board.queens or pieces == board.queens
    return is_quiet and kinds.phase_of(board) == kinds.ENDING


def _has_only_pawns(board: chess.Board) -> bool:
    return board.occupied == board.pawns | board.kings


def _pawn_ending(moves: Comparison) -> Iterator[Reason]:
    best, played = moves.best.chances, moves.played.chances
    if not (played < _LOST < best or played < 0.6 < _WON < best):
        return
    line = moves.allowed.line
    if _has_only_pawns(moves.board):
        for view, type_ in ((moves.allowed, "opposition"), (moves.missed, "took opposition")):
            if _takes_opposition(view) and not _takes_opposition(view.instead):
                yield view.about_move(kinds.SPOILED_ENDING, type_)
    elif not any(map(_has_only_pawns, moves.missed.line.boards[:5])):
        stop = next((p for p, board in enumerate(line.boards[:7]) if _has_only_pawns(board)), 0)
        if stop:
            ending = claim("pawn ending", moves.board, line.moves[:stop])
            yield Reason(kinds.SPOILED_ENDING, ending)


def _takes_opposition(view: Viewpoint) -> bool:
    if not view.plies:
        return False
    board, square = view.line.boards[view.first + 1], view.line.moves[view.first].to_square
    apart = abs(square - chess.lsb(board.kings & board.occupied_co[board.turn]))
    is_facing = apart in (2, 16) and chess.square_distance(*chess.SquareSet(board.kings)) == 2
    return is_facing and board.piece_type_at(square) == chess.KING


def _attack_end(view: Viewpoint) -> int | None:
    """Return the plies up to the second check of a forcing line, if the attacker keeps a queen."""
    line = view.line
    checks = [ply for ply in view.plies if ply < _ATTACK_PLIES and line.is_check(ply)]
    if len(checks) < 2 or checks[0] > view.first + 2 or _is_technical(line.boards[0]):
        return None
    end = line.boards[min(checks[1] + 4, len(line.moves))]
    has_queen = end.pieces(chess.QUEEN, line.boards[view.first].turn)
    return checks[1] + 1 if has_queen and checks[1] < line.forcing_end(view.first) else None


def _runner_end(view: Viewpoint) -> int | None:
    """Return the plies up to a move that puts a passed pawn on the sixth or the seventh rank.

    Only captures, checks and that pawn's own steps may lead up to it.
    """
    line = view.line
    for ply in view.plies[:3]:
        board, square = line.boards[ply + 1], line.moves[ply].to_square
        rank = chess.square_rank(square if not board.turn else square ^ 56)
        is_pawn = board.piece_type_at(square) == chess.PAWN
        if is_pawn and rank >= 5 and _is_passed(board, square) and _survives(line, ply):
            return ply + 1
        is_step = any(move.from_square == square for move in line.moves[ply + 2 : ply + 3])
        if not (line.is_forcing(ply) or (is_pawn and is_step)):
            break
    return None


def _queen_trade_end(view: Viewpoint, plies: int) -> int | None:
    """Return the plies up to a trade of queens, if it is complete within so many."""
    line = view.line
    for ply in range(min(len(line.moves), plies) - 1):
        if line.victim(ply) == line.victim(ply + 1) == chess.QUEEN:
            return ply + 2
    return None


def _queen_trade(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The side offers or makes a trade of queens at once, or after captures and checks."""
    if not (stop := _queen_trade_end(view, 6)) or _queen_trade_end(view.instead, 9):
        return
    line = view.line
    is_invited = any(  # The other side could have kept its queen away.
        line.boards[ply].piece_type_at(line.moves[ply].from_square) == chess.QUEEN
        and not line.boards[ply].is_check()
        for ply in range(view.first + 1, stop - 2, 2)
    )
    if not is_invited and all(map(line.is_forcing, range(view.first, stop - 3, 2))):
        yield view.reason(kinds.BAD_TRADE if view.first else kind, "queen trade", key=0, stop=stop)


def _is_passed(board: chess.Board, square: chess.Square) -> bool:
    side, file, rank = not board.turn, chess.square_file(square), chess.square_rank(square)
    return not any(
        abs(chess.square_file(other) - file) <= 1
        and (chess.square_rank(other) > rank if side else chess.square_rank(other) < rank)
        for other in board.pieces(chess.PAWN, not side)
    )


def _survives(line: PlayedLine, ply: int) -> bool:
    """Return whether the piece that moves at `ply` is not taken in the opponent's next moves."""
    square = line.moves[ply].to_square
    return all(reply.to_square != square for reply in line.moves[ply + 1 : ply + 4 : 2])


def _king_safety(moves: Comparison) -> Iterator[Reason]:
    board, played, best = moves.board, moves.played.move, moves.best.move
    king, side = chess.lsb(board.kings & board.occupied_co[board.turn]), board.turn
    if not board.pieces(chess.QUEEN, not side) or kinds.phase_of(board) == kinds.ENDING:
        return
    # An uncastled king is sheltered by its f-pawn, and a castled one by the pawns next to it.
    is_castled = chess.square_file(king) not in (3, 4)
    shelter = chess.BB_KING_ATTACKS[king] & (chess.BB_ALL if is_castled else chess.BB_FILE_F)
    pawns = chess.SquareSet(shelter & board.pawns)
    is_felt = any(map(moves.allowed.line.is_check, moves.allowed.plies))
    if is_felt and played.from_square in pawns and best.from_square not in pawns:
        weakening = claim("king shelter", board, [played], 0, [played.from_square])
        yield Reason(kinds.WEAKENED_KING, weakening)
    walks = played.from_square == king != best.from_square and not board.is_castling(played)
    if walks and board.has_castling_rights(side):
        yield Reason(kinds.WEAKENED_KING, claim("lost castling", board, [played]))


def _trades(moves: Comparison, usual: str) -> Iterator[Reason]:
    line, played, best = moves.allowed.line, moves.played.move, moves.best.move
    if line.victim(0) and best.to_square == played.to_square:
        if best.from_square != played.from_square:
            yield moves.missed.about_move(usual, "wrong capturer", best.from_square)
    elif line.victim(1) and line.moves[1].to_square == played.to_square and line.victim(0):
        is_even = WORTH[line.victim(0)] == WORTH[line.victim(1)]
        if is_even and line.gain(0, 0, line.calm_from(2)) <= 0:
            kind = kinds.BAD_TRADE if line.victim(0) > chess.PAWN else usual
            yield moves.allowed.about_move(kind, "even trade")


def _gives_up_piece(line: PlayedLine, ply: int) -> bool:
    """Return whether the move at `ply` offers a piece or the exchange, and the gift is taken."""
    return line.is_taken(ply) and exchange_gain(line.boards[ply], line.moves[ply]) <= -2


def _sacrifice(view: Viewpoint, kind: str) -> Iterator[Reason]:
    if _gives_up_piece(view.line, view.first):
        offered = [view.move.from_square]
        yield view.reason(f"{view.verb} tactic", "sacrifice", offered, stop=view.first + 3)


def _unsound_sacrifice(moves: Comparison) -> Iterator[Reason]:
    """The played move gives up a piece, and the material that comes back later is too little."""
    if _gives_up_piece(moves.allowed.line, 0):
        square = moves.played.move.to_square
        yield moves.allowed.about_move(kinds.BAD_TRADE, "unsound sacrifice", square)


def _displaced_king(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts with a check, and the king that steps out of it can no longer castle."""
    boards, side = view.line.boards[view.first : view.first + 3], not view.board.turn
    could, can = (board.has_castling_rights(side) for board in (boards[0], boards[-1]))
    if (
        view.line.is_check(view.first)
        and could
        and not can
        and not view.line.victim(view.first + 1)
    ):
        kind = kinds.WEAKENED_KING if view.first else kind
        yield view.reason(kind, "displaced king", stop=view.first + 2)


def _mate_threat(view: Viewpoint, kind: str) -> Iterator[Reason]:
    if (again := passed(view.line.boards[view.first + 1])) and mate_in_one(again):
        is_exposed = view.first and kind == kinds.POSITIONAL
        yield view.about_move(kinds.WEAKENED_KING if is_exposed else kind, "mate threat")


def _attack(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts with a threat, which is a grave one or is carried out."""
    board, line, played = view.board, view.line, view.other.moves[0].to_square
    threat = None if board.is_capture(view.move) else threat_of(board, view.move)
    if not threat or board.color_at(target := threat.to_square) is None:
        return
    replies = line.moves[view.first + 1 : view.first + 2]
    is_offer = line.is_taken(view.first)  # Of a trade.
    if is_offer or (not view.first and target in view.other.boards[1].attacks(played)):
        return
    again = after(board, view.move, chess.Move.null())
    is_grave = exchange_gain(again, threat) >= 2 or again.gives_check(threat)
    flees = any(reply.from_square == target for reply in replies)
    if is_grave and flees and board.piece_type_at(target) != chess.PAWN:
        yield view.about_move(kind, "tempo", target)
    elif is_grave or any(move.to_square == target for move in view.moves[1:3]):
        yield view.about_move(kind, "attack", target)


def _exchange(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts with an even trade."""
    line, square = view.line, view.move.to_square
    taken, given = line.victim(view.first), line.victim(view.first + 1)
    is_new = not view.first or line.moves[0].to_square != square or not line.victim(0)
    is_even = given and WORTH[taken] == WORTH[given] and not view.board.is_en_passant(view.move)
    if is_new and is_even and line.is_taken(view.first):
        reply, doubled = line.moves[view.first + 1], line.boards[view.first + 2]
        pawns = doubled.pieces_mask(chess.PAWN, not view.board.turn) & chess.BB_FILES[square % 8]
        if line.victim(view.first + 2):  # The trade prepares a capture.
            yield view.reason(kind, "trade first", [square], stop=view.first + 3)
        elif pawns.bit_count() > 1 and pawns & chess.BB_SQUARES[reply.to_square] and taken > 1:
            yield view.reason(kind, "doubled pawns", [square], stop=view.first + 2)
        else:
            yield view.about_move(kind, "exchange", square)


def _pawn_break(view: Viewpoint, kind: str) -> Iterator[Reason]:
    board, move = view.board, view.move
    their_pawns = board.pieces_mask(chess.PAWN, not board.turn)
    levers = chess.BB_PAWN_ATTACKS[board.turn][move.to_square] & their_pawns
    if (
        levers
        and board.piece_type_at(move.from_square) == chess.PAWN
        and not board.is_capture(move)
    ):
        yield view.about_move(kind, "pawn break", chess.lsb(levers))


def _development(moves: Comparison) -> Iterator[Reason]:
    board = moves.board
    minors = (board.knights | board.bishops) & board.occupied_co[board.turn]
    at_home = chess.SquareSet(minors & chess.BB_RANKS[0 if board.turn else 7])
    played, best = moves.played.move, moves.best.move
    develops = played.from_square in at_home or board.is_castling(played)
    if develops or board.fullmove_number > _LAST_DEVELOPING_MOVE or moves.allowed.line.victim(1):
        return
    if board.is_castling(best):
        yield moves.missed.about_move(kinds.SLOW_DEVELOPMENT, "castling")
    elif best.from_square in at_home and not board.is_capture(best):
        yield moves.missed.about_move(kinds.SLOW_DEVELOPMENT, "development", best.from_square)


def _active_king(moves: Comparison) -> Iterator[Reason]:
    board, best = moves.board, moves.best.move
    pawns = chess.SquareSet(board.pawns)

    def approaches(move: chess.Move) -> bool:
        was, now = (
            sum(chess.square_distance(square, pawn) for pawn in pawns)
            for square in (move.from_square, move.to_square)
        )
        return board.piece_type_at(move.from_square) == chess.KING and now < was

    if _is_technical(board) and approaches(best) and not approaches(moves.played.move):
        yield moves.missed.about_move(kinds.SPOILED_ENDING, "active king")


def _activity(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts by bringing a rook or a knight to a good square, where it stays."""
    board, move = view.board, view.move
    if view.line.is_forcing(view.first) or not _survives(view.line, view.first):
        return
    if (again := passed(board)) and winning_capture(again, move.from_square):  # It only flees.
        return
    piece, ends = board.piece_type_at(move.from_square), (move.from_square, move.to_square)
    was, rank = (chess.square_rank(square if board.turn else square ^ 56) for square in ends)
    was_open, is_open = (not board.pawns & chess.BB_FILES[square % 8] for square in ends)
    if piece == chess.ROOK and rank == 6 != was:
        yield view.about_move(kind, "seventh rank")
    elif piece == chess.ROOK and is_open and not was_open:
        yield view.about_move(kind, "open file")
    elif piece == chess.KNIGHT and was < rank in (4, 5) and 2 <= move.to_square % 8 <= 5:
        yield view.about_move(kind, "outpost")


def _entry(moves: Comparison, kind: str) -> Iterator[Reason]:
    """The reply goes forward to a square where the better move would not have let it stand."""
    view, otherwise = moves.allowed, moves.missed.line.boards[1]
    reply, side = view.move, view.board.turn
    is_forward = (reply.to_square // 8 - reply.from_square // 8) * (1 if side else -1) >= 0
    if not is_forward or view.line.victim(1) or exchange_gain(view.board, reply) < 0:
        return
    if otherwise.is_legal(reply) and exchange_gain(otherwise, reply) < 0:
        yield view.about_move(kind, "entry")


def _advance(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts by pushing a passed pawn, which stays on the board."""
    is_pawn = view.board.piece_type_at(view.move.from_square) == chess.PAWN
    if not is_pawn or view.line.is_violent(view.first):
        return
    is_passed = _is_passed(view.line.boards[view.first + 1], view.move.to_square)
    if is_passed and _survives(view.line, view.first):
        yield view.about_move(kind, "pawn advance")


def _in_between_check(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts with a check, which makes the capture or the check after it possible."""
    line, first = view.line, view.first
    if line.is_check(first) and not line.victim(first + 1) and line.is_forcing(first + 2):
        yield view.reason(kind, "first check", stop=first + 3)


def _delay(moves: Comparison, kind: str) -> Iterator[Reason]:
    """The better move is also best a move later, but by then it achieves less."""
    view = moves.allowed
    if moves.best.move in view.line.moves[2:3] and not view.line.is_forcing(0):
        yield view.reason(kind, "too late", key=2, stop=3)


def _lost_time(moves: Comparison, kind: str) -> Iterator[Reason]:
    """In the best play that follows, the moved piece at once retreats."""
    line = moves.allowed.line
    if len(line.moves) < 3 or line.is_forcing(0) or line.is_forcing(2):
        return
    played, again, forward = line.moves[0], line.moves[2], 1 if moves.board.turn else -1
    retreats = (again.to_square // 8 - again.from_square // 8) * forward < 0
    is_back = retreats or again.to_square == played.from_square
    is_king = moves.board.piece_type_at(played.from_square) == chess.KING
    if again.from_square == played.to_square and is_back and not is_king:
        yield moves.allowed.reason(kind, "lost time", [played.to_square], key=2, stop=3)
