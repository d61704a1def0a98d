"""deeppurple improve"""

from pathlib import Path
from typing import Any

import click

from deeppurple.cli.common import FOLDER, POSITIVE, model_option, training_bar
from deeppurple.cli.fit import summary
from deeppurple.places import RUNS, SHARDS


@click.command("improve")
@model_option("your nets in runs/, else fast")
@click.option("--data", type=FOLDER, default=SHARDS, show_default=True, help="Human games' shards.")
@click.option("--out", type=FOLDER, default=RUNS / "improved", show_default=True)
@click.option("--minutes", type=POSITIVE, default=10.0, show_default=True)
@click.option("--workers", type=click.IntRange(1), help="Cores to use.  [default: all]")
@click.option("--resume", is_flag=True, help="Go on with the run in --out.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
def command(model: str | None, out: Path, **flags: Any) -> None:
    """Improve a value net on the engine's own play, labelled by its own search.

    \b
    Example:
      deeppurple improve --minutes 30
      deeppurple match runs/improved runs
    """
    from tqdm import tqdm

    from deeppurple.inference.nets import users_model_or
    from deeppurple.training.improve import ImproveOptions, improve

    options = ImproveOptions(model or users_model_or("fast"), out=out, **flags)
    layout = "playing {percentage:3.0f}%|{bar:16}| {remaining} left"
    with tqdm(total=1.0, bar_format=layout, disable=None) as bar, training_bar("value") as report:
        card = improve(options, lambda share: bar.update(share - bar.n), report)
    click.echo(summary(card, out))
