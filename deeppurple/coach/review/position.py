"""What `analyse` prints for one position: a table from White's side, or JSON from the mover's."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import chess

from deeppurple.coach.review.people import Shares
from deeppurple.coach.review.records import variation
from deeppurple.coach.review.search import Analyst, ScoredLine
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.limit import Limit
from deeppurple.mcts.results import Wdl

COLUMNS = "{:<15}{:>7}{:>11}{:>9}  {}"
_LIKELIEST_MOVES = 6


class AnalysedPosition(NamedTuple):
    board: chess.Board
    wdl: Wdl
    lines: list[ScoredLine]  # The best comes first. There are none once the game is over.
    masters: Shares  # How likely a master is to play each move.
    nodes: int = 0
    ending: str | None = None

    def table(self) -> str:
        board = self.board
        if self.ending:
            return f"The game is over: {self.ending}."
        mover = chess.COLOR_NAMES[board.turn].capitalize()
        rows = [
            f"{mover} to move; {self.nodes:,} nodes; scores are from White's side",
            COLUMNS.format("Move", "Score", "W/D/L", "Masters", "Line"),
        ]
        for line in self.lines:
            score, wdl = line.white_score(board.turn), percentages(line.wdl, board.turn)
            share, moves = f"{self.masters[line.move]:.0%}", board.variation_san(line.moves)
            rows.append(COLUMNS.format(board.san(line.move), score, wdl, share, moves))
        likeliest = islice(self.masters.items(), _LIKELIEST_MOVES)
        shares = ", ".join(f"{board.san(move)} {share:.0%}" for move, share in likeliest)
        return "\n".join([*rows, f"Masters would play {shares}"])

    def json(self) -> dict[str, Any]:
        return {
            "fen": self.board.fen(),
            "ending": self.ending,
            "wdl": rounded(self.wdl),
            "nodes": self.nodes,
            "lines": [line_json(self.board, line) for line in self.lines],
            "masters": {move.uci(): round(share, 4) for move, share in self.masters.items()},
        }


def analyse_position(
    analyst: Analyst, board: chess.Board, limit: Limit, count: int, masters: Shares
) -> AnalysedPosition:
    if outcome := outcome_of(board):
        wdl = (0.0, 1.0, 0.0) if outcome.winner is None else (0.0, 0.0, 1.0)
        ending = outcome.termination.name.lower().replace("_", " ")
        return AnalysedPosition(board, wdl, [], {}, ending=ending)
    found = analyst.player.analyse(board, limit, lines=count)
    # MCTS also lists the moves that it never tried, whose scores mean nothing.
    searched = [line for line in found.lines if line.visits or not found.simulations]
    lines = [analyst.scored(board, line) for line in searched or found.lines[:1]]
    return AnalysedPosition(board, found.wdl, lines, masters, found.nodes)


def line_json(board: chess.Board, line: ScoredLine) -> dict[str, Any]:
    return {
        **variation(board, line.moves),
        "wdl": rounded(line.wdl),
        "centipawns": line.centipawns,
        "mate": line.mate,
        "nodes": line.visits,
    }


def percentages(wdl: Wdl, mover: chess.Color = chess.WHITE) -> str:
    """Write the mover's odds from White's side, as 35/50/15. They add up to 100."""
    wins, draws, _ = wdl if mover else wdl[::-1]
    win, not_lost = round(100 * wins), round(100 * (wins + draws))
    return f"{win}/{not_lost - win}/{100 - not_lost}"


def rounded(shares: Iterable[float]) -> list[float]:
    return [round(share, 4) for share in shares]
