"""Today's practice: about 15 minutes of due drills, new positions, repertoire lines and a game.

No plan is stored. Each step is worked out from what is available and from the answers given since
midnight, so the practice goes on where it stopped after a reload or on another device.
"""

import json
import math
from collections import Counter
from datetime import UTC, datetime, time
from typing import NamedTuple, TypedDict

import chess

from deeppurple.coach.drill import cards
from deeppurple.coach.drill.cards import DUE, LINES, NEW, PLAY, CardName, Question
from deeppurple.coach.drill.puzzles import lichess_themes
from deeppurple.coach.drill.schedule import (
    MISTAKES,
    PUZZLES,
    mistakes_deck,
    repertoire_deck,
    standing,
    time_text,
)
from deeppurple.coach.report.peers import compare_themes, focus_in
from deeppurple.coach.report.selection import HAS_THEME, load_summaries, theme_values
from deeppurple.coach.report.summary import GameSummaries
from deeppurple.coach.report.themes import CONVERTING, theme_named
from deeppurple.coach.review import people
from deeppurple.coach.review.records import INACCURACY, moves_of
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.players import OWN, Person
from deeppurple.coach.store.reviews import OWN_MISTAKES
from deeppurple.games.chess.ratings import to_lichess

PRACTICE_MINUTES = 15
MINUTES_EACH = {DUE: 1.0, NEW: 1.0, LINES: 0.5, PLAY: 4.0}
SOLVED_SHARE, SOLVED_TOLERANCE = 2 / 3, 0.2  # The share of peers who solve a good new position.

_TITLES = {
    DUE: "Your mistakes",
    NEW: "New positions",
    LINES: "Your repertoire",
    PLAY: "A won game to finish",
}
_MOST_LINES = 4
_DUE_SHARE = 0.6  # Of the time for positions, while there are both due and new ones.
_EXAMPLES_TRIED, _PUZZLES_TRIED = 3, 6  # The human model is asked about this many candidates.
_PUZZLE_RANGE = 350  # A candidate's puzzle rating is at most this far from the player's rating.
_UNASKED = "position NOT IN (SELECT position FROM schedules WHERE person = :person)"


class PracticePart(TypedDict):
    name: str
    title: str
    done: int
    total: int


class Practice(TypedDict):
    parts: list[PracticePart]
    done: int
    total: int
    right: int  # How many of today's first answers were right.
    minutes: int  # About how long the rest will take.
    theme: str | None  # The title of the theme that the card was chosen for.
    part: str | None  # The part that the card belongs to.
    card: Question | None  # None once the practice is over.


class Supply(NamedTuple):
    """How many drills one part of the practice could still give, and the first of them."""

    available: int
    first: CardName | None


def todays_practice(store: Store, player: Person, now: datetime | None = None) -> Practice:
    now = now or datetime.now(UTC)
    with store.open():  # While one connection stays open, the others are cheap.
        midnight = datetime.combine(now.astimezone().date(), time.min)
        query = "SELECT part, correct FROM answers WHERE person = ? AND time >= ? AND part != ''"
        answers = list(store.rows(query, [player.id, time_text(midnight)]))
        done = Counter(part for part, _ in answers)
        new, spoiled = _new_on_the_weakest_theme(store, player), _spoiled_win(store, player)
        supplies = {
            DUE: _due(store, player, now),
            NEW: new,
            LINES: _repertoire_lines(store, player, now),
            PLAY: Supply(1 if spoiled else 0, spoiled),
        }
        plan = _plan({part: done[part] + supply.available for part, supply in supplies.items()})
        plan = {part: max(total, done[part]) for part, total in plan.items()}
        left = {part: total - done[part] for part, total in plan.items() if total > done[part]}
        if sum(MINUTES_EACH[part] * count for part, count in done.items()) >= PRACTICE_MINUTES:
            plan, left = {part: done[part] for part in plan}, {}
        # The parts take turns, so that the practice is mixed. The game comes last.
        part = min(left, key=lambda part: (part == PLAY, done[part] / plan[part]), default=None)
        name = supplies[part].first if part else None
        card = cards.question(store, name._replace(part=part)) if name and part else None
    if card and part == PLAY:
        card["prompt"] = "You were winning here, and did not win. Play it again, to the end."
    return {
        "parts": [
            {"name": key, "title": _TITLES[key], "done": done[key], "total": total}
            for key, total in plan.items()
            if total
        ],
        "done": done.total(),
        "total": sum(plan.values()),
        "right": sum(bool(correct) for _, correct in answers),
        "minutes": math.ceil(sum(MINUTES_EACH[key] * count for key, count in left.items())),
        "theme": theme_named(name.theme).title if name and name.theme else None,
        "part": part,
        "card": card,
    }


def mark_played(store: Store, name: CardName, now: datetime | None = None) -> None:
    """Record that a spoiled win was taken to the board, or passed over."""
    drill = cards.load_drill(store, name)
    with store.open() as connection:
        cards.log_answer(connection, name, drill, "", None, now or datetime.now(UTC))


def new_positions(store: Store, player: Person, games: GameSummaries, theme: str = "") -> Supply:
    """Offer positions that the player has not met, and that about two peers in three solve.

    The stored figures shortlist other people's mistakes and puzzles on the theme. The human model
    then says how many people of the player's latest rating would find the move in each.
    """
    rating = int(games.peer_ratings[-1]) or people.USUAL_RATING
    tags = load_game(store, int(games.ids[-1])).tags
    values = player.values | theme_values(theme) | {"person": player.id, "rating": rating}
    examples = f"""
        {OWN} SELECT id FROM mistakes WHERE is_drill AND mark != '{INACCURACY.name}'
        AND abs(found - {SOLVED_SHARE}) <= {SOLVED_TOLERANCE} AND {HAS_THEME} AND {_UNASKED}
        AND NOT EXISTS (
            SELECT 1 FROM mistakes AS same JOIN sides USING (game, side)
            WHERE same.position = mistakes.position
            AND name IN (SELECT value FROM json_each(:spellings))
        )
        ORDER BY abs(found - {SOLVED_SHARE}) + abs(rating - :rating) / 2000.0, id
        LIMIT {PRACTICE_MINUTES}
    """
    # The order is shuffled anew after every answer, so that unsuitable puzzles block no others.
    puzzles = f"""
        SELECT id FROM puzzles WHERE ifnull(abs(rating - :rating), 0) <= {_PUZZLE_RANGE}
        AND {_UNASKED} AND (:theme = '' OR EXISTS (
            SELECT 1 FROM json_each(:wanted) WHERE instr(' ' || themes || ' ', ' ' || value || ' ')
        ))
        ORDER BY id * (7919 + 2 * (SELECT count(*) FROM answers WHERE person = :person)) % 10007
        LIMIT {PRACTICE_MINUTES}
    """
    on_lichess = to_lichess(rating, people.scale_of(tags))
    puzzle_values = values | {"rating": on_lichess, "wanted": json.dumps(lichess_themes(theme))}
    shortlists = [
        (cards.EXAMPLE, list(store.rows(examples, values)), _EXAMPLES_TRIED),
        (cards.PUZZLE, list(store.rows(puzzles, puzzle_values)), _PUZZLES_TRIED),
    ]
    suitable, untried = {}, 0
    for source, rows, tried in shortlists:
        untried += len(rows[tried:])
        for name in (CardName(source, row["id"], player.id, theme=theme) for row in rows[:tried]):
            drill = cards.load_drill(store, name)
            board = chess.Board(drill.fen)
            shares, _ = people.move_shares(people.shipped_people(), board, rating, tags)
            miss = abs(sum(shares[move] for move in moves_of(drill.good)) - SOLVED_SHARE)
            if miss <= SOLVED_TOLERANCE:
                suitable[name] = miss
    best = min(suitable, key=suitable.__getitem__, default=None)
    return Supply(len(suitable) + untried if best else 0, best)


def _plan(available: dict[str, int]) -> dict[str, int]:
    """Share out the minutes. Time that one part cannot use goes to the due and new positions."""
    lines, games = min(available[LINES], _MOST_LINES), min(available[PLAY], 1)
    room = int(PRACTICE_MINUTES - MINUTES_EACH[LINES] * lines - MINUTES_EACH[PLAY] * games)
    new = min(available[NEW], room - min(available[DUE], math.ceil(_DUE_SHARE * room)))
    due = min(available[DUE], room - new)
    lines = int(min(available[LINES], lines + (room - new - due) / MINUTES_EACH[LINES]))
    return {DUE: due, NEW: new, LINES: lines, PLAY: games}


def _due(store: Store, player: Person, now: datetime) -> Supply:
    """Offer the player's own mistakes, after any example or puzzle that has come due again."""
    own = standing(store, mistakes_deck(player), now)
    query = f"""
        SELECT '{cards.EXAMPLE}', min(id), due FROM schedules JOIN mistakes USING (position)
        JOIN sides USING (game, side) WHERE person = :person AND deck = {MISTAKES} AND due <= :now
        GROUP BY position HAVING NOT max(name IN (SELECT value FROM json_each(:spellings)))
        UNION ALL SELECT '{cards.PUZZLE}', id, due FROM schedules JOIN puzzles USING (position)
        WHERE person = :person AND deck = {PUZZLES} AND due <= :now ORDER BY due
    """
    borrowed = list(store.rows(query, player.values | {"person": player.id, "now": time_text(now)}))
    names = [CardName(source, number, player.id) for source, number, _ in borrowed[:1]]
    names += [CardName(cards.OWN_MISTAKE, own.card, player.id)] if own.card else []
    return Supply(own.due + len(borrowed), next(iter(names), None))


def _new_on_the_weakest_theme(store: Store, player: Person) -> Supply:
    """Where the weakest theme has too few suitable positions, those of any theme follow."""
    try:
        games = load_summaries(store, player)
    except MissingError:  # A repertoire can be practised before any game is reviewed.
        return Supply(0, None)
    focus = focus_in(compare_themes(games.compared()))
    on_theme = new_positions(store, player, games, focus["name"]) if focus else Supply(0, None)
    if on_theme.available >= PRACTICE_MINUTES - _EXAMPLES_TRIED:
        return on_theme
    others = new_positions(store, player, games)
    return Supply(max(on_theme.available, others.available), on_theme.first or others.first)


def _repertoire_lines(store: Store, player: Person, now: datetime) -> Supply:
    """Offer a line of the repertoire that has the most lines due."""
    numbers = [number for (number,) in store.rows("SELECT id FROM repertoires")]
    standings = [standing(store, repertoire_deck(number, player.id), now) for number in numbers]
    fullest = max(standings, key=lambda deck: deck.due, default=None)
    first = (
        CardName(cards.REPERTOIRE, fullest.card, player.id) if fullest and fullest.card else None
    )
    return Supply(sum(deck.due for deck in standings), first)


def _spoiled_win(store: Store, player: Person) -> CardName | None:
    """Find the last error in a won position, in the latest game that was then drawn or lost."""
    query = f"""
        SELECT mistakes.id {OWN_MISTAKES} JOIN games ON games.id = game
        WHERE mark != '{INACCURACY.name}' AND {HAS_THEME}
        AND result IN ('1/2-1/2', CASE WHEN side THEN '0-1' ELSE '1-0' END)
        AND game NOT IN (
            SELECT game FROM answers JOIN mistakes USING (position)
            WHERE person = :person AND part = '{PLAY}'
        )
        ORDER BY played DESC, game DESC, ply DESC LIMIT 1
    """
    values = player.values | theme_values(CONVERTING) | {"person": player.id}
    numbers = [number for (number,) in store.rows(OWN + query, values)]
    return CardName(cards.OWN_MISTAKE, numbers[0], player.id) if numbers else None
