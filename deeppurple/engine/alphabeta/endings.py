"""What is known about small endings, which overrules or tempers the NNUE's score."""

import functools

import chess
import numpy as np

from deeppurple.engine.alphabeta.thread_data import Thread
from deeppurple.games.bits import count, has, lowest
from deeppurple.games.chess.bare_king import cornered, holds_by_force, mates_by_force
from deeppurple.games.chess.position import Position, white_pieces
from deeppurple.games.chess.squares import MIRROR_SQUARE
from deeppurple.inference.nnue import PAWN_WORTH
from deeppurple.jit import helper

NO_RULE = 1 << 20
HIGHEST_NET_SCORE = 3000  # The scores against a bare king come above it.
_CORNER_WORTH = 3000  # A step must outweigh the fading of the score with the fifty-move clock.
_MOST_LEAD = 100  # In pawns. More would reach the scores of mates.
_WON_PAWN_ENDING, _PAWN_STEP = 800, 100
_QUEEN_AGAINST_A_PIECE = 700
_LEAST_WINNING_LEAD = 4  # In pawns, for a side that has none.


@helper
def score_by_rule(position: Position, lead: int, thread: Thread) -> int:
    """Return the mover's score if one side has a bare king and the result is known, or NO_RULE."""
    if count(position.ours) > 1 and count(position.theirs) > 1:
        return NO_RULE
    side, sign = (position.ours, 1) if count(position.ours) > 1 else (position.theirs, -1)
    if mates_by_force(position, side):
        progress = int(_CORNER_WORTH * cornered(position, side))
        return sign * (HIGHEST_NET_SCORE + PAWN_WORTH * min(sign * lead, _MOST_LEAD) + progress)
    if holds_by_force(position, (position.ours | position.theirs) & ~side):
        return 0
    if count(side) == 2 and position.pawns:
        return sign * _king_and_pawn(position, side, thread)
    return NO_RULE


@helper
def tempered(score: int, position: Position, lead: int) -> int:
    """Correct the net's score where the side that it favours has no pawn left."""
    leader = position.ours if score > 0 else position.theirs
    if leader & position.pawns:
        return score
    if count(leader) == 2 and leader & (position.knights | position.bishops):
        return score // 16  # One minor piece cannot force mate.
    if abs(lead) < _LEAST_WINNING_LEAD:
        return score // 4
    if count(position.ours | position.theirs) == 4 and not position.pawns and position.queens:
        return score + (_QUEEN_AGAINST_A_PIECE if lead > 0 else -_QUEEN_AGAINST_A_PIECE)
    return score


@helper
def _king_and_pawn(position: Position, side: int, thread: Thread) -> int:
    flip = 0 if side == white_pieces(position) else MIRROR_SQUARE
    pawn, king = lowest(position.pawns) ^ flip, lowest(position.kings & side) ^ flip
    wins = thread["pawn_wins"][int(side != position.ours), pawn, king]
    is_won = has(wins, lowest(position.kings & ~side) ^ flip)
    return is_won * (_WON_PAWN_ENDING + _PAWN_STEP * (pawn // 8))


@functools.cache
def pawn_wins() -> np.ndarray:
    """Solve king and pawn against king, by retrograde analysis, in a few milliseconds.

    The result is indexed by whether Black is to move, White's pawn and White's king. Each entry
    is the bitboard of the squares of Black's king on which White wins.
    """
    files, ranks = np.arange(64) % 8, np.arange(64) // 8
    distance = np.maximum(abs(files[:, None] - files), abs(ranks[:, None] - ranks))
    steps = (distance == 1).astype(np.float32)
    wins = np.zeros((2, 64, 64, 64), bool)  # The last two axes are White's king and Black's.
    for pawn in reversed(range(chess.A2, 64)):
        is_pawn = distance[pawn] == 0
        legal = (distance > 1) & ~is_pawn & ~is_pawn[:, None]
        if pawn >= chess.A8:  # It has promoted, to a rook if a queen would stalemate.
            wins[1, pawn] = legal & ((distance[pawn] > 1) | (distance[pawn] == 1)[:, None])
            continue
        unattacked = (distance > 1) & ~(
            (ranks == ranks[pawn] + 1) & (abs(files - files[pawn]) == 1)
        )
        pushes = wins[1, pawn + 8].copy()
        if pawn < chess.A3:
            is_clear = distance[pawn + 8] > 0
            pushes |= wins[1, pawn + 16] & is_clear & is_clear[:, None]
        can_move, (white, black) = unattacked @ steps > 0, wins[:, pawn]
        while (white != (found := legal & unattacked & (pushes | (steps @ black > 0)))).any():
            white[:] = found
            black[:] = legal & can_move & ((unattacked & ~white) @ steps == 0)
    return np.packbits(wins, axis=3, bitorder="little").view("<i8")[..., 0]
