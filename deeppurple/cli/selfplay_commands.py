"""The commands that every self-play game has. `selfplay.py` fits them to a game."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import POSITIVE, json_option, print_json
from deeppurple.cli.match import games_to_play, match_options, show_report
from deeppurple.errors import DeepPurpleError
from deeppurple.places import RUNS

if TYPE_CHECKING:
    from deeppurple.engine.agents import Agent
    from deeppurple.games.rules import Rules
    from deeppurple.measure.match.runner import Settings

PLAYER_FLAGS = ("p1", "p2")
_SEED = click.IntRange(0, 2**32 - 1)
BoardOptions = dict[str, object]  # Those of the game's own options that the user gave.

_model_option = click.option(
    "--model",
    metavar="MODEL",
    help="A model folder, or the game's name for its shipped net; its board becomes the default.  "
    "[default: the net that you trained in runs/, else the shipped one]",
)
_simulations_option = click.option(
    "--simulations",
    type=click.IntRange(1, 10**9),
    help="Simulations a move, for mcts.  [default: 400]",
)
_seconds_option = click.option("--seconds", type=POSITIVE, help="Seconds a move, for mcts.")
_moves_option = click.option(
    "--moves", default="", help="Start after these moves, separated by spaces."
)
_workers_option = click.option(
    "--workers", type=click.IntRange(1, 4096), help="[default: one for each core]"
)


@click.command()
@click.option("--out", metavar="DIR", help="[default: the game's name, in runs/]")
@click.option(
    "--minutes", type=POSITIVE, help="Time for the whole run, resumed or not.  [default: 20]"
)
@click.option("--cpu-minutes", type=POSITIVE, help="Or CPU time, summed over the workers.")
@click.option("--generations", type=click.IntRange(1), help="Or rounds of play and learning.")
@click.option("--from", "start_from", metavar="MODEL", help="Start from this trained net.")
@click.option("--channels", type=click.IntRange(1, 1024), help="The net's width.")
@click.option("--blocks", type=click.IntRange(1, 100), help="The net's residual blocks.")
@click.option(
    "--games", type=click.IntRange(1, 4096), help="Games for each worker in a generation."
)
@click.option(
    "--simulations", type=click.IntRange(2, 10**5), help="Simulations for a move to learn from."
)
@click.option(
    "--full-share",
    type=click.FloatRange(0.01, 1),
    help="The share of moves to learn from. 1 turns playout cap randomisation off.",
)
@click.option("--reuse", type=POSITIVE, help="How many times each example is learnt from.")
@click.option("--root", type=click.Choice(["puct", "gumbel"]), help="The search at the root.")
@click.option("--auxiliary/--no-auxiliary", default=None, help="Also predict the last position.")
@click.option(
    "--resign",
    type=click.FloatRange(0.5, 1),
    help="End a game once a side's chance to win, less its chance to lose, is this. 1 is never.",
)
@click.option("--rate", type=POSITIVE, help="A learning rate to start at, above the usual one.")
@click.option(
    "--bootstrap", type=click.Choice(["greedy"]), help="Let this player guide the first games."
)
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint in --out.")
@click.option("--overwrite", is_flag=True, help="Replace the net in --out.")
@_workers_option
@click.option("--ray", metavar="ADDRESS", help="Play the games on this Ray cluster.")
@click.option("--seed", type=_SEED, help="[default: 0]")
@json_option
def train(game: "Rules", board: BoardOptions, out: str | None, as_json: bool, **flags: Any) -> None:
    """Train a net by self-play. The net's shape and the search's settings default to the game's.

    \b
    Example:
      deeppurple selfplay GAME train --minutes 5
    """
    from deeppurple.training.selfplay.train import train

    out = out or str(RUNS / game.name)
    try:
        card = train(game, out, board=board, report=_show_generation, **flags)
    except KeyboardInterrupt:
        click.echo("Stopped; the same command with --resume goes on from here.", err=True)
        raise
    if as_json:
        print_json(card)
    else:
        click.echo(f"Saved {out} after {card['training'][-1]['games']:,} games")


def _show_generation(row: dict[str, float]) -> None:
    line = f"generation {row['generation']}: {row['seconds'] / 60:.1f} min, {row['games']:,} games"
    line += f", loss {row['policy_loss']:.3f} + {row['value_loss']:.3f}"
    if "elo" in row:
        line += f"; beats greedy {row['net_vs_greedy']:.0%} alone, {row['mcts_vs_greedy']:.0%}"
        line += f" with search; Elo {row['elo']:+.0f}"
    click.echo(line, err=True)


@click.command()
@click.option("--p1", default="human", show_default=True, help="Who moves first.")
@click.option("--p2", default="mcts", show_default=True)
@_model_option
@_simulations_option
@_seconds_option
@_moves_option
@click.option("--seed", type=_SEED, help="Makes random choices repeatable.")
def play(game: "Rules", board: BoardOptions, moves: str, seed: int | None, **flags: Any) -> None:
    """Play or watch one game in the terminal.

    \b
    Example:
      deeppurple selfplay GAME play --p1 human --p2 mcts
    """
    import numpy as np

    from deeppurple.frontends.terminal.selfplay_game import SelfPlayTerminal
    from deeppurple.games.record import GameRecord

    game, agents, _ = _line_up(game, board, **flags)
    SelfPlayTerminal(GameRecord(game, moves), agents, np.random.default_rng(seed)).play()


@click.command()
@click.option("--p1", default="mcts", show_default=True)
@click.option("--p2", default="greedy", show_default=True)
@_model_option
@_simulations_option
@_seconds_option
@_workers_option
@click.option("--seed", type=_SEED, default=0, show_default=True, help="Chooses the openings.")
@match_options
def match(
    game: "Rules",
    board: BoardOptions,
    games: int | None,
    sprt: tuple[float, float] | None,
    out: Path | None,
    overwrite: bool,
    workers: int | None,
    seed: int,
    as_json: bool,
    **flags: Any,
) -> None:
    """Play a match from random openings, and report the lead of --p1 over --p2 in Elo.

    \b
    Example:
      deeppurple selfplay GAME match --p1 mcts --p2 greedy --games 20
      deeppurple selfplay GAME match --p1 mcts --p2 net --sprt 0 50
    """
    from tqdm import tqdm

    from deeppurple.frontends.terminal.selfplay_game import TerminalReferee
    from deeppurple.measure.match.lockstep import Lockstep
    from deeppurple.measure.match.match import Match
    from deeppurple.measure.match.statistics import Sprt

    game, (a, b), conditions = _line_up(game, board, **flags)
    names, games = (flags["p1"], flags["p2"]), games_to_play(games, bool(sprt))
    if a and b:
        referee = Lockstep(game, a, b, seed, None, names, conditions)
    else:
        referee, workers = TerminalReferee(game, a, b, seed, 1, names, conditions), 1
    with tqdm(total=games, unit="game", leave=False, disable=None if a and b else True) as bar:
        summary = Match(referee, Sprt(*sprt) if sprt else None).play(
            games, out, workers, lambda now: bar.update(now["games"] - bar.n), overwrite
        )
    results = summary["results"]
    first, second = _win_counts(results[0::2]), _win_counts(results[1::2])
    if as_json:
        seats = {"p1": names[0], "p2": names[1], "p1_first": first, "p1_second": second}
        print_json({**summary, **_win_counts(results), **seats})
    else:
        by_seat = map("+{p1_wins} ={draws} -{p2_wins}".format_map, (first, second))
        seats_line = "A moving first {}, and second {}".format(*by_seat)
        show_report(summary, {"Seats": seats_line, "Board": str(game)})


def _win_counts(results: str) -> dict[str, object]:
    from deeppurple.measure.match.statistics import wilson

    return {
        "games": len(results),
        "p1_wins": results.count("1"),
        "p2_wins": results.count("0"),
        "draws": results.count("="),
        "p1_win_interval": wilson(results.count("1"), len(results)),
    }


def _line_up(
    game: "Rules", board: BoardOptions, p1: str, p2: str, model: str | None, **limits: Any
) -> "tuple[Rules, list[Agent | None], Settings]":
    """Return the game with its options, the agents (None for a human), and their net and pace."""
    from deeppurple.engine.agents import DEFAULT_LIMIT, NEED_A_NET, make_agent
    from deeppurple.inference.selfplay import find_net, load_net
    from deeppurple.limit import Limit

    game, net = game.with_options(**board), None
    conditions: Settings = {}
    if {p1, p2} & set(NEED_A_NET):
        folder = find_net(game, model, **board)
        net = load_net(folder, game)
        if not net.can_play(game := net.game.with_options(**board)):
            flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in board.items())
            advice = f"`deeppurple selfplay {game.name} train {flags}` makes one that fits"
            raise click.UsageError(f"{folder}: this net plays {net.game}; {advice}")
        click.echo(f"Net: {folder}", err=True)
        conditions["net"] = net.checksum
    limit = Limit(**limits) if any(limits.values()) else DEFAULT_LIMIT
    if "mcts" in (p1, p2):
        conditions |= {"simulations": limit.simulations, "seconds": limit.seconds}
    agents = [None if kind == "human" else make_agent(kind, game, net, limit) for kind in (p1, p2)]
    return game, agents, conditions


@click.command()
@click.argument("depth", type=click.IntRange(0, 20))
@_moves_option
@json_option
def perft(game: "Rules", board: BoardOptions, depth: int, moves: str, as_json: bool) -> None:
    """Count the lines of play that are DEPTH plies long.

    \b
    Example:
      deeppurple selfplay GAME perft 4
    """
    from deeppurple.games.record import GameRecord

    game = game.with_options(**board)
    nodes = game.perft(GameRecord(game, moves).state, depth)
    if as_json:
        print_json({"depth": depth, "nodes": nodes})
    else:
        click.echo(nodes)


@click.command()
@click.option("--games", type=click.IntRange(1), default=100, show_default=True)
@click.option("--seed", type=_SEED, default=0, show_default=True)
@json_option
def check(game: "Rules", board: BoardOptions, games: int, seed: int, as_json: bool) -> None:
    """Play random games, and say what the game's code gets wrong.

    \b
    Example:
      deeppurple selfplay GAME check --games 500
    """
    from deeppurple.games.checker import check_game

    report = check_game(game.with_options(**board), games, seed)
    if as_json:
        print_json(vars(report))
    else:
        for title, findings in (("fault", report.faults), ("warning", report.warnings)):
            for finding in findings:
                click.echo(f"{title}: {finding}")
        click.echo(f"Checked {report.positions:,} positions of {game.name}")
    if report.faults:
        raise DeepPurpleError(f"{game.name} has faults; the first: {report.faults[0]}")


COMMANDS = {str(command.name): command for command in (train, play, match, perft, check)}
