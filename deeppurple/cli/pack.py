"""deeppurple pack"""

from pathlib import Path

import click

from deeppurple.cli.common import json_option, overwrite_option, print_json


@click.command("pack")
@click.argument("model")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@overwrite_option
@json_option
def command(model: str, file: Path, overwrite: bool, as_json: bool) -> None:
    """Put a chess model's nets into one FILE, which --model takes.

    \b
    Example:
      deeppurple pack runs mine.deeppurple
      deeppurple play --model mine.deeppurple
    """
    from deeppurple.files import check_outputs
    from deeppurple.inference.model import open_model
    from deeppurple.inference.pack import write_pack

    nets = open_model(model).load().own
    check_outputs([file], [Path(model)], overwrite)
    write_pack(file, nets)
    size = file.stat().st_size
    if as_json:
        print_json({"file": str(file), "nets": list(nets), "bytes": size})
    else:
        click.echo(f"Packed {', '.join(nets)} into {file} ({size / 1e6:.1f} MB)")
