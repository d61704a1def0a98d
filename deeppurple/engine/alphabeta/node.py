"""What every node does, in the main search and in quiescence."""

import numpy as np

from deeppurple.engine.alphabeta.table import prefetch_entries
from deeppurple.engine.alphabeta.thread_data import NULL_MOVE, Frame, Thread
from deeppurple.games.chess.bare_king import holds_by_force
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.position import Position, checkers, insufficient_material, key
from deeppurple.games.chess.squares import EVERYWHERE, NO_MOVE
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.jit import helper, inlined

# Scores depend on the fifty-move clock, so the table tells apart clocks that differ enough.
_CLOCK_BUCKETS = np.array([0] * 16 + [clock // 8 for clock in range(16, 64)] + [*range(64, 101)])


@inlined
def enter(position: Position, cut_node: bool, frame: Frame, table: np.ndarray) -> None:
    """Prepare a frame for the search of `position`."""
    frame["key"] = key(position)
    bucket = _CLOCK_BUCKETS[min(position.halfmove_clock, FIFTY_MOVES)]
    frame["table_key"] = frame["key"] ^ bucket << 16
    prefetch_entries(table, frame["table_key"])
    frame["in_check"], frame["cut_node"] = checkers(position) != 0, cut_node
    frame["excluded_move"] = NO_MOVE


@inlined
def is_drawn(position: Position, ply: int, stack: np.ndarray, thread: Thread) -> bool:
    """Return whether the position is drawn, and record its key for the plies below. As in MCTS, a
    first repetition counts."""
    frame, above, here = stack[ply], stack[ply - 1], thread["root"] + ply
    reversible = 0 if above["piece_to"] == NULL_MOVE else above["reversible"] + 1
    frame["reversible"], thread["keys"][here] = (
        min(reversible, position.halfmove_clock),
        frame["key"],
    )
    for back in range(4, frame["reversible"] + 1, 2):
        if thread["keys"][here - back] == frame["key"]:
            return True
    if position.halfmove_clock >= FIFTY_MOVES:  # A mate comes first.
        moves = frame["moves"][:]  # As a slice, like the picker's: another type compiles again.
        can_move = legal_moves(position, EVERYWHERE, EVERYWHERE, moves) > 0
        return can_move or not frame["in_check"]
    if position.pawns:  # The wrong bishop. Two knights can still mate, if the king lets them.
        return holds_by_force(position, position.ours) or holds_by_force(position, position.theirs)
    return insufficient_material(position)


@helper
def is_halted(thread: Thread) -> bool:
    return thread["nodes"] >= thread["node_limit"]


@inlined
def update_pv(frame: Frame, move: int, below: Frame) -> None:
    frame["pv"][0], frame["pv_length"] = move, below["pv_length"] + 1
    for index in range(below["pv_length"]):
        frame["pv"][index + 1] = below["pv"][index]
