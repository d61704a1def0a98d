"""Stockfish as the coach's referee, on Lichess's scale of winning chances.

Its results are kept in a file of JSON lines, so that a second measurement costs little.
"""

import json
import math
from pathlib import Path

import chess
import chess.engine

SCREENING_NODES, FULL_NODES = 30_000, 300_000
_WORTH_A_FULL_SEARCH = 0.08  # A move that loses less in the screening is taken to be no blunder.
LICHESS_LOGITS_A_CENTIPAWN = 0.00368208


class Referee:
    def __init__(self, engine: chess.engine.SimpleEngine, cache: Path) -> None:
        self._engine, self._cache = engine, cache
        rows = map(json.loads, cache.read_text().splitlines() if cache.exists() else [])
        self._known = {(row["fen"], row["nodes"]): row for row in rows}

    def opinion(self, board: chess.Board, nodes: int = FULL_NODES) -> dict:
        """The mover's `chances`, the moves to a `mate` if there is one, and the best `line`."""
        key = board.fen(), nodes
        if key not in self._known:
            self._known[key] = {"fen": key[0], "nodes": nodes, **self._search(*key)}
            with self._cache.open("a") as file:
                print(json.dumps(self._known[key]), file=file)
        return self._known[key]

    def after(self, board: chess.Board, move: chess.Move, nodes: int = FULL_NODES) -> float:
        """The mover's winning chances after `move`."""
        board = board.copy()
        board.push(move)
        return 0.5 if board.is_repetition(3) else 1 - self.opinion(board, nodes)["chances"]

    def loss(self, board: chess.Board, move: chess.Move) -> float:
        """The chances that `move` gives away. Only a suspect move gets the full search."""
        for nodes in (SCREENING_NODES, FULL_NODES):
            loss = self.opinion(board, nodes)["chances"] - self.after(board, move, nodes)
            if loss < _WORTH_A_FULL_SEARCH:
                break
        return loss

    def gap(self, board: chess.Board, better: chess.Move, move: chess.Move) -> float:
        """How much worse `move` is than `better`. Only a close call gets the full search."""
        gap = self.after(board, better) - self.after(board, move, SCREENING_NODES)
        if gap < _WORTH_A_FULL_SEARCH:
            gap = self.after(board, better) - self.after(board, move)
        return gap

    def _search(self, fen: str, nodes: int) -> dict:
        board = chess.Board(fen)
        if board.is_game_over():
            return {"chances": 0.0 if board.is_checkmate() else 0.5, "mate": None, "line": []}
        found = self._engine.analyse(board, chess.engine.Limit(nodes=nodes))
        score = found["score"].relative
        centipawns = min(max(score.score(mate_score=10_000), -1000), 1000)  # As Lichess caps it.
        chances = 1 / (1 + math.exp(-LICHESS_LOGITS_A_CENTIPAWN * centipawns))
        line = [move.uci() for move in found["pv"][:10]]
        return {"chances": round(chances, 4), "mate": score.mate(), "line": line}
