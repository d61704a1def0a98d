"""Drills as PGN for a Lichess study: a chapter for each, whose main line is the answer.

Lichess ignores the Orientation tag, and turns the board to whoever moves after the main line. So
every main line here ends on a move by the solver's opponent.
"""

import io
import json

import chess
import chess.pgn

from deeppurple.coach.drill.schedule import MISTAKES, Deck
from deeppurple.coach.review.annotate import found_text
from deeppurple.coach.review.people import USUAL_RATING, move_shares, shipped_people
from deeppurple.coach.review.records import MARK_NAMED, Mistake, moves_of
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
    title = f"{players}, instead of {mistake['label']}"
    task = f"Find a better move than {mistake['san']}. {found_text(mistake)}"
    chapter = _chapter(mistake["fen"], title, task, moves_of(mistake["better"]["moves"]))
    if chapter.variations:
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
    title = f"After {line}" if line else "The first move"
    first, *others = moves_of(json.loads(moves))
    (after := chess.Board(fen)).push(first)
    query = "SELECT moves FROM repertoire_positions WHERE repertoire = ? AND position = ?"
    rows = store.rows(query, [repertoire, after.epd()])
    replies = [move for (known,) in rows for move in moves_of(json.loads(known))]
    chapter = _chapter(fen, title, "What does your repertoire play here?", [first, *replies[:1]])
    if chapter.variations:
        for move in others:
            chapter.add_variation(move)
    return chapter


def _chapter(fen: str, title: str, task: str, answer: list[chess.Move]) -> chess.pgn.Game:
    board = chess.Board(fen)
    moves, note = _main_line(board.copy(), answer[:_ANSWER_PLIES])
    # Parsing is the one way to give a game its first comment in every version of python-chess.
    chapter = chess.pgn.read_game(io.StringIO(f"{{{task} {'' if moves else note}}} *"))
    assert chapter
    chapter.setup(board)
    side = chess.COLOR_NAMES[board.turn]
    chapter.headers.update(Event=title, ChapterName=title, Orientation=side, Annotator="DeepPurple")
    if moves:
        chapter.add_line(moves, comment=note)
    return chapter


def _main_line(board: chess.Board, moves: list[chess.Move]) -> tuple[list[chess.Move], str]:
    """Give a line an even number of plies, and return it with a note for its end.

    A lone move gets the reply that people play most. A move that ends the game can have no reply,
    so it goes into the note.
    """
    *_, last = map(board.san_and_push, moves)
    if len(moves) % 2 == 0:
        return moves, ""
    if not any(board.legal_moves):
        return moves[:-1], f"Here {last} ends the game."
    if len(moves) > 1:
        return moves[:-1], ""
    shares, _ = move_shares(shipped_people(), board, USUAL_RATING, {})
    return [*moves, max(shares, key=shares.__getitem__)], "This is a likely reply."
