"""The result of a game, as people write it and as the board shows it."""

import numpy as np

from deeppurple.corpus.games import BLACK_WON, DRAWN, UNFINISHED, WHITE_WON
from deeppurple.corpus.pgn.scanner.tokens import (
    ENDS_WORD,
    HALF,
    character_at,
    read_word,
    skip_space,
    spelling,
    spelt,
)
from deeppurple.games.chess.moves import legal_moves
from deeppurple.games.chess.notation.characters import DOT, SPACE, any_of
from deeppurple.games.chess.position import Position, checkers
from deeppurple.games.chess.squares import EVERYWHERE, WHITE
from deeppurple.jit import helper

NO_RESULT, BOTH_LOST = -1, -2
STARTS_RESULT = any_of(b"01*" + bytes([HALF]))

_RESULTS = {
    WHITE_WON: "1-0 1:0",
    BLACK_WON: "0-1 0:1",
    DRAWN: "1/2-1/2 1/2:1/2 1/2 ½-½ ½:½ ½ 0.5-0.5 0,5-0,5",
    UNFINISHED: "*",
    BOTH_LOST: "0-0 0:0",
}
_SPELLINGS = np.array(
    [(spelling(word), result) for result, words in _RESULTS.items() for word in words.split()]
)
_IN_RESULT = any_of(b"0125/-:.,* " + bytes([HALF]))
_LONGEST = len("1/2-1/2")
_ANY_CASE = spelling(" " * len("resign"))  # The bit of each letter that makes it lower case.
_WHITE, _BLACK, _RESIGN = (spelling(word) | _ANY_CASE for word in ("white", "black", "resign"))


@helper
def read_result(text: np.ndarray, at: int) -> tuple[int, int]:
    """Return the longest result at `at`, which may be spaced as `1 - 0`, and where it stops."""
    result, stop = NO_RESULT, at
    written = length = 0
    character, after = character_at(text, at)
    while _IN_RESULT[character] and length < _LONGEST and at < len(text):
        if character != SPACE:
            written, length = written << 8 | character, length + 1
        is_space, at = character == SPACE, after
        character, after = character_at(text, at)
        has_full_stop = character == DOT and ENDS_WORD[character_at(text, after)[0]]
        if (ENDS_WORD[character] or has_full_stop) and not is_space:
            for row in range(len(_SPELLINGS)):
                if _SPELLINGS[row, 0] == written:
                    result, stop = _SPELLINGS[row, 1], after if has_full_stop else at
    return result, stop


@helper
def read_resignation(text: np.ndarray, at: int, word: np.ndarray) -> tuple[int, int]:
    """Return who won by "Black resigns", and where those words stop.

    A bare "resigned" gives UNFINISHED, and any other words give NO_RESULT.
    """
    result = UNFINISHED
    for _ in range(2):
        length, stop = read_word(text, at, word)
        stem = spelt(word[: min(length, len("resign"))]) | _ANY_CASE
        if stem == _RESIGN:
            return result, stop
        if stem != _WHITE and stem != _BLACK:
            break
        result, at = BLACK_WON if stem == _WHITE else WHITE_WON, skip_space(text, stop)
    return NO_RESULT, at


@helper
def is_decided(result: int) -> bool:
    return 0 <= result < UNFINISHED


@helper
def result_on_board(position: Position, legal: np.ndarray) -> int:
    """Return the result of a mate or a stalemate. Real games do go on past the other draws."""
    if legal_moves(position, EVERYWHERE, EVERYWHERE, legal):
        return UNFINISHED
    if not checkers(position):
        return DRAWN
    return BLACK_WON if position.turn == WHITE else WHITE_WON
