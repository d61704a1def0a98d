"""Comparing a player with their peers: people of the same rating, in the same positions.

For every move, the review holds the chance that a peer would have gone wrong. Those chances add up
to the errors expected on each theme. A gap between the errors made and the errors expected is
called a weakness or a strength only if neither luck nor the model's own error explains it.
"""

import math
from collections import Counter
from statistics import NormalDist
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from deeppurple.coach.prepare.openings import UNNAMED
from deeppurple.coach.report.summary import ALL_MOVES, GameSummaries
from deeppurple.coach.report.themes import CLOCK, KIND, THEMES, Theme, theme_named
from deeppurple.coach.review.kinds import KINDS, POSITIONAL

Z_95 = 1.96
# The standard deviation of the model's own error on a theme, as a share of the errors that it
# expects. More games do not shrink it.
MODEL_ERROR = 0.08
PLAYER_SPREAD = 0.3  # How much players of one rating differ on a theme, as the same kind of share.
FALSE_ALARMS = 0.1  # At most this share of the reports on typical players may name a weakness.
MOST_WEAKNESSES = 3

_KINDS_SHARE = 0.85  # The part of FALSE_ALARMS that the kinds of mistake may cause.
# The model's count of any one kind is uncertain by this share of all the errors that it expects.
_MISFILED = 0.002
_FEWEST_ERRORS = 4  # No claim rests on fewer errors, made or expected.
_FEWEST_OPENING_GAMES, _MOST_OPENINGS = 5, 8

PeerVerdict = Literal["worse", "better", "unclear"]


class PeerGap(NamedTuple):
    """The errors that a player made, and those that their peers would have made."""

    errors: float
    expected: float

    @classmethod
    def of(cls, counts: np.ndarray) -> "PeerGap":
        return cls(*(float(counts[name].sum(dtype=float)) for name in ("errors", "expected")))

    @property
    def margin(self) -> float:
        """Return how far from `expected` a typical player's errors lie, 19 times in 20."""
        return Z_95 * math.sqrt(self.expected + (MODEL_ERROR * self.expected) ** 2)

    @property
    def lasting(self) -> float:
        """Return the part of the gap that is likely to last. A gap of few errors is mostly luck."""
        evidence = PLAYER_SPREAD**2 * self.expected
        return (self.errors - self.expected) * evidence / (1 + evidence)

    def surprise(self, level: float = 1.0, doubt: float = 0.0) -> float:
        """Return the gap in standard deviations, for a player who errs `level` times as often.

        The count of errors is taken to be negative binomial: a Poisson count, whose mean is
        uncertain by MODEL_ERROR and by `doubt` errors more. The signed root of its deviance is
        nearly normal, even for the small counts at which the usual z-score overstates the evidence.
        """
        made, mean = self.errors, max(level * self.expected, 0.5)
        shape = 1 / (MODEL_ERROR**2 + (doubt / mean) ** 2)
        deviance = made * math.log(made / mean) if made else 0.0
        deviance -= (made + shape) * math.log((made + shape) / (mean + shape))
        return math.copysign(math.sqrt(max(2 * deviance, 0.0)), made - mean)


class PeerSummary(TypedDict):
    errors: int
    expected: float
    margin: float
    games: int
    rating: int | None
    verdict: PeerVerdict
    text: str


class ThemeRow(TypedDict):
    name: str
    title: str
    group: str
    errors: int
    expected: float
    margin: float
    cost: float  # In points for every 100 games. A negative cost is a gain.
    verdict: PeerVerdict
    text: str
    advice: str


def overall_comparison(games: GameSummaries) -> PeerSummary:
    gap = PeerGap.of(games.row(ALL_MOVES))
    verdict: PeerVerdict = "unclear"
    if abs(gap.errors - gap.expected) > gap.margin:
        verdict = "worse" if gap.errors > gap.expected else "better"
    endings = {
        "worse": "So you go wrong more often than they do.",
        "better": "So you go wrong less often than they do.",
        "unclear": "The games cannot tell whether that difference is real.",
    }
    text = (
        f"You made {counted(gap.errors, 'error')} (mistakes and blunders) in "
        f"{counted(len(games), 'game')}. In the same positions, players of your rating would have "
        f"made about {gap.expected:,.0f}. {endings[verdict]}"
    )
    if not len(games):
        text = "Review these games again to compare them with players of your rating."
    return {
        "errors": round(gap.errors),
        "expected": round(gap.expected, 1),
        "margin": round(gap.margin, 1),
        "games": len(games),
        "rating": round(float(np.median(games.peer_ratings))) if len(games) else None,
        "verdict": verdict,
        "text": text,
    }


def compare_themes(games: GameSummaries) -> list[ThemeRow]:
    """Return a row for each theme that came up, from the weakest to the strongest.

    Weaknesses come first, the surest of them first. A habit of hanging pieces spoils the figures of
    the middlegame too, but it shows most sharply in its own. The other themes are ranked by the
    part of their cost that is likely to last, so that a few unlucky games do not lift a rare one.
    """
    openings = Counter(games.openings[games.openings != UNNAMED].tolist())
    common = openings.most_common(_MOST_OPENINGS)
    names = [*THEMES, *(name for name, count in common if count >= _FEWEST_OPENING_GAMES)]
    gaps = {name: PeerGap.of(games.row(name)) for name in names}
    gaps = {name: gap for name, gap in gaps.items() if gap.errors or gap.expected >= 0.5}
    bars = _bars(gaps)
    overall, ranked = PeerGap.of(games.row(ALL_MOVES)), []
    usual_loss = games.row(ALL_MOVES)["error_loss"].sum(dtype=float) / max(overall.errors, 1)
    for name, gap in gaps.items():
        # One more error of the usual size gives a price to a theme that has none of its own.
        loss = (games.row(name)["error_loss"].sum(dtype=float) + usual_loss) / (gap.errors + 1)
        cost = float(100 * (gap.errors - gap.expected) * loss / len(games))
        theme = theme_named(name)
        row = _row(theme, gap, cost, _verdict(theme, gap, overall, bars[name]))
        sureness = 0.0 if row["verdict"] == "unclear" else gap.surprise()
        ranked.append(((sureness, gap.lasting * loss), row))
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def weaknesses_in(rows: list[ThemeRow]) -> list[ThemeRow]:
    weak = [row for row in rows if row["verdict"] == "worse" and row["name"] != POSITIONAL]
    return weak[:MOST_WEAKNESSES]


def strength_in(rows: list[ThemeRow]) -> ThemeRow | None:
    """Return the surest strength. Nobody is praised for being short of time."""
    strong = [row for row in rows if row["verdict"] == "better" and row["group"] != CLOCK]
    return next((row for row in reversed(strong) if row["name"] != POSITIONAL), None)


def focus_in(rows: list[ThemeRow]) -> ThemeRow | None:
    """Return the theme to practise: the first weakness, or else the likeliest kind to be one."""
    kinds = (row for row in rows if row["group"] == KIND and row["name"] != POSITIONAL)
    return next(
        iter(
            [
                *weaknesses_in(rows),
                *(row for row in kinds if row["errors"] and row["verdict"] != "better"),
            ]
        ),
        None,
    )


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def _bars(gaps: dict[str, PeerGap]) -> dict[str, float]:
    """Return the surprise that each theme needs, by a weighted form of Bonferroni's rule.

    With so many themes, some look bad by luck alone, so the allowed false alarms are shared among
    them. The common kinds of mistake get the largest shares, since they cost the most.
    """
    kinds = {name: gap.expected + 0.1 for name, gap in gaps.items() if name in KINDS}
    total = sum(weight for name, weight in kinds.items() if name != POSITIONAL) + 0.1
    others = (1 - _KINDS_SHARE) / max(len(gaps) - len(kinds), 1)
    shares = dict.fromkeys(gaps, others)
    shares |= {name: _KINDS_SHARE * kinds[name] / total for name in kinds if name != POSITIONAL}
    return {name: NormalDist().inv_cdf(1 - FALSE_ALARMS * share) for name, share in shares.items()}


def _verdict(theme: Theme, gap: PeerGap, overall: PeerGap, bar: float) -> PeerVerdict:
    """Decide whether a theme stands out both from the peers and from the player's other play.

    Someone whose rating is too high errs more often everywhere, which says nothing of any theme.
    """
    rest = PeerGap(overall.errors - gap.errors, overall.expected - gap.expected)
    level = 1 + rest.lasting / rest.expected if rest.expected > 1 else 1.0
    doubt = _MISFILED * overall.expected if theme.group == KIND else 0.0
    if gap.errors >= _FEWEST_ERRORS and gap.surprise(max(level, 1), doubt) > bar:
        return "worse"
    if gap.expected >= _FEWEST_ERRORS and gap.surprise(min(level, 1), doubt) < -bar:
        return "better"
    return "unclear"


def _row(theme: Theme, gap: PeerGap, cost: float, verdict: PeerVerdict) -> ThemeRow:
    # The model of the peers does not see the clock.
    peers = "players of your rating" + (", taking their usual time," * (theme.group == CLOCK))
    expected = f"about {gap.expected:,.0f}" if gap.expected >= 0.5 else "hardly any"
    points = counted(abs(cost), "point") if abs(cost) >= 0.75 else "half a point or less"
    amount = f"{'about ' * (abs(cost) >= 0.75)}{points} in 100 games"
    endings = {
        "worse": f"The difference costs you {amount}, where a win is one point.",
        "better": f"The difference earns you {amount}, where a win is one point.",
        "unclear": "The games cannot tell whether this theme sets you apart.",
    }
    place = "of this kind" if theme.group == KIND else "here"
    return {
        "name": theme.name,
        "title": theme.title,
        "group": theme.group,
        "errors": round(gap.errors),
        "expected": round(gap.expected, 1),
        "margin": round(gap.margin, 1),
        "cost": round(cost, 1),
        "verdict": verdict,
        "text": f"You made {counted(gap.errors, 'error')} {place}. In the same positions, {peers} "
        f"would have made {expected}. {endings[verdict]}",
        "advice": theme.advice,
    }
