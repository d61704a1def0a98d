"""Progress: ratings and errors by month, and whether a change is more than luck."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NotRequired, TypedDict

import numpy as np

from deeppurple.coach.report.peers import Z_95, PeerGap, counted
from deeppurple.coach.report.summary import ALL_MOVES, GameSummaries
from deeppurple.coach.report.themes import theme_named
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person

SCALE_NAMES = {"lichess": "Lichess", "chesscom": "Chess.com", "otb": "Over-the-board"}
FEWEST_GAMES = 10  # A change is tested only with this many games before it, and as many after.
FEWEST_ANSWERS = 5  # A theme counts as drilled from this answer on.
# The standard deviation of the rating of a player whose strength does not change. An Elo rating
# with factor K wanders by sqrt(K * 200 / ln 10), and K is about 20 or less for a regular player.
RATING_NOISE = 40

Change = Literal["better", "worse", "unclear", "too few"]


class MonthPoint(TypedDict):
    month: str  # Such as "2024-05".
    games: int
    value: float  # The mean rating, or the player's errors in a game.
    margin: float
    peers: NotRequired[float]  # The errors that their peers would have made in a game.


class MonthlySeries(TypedDict):
    name: str
    title: str
    change: Change
    text: str
    months: list[MonthPoint]


class DrilledTheme(TypedDict):
    name: str
    title: str
    answers: int
    since: str
    change: Change
    text: str


class Trend(TypedDict):
    ratings: list[MonthlySeries]  # One for each scale and speed, since each is rated apart.
    errors: MonthlySeries
    themes: list[MonthlySeries]
    drilled: list[DrilledTheme]


def trend_of(store: Store, player: Person, games: GameSummaries, themes: Sequence[str]) -> Trend:
    """Follow the player's ratings, all their errors and those of `themes`, in the dated games."""
    dated = games.where(np.array([_has_month(played) for played in games.played], bool))
    compared = dated.compared()
    return {
        "ratings": list(_rating_series(dated)),
        "errors": error_series(compared, ALL_MOVES, "All errors"),
        "themes": [error_series(compared, name, theme_named(name).title) for name in themes],
        "drilled": list(_drilled(store, player, compared)),
    }


def error_series(games: GameSummaries, name: str, title: str) -> MonthlySeries:
    """Give the errors by month, and test the later half of the games against the earlier half."""
    counts, months = games.row(name), list[MonthPoint]()
    noise = _dispersion(counts)
    for month, chosen in _months(games):
        gap, count = PeerGap.of(counts[chosen]), len(chosen)
        months.append(
            {
                "month": month,
                "games": count,
                "value": round(gap.errors / count, 2),
                "margin": round(Z_95 * math.sqrt(noise * (gap.errors + 1)) / count, 2),
                "peers": round(gap.expected / count, 2),
            }
        )
    half = len(games) // 2
    change: Change = "too few"
    text = f"It takes {2 * FEWEST_GAMES} games with dates to look for a change."
    if half >= FEWEST_GAMES:
        before, after = PeerGap.of(counts[:half]), PeerGap.of(counts[half:])
        change = _change(before, after, noise)
        text = (
            f"In your first {half:,} games you made {_beside_peers(before)}. "
            f"In the {len(games) - half:,} since then you made {_beside_peers(after)}. "
            f"{_ERROR_CHANGES[change]}"
        )
    return {"name": name, "title": title, "change": change, "text": text, "months": months}


_ERROR_CHANGES = {
    "better": "That is a real improvement.",
    "worse": "That is really worse, and not just bad luck.",
    "unclear": "A change of that size can be luck.",
}


def _rating_series(games: GameSummaries) -> Iterator[MonthlySeries]:
    games = games.where(games.ratings > 0)
    pools = Counter(zip(games.scales.tolist(), games.speeds.tolist(), strict=True))
    for (scale, speed), count in pools.most_common():
        pool = games.where((games.scales == scale) & (games.speeds == speed))
        title = " ".join(filter(None, [SCALE_NAMES.get(scale, "Your"), speed, "rating"]))
        months: list[MonthPoint] = [
            {
                "month": month,
                "games": len(chosen),
                "value": round(pool.ratings[chosen].mean()),
                "margin": round(Z_95 * RATING_NOISE),
            }
            for month, chosen in _months(pool)
        ]
        change: Change = "too few"
        text = f"It takes {2 * FEWEST_GAMES} such games to look for a change."
        if count >= 2 * FEWEST_GAMES:
            first, last = (pool.ratings[:FEWEST_GAMES].mean(), pool.ratings[-FEWEST_GAMES:].mean())
            change, ending = "unclear", "A rating can move that far by luck."
            if abs(last - first) > Z_95 * math.sqrt(2) * RATING_NOISE:
                change = "better" if last > first else "worse"
                ending = f"That is a real {'rise' if last > first else 'fall'}."
            text = (
                f"It was about {first:.0f} in your first {FEWEST_GAMES} games, "
                f"and {last:.0f} in your latest {FEWEST_GAMES}. {ending}"
            )
        name = f"{scale} {speed}".strip()
        yield {"name": name, "title": title, "change": change, "text": text, "months": months}


def _drilled(store: Store, player: Person, games: GameSummaries) -> Iterator[DrilledTheme]:
    """Compare the games before and after each theme was drilled, the most drilled first."""
    times = defaultdict[str, list[str]](list)
    query = "SELECT time, themes FROM answers WHERE person = ? ORDER BY time"
    for time, themes in store.rows(query, [player.id]):
        for name in json.loads(themes):
            times[name].append(time)
    for name, answers in sorted(times.items(), key=lambda item: -len(item[1])):
        if len(answers) < FEWEST_ANSWERS:
            break
        since = answers[FEWEST_ANSWERS - 1]
        counts, is_later = games.row(name), games.played > re.sub(r"\D", ".", since[:19])
        later = int(is_later.sum())
        change: Change = "too few"
        text = (
            f"You have played {counted(later, 'game')} since you began. "
            f"It takes {FEWEST_GAMES} before and {FEWEST_GAMES} after to look for a change."
        )
        if min(later, len(games) - later) >= FEWEST_GAMES:
            before, after = PeerGap.of(counts[~is_later]), PeerGap.of(counts[is_later])
            # A theme is drilled because it went badly, partly by luck, so it would look better
            # afterwards even without the drills. Only the lasting part of its gap is counted.
            fair = before._replace(errors=min(before.errors, before.expected + before.lasting))
            change = _change(fair, after, _dispersion(counts))
            text = (
                f"Before the drills you made {_beside_peers(before)}. In {later:,} games since, "
                f"you made {_beside_peers(after)}. {_ERROR_CHANGES[change]}"
            )
        yield {
            "name": name,
            "title": theme_named(name).title,
            "answers": len(answers),
            "since": since[:10],
            "change": change,
            "text": text,
        }


def _change(before: PeerGap, after: PeerGap, dispersion: float) -> Change:
    """Test whether the errors fell on the two periods in the same proportion as the peers' did."""
    errors = before.errors + after.errors
    if not (errors and before.expected and after.expected):
        return "unclear"
    share = after.expected / (before.expected + after.expected)
    excess = after.errors - errors * share
    # Half an error is the usual allowance for a count being a whole number.
    if abs(excess) - 0.5 <= Z_95 * math.sqrt(dispersion * errors * share * (1 - share)):
        return "unclear"
    return "worse" if excess > 0 else "better"


def _dispersion(counts: np.ndarray) -> float:
    """Return how much more the games vary than they would if errors came independently."""
    gap = PeerGap.of(counts)
    if not (gap.errors and gap.expected):
        return 1.0
    residuals = counts["errors"] - counts["expected"] * gap.errors / gap.expected
    return max(1.0, float((residuals**2).sum()) / gap.errors)


def _beside_peers(gap: PeerGap) -> str:
    return f"{counted(gap.errors, 'error')}, against {gap.expected:,.0f} for your peers"


def _has_month(played: str) -> bool:
    return played[:4] != "0000" and "01" <= played[5:7] <= "12"


def _months(games: GameSummaries) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each month in which there are games, with the indices of those games."""
    months, starts = np.unique(games.played.astype("U7"), return_index=True)
    for month, chosen in zip(months, np.split(np.arange(len(games)), starts[1:]), strict=False):
        yield month.replace(".", "-"), chosen
