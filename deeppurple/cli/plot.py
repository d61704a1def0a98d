"""deeppurple plot"""

from pathlib import Path

import click

from deeppurple.cli.common import overwrite_option
from deeppurple.files import check_outputs
from deeppurple.places import RUNS


@click.command("plot")
@click.argument("runs", nargs=-1)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The picture, .png or .svg.  [default: runs/curves.png, which is drawn afresh]",
)
@overwrite_option
def command(runs: tuple[str, ...], out: Path | None, overwrite: bool) -> None:
    """Draw the learning curves of training runs.

    A run is a folder, or a shipped model's name, such as fast. With none, this draws what
    is in runs/, or else the shipped chess nets.

    \b
    Example:
      deeppurple plot runs/policy accurate --out curves.svg
    """
    from deeppurple.inference.card import METRICS
    from deeppurple.inference.model import SHIPPED
    from deeppurple.measure.plots import plot_runs, save_picture

    runs = runs or ((str(RUNS),) if any(RUNS.glob(f"*/{METRICS}")) else SHIPPED)
    check_outputs([out], map(Path, runs), overwrite)
    out = out or RUNS / "curves.png"
    save_picture(plot_runs(*runs), out)
    click.echo(f"Drew {', '.join(runs)} in {out}")
