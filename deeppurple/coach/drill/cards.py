"""A drill's question, and the judging of its answer."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

import chess

from deeppurple.coach.drill.schedule import MISTAKES, Deck, reschedule
from deeppurple.coach.review.answers import judge_answer
from deeppurple.coach.review.people import USUAL_RATING
from deeppurple.coach.review.records import Mistake, Variation, moves_of, variation
from deeppurple.coach.review.reviewer import Reviewer
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.profiles import person_of_side
from deeppurple.errors import RulesError

_GONE = "that drill is no longer there"


class Verdict(NamedTuple):
    correct: bool
    text: str
    solution: Variation
    refutation: Variation | None = None  # Of a wrong answer, from the position after it.


def card_name(deck: Deck, number: int) -> str:
    return f"{'mistake' if deck.number == MISTAKES else 'repertoire'}-{number}"


def question(store: Store, name: str) -> dict[str, Any]:
    kind, row = _card(store, name)
    if kind == "repertoire":
        shown = {key: row[key] for key in ("fen", "line", "last_move")}
        shown |= {"game": None, "ply": None, "rating": USUAL_RATING}
        prompt = "What does your repertoire play here?"
    else:
        mistake: Mistake = json.loads(row["body"])
        shown = {
            key: value for key, value in mistake.items() if key in ("fen", "game", "ply", "rating")
        }
        earlier = load_game(store, row["game"]).moves[: mistake["ply"]]
        shown |= {"line": "", "last_move": earlier[-1] if earlier else None}
        prompt = f"You played {mistake['label']} here. Find a better move."
    side = chess.COLOR_NAMES[chess.Board(shown["fen"]).turn]
    return {"id": name, "side": side, "prompt": prompt, **shown}


def answer(
    store: Store,
    name: str,
    uci: str,
    new_reviewer: Callable[[], Reviewer],
    counts: bool = True,
    now: datetime | None = None,
) -> dict[str, Any]:
    """An empty `uci` gives up. Unless the answer `counts`, the schedule stays as it is."""
    kind, row = _card(store, name)
    board = chess.Board(row["fen"] if kind == "repertoire" else json.loads(row["body"])["fen"])
    move = next((move for move in board.legal_moves if move.uci() == uci), None)
    if uci and not move:
        raise RulesError(f"{uci[:20]!r} is not a legal move")
    if kind == "repertoire":
        deck, verdict = row["repertoire"], _by_repertoire(board, move, json.loads(row["moves"]))
    else:
        deck, verdict = MISTAKES, _by_engine(board, move, json.loads(row["body"]), new_reviewer)
    person = person_of_side(store, row["game"], row["side"]).id if deck == MISTAKES else 0
    due = reschedule(store, person, deck, row["position"], verdict.correct if counts else None, now)
    return {**verdict._asdict(), "due": due}


def _card(store: Store, name: str) -> tuple[str, Any]:
    queries = {
        "mistake": "SELECT * FROM mistakes WHERE id = ?",
        "repertoire": "SELECT * FROM repertoire_positions WHERE id = ?",
    }
    kind, _, number = name.partition("-")
    if kind not in queries:
        raise MissingError(_GONE)
    return kind, store.row(queries[kind], [number], _GONE)


def _by_repertoire(board: chess.Board, move: chess.Move | None, names: list[str]) -> Verdict:
    moves = moves_of(names)
    if move and move in moves:
        return Verdict(True, f"Yes, {board.san(move)}.", variation(board, [move]))
    text = f"Your repertoire plays {' or '.join(map(board.san, moves))}."
    return Verdict(False, text, variation(board, moves[:1]))


def _by_engine(
    board: chess.Board,
    move: chess.Move | None,
    mistake: Mistake,
    new_reviewer: Callable[[], Reviewer],
) -> Verdict:
    better, why = mistake["better"], f"In the game, {mistake['label']}: {mistake['why']}"
    best = chess.Move.from_uci(better["moves"][0])
    if move is None:
        return Verdict(False, why, better)
    if move == best:
        return Verdict(True, f"Yes, {board.san(move)}. {why}", better)
    if move.uci() == mistake["move"]:
        return Verdict(
            False, f"That is what you played. {mistake['why']}", better, mistake["refutation"]
        )
    judged = judge_answer(board, move, moves_of(better["moves"]), moves_of(mistake["good"]))
    solution = judged.line if judged.correct else better
    return Verdict(judged.correct, judged.text, solution, judged.refutation)
