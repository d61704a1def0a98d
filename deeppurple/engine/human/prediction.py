"""`deeppurple.predict`: the moves that people play in some positions, and how their games end."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypedDict

import chess
import numpy as np

from deeppurple.engine.human.habits import past_of
from deeppurple.engine.human.model import BATCH, HumanModel, human_model
from deeppurple.engine.levels import ratings_on
from deeppurple.errors import RulesError
from deeppurple.games.chess.boards import board_from_fen, move_from_action, state_of
from deeppurple.games.chess.features.conditions import Ratings, checked_conditions
from deeppurple.games.chess.features.intake import states_for_planes
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.games.chess.state import whole_states
from deeppurple.inference.model import HUMAN, choose_model

BoardOrFen = chess.Board | str
_RATING_STEP = 200


class Prediction(TypedDict):
    fen: str
    moves: dict[str, float]  # The probability of every legal move, in UCI, likeliest first.
    wdl: list[float]  # The mover's chances to win, draw and lose.


def predict(
    positions: Iterable[BoardOrFen] | BoardOrFen,
    rating: Ratings,
    opponent_rating: Ratings | None = None,
    speed: str = "rapid",
    site: str = "lichess",
    search: bool = False,
    *,
    model: str | Path = HUMAN,
) -> list[Prediction]:
    """Predict each position's next move and result, between people of these ratings.

    `rating` is the mover's, on the scale of `site`, and the opponent has the same by default.
    Each is one number, or one for each position. `search` makes the moves more accurate, at
    about ten times the cost. `model` may name a player's likeness.

    >>> (start,) = predict([chess.STARTING_FEN], 1200)
    >>> next(iter(start["moves"]))
    'e2e4'
    """
    listed = [positions] if isinstance(positions, BoardOrFen) else list(positions)
    conditions = checked_conditions(len(listed), rating, opponent_rating, speed, site)
    check_positions(listed, "positions[{}]".format)
    return list(predictions(load_human_model(model), listed, conditions, search))


def load_human_model(model: str | Path | None) -> HumanModel:
    return human_model(choose_model(model, rated=True))


def check_positions(positions: Sequence[BoardOrFen], place_of: Callable[[int], str]) -> None:
    """Raise RulesError at the first position that cannot be played, and name its place."""
    for index, position in enumerate(positions):
        try:
            if isinstance(position, str):
                board_from_fen(position)
            elif isinstance(position, chess.Board):
                state_of(position)
            else:
                raise RulesError(f"expected a FEN or a chess.Board, not {type(position).__name__}")
        except RulesError as cause:
            raise RulesError(f"{place_of(index)}: {cause}") from None


def predictions(
    human: HumanModel, positions: Sequence[BoardOrFen], conditions: np.ndarray, search: bool
) -> Iterator[Prediction]:
    """Yield a prediction for each checked position, under its row of the (N, 5) `conditions`."""
    for start in range(0, len(positions), BATCH):
        rows = slice(start, start + BATCH)
        yield from _predict_batch(human, positions[rows], conditions[rows], search)


def _predict_batch(
    human: HumanModel, positions: Sequence[BoardOrFen], conditions: np.ndarray, search: bool
) -> Iterator[Prediction]:
    if search:  # Only the search uses repetitions and the mover's earlier turns.
        boards = list(map(_board_of, positions))
        states, past = np.array(list(map(state_of, boards))), past_of(boards, conditions)
    else:
        states, past = whole_states(states_for_planes(positions)), None
    moves, probabilities, _ = human.forecast(states, conditions, search, past)
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = (np.take_along_axis(array, order, 1).tolist() for array in (moves, probabilities))
    results = human.wdl(states, conditions).tolist()
    for position, actions, shares, wdl in zip(positions, *ranked, results, strict=True):
        pairs = zip(actions, shares, strict=True)
        legal = {_uci(action): share for action, share in pairs if action != NO_MOVE}
        if not legal:
            wdl = [0.0, 0.0, 1.0] if _board_of(position).is_check() else [0.0, 1.0, 0.0]
        fen = " ".join(position.split()) if isinstance(position, str) else position.fen()
        yield {"fen": fen, "moves": legal, "wdl": wdl}


def popularity(
    board: chess.Board, site: str = "lichess"
) -> tuple[list[int], dict[chess.Move, list[float]]]:
    """Return a grid of the site's ratings, and how often each legal move is played at each.

    The moves that are the most popular at some rating come first.
    """
    ratings = list(ratings_on(site)[::_RATING_STEP])
    conditions = checked_conditions(len(ratings), ratings, None, "rapid", site)
    found = human_model().probabilities_under(board, conditions)
    curves = {move: [shares[move] for shares in found] for move in found[0]}
    return ratings, dict(sorted(curves.items(), key=lambda item: -max(item[1])))


def _board_of(position: BoardOrFen) -> chess.Board:
    return board_from_fen(position) if isinstance(position, str) else position


@functools.cache
def _uci(action: int) -> str:
    return move_from_action(action).uci()
