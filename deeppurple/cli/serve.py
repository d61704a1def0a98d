"""`deeppurple serve`."""

import contextlib
from pathlib import Path

import click

from deeppurple.cli.common import book_option, model_option, syzygy_option
from deeppurple.places import RUNS


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0: any free."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on; 0.0.0.0 lets in a phone, by a link with a secret token.",
)
@model_option("fast")
@click.option(
    "--runs",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where to look for your nets and their logs.  [default: runs]",
)
@book_option
@syzygy_option
def command(
    port: int,
    host: str,
    model: str | None,
    runs: Path | None,
    book: Path | None,
    syzygy: str | None,
) -> None:
    """Play chess and other games, meet the coach, and watch training, in a browser.

    \b
    Example:
      deeppurple serve --port 8000
    """
    from deeppurple.engine.book import Book
    from deeppurple.engine.tablebase import open_tables
    from deeppurple.frontends.web.catalog import Catalog
    from deeppurple.frontends.web.server import Server

    tables = open_tables(syzygy) if syzygy else None
    server = Server(Catalog(runs or RUNS, model, Book(book) if book else None, tables), host, port)
    server.warm_up()
    link, *others = server.links()
    with contextlib.suppress(KeyboardInterrupt):
        click.echo(f"DeepPurple is at {link} (Ctrl-C stops it)")
        for other in others:
            click.echo(f"On another device, open {other}")
        if server.token:
            click.echo("Anyone who has the token can read and change your games.", err=True)
        server.run_until_stopped()
