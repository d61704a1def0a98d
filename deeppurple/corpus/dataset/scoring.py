"""How well a net's logits predict the moves and results of records."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from deeppurple.corpus.dataset.examples import Examples, policy_examples, value_examples
from deeppurple.games.chess.features.board2array import Board2Array

Predict = Callable[[np.ndarray], dict[str, np.ndarray]]
Scores = dict[str, np.ndarray]  # One number for each record, by metric.
_BATCH = 128


def in_batches(records: np.ndarray, size: int = _BATCH) -> Iterator[np.ndarray]:
    return (records[start : start + size] for start in range(0, len(records), size))


def policy_scores(predict: Predict, encoder: Board2Array, records: np.ndarray) -> Scores:
    """Score `top1`, `top5` and `loss` among the legal moves, and `unmasked_top1` among all."""
    batches = (policy_examples(encoder, batch) for batch in in_batches(records))
    return joined(_score_policy(predict(batch["planes"])["policy"], batch) for batch in batches)


def value_scores(predict: Predict, encoder: Board2Array, records: np.ndarray) -> Scores:
    """Score `accuracy` and `loss`, and the `confidence` that is given to the likeliest result."""
    batches = (value_examples(encoder, batch) for batch in in_batches(records))
    return joined(_score_value(predict(batch["planes"])["value"], batch) for batch in batches)


def means(scores: Scores) -> dict[str, float]:
    return {name: round(float(np.mean(row, dtype=np.float64)), 5) for name, row in scores.items()}


def weighted_means(batches: list[tuple[int, dict[str, float]]]) -> dict[str, float]:
    """Average the metrics of several batches, given the size and the metrics of each."""
    total, names = sum(size for size, _ in batches), batches[0][1]
    return {name: sum(size * row[name] for size, row in batches) / total for name in names}


def _score_policy(logits: np.ndarray, examples: Examples) -> Scores:
    rows, played = np.arange(len(logits)), examples["policy"].argmax(1)
    legal = np.where(examples["legal"], logits[rows[:, None], examples["actions"]], -np.inf)
    unmasked = logits.argmax(1) == examples["actions"][rows, played]
    return move_scores(legal, played) | {"unmasked_top1": unmasked}


def move_scores(logits: np.ndarray, played: np.ndarray) -> Scores:
    """Score the (N, K) logits of legal moves, given the column of each move played."""
    # Int8 graphs tie now and then; a tie goes to the move listed first, as it would in play.
    place = (np.argsort(-logits, axis=1, kind="stable") == played[:, None]).argmax(1)
    loss = -_log_softmax(logits)[np.arange(len(logits)), played]
    return {"top1": place == 0, "top5": place < 5, "loss": loss}


def _score_value(logits: np.ndarray, examples: Examples) -> Scores:
    log_chances = _log_softmax(logits)
    return {
        "accuracy": logits.argmax(1) == examples["value"].argmax(1),
        "loss": -(examples["value"] * log_chances).sum(1),
        "confidence": np.exp(log_chances.max(1)),
    }


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def joined(parts: Iterable[Scores]) -> Scores:
    listed = list(parts)
    return {name: np.concatenate([part[name] for part in listed]) for name in listed[0]}


class GameMean:
    """A mean over positions, with a 95% margin that treats each game as one draw: the positions
    of a game are far from independent. Memory stays the same however many are added."""

    def __init__(self) -> None:
        self._games = 0
        self._sums = np.zeros(2)
        self._products = np.zeros((2, 2))

    def add(self, scores: np.ndarray, games: np.ndarray) -> None:
        """`games` numbers the game of each score; no game comes in two calls."""
        per_game = np.array([np.bincount(games, scores), np.bincount(games)], np.float64)
        self._games += int(np.count_nonzero(per_game[1]))
        self._sums += per_game.sum(1)
        self._products += per_game @ per_game.T

    @property
    def count(self) -> int:
        return int(self._sums[1])

    @property
    def mean(self) -> float:
        return float(self._sums[0] / self._sums[1])

    @property
    def margin(self) -> float | None:
        """This is None for a single game, which has no spread to estimate it from."""
        from scipy.special import stdtrit  # Student's t. SciPy is slow to import.

        if not (freedom := self._games - 1):
            return None
        residual = np.array([1, -self.mean])
        squares = max(0, residual @ self._products @ residual) * self._games / freedom
        return float(stdtrit(freedom, 0.975) * np.sqrt(squares) / self.count)
