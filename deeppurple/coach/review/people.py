"""What people of a rating would have played, by the `human` model."""

from collections.abc import Mapping, Sequence

import chess
import chess.pgn
import numpy as np

from deeppurple.coach.review.kinds import PHASES, phase_of
from deeppurple.coach.review.records import Mistake, RatingScale, Review, moves_of, priority
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.engine.human.model import HumanModel, human_model
from deeppurple.engine.levels import RATINGS
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.facts import CHESSCOM, CORRESPONDENCE, ONLINE
from deeppurple.games.chess.features.conditions import Conditions, between
from deeppurple.games.chess.ratings import from_lichess, to_lichess

USUAL_RATING = 1500  # On Lichess.
RATING_STEP = 400  # How much stronger "above" is.
RATING_GRID = (600, 1000, 1400, 1800, 2200, 2600)
_LEAST_LIKELIHOOD = 1e-4  # So that one slip of the mouse does not outweigh a game.

Shares = dict[chess.Move, float]
Tags = Mapping[str, str]


def shipped_people() -> HumanModel:
    return human_model()


def scale_of(tags: Tags) -> RatingScale:
    """Return the scale of a game's ratings. Other servers count as Lichess."""
    if facts_of(tags).venue not in (ONLINE, CHESSCOM):
        return "otb"
    place = " ".join(tags.get(name, "") for name in ("Site", "Link", "Event")).lower()
    return "chesscom" if "chess.com" in place or "live chess" in place else "lichess"


def rating_in(tags: Tags, side: chess.Color) -> int:
    """Return the side's rating, or else the opponent's or a usual one, on the game's own scale."""
    facts = facts_of(tags)
    own, other = (facts.white_rating, facts.black_rating)[:: 1 if side else -1]
    if scale_of(tags) == "chesscom":
        return own or other or from_lichess(USUAL_RATING, "chesscom")
    return known_rating(own or other or USUAL_RATING)


def known_rating(rating: int) -> int:
    return min(max(rating, RATINGS[0]), RATINGS[-1])


def conditions_at(ratings: Sequence[int], tags: Tags) -> list[Conditions]:
    """Describe online games between equals at these Lichess ratings, at this game's speed.

    Lichess's scale drifts, so a game from there also gives its year.
    """
    facts = facts_of(tags)
    given = {"speed": facts.speed, "year": facts.year if scale_of(tags) == "lichess" else 0}
    known = {name: value for name, value in given.items() if value}
    return [between(rating)._replace(**known) for rating in ratings]


def peer_conditions(rating: int, tags: Tags) -> Conditions:
    """Describe this game, played by people of a rating that is on its own scale."""
    return conditions_at([to_lichess(rating, scale_of(tags))], tags)[0]


def move_shares(people: HumanModel, board: chess.Board, rating: int, tags: Tags) -> list[Shares]:
    """Return how often each move is played at `rating`, and a step above it."""
    conditions = [peer_conditions(rating + step, tags) for step in (0, RATING_STEP)]
    return people.probabilities_under(board, np.array(conditions))


def peer_shares(
    people: HumanModel, boards: Sequence[chess.Board], conditions: Sequence[Conditions]
) -> list[Shares]:
    """Return what people in general play in each position, whatever this player's habits."""
    states = np.array([state_of(board) for board in boards])
    return people.probabilities(states, conditions) if boards else []


def with_shares(mistake: Mistake, rating: int, shares: list[Shares]) -> Mistake:
    good = moves_of(mistake["good"])
    found, above = (round(sum(share[move] for move in good), 3) for share in shares)
    return {**mistake, "rating": rating, "found": found, "found_above": above}


def at_rating(review: Review, game: chess.pgn.Game, rating: int) -> Review:
    """Return the review with each mistake compared with people of this Lichess rating."""
    nodes, rating = [game, *game.mainline()], known_rating(rating)
    tags: Tags = game.headers
    if scale_of(tags) == "chesscom":
        tags = {"TimeControl": tags.get("TimeControl", "?")}

    def compared(mistake: Mistake) -> Mistake:
        shares = move_shares(shipped_people(), nodes[mistake["ply"]].board(), rating, tags)
        return {**with_shares(mistake, rating, shares), "scale": "lichess"}

    mistakes = sorted(map(compared, review["mistakes"]), key=priority, reverse=True)
    return {**review, "mistakes": mistakes, "repeats": list(map(compared, review["repeats"]))}


def has_running_clock(tags: Tags) -> bool:
    """Return whether %clk is the time left. In Chess.com's daily games it is something else."""
    return facts_of(tags).speed != CORRESPONDENCE


def clocks_of(game: chess.pgn.Game) -> list[float | None]:
    """Return the mover's seconds left after each move, where they are known."""
    is_running = has_running_clock(game.headers)
    return [node.clock() if is_running else None for node in game.mainline()]


def log_likelihoods(
    people: HumanModel, boards: Sequence[chess.Board], moves: Sequence[chess.Move], tags: Tags
) -> dict[str, dict[str, list[float]]]:
    """Sum the log likelihoods of each unrated side's moves, by phase and by rating of the grid."""
    facts, grid = facts_of(tags), conditions_at(RATING_GRID, tags)
    sums: dict[str, dict[str, list[float]]] = {}
    for side, rating in zip(chess.COLORS, (facts.white_rating, facts.black_rating), strict=True):
        own = [ply for ply, board in enumerate(boards) if board.turn == side]
        if rating or not own:
            continue
        found = people.likelihoods([boards[ply] for ply in own], [moves[ply] for ply in own], grid)
        logs = np.log(found.astype(float) + _LEAST_LIKELIHOOD)
        phases = np.array([phase_of(boards[ply]) for ply in own])
        sums[chess.COLOR_NAMES[side]] = {
            phase: logs[phases == phase].sum(axis=0).round(3).tolist() for phase in PHASES
        }
    return sums
