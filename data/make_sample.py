"""Writes sample.pgn.zst: the shipped `fast` model playing itself, loosely.

python data/make_sample.py
"""

import dataclasses
from collections.abc import Iterator

import chess
import chess.pgn
import numpy as np
import zstandard

from deeppurple.engine.engine import CHESS_SEARCH
from deeppurple.engine.mcts.evaluator import ChessEvaluator
from deeppurple.files import write_bytes
from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.games.chess.game import Chess
from deeppurple.inference.model import open_model
from deeppurple.limit import Limit
from deeppurple.mcts.search import Search
from deeppurple.places import SAMPLE_ARCHIVE

GAMES, AT_ONCE = 1500, 100
SIMULATIONS = 6
TEMPERATURE = 0.6
RESIGN_AT = 0.8  # The chance of losing.
DRAW_AT_PLY = 160


def play(evaluator: ChessEvaluator, random: np.random.Generator) -> Iterator[chess.pgn.Game]:
    boards = {tree: chess.Board() for tree in range(AT_ONCE)}
    states = np.array([state_of(board) for board in boards.values()])
    search = Search(Chess(), evaluator, states, dataclasses.replace(CHESS_SEARCH, batch_size=1))
    while boards:
        search.run(Limit(), quotas=SIMULATIONS * np.isin(np.arange(AT_ONCE), list(boards)))
        for tree, board in list(boards.items()):
            if result := result_of(board, losing=search.wdl(tree)[2]):
                yield recorded(boards.pop(tree), result)
                continue
            children = search.children(tree)
            weights = (children["visits"] + children["prior"]) ** (1 / TEMPERATURE)
            action = random.choice(children["action"], p=weights / weights.sum())
            board.push(move_from_action(action))
            search.advance(action, tree)


def result_of(board: chess.Board, losing: float) -> str | None:
    if losing > RESIGN_AT:
        return "0-1" if board.turn else "1-0"
    return "1/2-1/2" if board.ply() >= DRAW_AT_PLY or board.is_game_over() else None


def recorded(board: chess.Board, result: str) -> chess.pgn.Game:
    game = chess.pgn.Game.from_board(board)
    game.headers.update(Event="Sample", White="DeepPurple", Black="DeepPurple", Result=result)
    return game


if __name__ == "__main__":
    nets = open_model("fast").without("playing")  # The sample is to look like people's games.
    evaluator, random = ChessEvaluator(nets, 0.0), np.random.default_rng(0)
    games = [game for _ in range(GAMES // AT_ONCE) for game in play(evaluator, random)]
    text = "".join(f"{game}\n\n" for game in games)
    write_bytes(SAMPLE_ARCHIVE, zstandard.compress(text.encode(), 19))
