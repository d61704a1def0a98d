"""Drills as PGN for a Lichess study: a chapter for each, whose main line is the answer.

Lichess ignores the Orientation tag, and turns the board to whoever moves after the main line. So
every main line here ends on a move by the solver's opponent.
"""

import json

import chess
import chess.pgn

from deeppurple.coach.drill.schedule import MISTAKES, Deck
from deeppurple.coach.review.annotate import found_text
from deeppurple.coach.review.people import USUAL_RATING, move_shares
from deeppurple.coach.review.records import MARK_NAMED, Mistake, moves_of
from deeppurple.coach.review.reviewer import shipped_people
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.corpus.pgn.writer import pgn_text

STUDY_CHAPTERS = 64  # The most that a study holds.
_ANSWER_PLIES = 6


def study_pgn(store: Store, deck: Deck, part: int = 1) -> str:
    """The most urgent drills are in part 1, the next in part 2, and so on."""
    page = f" ORDER BY cards.priority DESC, id LIMIT {STUDY_CHAPTERS} OFFSET :skip"
    skip = (part - 1) * STUDY_CHAPTERS
    if deck.number == MISTAKES:
        query = """
            SELECT body, (SELECT white || ' - ' || black FROM games WHERE games.id = game)
            FROM cards JOIN mistakes USING (id)
        """
        rows = deck.rows(store, query + page, skip=skip)
        chapters = [_mistake_chapter(json.loads(body), players) for body, players in rows]
    else:
        query = "SELECT fen, line, moves FROM cards JOIN repertoire_positions USING (id)"
        rows = deck.rows(store, query + page, skip=skip)
        chapters = [_repertoire_chapter(store, deck.number, *row) for row in rows]
    if not chapters:
        raise MissingError("there are no drills" + f" in part {part}" * (part > 1))
    return "\n".join(pgn_text(chapter) + "\n" for chapter in chapters)


def _mistake_chapter(mistake: Mistake, players: str) -> chess.pgn.Game:
    chapter = _chapter(mistake["fen"], f"{players}, instead of {mistake['label']}")
    task = f"Find a better move than {mistake['san']}. {found_text(mistake)}"
    if _add_answer(chapter, moves_of(mistake["better"]["moves"]), task):
        for move in moves_of(mistake["good"][1:]):
            chapter.add_variation(move, comment="This is as good.")
        played = chess.Move.from_uci(mistake["move"])
        nags = [MARK_NAMED[mistake["mark"]].nag]
        node = chapter.add_variation(played, comment=mistake["why"], nags=nags)
        node.add_line(moves_of(mistake["refutation"]["moves"][:_ANSWER_PLIES]))
    return chapter


def _repertoire_chapter(
    store: Store, repertoire: int, fen: str, line: str, moves: str
) -> chess.pgn.Game:
    chapter = _chapter(fen, f"After {line}" if line else "The first move")
    first, *others = moves_of(json.loads(moves))
    (after := chess.Board(fen)).push(first)
    query = "SELECT moves FROM repertoire_positions WHERE repertoire = ? AND position = ?"
    rows = store.rows(query, [repertoire, after.epd()])
    replies = [move for (known,) in rows for move in moves_of(json.loads(known))]
    if _add_answer(chapter, [first, *replies[:1]], "What does your repertoire play here?"):
        for move in others:
            chapter.add_variation(move)
    return chapter


def _add_answer(chapter: chess.pgn.Game, moves: list[chess.Move], task: str) -> bool:
    """Add a main line with an even number of plies, and return whether it has any.

    A lone move gets the reply that people play most. A move that ends the game can have no reply,
    so it is given in a comment.
    """
    moves, board = moves[:_ANSWER_PLIES], chapter.board()
    for move in moves:
        last = board.san_and_push(move)
    comment, is_over = "", not any(board.legal_moves)
    if len(moves) == 1 and not is_over:
        shares, _ = move_shares(shipped_people(), board, USUAL_RATING, {})
        moves, comment = [*moves, max(shares, key=shares.__getitem__)], "This is a likely reply."
    elif len(moves) % 2:
        moves, comment = moves[:-1], f"Now {last} ends the game." if is_over else ""
    if moves:
        chapter.add_line(moves, comment=comment, starting_comment=task)
    else:
        chapter.comment = f"{task} {comment}"
    return bool(moves)


def _chapter(fen: str, title: str) -> chess.pgn.Game:
    chapter, board = chess.pgn.Game(), chess.Board(fen)
    chapter.setup(board)
    side = chess.COLOR_NAMES[board.turn]
    chapter.headers.update(Event=title, ChapterName=title, Orientation=side, Annotator="DeepPurple")
    return chapter
