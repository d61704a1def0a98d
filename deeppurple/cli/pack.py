"""deeppurple pack"""

from pathlib import Path

import click

from deeppurple.cli.common import json_option, print_json


@click.command("pack")
@click.argument("model")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@json_option
def command(model: str, file: Path, overwrite: bool, as_json: bool) -> None:
    """Put a chess model's nets into one FILE, which --model takes.

    \b
    Example:
      deeppurple pack runs mine.deeppurple
      deeppurple play --model mine.deeppurple
    """
    from deeppurple.errors import DataError
    from deeppurple.inference.nets import own_nets
    from deeppurple.inference.pack import write_pack

    if file.exists() and not overwrite:
        raise DataError(f"{file}: exists already; pass --overwrite or another name")
    nets = own_nets(model)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_pack(file, nets)
    size = file.stat().st_size
    if as_json:
        print_json({"file": str(file), "nets": list(nets), "bytes": size})
    else:
        click.echo(f"Packed {', '.join(nets)} into {file} ({size / 1e6:.1f} MB)")
