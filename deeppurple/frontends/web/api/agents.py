"""What the self-play games share: their positions as JSON, and an agent's move as a job."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from deeppurple.engine.agents import PUCT, Decision, choose, make_agent, searched_decision
from deeppurple.errors import RulesError
from deeppurple.frontends.web.limits import TREE_MEGABYTES
from deeppurple.frontends.web.messages import Json, check_since
from deeppurple.frontends.web.searches import Job, Report
from deeppurple.games.record import GameRecord
from deeppurple.inference.selfplay import SelfPlayNet
from deeppurple.limit import Limit
from deeppurple.mcts.search import Search
from deeppurple.mcts.settings import SearchSettings

_BATCH_SIZE = 16
_REPORT_SECONDS = 0.25

AnyRecord = TypeVar("AnyRecord", bound=GameRecord)


def positions_since(board: AnyRecord, since: int, details: Callable[[AnyRecord], Json]) -> Json:
    """List the positions from ply `since` on, each with its game's own `details`.

    This takes the moves back off `board`.
    """
    check_since(since, board.moves)
    found = [_position(board) | details(board)]
    for _ in board.moves[since:]:
        board.pop()
        found.append(_position(board) | details(board))
    return {"positions": found[::-1]}


def agent_job(kind: str, board: GameRecord, net: SelfPlayNet | None, seconds: float) -> Job:
    """Choose a move by a baseline, by the net alone or by MCTS, which reports as it goes."""
    if board.result:
        raise RulesError("the game is over")

    def job(report: Report, stop: threading.Event) -> Json:
        decision = choose(make_agent("net" if net else kind, board.game, net), board)
        simulations = 0
        if net and kind == "mcts":
            report(thought_of(decision, simulations))
            decision, simulations = _search(net, board, seconds, report, stop)
        return {**thought_of(decision, simulations), "move": decision.move}

    return job


def thought_of(decision: Decision, simulations: int) -> Json:
    shares = decision.probabilities.items()
    lines = [{"move": move, "text": move, "share": round(share, 4)} for move, share in shares]
    return {"lines": lines, "wdl": decision.wdl, "simulations": simulations}


def _search(
    net: SelfPlayNet, board: GameRecord, seconds: float, report: Report, stop: threading.Event
) -> tuple[Decision, int]:
    settings = SearchSettings(
        PUCT, board.game.policy_temperature, batch_size=_BATCH_SIZE, megabytes=TREE_MEGABYTES
    )
    search, reported = Search(board.game, net, board.state, settings), time.monotonic()

    def so_far() -> tuple[Decision, int]:
        return searched_decision(board.game, search), int(search.depths.sum())

    def should_stop() -> bool:
        nonlocal reported
        if time.monotonic() - reported >= _REPORT_SECONDS:
            reported = time.monotonic()
            report(thought_of(*so_far()))
        return stop.is_set()

    search.run(Limit(seconds=seconds), should_stop, past_proof=True)
    return so_far()


def _position(board: GameRecord) -> Json:
    moves = board.moves
    return {
        "name": moves[-1] if moves else None,
        "number": len(moves) // 2 + 1,
        "turn": board.turn,
        "legal": board.legal_moves,
        "result": board.result and board.result._asdict(),
    }
