"""deeppurple download"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deeppurple.cli.common import json_option, options, print_json

if TYPE_CHECKING:
    from deeppurple.coach.accounts.feed import Feed

account_options = options(
    click.option("--lichess", metavar="NAME", multiple=True, help="Fetch this user's games."),
    click.option("--chesscom", metavar="NAME", multiple=True, help="The same, from Chess.com."),
)


@click.command("download")
@account_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The PGN file to add the games to. It may end in .gz, .bz2, .xz or .zst.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file, instead of adding to it.")
@json_option
def command(
    lichess: tuple[str, ...], chesscom: tuple[str, ...], out: Path, overwrite: bool, as_json: bool
) -> None:
    """Download a user's games from Lichess or Chess.com, as PGN with clocks.

    A later run adds only the games that the file lacks, so it also finishes one that was
    interrupted. Variants are left out.

    \b
    Example:
      deeppurple download --lichess NAME --out mine.pgn
    """
    from deeppurple.coach.accounts.download import GameFile
    from deeppurple.coach.accounts.sync import feeds_for
    from deeppurple.files import check_outputs

    if not (feeds := feeds_for(lichess, chesscom)):
        raise click.UsageError("give --lichess NAME, --chesscom NAME or both")
    check_outputs([out], overwrite=True)  # GameFile refuses a file that it cannot add to.
    file = GameFile(out, feeds, overwrite)
    with fetching_bar() as progress:
        file.download(progress)
    if as_json:
        accounts = [
            {"site": feed.site, "name": feed.name, "added": added, "left_out": feed.left_out}
            for feed, added in file.added.items()
        ]
        totals = {"games": file.games, "added": sum(file.added.values())}
        print_json({"file": str(out), **totals, "accounts": accounts})
        return
    for feed, added in file.added.items():
        click.echo(fetched_text(feed, added))
    click.echo(f"{out} holds {file.games:,} games." if file.games else "Nothing was written.")


@contextmanager
def fetching_bar() -> Iterator[Callable[["Feed", int], None]]:
    """Yield a function that shows on stderr how many new games an account has given."""
    from tqdm import tqdm

    with tqdm(bar_format="{desc}", leave=False, disable=None) as bar:
        yield lambda feed, added: bar.set_description_str(f"{feed}: {added:,} new games so far")


def fetched_text(feed: "Feed", added: int) -> str:
    left_out = f" Left out {feed.left_out:,} of variants or without moves." if feed.left_out else ""
    return f"{feed}: {added:,} new game{'s' * (added != 1)}.{left_out}"
