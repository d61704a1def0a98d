"""Connect Four and plug-in games, on a plain board that is worked out from their rules alone.

By convention, a game's first plane holds the mover's stones and its second the other player's.
A game in which moves only add stones to those planes is shown as a grid, and a move is played by
pointing at the cell that it fills. Any other game is shown as the text that it draws.
"""

from functools import partial

import numpy as np
from msgspec import Struct
from starlette.routing import Route

from deeppurple.engine.agents import NEED_A_NET
from deeppurple.errors import DeepPurpleError
from deeppurple.frontends.web.api.agents import agent_job, positions_since
from deeppurple.frontends.web.catalog import Catalog, selfplay_net
from deeppurple.frontends.web.messages import Json, Moves, Seconds, one_of
from deeppurple.frontends.web.routing import get, post
from deeppurple.frontends.web.searches import Job, Searches
from deeppurple.games.interface import step
from deeppurple.games.record import GameRecord
from deeppurple.games.registry import find_game, known_games
from deeppurple.games.rules import Rules
from deeppurple.inference.card import CARD
from deeppurple.inference.selfplay import SelfPlayNet
from deeppurple.places import SHIPPED_MODELS

_PLIES_PROBED = 12
_TITLES = {"connect4": "Connect Four"}


class PlainRequest(Struct):
    game: str = "connect4"
    moves: Moves = ()
    since: int = 0  # For `positions`. The other fields are for `search`.
    player: str | None = None  # By default, the strongest.
    seconds: Seconds = 1.0


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    return [
        get("/api/games", partial(options, catalog)),
        post("/api/games/positions", partial(positions, catalog), PlainRequest),
        post("/api/games/search", partial(search, catalog), PlainRequest, searches.response),
    ]


def options(catalog: Catalog) -> Json:
    """List the games. One that cannot be loaded has an `error`, and does not hide the others."""
    games = []
    for name in sorted(
        known_games().keys() - {"quoridor"}, key=lambda name: (name not in _TITLES, name)
    ):
        entry: Json = {"name": name, "title": _TITLES.get(name, name)}
        try:
            game, net = _game_and_net(catalog, name)
            games.append(entry | {"players": _players(game, net), "hint": game.move_hint})
        except DeepPurpleError as error:
            games.append(entry | {"error": str(error)})
    return {"games": games}


def positions(catalog: Catalog, request: PlainRequest) -> Json:
    game, _ = _game_and_net(catalog, request.game)
    details = _grid if _only_adds_stones(game) else _picture
    return positions_since(GameRecord(game, request.moves), request.since, details)


def search(catalog: Catalog, request: PlainRequest) -> Job:
    game, net = _game_and_net(catalog, request.game)
    kind = one_of("player", request.player, _players(game, net))
    board = GameRecord(game, request.moves)
    return agent_job(kind, board, net if kind in NEED_A_NET else None, request.seconds)


def _players(game: Rules, net: SelfPlayNet | None) -> list[str]:
    """The strongest comes first."""
    return [*game.baselines(), *(NEED_A_NET if net else ())][::-1]


def _game_and_net(catalog: Catalog, name: str) -> tuple[Rules, SelfPlayNet | None]:
    """Take the user's net, or else the shipped one. The game has the options that it learnt."""
    game = find_game(name)
    for folder in (catalog.runs / name, SHIPPED_MODELS / name):
        if (folder / CARD).is_file():
            net = selfplay_net(name, folder)
            return net.game, net
    return game, None


def _stones(game: Rules, states: np.ndarray) -> np.ndarray:
    """Return (B, rows, columns): 1 for the mover's stones, 2 for the other's and 0 for none."""
    planes = game.encode(states)
    return np.where(planes[..., 0], 1, 2 * planes[..., 1:2].any(-1))


def _only_adds_stones(game: Rules) -> bool:
    """Play a short game, and see whether each move fills at most one cell and empties none."""
    board, filled = GameRecord(game), []
    actions, _ = game.random_line(np.random.default_rng(0), _PLIES_PROBED)
    for action in actions:
        before = _stones(game, board.state[None]) > 0
        board.push(game.moves[action])
        after = _stones(game, board.state[None])
        if (before & (after == 0)).any() or (~before & (after == 1)).any():
            return False
        filled.append(np.count_nonzero(after) - np.count_nonzero(before))
    return max(filled, default=0) == 1


def _grid(board: GameRecord) -> Json:
    """`cells` holds a seat or null for each cell, and `targets` the cell that each move fills."""
    stones, targets = _stones(board.game, board.state[None])[0], _targets(board)
    by_column = len(board.game.moves) == stones.shape[1]
    # Stones that are dropped into columns should pile up from the bottom of the screen.
    if by_column and all(row == 0 for row, _ in _targets(GameRecord(board.game)).values()):
        stones = stones[::-1]
        targets = {move: (len(stones) - 1 - row, column) for move, (row, column) in targets.items()}
    seats = [None, board.turn, 1 - board.turn]
    cells = [[seats[stone] for stone in row] for row in stones.tolist()]
    return {"cells": cells, "targets": targets, "by_column": by_column}


def _targets(board: GameRecord) -> dict[str, tuple[int, int]]:
    """Map each legal move that fills one cell to its row and column. A pass fills none."""
    game, state = board.game, board.state[None]
    if not (legal := board.legal_moves):
        return {}
    actions = np.array([game.action_named(move) for move in legal])
    after = _stones(game, step(game, state.repeat(len(legal), 0), actions).states)
    filled = map(np.argwhere, (after > 0) & (_stones(game, state) == 0))
    pairs = zip(legal, filled, strict=True)
    return {move: tuple(cells[0].tolist()) for move, cells in pairs if len(cells) == 1}


def _picture(board: GameRecord) -> Json:
    return {"picture": board.game.draw(board.state, {})}
