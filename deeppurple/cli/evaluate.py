"""deeppurple evaluate"""

from typing import Any

import click

from deeppurple.cli.common import json_option, model_option, print_json

_ROWS = (
    ("policy", "top1", "top-1"),
    ("policy", "top5", "top-5"),
    ("policy", "loss", "loss"),
    ("policy", "top1_without_history", "top-1, no history"),
    ("policy", "top1_after_move_10", "top-1, after move 10"),
    ("policy", "unmasked_top1", "top-1, unmasked"),
    ("value", "accuracy", "accuracy"),
    ("value", "loss", "loss"),
    ("value", "calibration_error", "calibration error"),
)


@click.command("evaluate")
@click.argument("files", nargs=-1, required=True)
@model_option("accurate")
@json_option
def command(files: tuple[str, ...], model: str | None, as_json: bool) -> None:
    """Measure how well a model predicts the moves and results of PGN games.

    \b
    Example:
      deeppurple evaluate unseen.pgn --model runs
    """
    from tqdm import tqdm

    from deeppurple.measure.accuracy import evaluate

    with tqdm(desc="evaluate", unit=" positions", disable=None, leave=False) as bar:
        report = evaluate(files, model or "accurate", progress=bar.update)
    if as_json:
        print_json(report)
        return
    click.echo(f"{report['positions']:,} positions of {report['games']:,} games; 95% margins")
    for net, name, label in _ROWS:
        if report[net].get(name) is not None:
            click.echo(f"{net:7}{label:22}{_cell(report[net], name)}")


def _cell(figures: dict[str, Any], name: str) -> str:
    style = ".3f" if name in ("loss", "calibration_error") else ".1%"
    text = format(figures[name], style)
    if f"{name}_margin" in figures:
        text += f" +/- {figures[f'{name}_margin']:{style}}"
    if f"base_rate_{name}" in figures:
        text += f"  (base rate {figures[f'base_rate_{name}']:{style}})"
    return text
