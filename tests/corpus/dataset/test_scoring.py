import numpy as np
import pytest

from deeppurple.corpus.dataset.scoring import GameMean


def test_the_margin_counts_games_not_positions():
    results = np.random.default_rng(0).integers(0, 2, 400).astype(float)
    mean = GameMean()
    for half in (results[:200], results[200:]):
        mean.add(np.repeat(half, 50), np.repeat(np.arange(200), 50))
    assert (mean.count, mean.mean) == (20_000, pytest.approx(results.mean()))
    assert mean.margin == pytest.approx(1.966 * results.std(ddof=1) / 20, rel=1e-4)


@pytest.mark.parametrize(("games", "student"), [(2, 12.706), (3, 4.303), (6, 2.571), (31, 2.042)])
def test_the_margin_of_few_games_is_students(games, student):
    results, mean = np.random.default_rng(0).random(games), GameMean()
    mean.add(results, 3 * np.arange(games))  # The games between these have no scored move.
    assert mean.margin == pytest.approx(student * results.std(ddof=1) / games**0.5, rel=0.003)


def test_one_game_has_no_margin():
    mean = GameMean()
    mean.add(np.array([1.0, 0.0, 1.0]), np.zeros(3, int))
    assert mean.margin is None
