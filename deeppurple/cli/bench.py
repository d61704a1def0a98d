"""deeppurple bench"""

import click

from deeppurple.cli.common import json_option, model_option, print_json


@click.command("bench")
@model_option("fast")
@click.option("--depth", type=click.IntRange(1, 64), default=14, show_default=True)
@json_option
def command(model: str | None, depth: int, as_json: bool) -> None:
    """Search fixed positions to a fixed depth; print nodes and nodes/s.

    The nodes are the same on every run and machine, so a change that keeps them keeps the search.

    \b
    Example:
      deeppurple bench
    """
    from deeppurple.engine.bench import bench
    from deeppurple.inference.model import open_model
    from deeppurple.inference.nnue import TACTICIAN, load_nnue

    nodes, seconds = bench(load_nnue(open_model(model or "fast").folder(TACTICIAN)), depth)
    speed = round(nodes / max(seconds, 1e-6))
    if as_json:
        print_json({"nodes": nodes, "nps": speed})
    else:
        click.echo(f"{nodes} nodes {speed} nps")
