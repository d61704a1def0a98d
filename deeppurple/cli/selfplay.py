"""deeppurple selfplay: a group of commands for each game, with the game's options as flags."""

import copy
import dataclasses
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.selfplay_commands import COMMANDS, PLAYER_FLAGS
from deeppurple.errors import DeepPurpleError
from deeppurple.games.registry import BUILT_IN, find_game, known_games

if TYPE_CHECKING:
    from deeppurple.games.rules import Rules

_GAMES_CHECKED_FIRST = 3


class GameCommands(click.Group):
    """The commands of one game. The game is not loaded until a command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return _fitted(COMMANDS[name], find_game(str(self.name))) if name in COMMANDS else None


def _fitted(template: click.Command, game: "Rules") -> click.Command:
    """Copy a command for a game, adding the game's options as flags.

    The template's function receives the game, and then a dictionary of the options that were given.
    """
    fields, function = dataclasses.fields(game), template.callback
    assert function and template.help

    def run(**flags: Any) -> None:
        given = {field.name: flags.pop(field.name) for field in fields}
        board = {name: value for name, value in given.items() if value is not None}
        if game.name not in BUILT_IN and template.name != "check":
            _refuse_if_faulty(game.with_options(**board))
        function(game, board, **flags)

    command = copy.copy(template)
    command.callback, command.help = run, template.help.replace("GAME", game.name)
    command.params = [copy.copy(parameter) for parameter in template.params]
    for parameter in command.params:
        if parameter.name in PLAYER_FLAGS:
            parameter.type = click.Choice(["human", *game.baselines(), "net", "mcts"])
    taken = {flag for parameter in command.params for flag in parameter.opts}
    taken |= {f"--{parameter.name}".replace("_", "-") for parameter in command.params}
    for field in fields:
        flag, default = "--" + field.name.replace("_", "-"), getattr(game, field.name)
        if flag in taken:
            raise DeepPurpleError(f"{game.name}: rename its option {field.name}; {flag} is taken")
        text = f"{field.metadata.get('help', '')}  [default: {default}]".strip()
        flags = f"{flag}/--no-{flag[2:]}" if isinstance(default, bool) else flag
        command.params.append(click.Option([flags], type=type(default), default=None, help=text))
    return command


def _refuse_if_faulty(game: "Rules") -> None:
    from deeppurple.games.checker import check_game

    if faults := check_game(game, _GAMES_CHECKED_FIRST).faults:
        advice = f"`deeppurple selfplay {game.name} check` lists all that is wrong"
        raise DeepPurpleError(f"{game.name}: {faults[0]}; {advice}")


class _Games(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(known_games())

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name not in BUILT_IN and name not in known_games():
            raise click.UsageError(
                f"no game {name!r}; there are {', '.join(self.list_commands(ctx))}"
            )
        example = f"\b\nExample:\n  deeppurple selfplay {name} train --minutes 5"
        return GameCommands(name, help=f"Train, play and check {name}.\n\n{example}")


@click.group(cls=_Games, subcommand_metavar="GAME train|play|match|perft|check [ARGS]...")
def command() -> None:
    """Learn a game from nothing by self-play, and play it.

    A game is built in, or an installed plug-in: see docs/new-game.md.

    \b
    Example:
      deeppurple selfplay connect4 train --minutes 5
      deeppurple selfplay connect4 match --p1 mcts --p2 greedy
      deeppurple selfplay connect4 play
    """
