"""deeppurple play"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import (
    POSITIVE,
    book_option,
    model_option,
    options,
    overwrite_option,
    syzygy_option,
)
from deeppurple.engine.levels import FULL, LEVELS, at_rating, level_named
from deeppurple.errors import DeepPurpleError
from deeppurple.games.chess.ratings import SITE_NAMES

if TYPE_CHECKING:
    from deeppurple.frontends.game_settings import GameSettings

_HUMANS = {"white": [True], "black": [False], "none": []}
_LEVELS = click.Choice([level.name for level in LEVELS], case_sensitive=False)
site_option = click.option(
    "--site",
    type=click.Choice(list(SITE_NAMES), case_sensitive=False),
    default="lichess",
    show_default=True,
    help="The site whose rating scale --rating is on.",
)
opponent_options = options(  # Those that `game_settings` takes.
    click.option("--level", type=_LEVELS, default=FULL.name, show_default=True),
    click.option(
        "--rating",
        type=int,
        help="Play as people of this rating do, instead of at a level. It is from 600 to 2400 on "
        "Lichess, and from 400 on Chess.com.",
    ),
    site_option,
    click.option("--human-time", is_flag=True, help="Below full strength, pause as people do."),
    click.option("--seconds", type=POSITIVE, help="The most for a move.  [default: 1]"),
    click.option("--simulations", type=click.IntRange(0, 10**9), help="The most for a move."),
    click.option("--seed", type=click.IntRange(0), help="Makes random choices repeatable."),
    book_option,
    syzygy_option,
)


def game_settings(
    model: str | None,
    level: str,
    rating: int | None,
    site: str,
    human_time: bool,
    seconds: float | None,
    simulations: int | None,
    seed: int | None,
    book: Path | None,
    syzygy: str | None,
    after_fit: bool = False,
) -> "GameSettings":
    from deeppurple.frontends.game_settings import GameSettings
    from deeppurple.inference.model import choose_model
    from deeppurple.limit import Limit

    if rating is not None and level != FULL.name:
        raise click.UsageError("give --level or --rating, not both")
    if rating is None and site != FULL.site:
        raise click.UsageError("--site needs --rating")
    try:
        strength = level_named(level) if rating is None else at_rating(rating, site)
    except DeepPurpleError as error:
        raise click.BadParameter(str(error), param_hint="'--rating'") from None
    if human_time and strength == FULL:
        raise click.UsageError("--human-time needs --rating, or a --level below full")
    if seconds is None and simulations is None and not human_time:
        seconds = 1.0
    nets = choose_model(model, rated=strength != FULL, after_fit=after_fit)
    limit = Limit(seconds, simulations)
    settings = GameSettings(nets, limit, strength, seed, human_time, book, syzygy)
    settings.engine()  # This refuses a damaged net, book or table before the game starts.
    return settings


@click.command()
@click.option(
    "--colour",
    "--color",
    type=click.Choice(list(_HUMANS), case_sensitive=False),
    help="Yours; with none, the engine plays itself.  [default: white]",
)
@click.option("--fen", metavar="FEN", help="Start from this position.")
@model_option("runs if you have trained a net, else fast")
@opponent_options
@click.option(
    "--pgn",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to save the game in.  [default: one in runs/games]",
)
@overwrite_option
def command(
    colour: str | None, fen: str | None, pgn: Path | None, overwrite: bool, **flags: Any
) -> None:
    """Play chess in the terminal, or watch the engine play itself.

    \b
    Example:
      deeppurple play --colour black --level club
      deeppurple play --rating 1500 --human-time
      deeppurple play --rating 600 --site chesscom
    """
    import os
    import time

    import chess

    from deeppurple.files import check_outputs
    from deeppurple.frontends.terminal.chess_game import TerminalGame
    from deeppurple.frontends.terminal.loop import say
    from deeppurple.games.chess.boards import board_from_fen
    from deeppurple.places import RUNS

    board = chess.Board() if fen is None else board_from_fen(fen)
    path = pgn or RUNS / "games" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.pgn"
    check_outputs([pgn], filter(None, [flags["book"]]), overwrite)
    settings = game_settings(**flags, after_fit=True)
    say(*settings.model.describe())
    TerminalGame(board, settings, _HUMANS[colour or "white"], path).play()
