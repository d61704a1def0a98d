"""A repertoire: the moves that a player means to play, and where their games left them."""

import json
import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import chess
import chess.pgn

from deeppurple.coach.review.records import moves_of, numbered
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import StoredGame, own_games
from deeppurple.coach.store.importing import Skips
from deeppurple.coach.store.merge import comment_of, without_commands
from deeppurple.coach.store.players import Person
from deeppurple.corpus.pgn.games import Skipped, Source, each_entry
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.errors import DataError

MAX_MOVES = 50_000  # In all of a repertoire's lines.
MAX_LINE_PLIES = 200
_MAX_BYTES = 16 << 20
_MOST_DEPARTURES = 500
_BAD_MOVE = {chess.pgn.NAG_MISTAKE, chess.pgn.NAG_BLUNDER}
_PLIES_TO_ENTER, _PLIES_TO_RETURN = 40, 8  # A game may join the repertoire by transposition.


@dataclass
class _BookPosition:
    fen: str
    line: str  # The first way in which the repertoire reaches it.
    last_move: str | None
    comments: dict[str, str] = field(default_factory=dict)  # The author's, on each move given.
    moves: list[str] = field(default_factory=list)  # Without the player's moves marked as bad.


def save_repertoire(
    store: Store, source: Source, name: str, side: chess.Color, skips: Skips
) -> int:
    """Store a repertoire, and return its id.

    It replaces one of the same name and side, and the schedules of its positions stay.
    """
    chapters, moves = [], 0
    for number, entry in enumerate(each_entry(source, name, True, _MAX_BYTES), 1):
        if isinstance(entry, Skipped):
            skips.note(entry)
            continue
        chapters.append(chapter := entry.game(annotated=True))
        for error in chapter.errors:
            skips.note(f"{name}, game {number}: {error}")
        if (moves := moves + _count_moves(chapter, name)) > MAX_MOVES:
            raise DataError(f"{name}: a repertoire may have at most {MAX_MOVES:,} moves")
    if not moves:
        raise DataError(": ".join([f"{name}: holds no moves", *skips.causes[:1]]))
    pgn = "\n".join(pgn_text(chapter) + "\n" for chapter in chapters)
    with store.open() as connection:
        connection.execute(
            "INSERT INTO repertoires VALUES (NULL, ?, ?, ?) "
            "ON CONFLICT (name, side) DO UPDATE SET pgn = excluded.pgn",
            [name, side, pgn],
        )
        query = "SELECT id FROM repertoires WHERE name = ? AND side = ?"
        (number,) = connection.execute(query, [name, side]).fetchone()
        write_positions(connection, number, side, chapters)
    return number


def write_positions(
    connection: sqlite3.Connection, number: int, side: chess.Color, chapters: list[chess.pgn.Game]
) -> None:
    """Replace the stored positions of a repertoire with those of its chapters."""
    positions: dict[str, _BookPosition] = {}
    for chapter in chapters:
        _gather(chapter, side, positions)
    connection.execute("DELETE FROM repertoire_positions WHERE repertoire = ?", [number])
    connection.executemany(
        "INSERT INTO repertoire_positions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (_row(number, side, *item) for item in positions.items()),
    )


def load_repertoire(store: Store, number: int) -> dict[str, Any]:
    query = "SELECT * FROM repertoires WHERE id = ?"
    return dict(store.row(query, [number], f"there is no repertoire {number}"))


def delete_repertoire(store: Store, number: int) -> None:
    with store.open() as connection:
        if connection.execute("DELETE FROM repertoires WHERE id = ?", [number]).rowcount:
            connection.execute("DELETE FROM schedules WHERE deck = ?", [number])


def departures(store: Store, number: int, player: Person) -> dict[str, Any]:
    """Return where each of their games with the repertoire's colour left it, the newest first."""
    side = load_repertoire(store, number)["side"]
    query = "SELECT position, moves FROM repertoire_positions WHERE repertoire = ?"
    book = {position: json.loads(moves) for position, moves in store.rows(query, [number])}
    counts = Counter(dict.fromkeys(("you", "opponent", "end"), 0))
    listed: list[dict[str, Any]] = []
    for game, own_side in own_games(store, player):
        if own_side == side and (found := _departure(game, own_side, book)):
            counts[found["by"]] += 1
            listed += [found][: _MOST_DEPARTURES - len(listed)]
    return {"total": counts.total(), "counts": counts, "departures": listed}


def _count_moves(chapter: chess.pgn.Game, name: str) -> int:
    level, count = chapter.variations, 0
    for _ in range(MAX_LINE_PLIES):
        count += len(level)
        level = [child for node in level for child in node.variations]
    if level:
        raise DataError(f"{name}: a line may have at most {MAX_LINE_PLIES} plies")
    return count


def _gather(chapter: chess.pgn.Game, side: chess.Color, book: dict[str, _BookPosition]) -> None:
    """Add a chapter's positions to `book`, each line before the next.

    A move of the player's that is marked as bad is a warning, so neither it nor the line after it
    is theirs to learn. A bad move of the opponent's is one that they must know how to answer.
    """
    waiting: list[tuple[chess.pgn.GameNode, chess.Board, str]] = [(chapter, chapter.board(), "")]
    while waiting:
        node, board, line = waiting.pop()
        last_move = node.move.uci() if node.move else None
        known = book.setdefault(board.epd(), _BookPosition(board.fen(), line, last_move))
        children = [child for child in node.variations if child.move]
        for child in children:
            comment = f"{comment_of(child, starting=True)} {comment_of(child)}"
            if words := without_commands(comment):
                known.comments.setdefault(child.move.uci(), words)
        if board.turn == side:
            children = _recommended(children)
        known.moves = list(dict.fromkeys([*known.moves, *(child.move.uci() for child in children)]))
        for child in reversed(children):
            after = board.copy(stack=False)
            text = numbered(board, child.move) if board.turn or not line else board.san(child.move)
            after.push(child.move)
            waiting.append((child, after, f"{line} {text}".strip()))


def _recommended(moves: list[chess.pgn.ChildNode]) -> list[chess.pgn.ChildNode]:
    """Leave out the moves marked ? or ??. One marked ?! stays only if there is no better."""
    playable = [node for node in moves if not node.nags & _BAD_MOVE]
    return [node for node in playable if chess.pgn.NAG_DUBIOUS_MOVE not in node.nags] or playable


def _row(number: int, side: chess.Color, epd: str, position: _BookPosition) -> tuple[object, ...]:
    is_drill = bool(position.moves) and (epd.split()[1] == "w") == side
    shown = position.fen, position.line, position.last_move
    return number, epd, is_drill, *shown, json.dumps(position.moves), json.dumps(position.comments)


def _departure(
    game: StoredGame, side: chess.Color, book: dict[str, list[str]]
) -> dict[str, Any] | None:
    """Describe the game's last position that is in the book. Return None if it has none."""
    board, last, deadline = chess.Board(game.fen), None, _PLIES_TO_ENTER
    for ply, move in enumerate([*game.moves, None]):
        if board.epd() in book:
            last, deadline = (ply, board.copy(stack=False), move), ply + _PLIES_TO_RETURN
        if move is None or ply >= deadline:
            break
        board.push(chess.Move.from_uci(move))
    if last is None:
        return None
    ply, board, move = last
    expected = [board.san(option) for option in moves_of(book[board.epd()])]
    who = "you" if board.turn == side else "opponent"
    return {
        "game": game.summary(),
        "ply": ply,
        "fen": board.fen(),
        "position": board.epd(),  # The same by every order of moves, which the FEN is not.
        "by": who if move and expected else "end",
        "label": numbered(board, chess.Move.from_uci(move)) if move else None,
        "move": move,
        "expected": expected,
        "moves": book[board.epd()],
    }
