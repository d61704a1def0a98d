"""`deeppurple serve`."""

import contextlib
from pathlib import Path

import click

from deeppurple.cli.common import model_option
from deeppurple.places import RUNS


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0: any free."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on; 0.0.0.0 lets in everyone on your network.",
)
@model_option("runs/ if it holds a net, else fast")
@click.option(
    "--runs",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where to look for your nets and their logs.  [default: runs]",
)
def command(port: int, host: str, model: str | None, runs: Path | None) -> None:
    """Play chess and Quoridor, and watch training, in a browser.

    \b
    Example:
      deeppurple serve --port 8000
    """
    from deeppurple.frontends.web.catalog import Catalog
    from deeppurple.frontends.web.guard import is_loopback
    from deeppurple.frontends.web.server import Server

    server = Server(Catalog(runs or RUNS, model), host, port)
    server.warm_up()
    if not is_loopback(host):
        click.echo("There is no password: anyone who can reach this port can play.", err=True)
    with contextlib.suppress(KeyboardInterrupt):
        click.echo(f"DeepPurple is at {server.url}/ (Ctrl-C stops it)")
        server.run_until_stopped()
