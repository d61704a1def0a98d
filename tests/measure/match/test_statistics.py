import math
import random

import pytest

from deeppurple.errors import DeepPurpleError
from deeppurple.measure.match.statistics import Sample, Sprt, elo_of, score_at, wilson


def pair(chooser, score):
    """Two games with draws, from an opening that favours one colour."""
    tilt = chooser.uniform(-1, 1) * min(score, 1 - score) / 2
    points = []
    for mean in (score + tilt, score - tilt):
        draws = min(mean, 1 - mean) * 0.7
        points += chooser.choices([1, 0.5, 0], [mean - draws / 2, draws, 1 - mean - draws / 2])
    return points


def test_known_values():
    assert wilson(81, 263) == [0.2553, 0.3662]
    assert wilson(0, 20) == [0, 0.1611]
    assert elo_of(10 / 11) == pytest.approx(400)
    assert score_at(-400) == pytest.approx(1 / 11)
    assert (elo_of(0), elo_of(1)) == (-math.inf, math.inf)


def test_equal_results_are_not_certainty():
    assert Sample.of([1] * 40).interval() == wilson(20, 20, 2.093024)  # Student's t, from a table.
    assert Sample.of([0] * 40).interval() == wilson(0, 20, 2.093024)
    assert Sample.of([1, 1]).interval() == [0, 1]
    low, high = Sample.of([0.5] * 40).interval()
    assert 0.35 < low < 0.45 and 0.55 < high < 0.65


def test_an_opening_that_decides_both_games_adds_no_noise():
    by_opening, by_luck = Sample.of([1, 0] * 50), Sample.of([1, 1, 0, 0] * 25)
    assert by_luck.interval()[0] < 0.4 < 0.45 < by_opening.interval()[0]


@pytest.mark.parametrize(("score", "pairs"), [(0.5, 50), (0.65, 10), (0.5, 5), (0.95, 25)])
def test_the_interval_holds_the_truth_95_times_in_100(score, pairs):
    chooser, hits = random.Random(1), 0
    for _ in range(500):
        points = [point for _ in range(pairs) for point in pair(chooser, score)]
        low, high = Sample.of(points).interval()
        hits += low <= score <= high
    assert hits / 500 >= 0.94 and (hits < 500 or pairs < 10)


@pytest.mark.parametrize(("elo", "truth"), [(0, "H0"), (80, "H1")])
def test_the_sprt_is_seldom_wrong(elo, truth):
    chooser, test, right = random.Random(2), Sprt(0, 80), 0
    for _ in range(300):
        points = pair(chooser, score_at(elo))
        while not (verdict := test.verdict(Sample.of(points))):
            points += pair(chooser, score_at(elo))
        right += verdict == truth
    assert right / 300 >= 0.93


@pytest.mark.parametrize("bounds", [(5, 5), (10, 0), (0, math.nan), (0, 1e9)])
def test_senseless_bounds_are_refused(bounds):
    with pytest.raises(DeepPurpleError, match="rising"):
        Sprt(*bounds)
