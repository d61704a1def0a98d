"""Options and output that several commands share."""

import json
import math
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click


class _Positive(click.FloatRange):
    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number", param, ctx)
        return number


POSITIVE = _Positive(min=0, min_open=True)
FOLDER = click.Path(file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")


def options(*several: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(several), command)


def model_option(default: str) -> Callable[[Any], Any]:
    text = f"A model's folder or packed file, or a shipped name such as fast.  [default: {default}]"
    return click.option("--model", metavar="MODEL", help=text)


book_option = click.option(
    "--book",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Play from this Polyglot opening book while it has a move.",
)
syzygy_option = click.option(
    "--syzygy", metavar="DIR", help="Folders of Syzygy endgame tables, separated as in PATH."
)


def print_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2))
