"""deeppurple puzzles"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deeppurple.cli.common import json_option, print_json
from deeppurple.cli.match import per_move_options

if TYPE_CHECKING:
    from deeppurple.measure.puzzles.solve import SolvedCount, SuiteResult


@click.command("puzzles")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--model",
    metavar="PLAYER",
    default="fast",
    help="A model, or any player that `match` takes.  [default: fast]",
)
@per_move_options
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Take the first N of each file.")
@click.option("--missed", is_flag=True, help="List the puzzles that were not solved.")
@json_option
def command(
    files: tuple[Path, ...],
    model: str,
    limit: int | None,
    missed: bool,
    as_json: bool,
    **time_control: str | None,
) -> None:
    """Solve EPD suites or Lichess puzzle CSV, by default at one second a move.

    \b
    Examples:
      deeppurple puzzles wac.epd
      deeppurple puzzles lichess_db_puzzle.csv.zst --limit 1000 --nodes 20000
    """
    from tqdm import tqdm

    from deeppurple.limit import Limit
    from deeppurple.measure.match.config import EngineConfig, parse_time_control, time_control_text
    from deeppurple.measure.match.players import Watchdog
    from deeppurple.measure.puzzles.solve import count_solved, solve
    from deeppurple.measure.puzzles.suites import read_puzzles

    config = EngineConfig.parse(model, parse_time_control(**time_control) or Limit(seconds=1.0))
    if config.limit.clock:
        raise click.UsageError("puzzles take seconds, nodes or simulations, not a clock")
    suites = {str(path): read_puzzles(path, limit) for path in files}
    count = sum(map(len, suites.values()))
    bar = tqdm(total=count, unit="puzzle", leave=False, disable=None)
    with closing(Watchdog(config.start)) as player, bar:
        borrowed = player.borrowed_nets
        results = {name: solve(player, config.limit, suites[name], bar.update) for name in suites}
    total = count_solved(sum(result["solved"] for result in results.values()), count)
    effort = time_control_text(config.limit)
    if as_json:
        heading = {"player": config.name, "borrowed": borrowed, "pace": effort}
        by_file = [{"file": name, **result} for name, result in results.items()]
        print_json({**heading, **total, "files": by_file})
        return
    click.echo(f"{config.name}, {effort}" + (f" (borrows {borrowed})" if borrowed else ""))
    for name, result in results.items():
        _show(name, result, missed)
    if len(results) > 1:
        click.echo(f"Together: {_counted(total)}")


def _show(name: str, result: "SuiteResult", missed: bool) -> None:
    click.echo(f"{name}: {_counted(result)}")
    for band, counts in result["by_rating"].items():
        click.echo(f"  rated {band}: {_counted(counts)}")
    for miss in result["missed"] if missed else ():
        line = "  {id}: played {played}, wanted {wanted}".format(**miss)
        click.echo("".join(filter(str.isprintable, line)))


def _counted(counts: "SolvedCount") -> str:
    low, high = counts["interval"]
    return (
        "{solved} of {puzzles}, {share:.1%}".format(**counts) + f" (95%: {low:.1%} to {high:.1%})"
    )
