"""deeppurple compile"""

import click


@click.command("compile")
def command() -> None:
    """Compile the engine for this machine now, so that no GUI has to wait for it.

    \b
    Example:
      deeppurple compile
    """
    from deeppurple.engine.engine import Engine

    Engine(megabytes=8).warm_up()
    Engine(megabytes=8, search="mcts").warm_up()
    Engine(level="club").warm_up()
    click.echo("The engine is compiled.")
