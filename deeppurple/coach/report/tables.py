"""Results and errors, counted by colour, opening, phase and time left."""

from collections import Counter
from typing import TypedDict

import numpy as np

from deeppurple.coach.prepare.openings import UNNAMED
from deeppurple.coach.prepare.opponent import score_of
from deeppurple.coach.report.summary import ALL_MOVES, CLOCK_ROWS, GameSummaries
from deeppurple.coach.review.kinds import PHASES
from deeppurple.coach.review.records import BLUNDER, INACCURACY, MISTAKE, accuracy

_MOST_OPENINGS = 20


class ResultsRow(TypedDict):
    name: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float | None
    moves: int
    accuracy: float | None
    inaccuracies: int
    mistakes: int
    blunders: int
    errors_per_100: float


def overall_row(games: GameSummaries) -> ResultsRow:
    return _row("All games", games, np.ones(len(games), bool))


def result_tables(games: GameSummaries) -> dict[str, list[ResultsRow]]:
    """A game counts in the row of each phase and each time left at which the player moved."""

    def moved_in(name: str) -> ResultsRow:
        return _row(name, games, games.row(name)["moves"] > 0, name)

    counts = Counter(games.openings[games.openings != UNNAMED].tolist())
    common = sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_OPENINGS]
    openings = [_row(name, games, games.openings == name) for name in common]
    tables = {
        "colour": [_row("White", games, games.sides), _row("Black", games, ~games.sides)],
        "opening": [*openings, _row(UNNAMED, games, ~np.isin(games.openings, common))],
        "phase": list(map(moved_in, PHASES)),
        "clock": list(map(moved_in, CLOCK_ROWS)),
    }
    return {table: [row for row in rows if row["games"]] for table, rows in tables.items()}


def _row(name: str, games: GameSummaries, chosen: np.ndarray, moves: str = ALL_MOVES) -> ResultsRow:
    """Add up the `chosen` games' results, and their counts in the row that `moves` names."""
    counts, results, sides = games.row(moves)[chosen], games.results[chosen], games.sides[chosen]

    def total(column: str) -> int:
        return round(counts[column].sum(dtype=float))

    wins = int((results == np.where(sides, "1-0", "0-1")).sum())
    losses = int((results == np.where(sides, "0-1", "1-0")).sum())
    draws = int((results == "1/2-1/2").sum())
    return {
        "name": name,
        "games": len(counts),
        "wins": wins,
        "draws": draws,
        "losses": losses,
        "score": score_of(wins, draws, losses),
        "moves": total("moves"),
        "accuracy": accuracy(float(counts["loss"].sum(dtype=float)), total("moves")),
        "inaccuracies": total(INACCURACY.name),
        "mistakes": total(MISTAKE.name),
        "blunders": total(BLUNDER.name),
        "errors_per_100": round(100 * total("errors") / max(total("moves"), 1), 1),
    }
