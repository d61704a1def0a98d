"""Chess: the positions of a game, the engine's thinking, and what the nets see."""

import threading
from functools import partial
from typing import Annotated

import chess
import numpy as np
from msgspec import Meta
from starlette.routing import Route

from deeppurple.coach.prepare.openings import named_openings
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.engine import Engine
from deeppurple.engine.player import SearchControl
from deeppurple.frontends.web.api.boards import ChessRequest
from deeppurple.frontends.web.catalog import Catalog, chess_model
from deeppurple.frontends.web.limits import TREE_MEGABYTES
from deeppurple.frontends.web.messages import Json, Seconds, check_since, one_of
from deeppurple.frontends.web.routing import post
from deeppurple.frontends.web.searches import Job, Report, Searches
from deeppurple.games.chess.features.board2array import Board2Array
from deeppurple.games.chess.features.planes import PLANE_SETS
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.limit import Limit

_LINES = 5
_PLIES_SHOWN = 10
_VARIETY = 0.02  # So that two games do not open alike.
_REASONS = {
    chess.Termination.CHECKMATE: "checkmate",
    chess.Termination.INSUFFICIENT_MATERIAL: "insufficient material",
    chess.Termination.FIFTY_MOVES: "the fifty-move rule",
    chess.Termination.SEVENTYFIVE_MOVES: "the fifty-move rule",
    chess.Termination.THREEFOLD_REPETITION: "repetition",
    chess.Termination.FIVEFOLD_REPETITION: "repetition",
}


class PositionsRequest(ChessRequest):
    since: int = 0


class PlanesRequest(ChessRequest):
    planes: str | None = None


class SearchRequest(ChessRequest, forbid_unknown_fields=True):
    """Unknown fields are refused, or a caller who asks for a level would get full strength."""

    model: str | None = None
    seconds: Seconds = 1.0
    lines: Annotated[int, Meta(ge=1, le=_LINES)] = _LINES
    playing: bool = False  # Whether the move is for a game, and so may come from the book.


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    return [
        post("/api/chess/positions", positions, PositionsRequest),
        post("/api/chess/planes", planes, PlanesRequest),
        post("/api/chess/search", partial(search, catalog), SearchRequest, searches.response),
    ]


def positions(request: PositionsRequest) -> Json:
    check_since(request.since, request.moves)
    boards = request.boards(request.since)
    return {"positions": [position_json(board, request.play_on) for board in boards]}


def planes(request: PlanesRequest) -> Json:
    kind, board = one_of("planes", request.planes, PLANE_SETS), request.final_board()
    marks = Board2Array(kind)(board)
    if kind == "rich" and board.turn == chess.BLACK:
        marks = marks[::-1]  # Back from the mover's side to the real ranks.
    squares = (np.flatnonzero(plane) for plane in marks.reshape(64, -1).T)
    return {
        "planes": [
            {**plane._asdict(), "squares": [chess.SQUARE_NAMES[square] for square in marked]}
            for plane, marked in zip(PLANE_SETS[kind], squares, strict=True)
        ]
    }


def search(catalog: Catalog, request: SearchRequest) -> Job:
    board, lines, models = request.board_to_play(), request.lines, catalog.chess_models()
    model = chess_model(models[one_of("model", request.model, models)])

    def job(report: Report, stop: threading.Event) -> Json:
        def show(found: Analysis) -> None:
            report(_thought(board, found))

        engine = Engine(model, megabytes=TREE_MEGABYTES)
        engine.parameters.variety = _VARIETY
        engine.book = catalog.book if request.playing else None
        engine.use_tables(catalog.tables)
        engine.warm_up()
        show(engine.analyse(board, Limit(nodes=0), lines=lines))
        control = SearchControl(stop=stop, report=show)
        found = engine.analyse(board, Limit(seconds=request.seconds), lines=lines, watch=control)
        return {**_thought(board, found), "move": str(found.move)}

    return job


def result_of(board: chess.Board) -> Json | None:
    """Say how the game has ended on the board, if it has. White is seat 0."""
    if not (outcome := outcome_of(board)):
        return None
    reason = "stalemate" if board.is_stalemate() else _REASONS[outcome.termination]
    return {"winner": None if outcome.winner is None else int(not outcome.winner), "reason": reason}


def position_json(board: chess.Board, plays_on: bool = False) -> Json:
    result, opening, name = result_of(board), named_openings().get(board.epd()), None
    if board.move_stack:
        name = board.san_and_push(board.pop())
    return {
        "fen": board.fen(),
        "name": name,
        "number": board.fullmove_number,
        "turn": int(not board.turn),
        "check": board.is_check(),
        "legal": [move.uci() for move in board.legal_moves] if plays_on or not result else [],
        "result": result,
        "opening": opening and {"eco": opening.eco, "name": opening.name},
    }


def _thought(board: chess.Board, found: Analysis) -> Json:
    """A line's share is its part of the visits of MCTS, and otherwise the policy's probability."""
    simulations = max(found.simulations, sum(line.visits for line in found.lines))
    is_alpha_beta = found.nodes != found.simulations
    lines = [
        {
            "move": line.move.uci(),
            "text": board.variation_san(line.moves[:_PLIES_SHOWN]),
            "share": line.visits / simulations if simulations else line.prior,
            "centipawns": line.centipawns if line.visits or is_alpha_beta else None,
            "mate": line.mate,
        }
        for line in found.lines
    ]
    depth = found.depth if is_alpha_beta else None
    return {"lines": lines, "wdl": found.wdl, "simulations": found.simulations, "depth": depth}
