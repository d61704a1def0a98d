"""deeppurple quoridor"""

import json
from collections.abc import Callable
from typing import Any

import click


def _board_options(function: Callable[..., Any]) -> Callable[..., Any]:
    size = click.option("--size", type=int, help="Squares across: 3, 5, 7 or 9.  [default: 9]")
    walls = click.option("--walls", type=int, help="Each player's.  [default: 1, 3, 6 or 10]")
    return size(walls(function))


@click.group()
def command() -> None:
    """Learn Quoridor from nothing by self-play, and play it.

    \b
    Example:
      deeppurple quoridor perft 3
    """


@command.command()
@click.argument("depth", type=click.IntRange(0, 20))
@_board_options
@click.option("--moves", default="", help='Start after these moves, as in "e2 e8 e3h".')
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def perft(depth: int, size: int | None, walls: int | None, moves: str, as_json: bool) -> None:
    """Count the lines of play that are DEPTH plies long.

    \b
    Example:
      deeppurple quoridor perft 4
    """
    from deeppurple.games.quoridor.board import Board
    from deeppurple.games.quoridor.game import Quoridor
    from deeppurple.games.quoridor.perft import perft

    board = Board(Quoridor.sized(9 if size is None else size, walls), moves)
    nodes = perft(board.state, depth)
    click.echo(json.dumps({"depth": depth, "nodes": nodes}) if as_json else nodes)
