"""deeppurple evaluate"""

from typing import Any

import click

from deeppurple.cli.common import json_option, model_option, print_json

_ROWS = (
    ("policy", "top1", "top-1"),
    ("policy", "top5", "top-5"),
    ("policy", "loss", "loss"),
    ("policy", "top1_policy_alone", "top-1, the net alone"),
    ("policy", "top1_without_history", "top-1, no history"),
    ("policy", "top1_after_ply_10", "top-1, after ply 10"),
    ("policy", "top1_after_move_10", "top-1, after move 10"),
    ("policy", "unmasked_top1", "top-1, unmasked"),
    ("value", "accuracy", "accuracy"),
    ("value", "loss", "loss"),
    ("value", "calibration_error", "calibration error"),
)


@click.command("evaluate")
@click.argument("files", nargs=-1, required=True)
@model_option("runs if you have trained a net, else accurate")
@click.option("--search", is_flag=True, help="Predict moves with the search too: 20 times slower.")
@click.option("--player", metavar="NAME", help="Score only this player's moves.")
@click.option(
    "--sample",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    metavar="SHARE",
    help="Score only this share of the moves, drawn at random.",
)
@json_option
def command(files: tuple[str, ...], model: str | None, as_json: bool, **flags: Any) -> None:
    """Measure how well a model predicts the moves and results of PGN games.

    \b
    Example:
      deeppurple evaluate unseen.pgn --model runs
      deeppurple evaluate lichess.pgn --model human --search --sample 0.1
    """
    from tqdm import tqdm

    from deeppurple.inference.model import ACCURATE, choose_model
    from deeppurple.measure.accuracy import BAND_WIDTH, evaluate

    nets = choose_model(model, after_fit=True, shipped=ACCURATE)
    with tqdm(desc="evaluate", unit=" positions", disable=None, leave=False) as bar:
        report = evaluate(files, nets, progress=bar.update, **flags)
    if as_json:
        print_json(report)
        return
    for kind, folder in report["nets"].items():
        lender = report["borrowed"].get(kind)
        click.echo(
            f"{kind.capitalize()}: {folder}" + (f" (borrowed from {lender})" if lender else "")
        )
    click.echo(f"{report['positions']:,} positions of {report['games']:,} games; 95% margins")
    for net, name, label in _ROWS:
        if report[net].get(name) is not None:
            click.echo(f"{net:7}{label:22}{_cell(report[net], name)}")
    if len(report["scales"]) > 1:
        click.echo(f"\nThese bands mix ratings of several scales: {', '.join(report['scales'])}")
    if report["bands"]:
        click.echo(f"\n{'mover rated':12}{'positions':>10}  {'top-1':17}after ply 10")
    for band, metrics in report["bands"].items():
        late = "" if metrics["top1_after_ply_10"] is None else _cell(metrics, "top1_after_ply_10")
        ratings = f"{band}-{int(band) + BAND_WIDTH - 1}"
        click.echo(f"{ratings:12}{metrics['positions']:10,}  {_cell(metrics, 'top1'):17}{late}")


def _cell(metrics: dict[str, Any], name: str) -> str:
    style = ".3f" if name in ("loss", "calibration_error") else ".1%"
    text = format(metrics[name], style)
    if margin := metrics.get(f"{name}_margin"):
        text += f" +/- {margin:{style}}"
    if f"base_rate_{name}" in metrics:
        text += f"  (base rate {metrics[f'base_rate_{name}']:{style}})"
    return text
