"""deeppurple book"""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from deeppurple.cli.common import json_option, overwrite_option, print_json
from deeppurple.cli.preprocess import filter_options
from deeppurple.places import RUNS


@click.command("book")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default=RUNS / "book.bin",
    help="The book to write.  [default: runs/book.bin]",
)
@click.option(
    "--plies",
    type=click.IntRange(1, 1024),
    default=20,
    metavar="N",
    help="Take the first N plies of each game.  [default: 20]",
)
@click.option(
    "--min-games",
    type=click.IntRange(1),
    default=3,
    metavar="N",
    help="Keep the moves that were played N times.  [default: 3]",
)
@click.option(
    "--weights",
    type=click.Choice(["results", "games"]),
    default="results",
    help="Weigh a move by the points that it scored, or by its games.  [default: results]",
)
@filter_options
@overwrite_option
@json_option
def command(
    files: tuple[str, ...],
    out: Path,
    plies: int,
    min_games: int,
    weights: str,
    overwrite: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Write a Polyglot opening book from PGN.

    \b
    Examples:
      deeppurple book kingbase/*.pgn --min-elo 2500 --out masters.bin
      deeppurple book games.pgn --player Tal --min-games 1 --weights games
    """
    from deeppurple.corpus.book import selected_games, write_book
    from deeppurple.corpus.io.archives import find_archives
    from deeppurple.corpus.pgn.filters import Filters
    from deeppurple.files import check_outputs

    inputs = find_archives(files)
    check_outputs([out], inputs, overwrite)
    by_results = weights == "results"
    with closing(selected_games(inputs, Filters(**filters), out)) as games:
        counts = write_book(games, out, plies=plies, min_games=min_games, by_results=by_results)
    if as_json:
        print_json({"book": str(out), **counts})
    else:
        line = "{moves:,} moves in {positions:,} positions, from {games:,} games".format(**counts)
        click.echo(f"Wrote {out}: {line}")
