"""Moves as people type them."""

import re

import chess

from deeppurple.errors import RulesError

_COORDINATES = re.compile(r"[a-h][1-8]-?[a-h][1-8][nbrq]?")


def typed_move(board: chess.Board, text: str) -> chess.Move:
    """Read SAN or coordinates. Letter case matters only where it tells two moves apart."""
    spellings = _spellings("".join(text.rstrip("!?").split()))
    for spelling in spellings:
        try:
            if move := board.parse_san(spelling):
                return move
        except chess.AmbiguousMoveError:
            raise RulesError(f"{text} is ambiguous: say which piece, as in Nbd2 or b1d2") from None
        except ValueError:
            if _is_legal(board, spelling + "=Q"):
                raise RulesError(f"{text} promotes: add Q, R, B or N") from None
    check = "; you are in check" if board.is_check() else ""
    raise RulesError(f"{text} is not a legal move{check}. Type moves or help.")


def _spellings(text: str) -> list[str]:
    """List the readings to try. bxc3 is a pawn's move if that is legal, and Bxc3 never is."""
    if text[:1] in "oO0":
        return [text.upper().replace("0", "O")]
    if _COORDINATES.fullmatch(text.lower()) and not re.match("B[1-8]-?[a-h]", text):
        return [text.lower()]  # b1d2 is never the bishop's B1d2.
    return [text, text.capitalize()] + ([] if text.startswith("B") else [text.lower()])


def _is_legal(board: chess.Board, san: str) -> bool:
    try:
        return bool(board.parse_san(san))
    except ValueError:
        return False
