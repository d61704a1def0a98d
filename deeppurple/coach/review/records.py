"""A finished review, as plain data: what is stored, and what the pages and reports show."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

import chess
import chess.pgn

from deeppurple.coach.review.kinds import POSITIONAL


class Mark(NamedTuple):
    name: str
    symbol: str
    nag: int
    loss: float  # The least loss of winning chances, from 0 to 1, that earns the mark.


# These are Lichess's thresholds, and the winning chances are fitted to its scale.
BLUNDER, MISTAKE, INACCURACY = MARKS = (
    Mark("blunder", "??", chess.pgn.NAG_BLUNDER, 0.15),
    Mark("mistake", "?", chess.pgn.NAG_MISTAKE, 0.1),
    Mark("inaccuracy", "?!", chess.pgn.NAG_DUBIOUS_MOVE, 0.05),
)
MARK_NAMED = {mark.name: mark for mark in MARKS}
AVOIDABLE = 0.3  # A better move that this share of the player's peers find was within reach.
_ACCURACY_DECAY = 6

RatingScale = Literal["lichess", "chesscom", "otb"]
# For each kind of mistake: the chance that a peer makes one, and the expected loss that it brings.
Risks = dict[str, list[float]]


class Variation(TypedDict):
    moves: list[str]
    san: str


class Claim(TypedDict):
    """One statement about the board, which replaying its moves can check. Moves are in UCI."""

    type: str  # A key of claims.SENTENCES.
    before: list[str]  # The moves from the mistake's position to the key move.
    move: str  # The key move.
    then: list[str]  # The moves that prove the point. Those of a threat start with the pass "0000".
    pieces: list[str]  # Such as "nc6" for a black knight. They stand there just before `move`.
    # Material is counted from after this many of the moves. It is None if no gain is claimed.
    counted_from: int | None


class Mistake(TypedDict):
    game: int | None  # Its game's number in the store.
    ply: int  # From 0.
    fen: str  # The position before the move.
    last_move: str | None  # The opponent's move that led to it.
    side: str
    move: str
    san: str
    label: str  # Such as "12... Qxb2??".
    mark: str
    loss: float
    phase: str
    kind: str  # A key of kinds.KINDS.
    why: str  # Rendered from the claims.
    claims: list[Claim]
    hint: str  # It does not name the better move.
    better: Variation
    refutation: Variation  # From the position after the move.
    chances: float  # The mover's, after the better move.
    score: str  # Of the better move, from White's side.
    good: list[str]  # The better move, and the popular moves that are as good.
    rating: int
    scale: RatingScale
    found: float  # The share of people of that rating who play a good move.
    found_above: float  # The same share for people who are rated 400 higher.
    clock: float | None  # The mover's seconds left.
    repeats: list[int]  # The later plies at which the player made the same mistake again.


class GoodMove(TypedDict):
    ply: int
    fen: str
    side: str
    move: str
    san: str
    label: str  # Such as "23. Rxf7!".
    why: str
    rating: int
    scale: RatingScale
    found: float  # The share of people of that rating who play it.


class Preview(TypedDict):
    """One entry for each position, from White's side."""

    chances: list[float]
    scores: list[str]


class Review(Preview):
    losses: list[float]  # This and the next three have one entry for each move.
    phases: list[str]
    clocks: list[float | None]
    risks: list[Risks]  # The list is empty in a review that an earlier release made.
    mistakes: list[Mistake]  # Each counts once. The most avoidable comes first.
    repeats: list[Mistake]  # These are shown with the game, but never counted or drilled.
    good_moves: list[GoodMove]
    ratings: dict[str, int]  # Of each side's peers.
    scale: RatingScale
    # For each side that has no rating, by phase: the log likelihood of its moves at each rating of
    # people.RATING_GRID.
    likelihoods: dict[str, dict[str, list[float]]]


def priority(mistake: Mistake) -> float:
    """Rank avoidable mistakes first, and then by the chances that a peer would have kept."""
    return (mistake["found"] >= AVOIDABLE) + mistake["found"] * mistake["loss"]


def is_drill(mistake: Mistake) -> bool:
    """Return whether to practise it. A small loss with no concrete cause teaches nothing."""
    return mistake["mark"] != INACCURACY.name or mistake["kind"] != POSITIONAL


def accuracy(loss: float, moves: int) -> float | None:
    """Return 100 for no loss at all, and 89, 79 and 62 for giving away 2%, 4% and 8% a move."""
    return round(100 * math.exp(-_ACCURACY_DECAY * loss / moves), 1) if moves else None


def accuracies(review: Review, first: chess.Color) -> dict[str, float | None]:
    losses = {side: review["losses"][side != first :: 2] for side in chess.COLORS}
    return {chess.COLOR_NAMES[side]: accuracy(sum(own), len(own)) for side, own in losses.items()}


def marks_by_ply(review: Review) -> list[str | None]:
    """Return every move's mark, including those of repeats."""
    marked = {mistake["ply"]: mistake["mark"] for mistake in review["mistakes"] + review["repeats"]}
    return [marked.get(ply) for ply in range(len(review["losses"]))]


def errors_by_ply(review: Review) -> list[Mistake | None]:
    """Return the mistakes and blunders that count, which are what the review's risks predict."""
    errors = {error["ply"]: error for error in review["mistakes"] if is_error(error)}
    return [errors.get(ply) for ply in range(len(review["losses"]))]


def is_error(mistake: Mistake) -> bool:
    return mistake["mark"] != INACCURACY.name


def numbered(board: chess.Board, *moves: chess.Move) -> str:
    """Write moves as "12... Qxb2 13. Rb1". Versions of python-chess space that differently."""
    board, words = board.copy(stack=False), list[str]()
    for move in moves:
        if board.turn or not words:
            words.append(f"{board.fullmove_number}{'.' if board.turn else '...'}")
        words.append(board.san_and_push(move))
    return " ".join(words)


def variation(board: chess.Board, moves: Sequence[chess.Move]) -> Variation:
    return {"moves": names_of(moves), "san": board.variation_san(moves)}


def moves_of(names: Iterable[str]) -> list[chess.Move]:
    return [chess.Move.from_uci(name) for name in names]


def names_of(moves: Iterable[chess.Move]) -> list[str]:
    return [move.uci() for move in moves]
