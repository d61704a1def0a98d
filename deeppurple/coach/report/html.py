"""Reports and worksheets as HTML files, with no script and nothing to fetch.

A diagram steps through its lines by CSS alone. Each move is a radio button, and each piece is shown
only while the button of a position in which it stands there is chosen.
"""

import functools
import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import chess
import chess.svg
import jinja2

from deeppurple.coach.report import pictures, text
from deeppurple.coach.report.pictures import DiagramStep
from deeppurple.coach.report.player import PlayerReport
from deeppurple.coach.report.themes import GROUP_TITLES
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import load_game

_SQUARE = chess.svg.SQUARE_SIZE


class Sprite(NamedTuple):
    """Something that is drawn on a square: a piece, a check or an end of the last move."""

    name: str
    x: int
    y: int


def report_html(store: Store, report: PlayerReport) -> str:
    return render("report.html", store, report=report)


def render(template: str, store: Store, **values: object) -> str:
    """Fill a template. It escapes every value but python-chess's own drawings of the pieces."""
    game_of = functools.cache(lambda number: load_game(store, number).summary())
    return _templates().get_template(template).render(game_of=game_of, **values)


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.globals.update(
        text=text,
        pictures=pictures,
        groups=GROUP_TITLES,
        drawings="".join(chess.svg.PIECES.values()),
        sprites=_sprites,
        arrow=_arrow,
    )
    return templates


def _sprites(steps: list[DiagramStep], side: str) -> list[tuple[Sprite, list[int]]]:
    """Return all that is ever drawn, the lowest first, each with the steps that show it."""
    marks, pieces = defaultdict(list), defaultdict(list)
    for number, step in enumerate(steps):
        move = step["move"] or ""
        for name, square in (("moved", move[:2]), ("moved", move[2:4]), ("check", step["check"])):
            if square:
                marks[Sprite(name, *_corner(chess.parse_square(square), side))].append(number)
        for place, piece in chess.BaseBoard(step["fen"].split()[0]).piece_map().items():
            name = f"{chess.COLOR_NAMES[piece.color]}-{chess.piece_name(piece.piece_type)}"
            pieces[Sprite(name, *_corner(place, side))].append(number)
    return [*sorted(marks.items(), reverse=True), *pieces.items()]


def _arrow(uci: str, side: str) -> tuple[float, float, int, int]:
    """Return where a move's arrow starts, its direction in degrees, and its length."""
    move = chess.Move.from_uci(uci)
    (x, y), (to_x, to_y) = _corner(move.from_square, side), _corner(move.to_square, side)
    degrees = math.degrees(math.atan2(to_y - y, to_x - x))
    return x + _SQUARE / 2, y + _SQUARE / 2, round(degrees), round(math.hypot(to_x - x, to_y - y))


def _corner(square: chess.Square, side: str) -> tuple[int, int]:
    """Return a square's top left corner, as seen from the seat of `side`."""
    row, column = divmod(square ^ (56 if side == "white" else 7), 8)
    return column * _SQUARE, row * _SQUARE
