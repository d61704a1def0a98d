"""A small table of counts for each side of each reviewed game.

A report adds these tables up instead of reading the reviews, which keeps it quick for thousands of
games. They are only a cache: a table that is missing, damaged or out of date is made again.
"""

import json
import sqlite3
import zlib
from dataclasses import dataclass

import chess
import numpy as np

from deeppurple.coach.report.themes import EARLY_PLIES, THEMES, move_themes
from deeppurple.coach.review.records import BLUNDER, INACCURACY, MISTAKE, Review
from deeppurple.coach.store.games import StoredGame

ALL_MOVES, EARLY_MOVES = "all moves", "early moves"
# The rows of the table by time left, each with the fewest seconds that belong to it.
CLOCK_ROWS = {
    "over 10 min": 600,
    "2 to 10 min": 120,
    "1 to 2 min": 60,
    "30 to 60 s": 30,
    "10 to 30 s": 10,
    "under 10 s": 0,
}
ROWS = {name: row for row, name in enumerate([ALL_MOVES, EARLY_MOVES, *THEMES, *CLOCK_ROWS])}
COUNTS = np.dtype(
    [
        (name, "<f4")
        for name in (
            "moves",
            "loss",  # The winning chances that those moves gave away.
            INACCURACY.name,
            MISTAKE.name,
            BLUNDER.name,
            "errors",  # Mistakes and blunders.
            "error_loss",  # The winning chances that the errors gave away.
            "expected",  # The errors that a peer would make in the same positions.
            "compared",  # The moves for which that is known. An old review does not say.
        )
    ]
)
_RULES_VERSION = 1  # Raise it when the same review would give other counts.
_LAYOUT = zlib.crc32(repr((_RULES_VERSION, ROWS, COUNTS.names)).encode())


@dataclass(frozen=True)
class GameSummaries:
    """A player's reviewed games, the oldest first. Every array has one entry for each game."""

    ids: np.ndarray
    sides: np.ndarray  # True for White.
    played: np.ndarray  # Such as "2024.05.31.18.00.00", with zeros for what is unknown.
    results: np.ndarray
    openings: np.ndarray  # The names of their themes.
    speeds: np.ndarray
    scales: np.ndarray
    ratings: np.ndarray  # The player's rating in the game's tags, or 0.
    peer_ratings: np.ndarray  # The rating of the people whom they were compared with.
    counts: np.ndarray  # COUNTS, of shape (games, ROWS).

    def __len__(self) -> int:
        return len(self.ids)

    def where(self, chosen: np.ndarray) -> "GameSummaries":
        return GameSummaries(**{name: column[chosen] for name, column in vars(self).items()})

    def compared(self) -> "GameSummaries":
        """Return the games whose reviews say what the player's peers would have done."""
        return self.where(self.row(ALL_MOVES)["compared"] > 0)

    def row(self, name: str) -> np.ndarray:
        """Return each game's COUNTS for a row of ROWS, or for the theme of a named opening."""
        if name in ROWS:
            return self.counts[:, ROWS[name]]
        early = self.row(EARLY_MOVES).copy()
        early[self.openings != name] = 0
        return early


def stamp_of(body: bytes) -> str:
    """Return a checksum of stored counts, which also changes whenever their layout does."""
    return f"{zlib.crc32(body, _LAYOUT):08x}"


def save_summaries(connection: sqlite3.Connection, game: StoredGame, review: Review) -> None:
    """Store the counts of both sides, and the themes of each mistake, beside a stored review."""
    for side in chess.COLORS:
        themes = move_themes(game, review, side)
        rating = review["ratings"].get(chess.COLOR_NAMES[side])
        body = counts_of(review, themes).tobytes()
        connection.execute(
            "REPLACE INTO summaries SELECT game, ?, ?, ?, ? FROM reviews WHERE game = ?",
            [side, stamp_of(body), rating, body, game.id],
        )
        for mistake in review["mistakes"]:
            if (ply := mistake["ply"]) in themes:
                names = [mistake["kind"], *themes[ply]]
                query = "UPDATE mistakes SET themes = ? WHERE game = ? AND ply = ?"
                connection.execute(query, [json.dumps(names), game.id, ply])


def counts_of(review: Review, themes: dict[int, list[str]]) -> np.ndarray:
    """Count one side's moves, given the themes of its plies. Return COUNTS for each of ROWS."""
    counts = np.zeros(len(ROWS), COUNTS)
    mistakes = {mistake["ply"]: mistake for mistake in review["mistakes"]}
    for ply, names in themes.items():
        rows = [ROWS[name] for name in (ALL_MOVES, *names) if name in ROWS]
        if ply < EARLY_PLIES:
            rows.append(ROWS[EARLY_MOVES])
        if (clock := review["clocks"][ply]) is not None:
            rows += [ROWS[name] for name, least in CLOCK_ROWS.items() if clock >= least][:1]
        counts["moves"][rows] += 1
        counts["loss"][rows] += review["losses"][ply]
        if review["risks"]:
            counts["compared"][rows] += 1
            for kind, (chance, _) in review["risks"][ply].items():
                counts["expected"][[*rows, ROWS[kind]]] += chance
        if mistake := mistakes.get(ply):
            rows.append(ROWS[mistake["kind"]])
            counts[mistake["mark"]][rows] += 1
            if mistake["mark"] != INACCURACY.name:
                counts["errors"][rows] += 1
                counts["error_loss"][rows] += mistake["loss"]
    return counts
