"""deeppurple uci"""

import os
import sys

import click

from deeppurple import cli
from deeppurple.cli.common import model_option


@click.command()
@model_option("fast")
@click.option("--tunable", is_flag=True, help="Declare the search's parameters as options too.")
def command(model: str | None, tunable: bool) -> None:
    """Be a UCI engine, for a chess GUI or lichess-bot.

    For a GUI that takes no arguments, the same engine is installed as deeppurple-uci.

    \b
    Example:
      deeppurple uci --model runs
    """
    from pathlib import Path

    from deeppurple.errors import ModelError
    from deeppurple.frontends.uci.options import UciSettings
    from deeppurple.frontends.uci.session import UciSession
    from deeppurple.places import SHIPPED_MODELS

    if model and not ((SHIPPED_MODELS / model).is_dir() or Path(model).expanduser().exists()):
        raise ModelError(f"{model}: no such folder, file or shipped model")
    defaults = UciSettings(model=model or UciSettings.model)
    UciSession(sys.stdout.buffer, defaults, tunable).run(sys.stdin.buffer)
    os._exit(0)  # All is flushed, and unloading numba takes longer than a GUI cares to wait.


def main() -> None:
    """The deeppurple-uci executable."""
    cli.main(["uci", *sys.argv[1:]])
