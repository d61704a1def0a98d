"""deeppurple preprocess"""

import dataclasses
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple import places
from deeppurple.cli.common import FOLDER, options, overwrite_option

if TYPE_CHECKING:
    from deeppurple.corpus.preprocess import PreprocessProgress, PreprocessSummary

_SPEEDS = ("ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence")
_POSITIVE = click.IntRange(min=1)
filter_options = options(  # There is one for each field of `Filters`, with the same name.
    click.option("--max-games", type=_POSITIVE, metavar="N", help="Stop after keeping N games."),
    click.option("--min-elo", type=_POSITIVE, metavar="E", help="Both players at least E."),
    click.option("--max-elo", type=_POSITIVE, metavar="E", help="Both players at most E."),
    click.option("--player", metavar="NAME", help="Learn only this player's moves."),
    click.option(
        "--exclude-player",
        "exclude_players",
        metavar="NAME",
        multiple=True,
        help="Leave out this player's games. Repeatable.",
    ),
    click.option(
        "--time-control",
        "time_controls",
        type=click.Choice(_SPEEDS, case_sensitive=False),
        multiple=True,
        help="Keep games of this speed. Repeatable.",
    ),
    click.option("--since", metavar="DATE", help="From 2015, 2015-06 or 2015-06-30 on."),
    click.option("--until", metavar="DATE", help="Up to and including this year, month or day."),
    click.option("--no-bots", is_flag=True, help="Leave out games of bots and computers."),
    click.option("--no-duplicates", is_flag=True, help="Keep the first of games with equal moves."),
)


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--out",
    type=FOLDER,
    default=places.SHARDS,
    show_default=True,
    help="The folder for the shards.",
)
@click.option(
    "--valid-share",
    type=click.FloatRange(0, 1),
    default=0.02,
    show_default=True,
    metavar="F",
    help="The share of games set aside for validation.",
)
@filter_options
@click.option("--append", is_flag=True, help="Add the games that the folder lacks to its shards.")
@overwrite_option
@click.option("--zstd", is_flag=True, help="Compress the shards.")
@click.option("--workers", type=_POSITIVE, metavar="N", help="Cores to use.  [default: all]")
@click.option("--ray", metavar="ADDRESS", help="Do the work on this Ray cluster.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def command(files: tuple[str, ...], out: Path, as_json: bool, **flags: Any) -> None:
    """Turn PGN archives into shards of FEN:move:result lines.

    FILES are PGN, Lichess's NDJSON or Chess.com's JSON, plain or packed (.gz, .bz2, .xz, .zst or
    .zip). A folder stands for the files in it, and - for standard input.
    Bad games are skipped and listed. After an interruption, the same command resumes.
    If the folder already holds other shards, add --append or --overwrite.

    \b
    Example:
      deeppurple preprocess kingbase/*.pgn
      deeppurple preprocess lichess.pgn.zst --min-elo 2200 --time-control rapid --zstd
      deeppurple preprocess this-month.pgn --append
    """
    from deeppurple.corpus.preprocess import Filters, preprocess

    filters = Filters(**{f.name: flags.pop(f.name) for f in dataclasses.fields(Filters)})
    with progress_bar() as progress:
        summary = preprocess(files, out, filters=filters, progress=progress, **flags)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(summary), default=str))
    else:
        click.echo(describe(summary))


@contextmanager
def progress_bar() -> Iterator[Callable[["PreprocessProgress"], None]]:
    """Yield a `progress` function for `preprocess` that draws a bar if stderr is a terminal."""
    from tqdm import tqdm

    with tqdm(desc="preprocess", unit="B", unit_scale=True, disable=None, leave=False) as bar:

        def show(progress: "PreprocessProgress") -> None:
            bar.total = progress.total_bytes
            bar.set_postfix_str(f"{progress.games:,} games", refresh=False)
            bar.update(progress.bytes_read - bar.n)

        yield show


def describe(summary: "PreprocessSummary") -> str:
    from deeppurple.corpus.pgn.players import listed
    from deeppurple.corpus.pgn.reader import by_cause
    from deeppurple.corpus.shards.manifest import SKIP_LIST

    lines = [
        f"Wrote {summary.games:,} games ({summary.positions:,} positions) to {summary.folder}, "
        f"{summary.valid_games:,} of them for validation."
    ]
    if summary.earlier_games:
        lines.append(
            f"With those that were there, it holds {summary.earlier_games + summary.games:,}."
        )
    if summary.spellings:
        lines.append(f"Took the player as {listed(summary.spellings, most=None)}.")
    if summary.excluded:
        lines.append(f"Excluded {listed(summary.excluded, most=None)}.")
    if summary.filtered:
        causes = by_cause(summary.filtered_by)
        lines.append(f"Left out by the filters: {summary.filtered:,} ({causes}).")
    if summary.duplicates:
        lines.append(f"Left out as duplicates: {summary.duplicates:,}.")
    if summary.skipped:
        lines.append(f"Skipped as bad: {summary.skipped:,}; see {summary.folder / SKIP_LIST}.")
    return "\n".join(lines)
