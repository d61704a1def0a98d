"""The statistics of the report, on simulated players whose true habits are known."""

import json

import numpy as np
import pytest
from scipy import stats

from deeppurple.coach.prepare.openings import UNNAMED
from deeppurple.coach.report import peers, trend
from deeppurple.coach.report.pictures import chart_of
from deeppurple.coach.report.summary import ALL_MOVES, COUNTS, ROWS, GameSummaries
from deeppurple.coach.review.kinds import KINDS, PHASES, POSITIONAL
from deeppurple.coach.store.players import Person

# A typical player's errors in a game, by kind.
RATES = dict.fromkeys(KINDS, 0.08) | {"hung piece": 0.7, "allowed fork": 0.4, POSITIONAL: 0.5}


def simulated(random, games=100, times=None, level=1.0, ratings=1500):
    """A player errs `level` times as often as their peers, and `times[kind]` more for a kind.

    Each of those is a number, or one number for each game. There are ten games a month.
    """
    counts = np.zeros((games, len(ROWS)), COUNTS)
    counts["compared"] = 30
    for kind, rate in RATES.items():
        expected = rate * random.gamma(2, 1 / 2, games)
        for phase, share in zip(PHASES, (0.2, 0.6, 0.2), strict=True):
            errors = random.poisson(share * expected * level * (times or {}).get(kind, 1))
            for row in (ROWS[ALL_MOVES], ROWS[kind], ROWS[phase]):
                counts["expected"][:, row] += share * expected
                counts["errors"][:, row] += errors
    counts["error_loss"] = 0.25 * counts["errors"]
    played = [f"{2020 + game // 120}.{1 + game // 10 % 12:02}.15.00.00.00" for game in range(games)]
    facts = (True, "", "1-0", UNNAMED, "rapid", "lichess", ratings, ratings)
    sides, _, *rest = (np.full(games, fact) for fact in facts)
    return GameSummaries(np.arange(games), sides, np.array(played), *rest, counts)


def weaknesses(games):
    return [row["name"] for row in peers.weaknesses_in(peers.compare_themes(games))]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("games", "level"), [(10, 1), (100, 1), (100, 1.4)])
def test_a_typical_or_overrated_player_is_seldom_told_of_a_weakness(random, games, level):
    assert sum(bool(weaknesses(simulated(random, games, level=level))) for _ in range(50)) <= 5


def test_more_games_do_not_turn_the_models_own_error_into_weaknesses(random):
    def misjudged():
        errors = random.normal(1, peers.MODEL_ERROR, len(KINDS))
        return simulated(random, 2000, dict(zip(KINDS, errors, strict=True)))

    assert sum(bool(weaknesses(misjudged())) for _ in range(20)) <= 3


def test_a_planted_weakness_is_named_first_and_priced(random):
    players = [simulated(random, times={"hung piece": 2}) for _ in range(30)]
    assert sum(weaknesses(games)[:1] == ["hung piece"] for games in players) >= 24
    rows = [peers.compare_themes(games)[0] for games in players]
    costs = [row["cost"] for row in rows if row["name"] == "hung piece"]
    assert np.mean(costs) == pytest.approx(100 * RATES["hung piece"] * 0.25, rel=0.1)


def test_a_report_names_at_most_three_weaknesses_and_one_strength(random):
    bad = dict.fromkeys(["missed fork", "missed pin", "missed mate", "bad trade", POSITIONAL], 6)
    rows = peers.compare_themes(simulated(random, 300, bad | {"hung piece": 0.3}))
    assert len(named := {row["name"] for row in peers.weaknesses_in(rows)}) == 3
    assert named < set(bad) - {POSITIONAL}
    assert peers.strength_in(rows)["name"] == "hung piece"


@pytest.mark.parametrize(("errors", "expected"), [(6, 1.5), (25, 12), (150, 100), (40, 80)])
def test_the_surprise_agrees_with_the_negative_binomials_tail(errors, expected):
    shape = peers.MODEL_ERROR**-2
    count = stats.nbinom(shape, shape / (shape + expected))
    exact = stats.norm.isf(count.sf(errors) + count.pmf(errors) / 2)
    assert peers.PeerGap(errors, expected).surprise() == pytest.approx(exact, abs=0.15)


def test_a_change_is_called_real_only_when_it_is(random):
    def changes(level):
        players = (simulated(random, 120, level=level) for _ in range(40))
        return [trend.error_series(games, ALL_MOVES, "")["change"] for games in players]

    assert changes(1).count("unclear") >= 36
    assert changes(np.repeat([1.2, 0.8], 60)).count("better") >= 36
    assert changes(np.repeat([0.8, 1.2], 60)).count("worse") >= 36
    assert trend.error_series(simulated(random, 19), ALL_MOVES, "")["change"] == "too few"


def test_the_monthly_margins_hold_the_truth(random):
    months = trend.error_series(simulated(random, 3000), ALL_MOVES, "")["months"]
    assert (len(months), months[0]["month"], months[0]["games"]) == (300, "2020-01", 10)
    held = [abs(month["value"] - month["peers"]) <= month["margin"] for month in months]
    assert 0.92 <= np.mean(held) <= 0.99


def test_ratings_of_different_scales_are_followed_apart(random, store):
    games = simulated(random, 80, ratings=np.tile([1000, 1500], 40))
    games = GameSummaries(**vars(games) | {"scales": np.tile(["chesscom", "lichess"], 40)})
    games.ratings[::2] += 5 * np.arange(40)
    rising, level = trend.trend_of(store, Person("", ()), games, [])["ratings"]
    assert (rising["title"], rising["change"]) == ("Chess.com rapid rating", "better")
    assert (level["change"], {month["value"] for month in level["months"]}) == ("unclear", {1500})
    heights = [point["y"] for point in chart_of(rising)["points"]]
    assert heights == sorted(heights, reverse=True) and 0 < heights[-1] < heights[0] < 100


def test_drilling_gets_the_credit_only_for_a_real_change(random, store):
    with store.open() as connection:
        query = "INSERT INTO answers (person, time, themes) VALUES (7, ?, ?)"
        connection.executemany(query, 5 * [("2020-10-20T10:00:00+00:00", '["hung piece"]')])
        connection.execute(query, ["2020-10-20T10:00:00+00:00", json.dumps(["missed pin"])])

    def change(games):
        (drilled,) = trend.trend_of(store, Person("", (), id=7), games, [])["drilled"]
        return drilled["change"]

    assert change(simulated(random, 200, {"hung piece": np.repeat([2.2, 1], 100)})) == "better"
    assert change(simulated(random, 105)) == "too few"
    # These players have no habit. They were merely the unluckiest before the drills began.
    players = [simulated(random, 200) for _ in range(60)]
    players.sort(key=lambda games: -peers.PeerGap.of(games.row("hung piece")[:100]).surprise())
    assert [change(games) for games in players[:10]].count("better") <= 1
