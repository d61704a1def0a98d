"""Quoridor: the positions of a game, and a player's thinking."""

import threading
from functools import partial

from msgspec import Struct
from starlette.routing import Route

from deeppurple.engine.agents import NEED_A_NET, choose
from deeppurple.engine.quoridor import LEVELS, level_agent
from deeppurple.errors import RulesError
from deeppurple.frontends.web.api.agents import agent_job, positions_since, thought_of
from deeppurple.frontends.web.catalog import Catalog, selfplay_net
from deeppurple.frontends.web.messages import Json, Moves, Refusal, Seconds, one_of
from deeppurple.frontends.web.routing import post
from deeppurple.frontends.web.searches import Job, Report, Searches
from deeppurple.games.quoridor.board import SEATS, Board
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.quoridor.squares import FULL_SIZE
from deeppurple.inference.selfplay import SelfPlayNet


class QuoridorRequest(Struct):
    size: int = FULL_SIZE
    moves: Moves = ()
    since: int = 0  # For `positions`. The other fields are for `search`.
    player: str = "mcts"
    seconds: Seconds = 1.0
    level: int | None = None  # It takes the place of `player` and `seconds`.
    model: str | None = None

    def board(self) -> Board:
        return Board(Quoridor.sized(self.size), self.moves)


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    return [
        post("/api/quoridor/positions", positions, QuoridorRequest),
        post("/api/quoridor/search", partial(search, catalog), QuoridorRequest, searches.response),
    ]


def options(catalog: Catalog) -> Json:
    models = catalog.quoridor_models().items()
    return {
        "models": [{"name": name, "size": size} for name, (_, size) in models],
        "levels": [{"number": level.number, "elo": level.elo} for level in LEVELS],
    }


def positions(request: QuoridorRequest) -> Json:
    return positions_since(request.board(), request.since, _pawns_and_walls)


def search(catalog: Catalog, request: QuoridorRequest) -> Job:
    board = request.board()
    if request.level is not None:
        return _level_job(request.level, _net(catalog, request), board)
    kind = one_of("player", request.player, [*NEED_A_NET, *board.game.baselines()])
    net = _net(catalog, request) if kind in NEED_A_NET else None
    return agent_job(kind, board, net, request.seconds)


def _level_job(number: int, net: SelfPlayNet, board: Board) -> Job:
    """A level's search is short, and of a fixed length, so it has nothing to report on the way."""
    if board.result:
        raise RulesError("the game is over")
    agent = level_agent(number, net)

    def job(report: Report, stop: threading.Event) -> Json:
        decision = choose(agent, board)
        return {**thought_of(decision, LEVELS[number - 1].simulations), "move": decision.move}

    return job


def _net(catalog: Catalog, request: QuoridorRequest) -> SelfPlayNet:
    models = catalog.quoridor_models()
    folders = {name: folder for name, (folder, size) in models.items() if size == request.size}
    if not folders:
        advice = f"`deeppurple quoridor train --size {request.size}` makes one"
        raise Refusal(f"there is no net for a board {request.size} wide; {advice}")
    return selfplay_net(Quoridor.name, folders[one_of("model", request.model, folders)])


def _pawns_and_walls(board: Board) -> Json:
    paths = [board.shortest_path(seat) for seat in SEATS]
    return {"pawns": board.pawns, "walls_left": board.walls_left, "paths": paths}
