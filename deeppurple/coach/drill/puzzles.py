"""Lichess's puzzles, as a source of new positions for practice."""

from pathlib import Path
from typing import NamedTuple

from deeppurple.coach.report.themes import CONVERTING, DEFENDING, QUICK_MOVES, TIME_TROUBLE
from deeppurple.coach.store.database import Store
from deeppurple.errors import DataError
from deeppurple.measure.puzzles.suites import read_puzzles

# Lichess's file has millions, in no order of theme or rating, so its start is a fair sample.
MOST_PUZZLES = 20_000

# For a word or phrase in the name of one of our themes, Lichess's themes that practise it.
_LICHESS_THEMES = {
    "hung piece": "hangingPiece",
    "lost pawn": "hangingPiece",
    "capture": "hangingPiece",
    "threat": "defensiveMove",
    "trade": "capturingDefender intermezzo",
    "trapped": "trappedPiece",
    "fork": "fork",
    "pin": "pin",
    "skewer": "skewer",
    "discovered": "discoveredAttack doubleCheck",
    "tactic": "deflection attraction capturingDefender clearance interference",
    "mate": "mate",
    "passed pawn": "advancedPawn promotion",
    "weakened king": "exposedKing kingsideAttack",
    "development": "opening",
    "opening": "opening",
    "middlegame": "middlegame",
    "ending": "endgame",
    CONVERTING: "crushing",
    DEFENDING: "defensiveMove equality",
    TIME_TROUBLE: "oneMove short",
    QUICK_MOVES: "hangingPiece intermezzo",
}


class PuzzleImport(NamedTuple):
    added: int
    known: int
    skipped: int  # Positions of a test suite that name no best move.

    def __str__(self) -> str:
        notes = [f"Added {self.added:,} puzzle{'s' * (self.added != 1)}"]
        notes += [f"{self.known:,} were here already"] if self.known else []
        notes += [f"{self.skipped:,} have no single best move"] if self.skipped else []
        notes += [f"only the first {MOST_PUZZLES:,} are read"] if sum(self) == MOST_PUZZLES else []
        return "; ".join(notes) + "."


def import_puzzles(store: Store, path: Path) -> PuzzleImport:
    """Store the first MOST_PUZZLES of a Lichess puzzle file. A bad line stores none of them."""
    puzzles, rows = read_puzzles(path, MOST_PUZZLES), []
    for puzzle in puzzles:
        if len(puzzle.best) == 1:
            board = puzzle.board
            last_move = board.peek().uci() if board.move_stack else None
            moves = " ".join(move.uci() for move in (*puzzle.best, *puzzle.follow_up))
            position, themes = board.epd(), " ".join(puzzle.themes)
            # A file without ids names its puzzles by line, so the position is the surer name.
            rows.append((position, position, board.fen(), last_move, moves, puzzle.rating, themes))
    if not rows:
        raise DataError(f"{path}: holds no puzzle with a single best move")
    with store.open() as connection:
        query = "INSERT OR IGNORE INTO puzzles VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        added = connection.executemany(query, rows).rowcount
    return PuzzleImport(added, len(rows) - added, len(puzzles) - len(rows))


def lichess_themes(theme: str) -> list[str]:
    """Return the names that Lichess gives to puzzles on one of our themes, if it has any."""
    found = (names for words, names in _LICHESS_THEMES.items() if f" {words} " in f" {theme} ")
    return next(found, "").split()
