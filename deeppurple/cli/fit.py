"""deeppurple fit"""

import sys
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import POSITIVE, json_option, print_json
from deeppurple.training.core.presets import DEFAULT_EPOCHS, DEFAULT_MINUTES, PRESETS, SIZES

if TYPE_CHECKING:
    from deeppurple.inference.card import Card
    from deeppurple.training.core.run import RunProgress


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
    help="The net. A tactician is small, sparse or large.  "
    "[default: residual, or sparse; for a CNN, the one that suits the budget]",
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
    from deeppurple.training.supervised.fit import fit

    with ProgressBars() as bars:
        card = fit(kind, progress=bars.show, **flags)
    if as_json:
        print_json(card)
    elif card:
        click.echo(summary(card, flags["out"] or f"runs/{kind}"))


class ProgressBars:
    """Draws a bar on stderr for each stage of a run, and says how to go on after Ctrl-C."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""

    def __enter__(self) -> "ProgressBars":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.close()
        if error is KeyboardInterrupt:
            click.echo("Stopped; the same command with --resume goes on from here.", err=True)

    def show(self, progress: "RunProgress") -> None:
        from tqdm import tqdm

        if progress.stage != self._stage:
            self.close()
            self._stage = progress.stage
            self._bar = tqdm(
                total=1,
                bar_format=progress.stage + " {percentage:3.0f}%|{bar:16}| {desc}",
                mininterval=0.2 if sys.stderr.isatty() else 10,
                miniters=0,
                leave=bool(progress.metrics),
                disable=not (sys.stderr.isatty() or progress.metrics or progress.seconds_left),
            )
        notes = []
        if metrics := progress.metrics:
            notes.append(f"loss {metrics['loss']:.3f}")
            if "accuracy" in metrics:  # The NNUE has none on a search's labels.
                valid = metrics.get("valid_accuracy")
                held_out = "" if valid is None else f" (valid {valid:.1%})"
                notes.append(f"accuracy {metrics['accuracy']:.1%}{held_out}")
        if metrics or progress.seconds_left:
            notes.append(f"{tqdm.format_interval(progress.seconds_left)} left")
        self._bar.set_description_str(", ".join(notes), refresh=False)
        self._bar.update(min(progress.share, 1) - self._bar.n)

    def close(self) -> None:
        if self._stage:
            self._bar.close()
        self._stage = ""


def summary(card: "Card", folder: object) -> str:
    metrics = card["figures"]
    hits = "top1" if "top1" in metrics else "accuracy"
    is_held_out = metrics["split"] == "valid"
    split = "validation positions" if is_held_out else "training positions (no game is held out)"
    return (
        f"Saved {folder} ({card['precision']}): {hits} {metrics[hits]:.1%}, "
        f"loss {metrics['loss']:.3f} on {metrics['positions']:,} {split}"
    )
