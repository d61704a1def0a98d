"""An opponent's opening tree, and the lines in which they score worst. Scores are theirs."""

import sqlite3
from typing import Any

import chess

from deeppurple.coach.prepare.openings import UNNAMED, opening_at
from deeppurple.coach.review.records import moves_of
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.players import OWN, Person

_MOST_SPOTS = 10
_FEWEST_GAMES = 3
_PRIOR_GAMES = 20
_OUTCOMES = """
SELECT move, count(*) AS games, min(game) AS example, ply,
    sum(result = iif(side, '1-0', '0-1')) AS wins, sum(result = '1/2-1/2') AS draws,
    sum(result = iif(side, '0-1', '1-0')) AS losses
FROM own JOIN opening_moves USING (game) JOIN games ON games.id = game WHERE side = :side
"""


def score_of(wins: int, draws: int, losses: int) -> float | None:
    finished = wins + draws + losses
    return round((wins + draws / 2) / finished, 4) if finished else None


def opening_tree(
    store: Store, player: Person, side: chess.Color, board: chess.Board
) -> dict[str, Any]:
    """Return the moves played from `board`, however it was reached, in their games as `side`."""
    query = _OUTCOMES + "AND position = :position GROUP BY move ORDER BY games DESC, move"
    rows = list(store.rows(OWN + query, player.values | {"side": side, "position": board.epd()}))
    totals = [sum(row[name] for row in rows) for name in ("wins", "draws", "losses")]
    return {
        "fen": board.fen(),
        "games": sum(row["games"] for row in rows),
        "score": score_of(*totals),
        "opening": _opening_name(board) if board.move_stack else "",
        "branches": [
            {"move": row["move"], "san": board.san(chess.Move.from_uci(row["move"]))} | _record(row)
            for row in rows
        ],
    }


def weak_spots(store: Store, player: Person) -> list[dict[str, Any]]:
    """Return the lines in which the player scores furthest below their average with that colour.

    A few dreadful games are often luck, so each line's score is first blended with some average
    results. A line that begins or continues a worse one is left out.
    """
    # A line is shown from the first move, so games from a set position cannot stand for one.
    query = _OUTCOMES + (
        f"AND fen = '{chess.STARTING_FEN}' "
        "GROUP BY position, move HAVING wins + draws + losses >= :fewest"
    )
    candidates = []
    for side in chess.COLORS:
        usual = opening_tree(store, player, side, chess.Board())["score"]
        for row in store.rows(OWN + query, player.values | {"side": side, "fewest": _FEWEST_GAMES}):
            if (shortfall := usual - _record(row)["score"]) > 0:
                weight = row["games"] / (row["games"] + _PRIOR_GAMES)
                candidates.append((-shortfall * weight, row["ply"], side, row))
    spots: list[dict[str, Any]] = []
    for _, ply, side, row in sorted(candidates, key=lambda candidate: candidate[:2]):
        moves = load_game(store, row["example"]).moves[: ply + 1]
        if not any(
            spot["side"] == chess.COLOR_NAMES[side] and _overlap(spot, moves) for spot in spots
        ):
            spots.append(_spot(side, moves) | _record(row))
        if len(spots) == _MOST_SPOTS:
            break
    return spots


def _overlap(spot: dict[str, Any], moves: list[str]) -> bool:
    return all(ours == theirs for ours, theirs in zip(spot["moves"], moves, strict=False))


def _spot(side: chess.Color, moves: list[str]) -> dict[str, Any]:
    board = chess.Board()
    san = board.variation_san(moves_of(moves))
    for move in moves:
        board.push_uci(move)
    place = {"moves": moves, "san": san, "fen": board.fen(), "opening": _opening_name(board)}
    return {"side": chess.COLOR_NAMES[side], **place}


def _record(row: sqlite3.Row) -> dict[str, Any]:
    outcomes = {name: row[name] for name in ("wins", "draws", "losses")}
    return {"games": row["games"], **outcomes, "score": score_of(**outcomes)}


def _opening_name(end: chess.Board) -> str:
    return opening.name if (opening := opening_at(end)) else UNNAMED
