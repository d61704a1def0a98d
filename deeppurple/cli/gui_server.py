"""deeppurple gui-server"""

import ipaddress
from typing import Any

import click

from deeppurple.cli.common import model_option
from deeppurple.cli.play import game_settings, opponent_options

_OPEN_WARNING = (
    "Warning: this protocol has no password and no encryption. Anyone who can reach this port can "
    "start games, take every seat and keep your CPU busy. It gives no access to your files."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=30005,
    show_default=True,
    help="0: any free one.",
)
@model_option("fast")
@opponent_options
def command(host: str, port: int, **flags: Any) -> None:
    """Play chess over TCP, in messages of eight digits.

    \b
    Example:
      deeppurple gui-server --port 30005 --level club
    """
    from deeppurple.frontends.gui_protocol.server import GuiServer
    from deeppurple.frontends.terminal.loop import say

    settings = game_settings(**flags)
    say(*settings.model.describe())
    with GuiServer(host, port, settings) as server:
        address, port = server.server_address[:2]
        if not ipaddress.ip_address(str(address)).is_loopback:
            click.echo(_OPEN_WARNING, err=True)
        settings.engine().warm_up(settings.limit)  # Compile now, and not while a client waits.
        say(f"Listening on {host}:{port}")
        server.serve_forever()
