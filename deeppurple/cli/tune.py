"""deeppurple tune"""

from pathlib import Path
from typing import Any

import click

from deeppurple.cli.common import FOLDER, POSITIVE, json_option, overwrite_option, print_json
from deeppurple.cli.match import book_option, clock_option, per_move_options
from deeppurple.places import RUNS


@click.command("tune")
@click.argument("player", default="fast")
@click.option(
    "--parameter",
    "wanted",
    metavar="NAME[=STEP]",
    multiple=True,
    help="What to tune; * matches any letters. Repeatable.  [default: all of a model's]",
)
@click.option(
    "--games", type=click.IntRange(2, 10**7), default=10_000, metavar="N", help="[default: 10000]"
)
@clock_option
@per_move_options
@book_option
@click.option(
    "--rate",
    type=POSITIVE,
    default=0.002,
    help="How far one win moves a value at the end, as a share of its step.  [default: 0.002]",
)
@click.option("--concurrency", type=click.IntRange(1, 256), default=1, help="Games at a time.")
@click.option(
    "--out",
    type=FOLDER,
    default=RUNS / "tune",
    help="The run's folder. A run there is resumed.  [default: runs/tune]",
)
@click.option("--seed", type=click.IntRange(0, 2**30), default=0)
@overwrite_option
@json_option
def command(player: str, games: int, out: Path, as_json: bool, **flags: Any) -> None:
    """Tune search parameters by SPSA, in games of a player against itself.

    PLAYER is a model or a UCI engine, written as for `match`; its options give the starting values.
    The default is --nodes 20000.

    \b
    Examples:
      deeppurple tune --games 20000 --concurrency 4
      deeppurple tune ./my-engine --parameter 'Futility*' --parameter Tempo=5 --clock 2+0.02
    """
    from tqdm import tqdm

    from deeppurple.limit import Limit
    from deeppurple.measure.match.config import TIME_CONTROLS, EngineConfig, parse_time_control
    from deeppurple.measure.tune import Tune

    limit = parse_time_control(**{name: flags.pop(name) for name in TIME_CONTROLS})
    concurrency, overwrite = flags.pop("concurrency"), flags.pop("overwrite")
    tune = Tune(EngineConfig.parse(player, limit or Limit(nodes=20_000)), **flags)
    with tqdm(total=games, unit="game", leave=False, disable=None) as bar:
        summary = tune.run(
            games // 2, out, concurrency, lambda now: bar.update(now["games"] - bar.n), overwrite
        )
    if as_json:
        print_json(summary)
        return
    width = max(map(len, summary["parameters"]))
    for name, tuned in summary["parameters"].items():
        click.echo(f"{name:{width}} {tuned['start']:6} -> {tuned['value']:8.2f}")
    click.echo(f"After {summary['games']:,} games. Test it with `match --sprt`, as the player")
    click.echo(summary["player"])
