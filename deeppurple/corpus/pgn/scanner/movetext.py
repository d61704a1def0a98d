"""Reading the movetext of one game. `game` is always its record, a `scan.RECORD`."""

from typing import Any

import numpy as np

from deeppurple.corpus import limits
from deeppurple.corpus.games import BLACK_WON, DRAWN, UNFINISHED, WHITE_WON
from deeppurple.corpus.pgn.scanner import faults
from deeppurple.corpus.pgn.scanner.comments import comment_stop, read_clock
from deeppurple.corpus.pgn.scanner.faults import fail
from deeppurple.corpus.pgn.scanner.results import (
    BOTH_LOST,
    NO_RESULT,
    STARTS_RESULT,
    is_decided,
    read_resignation,
    read_result,
    result_on_board,
)
from deeppurple.corpus.pgn.scanner.tag_pairs import starts_tag, starts_tag_section
from deeppurple.corpus.pgn.scanner.tokens import (
    CLOSE_COMMENT,
    DOLLAR,
    ELLIPSIS,
    ENDS_WORD,
    OPEN_COMMENT,
    WORD_SIZE,
    bare_length,
    character_at,
    read_word,
    skip_space,
    spelling,
    spelt,
)
from deeppurple.games.chess.moves import play
from deeppurple.games.chess.notation.characters import (
    CLOSE_ROUND,
    DASH,
    DOT,
    NO_NUMBER,
    OPEN_ROUND,
    OPEN_SQUARE,
    SPACE,
    ZERO,
    peek,
    read_number,
    read_square,
)
from deeppurple.games.chess.notation.fen import counters_fit
from deeppurple.games.chess.notation.san import AMBIGUOUS, ILLEGAL, read_move, read_plain_move
from deeppurple.games.chess.position import Position
from deeppurple.games.chess.squares import BLACK
from deeppurple.jit import helper, inlined

_NULL_MOVES = tuple(map(spelling, ("Z0", "0000", "@@@@")))
_NOVELTY, _THEORETICAL = b"NT"
_UNNUMBERED, _AFTER_ZERO = 1 << 61, 1 << 62  # These stand for a numbering that is not yet known.
_LONGEST_MOVE = len("Ng1xf3")


@helper
def starts_movetext(text: np.ndarray, at: int, word: np.ndarray) -> bool:
    """Return whether a move, in any language, seems to come first or after a move number."""
    for _ in range(3):
        length, at = read_word(text, at, word)
        if not read_move_number(word[:length])[0]:
            length = bare_length(word[:length])
            return length <= _LONGEST_MOVE and read_square(word, length - 2) >= 0
        at = skip_space(text, at)
    return False


@helper
def read_movetext(
    text: np.ndarray,
    at: int,
    game: Any,
    position: Position,
    moves: np.ndarray,
    clocks: np.ndarray,
    word: np.ndarray,
    legal: np.ndarray,
) -> int:
    """Read the main line into `moves`, up to the result or the next tag; return where it stops."""
    numbering, after_number = _UNNUMBERED, False
    game["movetext"] = at
    while True:
        start = at = _next_word(text, at, game, clocks)
        if 0 < game["plies"] < limits.MAX_PLIES and not game["fault"] and counters_fit(position):
            move, stop = read_plain_move(
                text, _past_number(text, at, position, numbering), position
            )
            if move:  # Nearly every word of real PGN takes this short way.
                position, at = _record(move, position, game, moves, clocks), stop
                after_number = False
                continue
        game["move_number"] = position.fullmove_number + numbering * (numbering < _UNNUMBERED)
        if at >= len(text) or starts_tag(text, at):
            # Without a result the text may have been cut short, unless another game follows.
            is_whole = at < len(text) and starts_tag_section(text, at)
            _finish(game, position, NO_RESULT, is_whole, at, at, legal)
            return at
        length, at = read_word(text, at, word)
        is_number, number, for_black = read_move_number(word[:length])
        if STARTS_RESULT[word[0]] and not (is_number and number and word[length - 1] == DOT):
            result, stop = read_result(text, start)
            if result == BOTH_LOST and _is_last_word(text, stop):  # Or else `0-0` is castling.
                ends = game["result"] == BOTH_LOST or read_move(word[:length], position, legal) < 0
            else:
                ends = result >= 0
            if ends:
                _finish(game, position, result, True, start, stop, legal)
                return stop
        if is_number:
            numbering, in_step = _in_step(number, for_black, numbering, game, position)
            if not in_step:
                fail(game, faults.MOVE_NUMBER, start, at)
        else:
            move, fault = read_played(word[:length], position, legal)
            glued = _glued_result(text, start, at, word) if fault else at
            if glued < at:
                length = read_word(text[:glued], start, word)[0]
                move, fault = read_played(word[:length], position, legal)
            if after_number and not move and word[0] == _NOVELTY:
                fault = fault or faults.UNREADABLE_MOVE  # `2. N f3` is no pawn move.
            if move and (game["plies"] == limits.MAX_PLIES or not counters_fit(position)):
                fault = faults.MANY_PLIES
            if fault:
                result, stop = _result_after_resignation(text, start, game["result"], word)
                if stop:
                    _finish(game, position, result, True, start, stop, legal)
                    return stop
                fail(game, fault, start, glued)
            if move and not game["fault"]:
                position = _record(move, position, game, moves, clocks)
            at = glued
        after_number = is_number


@inlined
def _record(
    move: int, position: Position, game: Any, moves: np.ndarray, clocks: np.ndarray
) -> Position:
    moves[game["plies"]], clocks[game["plies"]], game["comment_stop"] = move, 0, 0
    game["plies"] += 1
    return play(position, move)


@inlined
def _past_number(text: np.ndarray, at: int, position: Position, numbering: int) -> int:
    """Skip the move number at `at`, if it is the right one and written as "12." or "12..."."""
    number, stop = read_number(text, at)
    if stop == at or number != position.fullmove_number + numbering:
        return at
    for _ in range(3 if position.turn == BLACK else 1):
        if peek(text, stop) != DOT:
            return at
        stop += 1
    return stop + (peek(text, stop) == SPACE)


@inlined
def _next_word(text: np.ndarray, at: int, game: Any, clocks: np.ndarray) -> int:
    """Skip comments, glyphs and variations, up to a word of the main line or a tag."""
    depth = opened = 0
    while True:
        at = start = skip_space(text, at)
        character = peek(text, at)
        if at >= len(text) or (character == OPEN_SQUARE and starts_tag(text, at)):
            if depth:
                fail(game, faults.OPEN_VARIATION, opened, opened)
            return at
        at += 1
        if character == OPEN_COMMENT:
            at, closed = comment_stop(text, start)
            if not closed or at - start > limits.MAX_COMMENT_BYTES:
                fail(game, faults.LONG_COMMENT if closed else faults.OPEN_COMMENT, start, at)
            elif game["plies"] and not depth:
                game["comment"], game["comment_stop"] = start, at
                clock = read_clock(text[start:at])
                if clock:
                    clocks[game["plies"] - 1] = clock
        elif character == OPEN_ROUND:
            opened = opened if depth else start
            depth += 1
            if depth > limits.MAX_VARIATION_DEPTH:
                fail(game, faults.DEEP_VARIATION, start, at)
        elif character == CLOSE_ROUND and depth:
            depth -= 1
        elif character in (CLOSE_ROUND, CLOSE_COMMENT):
            fail(game, faults.STRAY_BRACKET, start, at)
        elif character == DOLLAR and read_number(text, at)[0] != NO_NUMBER:
            at = read_number(text, at)[1]
            if not ENDS_WORD[character_at(text, at)[0]] and read_result(text, at - 1)[0] >= 0:
                at -= at - start > len("$1")  # In `$141-0` the last digit is the result's.
        elif not depth:
            return start


@inlined
def read_move_number(word: np.ndarray) -> tuple[bool, int, bool]:
    """Return whether a word is just digits and dots, its number, and whether it is Black's."""
    if peek(word, 0) > ZERO + 9:
        return False, NO_NUMBER, False
    number, at = read_number(word, 0)
    dots = 0
    while peek(word, at) == DOT or peek(word, at) == ELLIPSIS:
        dots += 1 if word[at] == DOT else 3
        at += 1
    return at == len(word) and (number != 0 or dots > 0 or at == 1), number, dots >= 3


@inlined
def _in_step(
    number: int, for_black: bool, numbering: int, game: Any, position: Position
) -> tuple[int, bool]:
    """Return how far the game's move numbers are from the position's, and whether this one fits."""
    if number == 0 and not game["plies"]:  # It numbers the first move, or what comes before it.
        return _AFTER_ZERO, True
    if for_black and position.turn != BLACK:
        return numbering, False
    if number == NO_NUMBER:
        return numbering, True
    if numbering >= _UNNUMBERED:  # A game from a set-up position may count from any number.
        offset = number - position.fullmove_number
        numbering = offset if game["set_up"] or (numbering == _AFTER_ZERO and offset == -1) else 0
    behind = position.fullmove_number + numbering - number
    # After a variation, some programs give Black's move the number before.
    return numbering, behind == 0 or (behind == 1 and position.turn == BLACK)


@helper
def read_played(word: np.ndarray, position: Position, legal: np.ndarray) -> tuple[int, int]:
    """Return the move that a word names, or 0, and a fault if it is neither a move nor a mark."""
    bare = word[: bare_length(word)]
    if not len(bare):
        is_null = word[0] == DASH and (len(word) == 1 or word[1] == DASH)
        return 0, faults.NULL_MOVE if is_null else faults.NONE
    move = read_move(bare, position, legal)
    if move < 0 and bare[-1] == _NOVELTY:  # `N` or `TN`, since it is not a promotion.
        bare = bare[: -2 if peek(bare, len(bare) - 2) == _THEORETICAL else -1]
        bare = bare[: bare_length(bare)]
        move = read_move(bare, position, legal) if len(bare) else 0
    if move >= 0:
        return move, faults.NONE
    if move == ILLEGAL:
        return 0, faults.ILLEGAL_MOVE
    if move == AMBIGUOUS:
        return 0, faults.AMBIGUOUS_MOVE
    return 0, faults.NULL_MOVE if spelt(bare) in _NULL_MOVES else faults.UNREADABLE_MOVE


@helper
def _glued_result(text: np.ndarray, start: int, stop: int, word: np.ndarray) -> int:
    """Return where a result starts inside the word, as in `Be71-0`, or else `stop`."""
    for at in range(max(start + 1, stop - WORD_SIZE), stop):
        result, after = read_result(text, at)
        if result >= 0 and after >= stop:
            following = skip_space(text, after)
            is_footnote = result == UNFINISHED and starts_movetext(text, following, word)
            return stop if is_footnote else at
    return stop


@helper
def _result_after_resignation(
    text: np.ndarray, at: int, tagged: int, word: np.ndarray
) -> tuple[int, int]:
    """Return the result of a game that ends in "resigns", and where it stops, or 0 if in doubt."""
    implied, stop = read_resignation(text, at, word)
    if implied == NO_RESULT:
        return NO_RESULT, 0
    written, after = read_result(text, _past_comments(text, stop))
    result = written if is_decided(written) else tagged if is_decided(tagged) else implied
    is_sure = result in (WHITE_WON, BLACK_WON) and implied in (result, UNFINISHED)
    if written >= 0:
        return result, after if is_sure else 0
    return result, stop if is_sure and _is_last_word(text, stop) else 0


@helper
def _is_last_word(text: np.ndarray, at: int) -> bool:
    at = _past_comments(text, at)
    return at >= len(text) or starts_tag(text, at)


@helper
def _past_comments(text: np.ndarray, at: int) -> int:
    at = skip_space(text, at)
    while peek(text, at) == OPEN_COMMENT:
        at = skip_space(text, comment_stop(text, at)[0])
    return at


@helper
def _finish(
    game: Any,
    position: Position,
    written: int,
    is_whole: bool,
    start: int,
    stop: int,
    legal: np.ndarray,
) -> None:
    """Settle the result from the one `written` after the moves, the Result tag and the board."""
    tagged, on_board = game["result"], result_on_board(position, legal)
    stated = written if is_decided(written) or tagged < 0 else tagged
    if written == BOTH_LOST:
        fail(game, faults.DOUBLE_FORFEIT, start, stop)
    if is_decided(tagged) and stated != tagged:
        fail(game, faults.WRONG_RESULT, start, stop)
    if is_decided(stated) and is_decided(on_board) and stated != on_board:
        fault = faults.WRONG_STALEMATE if on_board == DRAWN else faults.WRONG_MATE
        fail(game, fault, start if written >= 0 else game["start"], 0)
    if stop - game["start"] > limits.MAX_GAME_BYTES:
        fail(game, faults.LONG_GAME, game["start"], 0)
    if not game["plies"]:
        fail(game, faults.NO_MOVES, game["start"], 0)
    if not is_decided(on_board) and not (is_whole and stated >= 0):
        fail(game, faults.NO_TERMINATOR, game["start"], 0)
    game["movetext_stop"] = start
    game["result"] = stated if is_decided(stated) else on_board
