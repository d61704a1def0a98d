"""deeppurple improve"""

from pathlib import Path
from typing import Any

import click

from deeppurple.cli.common import FOLDER, POSITIVE, model_option
from deeppurple.cli.fit import ProgressBars, summary
from deeppurple.places import RUNS


@click.command("improve")
@model_option("your nets in runs/, else fast")
@click.option("--data", metavar="DIR", help="Human games' shards.  [default: runs/shards]")
@click.option("--out", type=FOLDER, default=RUNS / "improved", show_default=True)
@click.option("--minutes", type=POSITIVE, help="Time to label and train for.  [default: 10]")
@click.option(
    "--nodes", type=click.IntRange(1), help="About how many a search visits.  [default: 250]"
)
@click.option(
    "--teach",
    metavar="NETS",
    help="Any of tactician, value and playing.  [default: tactician,value]",
)
@click.option("--rate", type=POSITIVE, help="The peak learning rate.  [default: each net's own]")
@click.option("--resume", is_flag=True, help="Go on with the run in --out.")
@click.option("--overwrite", is_flag=True, help="Replace what is in --out.")
@click.option("--threads", type=click.IntRange(1), help="[default: one for each core]")
@click.option("--ray", metavar="ADDRESS", help="Label on this Ray cluster.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="[default: 0]")
def command(
    out: Path, resume: bool, overwrite: bool, threads: int | None, ray: str | None, **flags: Any
) -> None:
    """Improve a model on positions that its own alpha-beta search labels.

    \b
    Example:
      deeppurple improve --minutes 30
      deeppurple match runs/improved runs
    """
    from deeppurple.training.improve.rounds import Improvement

    with ProgressBars() as bars:
        cards = Improvement(out, threads, ray, bars.show).run(flags, resume, overwrite)
    for kind, card in cards.items():
        click.echo(summary(card, out / kind))
