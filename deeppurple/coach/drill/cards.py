"""A drill's question, and the judging and recording of its answer."""

import json
import re
import sqlite3
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, TypedDict

import chess
import fsrs

from deeppurple.coach.drill.schedule import MISTAKES, PUZZLES, reschedule, time_text
from deeppurple.coach.review.answers import judge_answer
from deeppurple.coach.review.cards import hint_for
from deeppurple.coach.review.kinds import KINDS, POSITIONAL
from deeppurple.coach.review.people import USUAL_RATING
from deeppurple.coach.review.records import Mistake, Variation, moves_of, variation
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.errors import RulesError

# Where a card comes from. An example is a mistake that somebody else made.
OWN_MISTAKE, EXAMPLE, PUZZLE, REPERTOIRE = "mistake", "example", "puzzle", "repertoire"
_TABLES = {
    OWN_MISTAKE: "mistakes",
    EXAMPLE: "mistakes",
    PUZZLE: "puzzles",
    REPERTOIRE: "repertoire_positions",
}
DUE, NEW, LINES, PLAY = PARTS = "due", "new", "repertoire", "play"  # The parts of today's practice.
_NAME = re.compile(
    rf"({'|'.join(_TABLES)})-([0-9]{{1,15}})-([0-9]{{1,15}})-({'|'.join(PARTS)}|)-(.{{0,200}})"
)
_GONE = "that drill is no longer there"


class CardName(NamedTuple):
    """What is asked, of whom and why. As a string, it is the id that comes back with the answer."""

    source: str
    number: int
    person: int
    part: str = ""  # The part of today's practice that it belongs to.
    theme: str = ""  # The theme that it was chosen for.

    def __str__(self) -> str:
        return "-".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "CardName":
        if not (found := _NAME.fullmatch(text)):
            raise MissingError(_GONE)
        source, number, person, part, theme = found.groups()
        return cls(source, int(number), int(person), part, theme)


class Question(TypedDict):
    id: str
    source: str
    fen: str
    side: str
    last_move: str | None
    prompt: str
    hint: str
    line: str  # The moves of a repertoire that lead here.
    game: int | None
    ply: int | None
    rating: int  # The rating of an opponent to play the position out against,
    scale: str  # and the scale that it is on.


class Verdict(TypedDict):
    correct: bool
    text: str  # For a wrong move, it says why that fails, and does not name the solution.
    explanation: str  # To show with the solution.
    solution: Variation
    refutation: Variation | None  # Of a wrong move, from the position after it.
    fen: str
    due: str


@dataclass
class Drill:
    """A card of any source, with its answer."""

    deck: int
    position: str
    fen: str
    last_move: str | None
    prompt: str
    solution: list[str]
    good: list[str]  # Every first move that is known to be right.
    explanation: str = ""
    line: str = ""
    mistake: Mistake | None = None
    comments: dict[str, str] = field(default_factory=dict)  # A repertoire's, on each of its moves.


def load_drill(store: Store, name: CardName) -> Drill:
    row = store.row(f"SELECT * FROM {_TABLES[name.source]} WHERE id = ?", [name.number], _GONE)
    if name.source == REPERTOIRE:
        return _repertoire_drill(row)
    if name.source == PUZZLE:
        moves, place = row["moves"].split(), (row["position"], row["fen"], row["last_move"])
        return Drill(PUZZLES, *place, "This is a puzzle. Find the best move.", moves, moves[:1])
    mistake: Mistake = json.loads(row["body"])
    who = "You played" if name.source == OWN_MISTAKE else "Another player chose"
    return Drill(
        MISTAKES,
        row["position"],
        mistake["fen"],
        mistake["last_move"],
        f"{who} {mistake['label']} here. Find a better move.",
        mistake["better"]["moves"],
        mistake["good"],
        f"In the game, {mistake['label']}: {mistake['why']}",
        mistake=mistake,
    )


def question(store: Store, name: CardName) -> Question:
    drill = load_drill(store, name)
    board, mistake = chess.Board(drill.fen), drill.mistake
    advice = KINDS[mistake["kind"]].advice if mistake else ""
    return {
        "id": str(name),
        "source": name.source,
        "fen": drill.fen,
        "side": chess.COLOR_NAMES[board.turn],
        "last_move": drill.last_move,
        "prompt": drill.prompt,
        "hint": f"{advice} {hint_for(board, chess.Move.from_uci(drill.solution[0]))}".strip(),
        "line": drill.line,
        "game": mistake["game"] if mistake else None,
        "ply": mistake["ply"] if mistake else None,
        "rating": mistake["rating"] if mistake else USUAL_RATING,
        "scale": mistake["scale"] if mistake else "lichess",
    }


def answer(
    store: Store,
    name: CardName,
    uci: str,
    counts: bool = True,
    hinted: bool = False,
    now: datetime | None = None,
) -> Verdict:
    """Judge a move. An empty `uci` gives up.

    An answer that `counts` is logged, and sets the schedule. A right one that was `hinted` comes
    back sooner than one that was not.
    """
    drill, now = load_drill(store, name), now or datetime.now(UTC)
    board = chess.Board(drill.fen)
    move = next((move for move in board.legal_moves if move.uci() == uci), None)
    if uci and not move:
        raise RulesError(f"{uci[:20]!r} is not a legal move")
    correct, text, solution, refutation = _judged(drill, board, move)
    right = fsrs.Rating.Hard if hinted else fsrs.Rating.Good
    grade = (right if correct else fsrs.Rating.Again) if counts else None
    with store.open(exclusive=True) as connection:
        due = reschedule(connection, name.person, drill.deck, drill.position, grade, now)
        if counts:
            log_answer(connection, name, drill, uci, correct, now)
    comment = drill.comments.get(solution["moves"][0])
    notes = ["" if correct and not drill.mistake else drill.explanation]
    notes += [f"The author writes: {comment}"] if comment else []
    return {
        "correct": correct,
        "text": text,
        "explanation": " ".join(notes).strip(),
        "solution": solution,
        "refutation": refutation,
        "fen": drill.fen,
        "due": due,
    }


def log_answer(
    connection: sqlite3.Connection,
    name: CardName,
    drill: Drill,
    uci: str,
    correct: bool | None,
    now: datetime,
) -> None:
    """Record an answer. `correct` is None for a position that was played out instead."""
    kind = drill.mistake["kind"] if drill.mistake else ""
    themes = sorted({name.theme, kind} - {"", POSITIONAL}) if correct is not None else []
    place = drill.deck, drill.position, f"{name.source}-{name.number}"
    connection.execute(
        "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [name.person, time_text(now), *place, name.part, json.dumps(themes), uci, correct],
    )


def _repertoire_drill(row: sqlite3.Row) -> Drill:
    moves, board = json.loads(row["moves"]), chess.Board(row["fen"])
    if not moves:
        raise MissingError(_GONE)
    return Drill(
        row["repertoire"],
        row["position"],
        row["fen"],
        row["last_move"],
        "What does your repertoire play here?",
        moves[:1],
        moves,
        f"Your repertoire plays {' or '.join(map(board.san, moves_of(moves)))}.",
        line=row["line"],
        comments=json.loads(row["comment"]),
    )


def _judged(
    drill: Drill, board: chess.Board, move: chess.Move | None
) -> tuple[bool, str, Variation, Variation | None]:
    """Return whether the move is right, what to say, the line to show, and any refutation."""
    solution, good = moves_of(drill.solution), moves_of(drill.good)
    shown = variation(board, solution)
    if move is None:
        return False, f"The answer is {board.san(solution[0])}.", shown, None
    san, is_repertoire = board.san(move), drill.deck > MISTAKES
    if move == solution[0] or (is_repertoire and move in good):
        return (
            True,
            f"Yes, {san}.",
            shown if move == solution[0] else variation(board, [move]),
            None,
        )
    played = chess.Move.from_uci(drill.mistake["move"]) if drill.mistake else None
    judged = judge_answer(board, move, solution, good, played)
    if not is_repertoire:
        return (
            judged.correct,
            judged.text,
            judged.line if judged.correct else shown,
            judged.refutation,
        )
    reason = "It is playable, though." if judged.correct else judged.text
    return False, f"{san} is not in your repertoire. {reason}", shown, judged.refutation
