"""Seeded PGN, and plain statements of what reading it should give."""

import functools
from typing import NamedTuple

import chess

from deeppurple.corpus.games import RESULT_TEXTS
from deeppurple.corpus.pgn.games import Skipped, each_game
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.corpus.shards.reader import list_shards, read_shard
from deeppurple.games.chess.boards import move_from_action
from tests.support import random_game

OPENING = "1. e4 e5 2. Nf3 Nc6"


def pgn(movetext=f"{OPENING} 1-0", **tags):
    tags = {"Event": "Test", **tags}
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{movetext}\n\n"


@functools.cache
def seeded(seed, plies=40):
    """A random game as its movetext, and as the lines of a shard."""
    game, result = random_game(seed, plies), RESULT_TEXTS[seed % 4]
    board, lines = chess.Board(), []
    for move in game.move_stack:
        lines.append(f"{board.fen()}:{move.uci()}:{result}\n")
        board.push(move)
    return f"{chess.Board().variation_san(game.move_stack)} {result}", "".join(lines)


def archive(seeds):
    return "".join(pgn(seeded(seed)[0], Round=seed) for seed in seeds)


def lines_of(seeds):
    return "".join(seeded(seed)[1] for seed in seeds)


def plain(batches):
    """(FEN, moves, result, colours to learn) for each game."""
    return [
        (
            fen_of(games.starts[game]),
            " ".join(move_from_action(move).uci() for move in games.moves[start:stop]),
            RESULT_TEXTS[games.results[game]],
            int(games.learn[game]),
        )
        for games in batches
        for game, (start, stop) in enumerate(zip(games.offsets, games.offsets[1:], strict=False))
    ]


def games_in(folder, split="train"):
    return [game for shard in list_shards(folder, split) for game in plain(read_shard(shard))]


def contents(folder):
    """Every file that a user sees, by name."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name[0] != "."}


def shrink(patch=setattr):
    """Make a few kilobytes of PGN fill several pieces and several shards."""
    from deeppurple.corpus.io import unpack
    from deeppurple.corpus.shards import writer

    patch(unpack, "BLOCK_BYTES", 2048)
    patch(writer, "SHARD_POSITIONS", 500)


class PgnGames(NamedTuple):
    games: list
    skipped: list


def read_pgn(source, name="PGN"):
    found = PgnGames([], [])
    for game in each_game(source, name):
        (found.skipped if isinstance(game, Skipped) else found.games).append(game)
    return found
