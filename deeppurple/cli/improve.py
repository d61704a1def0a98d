"""deeppurple improve"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from deeppurple.cli.common import FOLDER, POSITIVE, model_option, training_bar
from deeppurple.cli.fit import summary
from deeppurple.places import IMPROVE_PROGRESS, RUNS


@click.command("improve")
@model_option("your nets in runs/, else fast")
@click.option("--data", metavar="DIR", help="Human games' shards.  [default: runs/shards]")
@click.option("--out", type=FOLDER, default=RUNS / "improved", show_default=True)
@click.option("--minutes", type=POSITIVE, help="Time to label and train for.  [default: 10]")
@click.option("--nodes", type=click.IntRange(1), help="Of a search, roughly.  [default: 250]")
@click.option(
    "--teach", metavar="NETS", help="Of tactician, value and playing.  [default: tactician,value]"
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
    from deeppurple.inference.nets import users_model_or

    given = {name: one for name, one in flags.items() if one is not None}
    if not (resume and (out / IMPROVE_PROGRESS).exists()):
        given.setdefault("model", str(users_model_or("fast")))
    improve_with_bars(out, given, resume, overwrite, threads=threads, ray=ray)


def improve_with_bars(
    out: Path, flags: dict[str, Any], resume: bool = False, overwrite: bool = False, **where: Any
) -> None:
    from deeppurple.training.improve.rounds import Improvement

    for kind, card in Improvement(out, watch=_bar, **where).run(flags, resume, overwrite).items():
        click.echo(summary(card, out / kind))


@contextmanager
def _bar(title: str) -> Iterator[Callable[[Any], object]]:
    from tqdm import tqdm

    if title != "labels":
        with training_bar(title) as report:
            yield report
        return
    layout, pause = "labels {percentage:3.0f}%|{bar:16}|", 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=1.0, bar_format=layout, mininterval=pause, miniters=0) as bar:
        yield lambda share: bar.update(share - bar.n)
        bar.update(1 - bar.n)
