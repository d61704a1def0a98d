"""The NNUE's inputs against a plain statement of docs/formats.md, in python-chess."""

import chess
import numpy as np

from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.features.piece_square import MOST_PLANES, PIECES, nnue_inputs
from tests.support import boards_along, random_game

WORTHS = dict(zip(chess.PIECE_TYPES, (1, 3, 3, 5, 9, 99), strict=True))
OFFICERS = chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.QUEEN


def plain_threats(board, us):
    them, ahead = not us, 8 if us else -8
    king, ours, theirs = board.king(them), board.occupied_co[us], board.occupied_co[not us]

    def kinds_attacking(colour, square):
        return {board.piece_type_at(one) for one in board.attackers(colour, square)}

    def is_hanging(square):
        return board.is_attacked_by(them, square) and not board.is_attacked_by(us, square)

    def is_outranked(square, kind):
        return any(WORTHS[one] < WORTHS[kind] for one in kinds_attacking(them, square))

    def is_safe_check(square, kind):
        if kind not in kinds_attacking(us, square) or board.is_attacked_by(them, square):
            return False
        after = board.copy(stack=False)
        after.set_piece_at(square, chess.Piece(kind, us))
        return king in after.attacks(square)

    def is_passed(pawn):
        files = {chess.square_file(pawn) + step for step in (-1, 0, 1)}
        return not any(
            chess.square_file(one) in files and (one // 8 - pawn // 8) * ahead > 0
            for one in board.pieces(chess.PAWN, them)
        )

    pawns = board.pieces(chess.PAWN, us)
    stops = {pawn + ahead for pawn in pawns if not board.piece_at(pawn + ahead)}
    pushed = [chess.BB_PAWN_ATTACKS[us][stop] for stop in stops if not is_hanging(stop)]
    free = {stop - ahead for stop in stops if not board.is_attacked_by(them, stop)}
    zone = [one for one in board.attacks(king) if board.is_attacked_by(us, one)]
    return [
        *(filter(is_hanging, board.pieces(kind, us)) for kind in (chess.PAWN, *OFFICERS)),
        *([one for one in board.pieces(kind, us) if is_outranked(one, kind)] for kind in OFFICERS),
        *([one for one in ~chess.SquareSet(ours) if is_safe_check(one, kind)] for kind in OFFICERS),
        zone,
        [one for one in zone if len(board.attackers(them, one)) == 1],
        [one for one in chess.SquareSet(ours) if board.is_pinned(us, one)],
        [one for hit in pushed for one in chess.SquareSet(hit & theirs & ~board.pawns)],
        filter(is_passed, pawns),
        filter(is_passed, free),
    ]


def plain_inputs(board, colour):
    turning = (0 if colour else 56) ^ (7 if chess.square_file(board.king(colour)) >= 4 else 0)
    planes = [board.pieces(kind, side) for side in (colour, not colour) for kind in WORTHS]
    for pair in zip(plain_threats(board, colour), plain_threats(board, not colour), strict=True):
        planes += pair
    return {64 * plane + (one ^ turning) for plane, squares in enumerate(planes) for one in squares}


def test_the_inputs_are_as_documented():
    boards, seen = (one for seed in range(4) for one in boards_along(random_game(seed, 130))), set()
    for board in boards:
        states, phase = state_of(board)[None], (len(board.piece_map()) - 1) // 8
        (views,), (buckets,) = nnue_inputs(states, MOST_PLANES)
        assert (nnue_inputs(states, PIECES)[0] == views[:, :PIECES]).all()
        for view, bucket, colour in zip(views, buckets, chess.COLORS, strict=True):
            inputs = np.unpackbits(view.view(np.uint8), bitorder="little")
            assert set(np.flatnonzero(inputs)) == plain_inputs(board, colour), board.fen()
            assert bucket == 2 * phase + (colour != board.turn)
            seen.update(np.flatnonzero(view))
    assert len(seen) == MOST_PLANES
