"""A player's report, as plain data. It is what `review --json` prints."""

import json
from collections import Counter, defaultdict
from typing import TypedDict

import chess
import numpy as np

from deeppurple.coach.report import peers
from deeppurple.coach.report.escapes import Escape, escapes
from deeppurple.coach.report.peers import PeerSummary, ThemeRow, counted
from deeppurple.coach.report.rating import ALL, FEWEST_MOVES, reading_of
from deeppurple.coach.report.selection import load_summaries
from deeppurple.coach.report.summary import ALL_MOVES, GameSummaries
from deeppurple.coach.report.tables import ResultsRow, overall_row, result_tables
from deeppurple.coach.report.trend import Trend, trend_of
from deeppurple.coach.review.kinds import KINDS, PHASES
from deeppurple.coach.review.records import INACCURACY, Mistake
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.reviews import OWN_MISTAKES, load_review, unreviewed

REPORT_FORMAT = 1
_EXAMPLES_OF_A_KIND, _EXAMPLES_OF_A_FINDING = 12, 4
_MOST_REPEATED = 24
_GAMES_TO_SUGGEST_FROM = 200
_ENOUGH_GAMES = 100
_SCALE_ENDINGS = {
    "lichess": " on Lichess.",
    "chesscom": " on Chess.com.",
    "otb": " over the board. You are compared with players who have that rating on Lichess.",
}


class Finding(ThemeRow):
    examples: list[Mistake]


class Strength(ThemeRow):
    examples: list[Escape]


class KindOfMistake(TypedDict):
    kind: str
    title: str
    advice: str
    count: int  # Inaccuracies are included.
    games: int
    examples: list[Mistake]


class RepeatedMistake(Mistake):
    times: int


class RepeatedPosition(TypedDict):
    fen: str
    side: str
    count: int
    mistakes: list[RepeatedMistake]  # One example of each wrong move, the commonest first.


class SuggestedRating(TypedDict):
    phase: str
    rating: int
    margin: int
    moves: int


class PlayerReport(TypedDict):
    format: int
    player: str
    games: int
    unreviewed: int
    rating: int | None  # The median on `scale`, which is the scale of most of the rated games.
    scale: str | None
    about: str
    peers: PeerSummary
    headline: str
    weaknesses: list[Finding]
    strength: Strength | None
    focus: Finding | None  # The theme to practise, even if it is not surely a weakness.
    themes: list[ThemeRow]
    trend: Trend
    overall: ResultsRow
    tables: dict[str, list[ResultsRow]]
    kinds: list[KindOfMistake]
    repeated: list[RepeatedPosition]
    suggested: list[SuggestedRating]  # Empty unless the games have no ratings.


def player_report(store: Store, player: Person) -> PlayerReport:
    with store.open():  # While one connection stays open, the others are cheap.
        games = load_summaries(store, player)
        mistakes, compared = _MistakeIndex(store, player), games.compared()
        themes, overall = peers.compare_themes(compared), peers.overall_comparison(compared)
        weaknesses = peers.weaknesses_in(themes)
        strength, focus = peers.strength_in(themes), peers.focus_in(themes)
        followed = [row["name"] for row in weaknesses or filter(None, [focus])]
        rating, scale = _usual_rating(games)
        return {
            "format": REPORT_FORMAT,
            "player": player.name,
            "games": len(games),
            "unreviewed": len(unreviewed(store, player)),
            "rating": rating,
            "scale": scale,
            "about": _about(len(games), rating, scale, overall["rating"]),
            "peers": overall,
            "headline": _headline(len(compared), len(weaknesses)),
            "weaknesses": list(map(mistakes.finding, weaknesses)),
            "strength": _strength(store, compared, strength) if strength else None,
            "focus": mistakes.finding(focus) if focus else None,
            "themes": themes,
            "trend": trend_of(store, player, games, followed),
            "overall": overall_row(games),
            "tables": result_tables(games),
            "kinds": mistakes.kinds(),
            "repeated": mistakes.repeated(),
            "suggested": [] if rating else _suggested(store, games),
        }


def _strength(store: Store, games: GameSummaries, theme: ThemeRow) -> Strength:
    return {**theme, "examples": list(escapes(store, games, theme["name"], _EXAMPLES_OF_A_FINDING))}


def _usual_rating(games: GameSummaries) -> tuple[int | None, str | None]:
    rated = games.where(games.ratings > 0)
    if not len(rated):
        return None, None
    ((scale, _),) = Counter(rated.scales.tolist()).most_common(1)
    return round(float(np.median(rated.ratings[rated.scales == scale]))), scale or None


def _about(games: int, rating: int | None, scale: str | None, peer_rating: int | None) -> str:
    reviewed = f"{counted(games, 'game')} reviewed"
    if rating:
        return f"{reviewed}, at a usual rating of {rating}{_SCALE_ENDINGS.get(scale or '', '.')}"
    if peer_rating:
        return (
            f"{reviewed}. They give no rating, so you are compared with players of {peer_rating}."
        )
    return f"{reviewed}."


def _headline(games: int, weaknesses: int) -> str:
    if weaknesses:
        number = ("One weakness stands", "Two weaknesses stand", "Three weaknesses stand")
        return f"{number[weaknesses - 1]} out."
    if games < _ENOUGH_GAMES:
        return (
            f"These games cannot tell yet what your weaknesses are. It often takes {_ENOUGH_GAMES}."
        )
    return "No weakness stands out from the usual mistakes of players of your rating."


class _MistakeIndex:
    """The player's mistakes, the most avoidable first. Only those on show are read whole."""

    def __init__(self, store: Store, player: Person) -> None:
        query = "SELECT id, game, position, kind, mark, themes, priority" + OWN_MISTAKES
        self._store = store
        self._rows = sorted(store.rows(OWN + query, player.values), key=lambda row: -row[-1])

    def finding(self, theme: ThemeRow) -> Finding:
        name = json.dumps(theme["name"])
        rows = [row for row in self._rows if name in row["themes"]]
        errors = [row["id"] for row in rows if row["mark"] != INACCURACY.name]
        return {**theme, "examples": self._load(errors[:_EXAMPLES_OF_A_FINDING])}

    def kinds(self) -> list[KindOfMistake]:
        return [
            {
                "kind": kind,
                "title": KINDS[kind].title,
                "advice": KINDS[kind].advice,
                "count": len(pairs),
                "games": len({game for _, game in pairs}),
                "examples": self._load([number for number, _ in pairs[:_EXAMPLES_OF_A_KIND]]),
            }
            for kind, pairs in sorted(self._by("kind").items(), key=lambda item: -len(item[1]))
        ]

    def repeated(self) -> list[RepeatedPosition]:
        """Return the positions that went wrong in more than one game, the commonest first."""
        groups = [pairs for pairs in self._by("position").values() if len(pairs) > 1]
        sized = [(len({game for _, game in pairs}), pairs) for pairs in groups]
        repeated: list[RepeatedPosition] = []
        for count, pairs in sorted(sized, key=lambda pair: -pair[0])[:_MOST_REPEATED]:
            if count == 1:
                break
            mistakes = self._load(sorted(number for number, _ in pairs))
            latest = {mistake["move"]: mistake for mistake in mistakes}
            moves = Counter(mistake["move"] for mistake in mistakes).most_common()
            examples: list[RepeatedMistake] = [{**latest[move], "times": n} for move, n in moves]
            fen, side = examples[0]["fen"], examples[0]["side"]
            repeated.append({"fen": fen, "side": side, "count": count, "mistakes": examples})
        return repeated

    def _by(self, column: str) -> dict[str, list[tuple[int, int]]]:
        """Group the mistakes by a column. Each is given as its id and its game's id."""
        groups = defaultdict(list)
        for row in self._rows:
            groups[row[column]].append((row[0], row[1]))
        return groups

    def _load(self, numbers: list[int]) -> list[Mistake]:
        query = "SELECT body FROM json_each(?) AS wanted JOIN mistakes ON mistakes.id = value"
        rows = self._store.rows(query + " ORDER BY wanted.key", [json.dumps(numbers)])
        return [json.loads(body) for (body,) in rows]


def _suggested(store: Store, games: GameSummaries) -> list[SuggestedRating]:
    """Estimate a rating from the moves of the latest games, in all and for each phase."""
    likelihoods, moves = [], Counter[str]()
    for index in range(len(games))[-_GAMES_TO_SUGGEST_FROM:]:
        review = load_review(store, int(games.ids[index]))
        side = chess.COLOR_NAMES[bool(games.sides[index])]
        if review and (by_phase := review["likelihoods"].get(side)):
            likelihoods.append([by_phase[phase] for phase in PHASES])
            for phase, name in zip((ALL, *PHASES), (ALL_MOVES, *PHASES), strict=True):
                moves[phase] += int(games.row(name)["moves"][index])
    logs, suggested = np.array(likelihoods), list[SuggestedRating]()
    for phase, count in moves.items():
        if count >= FEWEST_MOVES:
            rows = logs.sum(axis=1) if phase == ALL else logs[:, PHASES.index(phase)]
            rating, margin = (int(round(value, -1)) for value in reading_of(rows).suggestion(phase))
            suggested.append({"phase": phase, "rating": rating, "margin": margin, "moves": count})
    return suggested
