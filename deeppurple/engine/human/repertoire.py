"""One player's openings: a Polyglot book beside their policy, weighted by games played."""

import chess
import numpy as np

from deeppurple.corpus.shards.lines import fen_of
from deeppurple.engine.book import Book
from deeppurple.games.chess.boards import action_of
from deeppurple.inference.card import verified_bytes
from deeppurple.inference.nets import Net

BOOK = "book.bin"
_PRIOR_GAMES = 2.0  # The nets' opinion of a position counts as this many games played in it.


def repertoire_of(policy: Net) -> Book | None:
    if BOOK not in policy.card["sha256"]:
        return None
    verified_bytes(policy.folder, policy.card, BOOK)
    return Book(policy.folder / BOOK)


def with_repertoire(
    book: Book, states: np.ndarray, moves: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Update the (N, K) `probabilities` by the book's games, as a Dirichlet posterior's mean."""
    games = _PRIOR_GAMES * probabilities
    for row, state in enumerate(states):
        for move, count in book.moves(chess.Board(fen_of(state))).items():
            games[row, moves[row] == action_of(move)] += count
    return games / games.sum(1, keepdims=True)
