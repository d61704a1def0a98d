"""The reasons for skipping a game. Kernels use their numbers, and users read their causes."""

from typing import Any

from deeppurple.corpus import limits
from deeppurple.jit import helper

CAUSES = [""]  # {} stands for the text at fault.


def _fault(cause: str) -> int:
    CAUSES.append(cause)
    return len(CAUSES) - 1


NONE = 0
UNREADABLE_MOVE = _fault("unreadable move {}")
ILLEGAL_MOVE = _fault("illegal move {}")
AMBIGUOUS_MOVE = _fault("ambiguous move {}")
NULL_MOVE = _fault("null move {}")
MOVE_NUMBER = _fault("move number {} is out of sequence")
NO_MOVES = _fault("no moves")
NO_TERMINATOR = _fault("the game stops without a result")
WRONG_RESULT = _fault("result {} contradicts the Result tag")
WRONG_MATE = _fault("the result contradicts the mate on the board")
WRONG_STALEMATE = _fault("the result contradicts the stalemate on the board")
DOUBLE_FORFEIT = _fault("result {}: both players forfeited")
# The faults from here on break the structure of the text, or pass a limit.
OPEN_COMMENT = _fault("comment is never closed")
OPEN_VARIATION = _fault("variation is never closed")
EARLY_VARIATION = _fault("a variation comes before any move")
STRAY_BRACKET = _fault("unmatched {}")
MALFORMED_TAG = _fault("malformed tag {}")
CONFLICTING_TAG = _fault("tag {} contradicts an earlier one")
MALFORMED_FEN = _fault("malformed FEN {}")
IMPOSSIBLE_FEN = _fault("impossible position {}")
LONG_TAG = _fault(f"tag is longer than {limits.MAX_TAG_BYTES:,} bytes")
MANY_TAGS = _fault(f"more than {limits.MAX_TAGS} tags")
LONG_COMMENT = _fault(f"comment is longer than {limits.MAX_COMMENT_BYTES >> 10} KB")
DEEP_VARIATION = _fault(f"variations nest more than {limits.MAX_VARIATION_DEPTH} deep")
MANY_PLIES = _fault(f"more than {limits.MAX_PLIES:,} plies, or a move counter overflows")
LONG_GAME = _fault(f"game is longer than {limits.MAX_GAME_BYTES >> 20} MB")

AT_A_MOVE = (*range(UNREADABLE_MOVE, NO_MOVES), *range(OPEN_COMMENT, MALFORMED_TAG))


@helper
def fail(game: Any, fault: int, start: int, stop: int) -> None:
    """Mark the game as bad, with its first fault.

    Some readers forgive a null move, so it must not hide a fault in the structure after it.
    """
    if not game["fault"] or (game["fault"] == NULL_MOVE and fault >= OPEN_COMMENT):
        game["fault"], game["fault_start"], game["fault_stop"] = fault, start, stop
