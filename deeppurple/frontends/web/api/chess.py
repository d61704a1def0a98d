"""Chess: the positions of a game, the engine's thinking, and what the nets see."""

import threading
from collections.abc import Iterator
from functools import partial

import chess
import numpy as np
from starlette.routing import Route

from deeppurple.engine.analysis import Analysis
from deeppurple.engine.engine import Engine
from deeppurple.engine.levels import FULL, LEVELS
from deeppurple.engine.player import SearchControl
from deeppurple.errors import RulesError
from deeppurple.frontends.web.catalog import Catalog, chess_nets
from deeppurple.frontends.web.limits import TREE_MEGABYTES
from deeppurple.frontends.web.messages import Fields, Json
from deeppurple.frontends.web.routing import post
from deeppurple.frontends.web.searches import Job, Report, Searches
from deeppurple.games.chess.boards import board_from_fen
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


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    return [
        post("/api/chess/positions", positions),
        post("/api/chess/planes", planes),
        post("/api/chess/search", partial(search, catalog), respond=searches.response),
    ]


def positions(fields: Fields) -> Json:
    boards, plays_on = _replay(fields, fields.since()), fields.get("play_on", False)
    return {"positions": [position_json(board, plays_on) for board in boards]}


def planes(fields: Fields) -> Json:
    kind, board = fields.choice("planes", PLANE_SETS), final_board(fields)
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


def search(catalog: Catalog, fields: Fields) -> Job:
    board, limit = board_to_play(fields), Limit(seconds=fields.seconds())
    lines = round(fields.number("lines", _LINES, 1, _LINES))
    level = fields.choice("level", [level.name for level in LEVELS], FULL.name)
    models = catalog.chess_models()
    nets = chess_nets(models[fields.choice("model", models)])

    def job(report: Report, stop: threading.Event) -> Json:
        engine = Engine(nets, level=level, megabytes=TREE_MEGABYTES)
        engine.parameters.variety = _VARIETY
        engine.warm_up()
        report(_thought(board, engine.analyse(board, Limit(nodes=0), lines=lines)))
        control = SearchControl(stop=stop, report=lambda found: report(_thought(board, found)))
        found = engine.analyse(board, limit, lines=lines, watch=control)
        return {**_thought(board, found), "move": str(found.move)}

    return job


def final_board(fields: Fields) -> chess.Board:
    (board,) = _replay(fields, len(fields.moves()))
    return board


def board_to_play(fields: Fields) -> chess.Board:
    """With `play_on`, a draw that nobody claimed does not end the game."""
    board = final_board(fields)
    if not any(board.legal_moves) or (outcome_of(board) and not fields.get("play_on", False)):
        raise RulesError("the game is over")
    return board


def legal_move(board: chess.Board, text: str, place: str) -> chess.Move:
    try:
        move = board.parse_uci(text)
    except ValueError:
        move = chess.Move.null()
    if not move:
        raise RulesError(f"{place}: {text[:20]!r} is not a legal move")
    return move


def result_of(board: chess.Board) -> Json | None:
    """White is seat 0."""
    if not (outcome := outcome_of(board)):
        return None
    reason = "stalemate" if board.is_stalemate() else _REASONS[outcome.termination]
    return {"winner": None if outcome.winner is None else int(not outcome.winner), "reason": reason}


def _replay(fields: Fields, since: int) -> Iterator[chess.Board]:
    """Yields the same board, changed in place, after `since` plies and after each later one."""
    board = board_from_fen(fields.get("fen", chess.STARTING_FEN))
    for ply, text in enumerate(fields.moves()):
        if ply >= since:
            yield board
        board.push(legal_move(board, text, f"move {ply + 1}"))
    yield board


def position_json(board: chess.Board, plays_on: bool = False) -> Json:
    result, name = result_of(board), None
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
    }


def _thought(board: chess.Board, found: Analysis) -> Json:
    """A line's share is its part of the visits; before there are any, its prior."""
    simulations = max(found.simulations, sum(line.visits for line in found.lines))
    is_alpha_beta = found.nodes != found.simulations  # Which scores a line that has no visits too.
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
