"""The net's score for a position, in about a tenth of a microsecond.

Positions asked about in turn differ by a few pieces, so the hidden layer is kept and amended.
"""

import numpy as np

from deeppurple.engine.tactician.memory import STRUCTURES, Memory
from deeppurple.games.bits import has, lowest, mix, without_lowest
from deeppurple.games.chess.bare_king import cornered, mates_by_force
from deeppurple.games.chess.exchange import material_lead
from deeppurple.games.chess.placements import ARMIES, army_of, phase_of, view_of
from deeppurple.games.chess.position import Position, white_pieces
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.inference.tactician import HIDDEN_ONE, OUTPUTS, PAWN_WORTH, WIDTH
from deeppurple.jit import helper

_HIGHEST = 3000  # Of the net's scores; a bare king's come above.
_CORNER_WORTH = 600
_LEAST_WINNING_LEAD = 4  # In pawns, for a side that has none.
_GRAIN, _MOST_CORRECTION = 64, 96


@helper
def standing_of(position: Position, memory: Memory) -> int:
    lead = material_lead(position)
    if mates_by_force(position, position.ours):
        return _hunt(position, position.ours, lead)
    if mates_by_force(position, position.theirs):
        return -_hunt(position, position.theirs, -lead)
    score = min(max(net_score(position, memory), -_HIGHEST), _HIGHEST)
    leader = position.ours if score > 0 else position.theirs
    return score if leader & position.pawns or abs(lead) >= _LEAST_WINNING_LEAD else score // 4


@helper
def _hunt(position: Position, side: int, lead: int) -> int:
    return _HIGHEST + PAWN_WORTH * lead + int(_CORNER_WORTH * cornered(position, side))


@helper
def net_score(position: Position, memory: Memory) -> int:
    total = 0
    for view in range(2):
        sums = memory["sums"][_amend(position, position.turn ^ view, memory)]
        outputs, part = memory["weights"][OUTPUTS + 2 * phase_of(position) + view], np.int32(0)
        for unit in range(WIDTH):  # The casts keep the vectors narrow.
            active = np.int32(min(max(sums[unit], np.int16(0)), np.int16(HIDDEN_ONE)))
            part = np.int32(part + np.int32(np.int32(active * active) * outputs[unit]))
        total += int(part)
    return total // HIDDEN_ONE**2 + PAWN_WORTH * material_lead(position)


@helper
def _amend(position: Position, colour: int, memory: Memory) -> int:
    """Bring one player's view up to date, and return which it is."""
    side, turning = view_of(position, colour)
    view = 2 * colour + turning % 2
    sums = memory["sums"][view]
    for army in range(ARMIES):
        squares = army_of(position, side, army)
        changed, memory["armies"][view, army] = squares ^ memory["armies"][view, army], squares
        while changed:
            row = memory["weights"][64 * army + (lowest(changed) ^ turning)]
            sign = np.int16(1 if has(squares, lowest(changed)) else -1)
            for unit in range(WIDTH):
                sums[unit] += sign * row[unit]
            changed = without_lowest(changed)
    return view


@helper
def corrected(standing: int, position: Position, memory: Memory) -> int:
    """Less the net's usual error with these pawns, and fading as the fifty-move rule nears."""
    standing += memory["corrections"][position.turn, _structure(position)] // _GRAIN
    return standing * (2 * FIFTY_MOVES - position.halfmove_clock) // (2 * FIFTY_MOVES)


@helper
def note_error(position: Position, error: int, depth: int, memory: Memory) -> None:
    corrections, structure = memory["corrections"][position.turn], _structure(position)
    moved = corrections[structure] + error * min(depth, 16) * _GRAIN // 256
    corrections[structure] = min(max(moved, -_MOST_CORRECTION * _GRAIN), _MOST_CORRECTION * _GRAIN)


@helper
def _structure(position: Position) -> int:
    return mix(position.pawns, 3 * (position.pawns & white_pieces(position))) & (STRUCTURES - 1)
