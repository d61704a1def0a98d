"""The reasons for a mistake that loses no material by force.

Each is something that happens in one of the two lines and not in the other.
"""

from collections.abc import Iterator

import chess

from deeppurple.coach.review import kinds
from deeppurple.coach.review.claims import claim
from deeppurple.coach.review.comparison import Comparison, Reason, Viewpoint
from deeppurple.coach.review.material import WORTH, Replay, after, threat_of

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
    usual = kinds.SPOILED_ENDING if _is_technical(moves.board) else kinds.POSITIONAL
    for reason in _slight_reasons(moves, usual):
        yield reason._replace(is_concrete=False)


def _slight_reasons(moves: Comparison, usual: str) -> Iterator[Reason]:
    views = [view for view in (moves.allowed, moves.missed) if view.plies]
    for view in views:
        if (stop := _runner_end(view)) and not _runner_end(view.instead):
            yield view.reason(kinds.PASSED_PAWN, "passed pawn", stop=stop)
    yield from _king_safety(moves)
    yield from _trades(moves, usual)
    for view in views:
        yield from _attack(view, usual)
    yield from _development(moves)
    yield from _active_king(moves)
    for view in reversed(views):
        yield from _activity(view, usual)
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
    return view.reason(kinds.PASSED_PAWN, "promotion", [square], stop=stop or last + 1)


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
                yield view.reason(kinds.SPOILED_ENDING, type_, stop=view.first + 1)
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
    """Return the plies up to the side's second check, if its queen is on the board throughout."""
    line = view.line
    checks = [ply for ply in view.plies if ply < _ATTACK_PLIES and line.is_check(ply)]
    if len(checks) < 2:
        return None
    end = line.boards[min(checks[1] + 2, len(line.moves))]
    has_queen = end.pieces(chess.QUEEN, line.boards[view.first].turn)
    return checks[1] + 1 if has_queen and not _is_technical(line.boards[0]) else None


def _runner_end(view: Viewpoint) -> int | None:
    """Return the plies up to a move that puts a passed pawn on the sixth or the seventh rank."""
    line = view.line
    for ply in view.plies[:4]:
        board, square = line.boards[ply + 1], line.moves[ply].to_square
        rank = chess.square_rank(square if not board.turn else square ^ 56)
        is_pawn = board.piece_type_at(square) == chess.PAWN
        if is_pawn and rank >= 5 and _is_passed(board, square) and _survives(line, ply):
            return ply + 1
    return None


def _is_passed(board: chess.Board, square: chess.Square) -> bool:
    side, file, rank = not board.turn, chess.square_file(square), chess.square_rank(square)
    return not any(
        abs(chess.square_file(other) - file) <= 1
        and (chess.square_rank(other) > rank if side else chess.square_rank(other) < rank)
        for other in board.pieces(chess.PAWN, not side)
    )


def _survives(line: Replay, ply: int) -> bool:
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
    if played.from_square in pawns and best.from_square not in pawns:
        weakening = claim("king shelter", board, [played], 0, [played.from_square])
        yield Reason(kinds.WEAKENED_KING, weakening)
    walks = played.from_square == king != best.from_square and not board.is_castling(played)
    if walks and board.has_castling_rights(side):
        yield Reason(kinds.WEAKENED_KING, claim("lost castling", board, [played]))


def _trades(moves: Comparison, usual: str) -> Iterator[Reason]:
    line, played, best = moves.allowed.line, moves.played.move, moves.best.move
    if line.victim(0) and best.to_square == played.to_square:
        if best.from_square != played.from_square:
            yield moves.missed.reason(usual, "wrong capturer", [best.from_square], stop=1)
    elif line.victim(1) and line.moves[1].to_square == played.to_square and line.victim(0):
        is_even = WORTH[line.victim(0)] == WORTH[line.victim(1)]
        if is_even and line.gain(0, 0, line.calm_from(2)) <= 0:
            kind = kinds.BAD_TRADE if line.victim(0) > chess.PAWN else usual
            yield moves.allowed.reason(kind, "even trade", stop=2)


def _attack(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts with a threat that the other line does not hold."""
    board, move = view.line.boards[view.first], view.line.moves[view.first]
    if move in view.other.moves[view.first : view.first + 3 : 2] or board.is_capture(move):
        return
    if not (threat := threat_of(board, move)):
        return
    if after(board, move, chess.Move.null(), threat).is_checkmate():
        king_kind = kinds.WEAKENED_KING if view.first else kind
        yield view.reason(king_kind, "mate threat", stop=view.first + 1)
    elif board.color_at(threat.to_square) is not None:
        yield view.reason(kind, "attack", [threat.to_square], stop=view.first + 1)


def _development(moves: Comparison) -> Iterator[Reason]:
    board = moves.board
    minors = (board.knights | board.bishops) & board.occupied_co[board.turn]
    at_home = chess.SquareSet(minors & chess.BB_RANKS[0 if board.turn else 7])
    played, best = moves.played.move, moves.best.move
    develops = played.from_square in at_home or board.is_castling(played)
    if develops or board.fullmove_number > _LAST_DEVELOPING_MOVE:
        return
    if board.is_castling(best):
        yield moves.missed.reason(kinds.SLOW_DEVELOPMENT, "castling", stop=1)
    elif best.from_square in at_home and not board.is_capture(best):
        yield moves.missed.reason(kinds.SLOW_DEVELOPMENT, "development", [best.from_square], stop=1)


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
        yield moves.missed.reason(kinds.SPOILED_ENDING, "active king", stop=1)


def _activity(view: Viewpoint, kind: str) -> Iterator[Reason]:
    """The line starts with a pawn break or an active rook move that the other line lacks."""
    board, move = view.line.boards[view.first], view.line.moves[view.first]
    if move in view.other.moves[view.first :: 2][:2] or board.is_capture(move):
        return
    piece, square, stop = board.piece_type_at(move.from_square), move.to_square, view.first + 1
    their_pawns = board.pieces_mask(chess.PAWN, not board.turn)
    levers = chess.BB_PAWN_ATTACKS[board.turn][square] & their_pawns
    if piece == chess.PAWN and levers:
        yield view.reason(kind, "pawn break", [chess.lsb(levers)], stop=stop)

    def is_active(square: chess.Square) -> bool:
        is_open = not board.pawns & chess.BB_FILES[chess.square_file(square)]
        return is_open or chess.square_rank(square) == (6 if board.turn else 1)

    if piece == chess.ROOK and is_active(square) and not is_active(move.from_square):
        yield view.reason(kind, "rook activity", stop=stop)
