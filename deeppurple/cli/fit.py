"""deeppurple fit"""

from typing import Any

import click

from deeppurple.cli.common import POSITIVE, json_option, print_json, training_bar
from deeppurple.training.core.presets import DEFAULT_EPOCHS, DEFAULT_MINUTES, PRESETS, SIZES


@click.command("fit")
@click.argument("kind", type=click.Choice(list(PRESETS)))
@click.option("--data", metavar="DIR", help="The shards.  [default: runs/shards]")
@click.option("--out", metavar="DIR", help="The model folder.  [default: runs/KIND]")
@click.option(
    "--minutes",
    type=POSITIVE,
    help=f"Time to train for.  [default: {DEFAULT_MINUTES['policy']:g} for the policy and "
    f"{DEFAULT_MINUTES['value']:g} for the others, or {DEFAULT_EPOCHS:g} epochs if that is sooner]",
)
@click.option("--epochs", type=POSITIVE, help="Passes over the data; with --minutes, at most.")
@click.option(
    "--preset",
    type=click.Choice(list({name: None for named in PRESETS.values() for name in named})),
    help="The net. A tactician is small, sparse or large.  [default: residual, or sparse]",
)
@click.option(
    "--planes",
    type=click.Choice(["rich", "paper", "rated", "threats"]),
    help="Instead of the preset's, whose rich planes become rated if the games have ratings. "
    "`threats` is for a tactician.",
)
@click.option("--width", type=click.IntRange(*SIZES["width"]), help="Channels, or NNUE units.")
@click.option("--depth", type=click.IntRange(*SIZES["depth"]), help="Residual blocks.")
@click.option("--batch-size", type=click.IntRange(*SIZES["batch_size"]), help="Positions a step.")
@click.option("--rate", type=POSITIVE, help="The peak learning rate, instead of the preset's.")
@click.option("--from", "start_from", metavar="MODEL", help="Start from this model's weights.")
@click.option("--teacher", metavar="MODEL", help="Learn from this model's predictions too.")
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint in --out.")
@click.option("--overwrite", is_flag=True, help="Replace the model in --out.")
@click.option("--threads", type=click.IntRange(1), help="[default: one for each core]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="[default: 0]")
@json_option
def command(kind: str, as_json: bool, **flags: Any) -> None:
    """Train the policy net, the value net or the tactician's net on shards.

    A predictor corrects the policy given as --teacher by what a search finds.

    \b
    Example:
      deeppurple fit policy --minutes 20
      deeppurple fit value --width 64 --depth 2 --batch-size 512
    """
    card = fit_with_bar(kind, **flags)
    if as_json:
        print_json(card)
    elif card:
        click.echo(summary(card, flags["out"] or f"runs/{kind}"))


def fit_with_bar(kind: str, **flags: Any) -> dict[str, Any]:
    from deeppurple.training.supervised.fit import fit

    try:
        with training_bar(kind) as report:
            return fit(kind, progress=report, **flags)
    except KeyboardInterrupt:
        click.echo("Stopped; the same command with --resume goes on from here.", err=True)
        raise


def summary(card: dict[str, Any], folder: object) -> str:
    metrics = card["figures"]
    hits = "top1" if "top1" in metrics else "accuracy"
    split = "validation" if metrics["split"] == "valid" else "training (none are held out)"
    return (
        f"Saved {folder} ({card['precision']}): {hits} {metrics[hits]:.1%}, "
        f"loss {metrics['loss']:.3f} on {metrics['positions']:,} {split} positions"
    )
