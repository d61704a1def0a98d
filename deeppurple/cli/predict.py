"""deeppurple predict"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

import click

from deeppurple.cli.common import json_option, model_option
from deeppurple.cli.play import site_option
from deeppurple.errors import DataError

if TYPE_CHECKING:
    from deeppurple.engine.human.prediction import Prediction

_MOST_MEGABYTES = 256  # About four million FENs.


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--rating", type=int, required=True, help="The rating of the player to move.")
@click.option("--opponent-rating", type=int, help="The other player's.  [default: the same]")
@click.option(
    "--speed",
    type=click.Choice(["bullet", "blitz", "rapid", "classical"], case_sensitive=False),
    default="rapid",
    show_default=True,
    help="The kind of game.",
)
@site_option
@click.option("--search", is_flag=True, help="Search too: more accurate, and ten times slower.")
@model_option("human")
@json_option
def command(
    file: BinaryIO,
    rating: int,
    opponent_rating: int | None,
    speed: str,
    site: str,
    search: bool,
    model: str | None,
    as_json: bool,
) -> None:
    """Predict people's moves and results in the positions of FILE.

    FILE has one FEN a line, and - is the standard input. The output is CSV, with a row for each
    legal move. The chances to win, draw and lose are the position's, for the player to move.

    \b
    Example:
      deeppurple predict positions.txt --rating 1500 > moves.csv
      deeppurple predict positions.txt --rating 800 --site chesscom --search --json
    """
    from tqdm import tqdm

    from deeppurple.engine.human.prediction import check_positions, load_human_model, predictions
    from deeppurple.games.chess.features.conditions import checked_conditions

    numbers, fens = zip(*_numbered_fens(file), strict=True)
    conditions = checked_conditions(len(fens), rating, opponent_rating, speed, site)
    check_positions(fens, lambda index: f"{file.name}, line {numbers[index]}")
    found = predictions(load_human_model(model), fens, conditions, search)
    with tqdm(found, "predict", len(fens), False, unit=" FENs", disable=None, delay=2) as bar:
        (_print_json if as_json else _print_csv)(bar)


def _numbered_fens(file: BinaryIO) -> list[tuple[int, str]]:
    """Return each FEN with its line's number. A spreadsheet's quotes and heading are dropped."""
    from deeppurple.text import decode

    content = file.read((_MOST_MEGABYTES << 20) + 1)
    if len(content) > _MOST_MEGABYTES << 20:
        raise DataError(f"{file.name}: larger than {_MOST_MEGABYTES} MB; split it")
    lines = enumerate((line.strip().strip('"') for line in decode(content).splitlines()), 1)
    fens = [
        (number, line) for number, line in lines if line[:1] not in "#" and line.lower() != "fen"
    ]
    if not fens:
        raise DataError(f"{file.name}: no FEN in it")
    return fens


def _print_csv(predictions: Iterable["Prediction"]) -> None:
    """A position with no legal move gets one row, with no move in it. No field needs quotes."""
    click.echo("fen,move,probability,win,draw,loss")
    for prediction in predictions:
        wdl = ",".join(f"{chance:.4f}" for chance in prediction["wdl"])
        moves = [f"{move},{share:.6g}" for move, share in prediction["moves"].items()] or [","]
        click.echo("\n".join(f"{prediction['fen']},{move},{wdl}" for move in moves))


def _print_json(predictions: Iterable["Prediction"]) -> None:
    """Print one list, a position a line, so that a long one is never held in memory."""
    import json

    for index, prediction in enumerate(predictions):
        click.echo(("[" if index == 0 else ",\n") + json.dumps(prediction), nl=False)
    click.echo("]")
