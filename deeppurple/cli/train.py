"""deeppurple train"""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import FOLDER, POSITIVE
from deeppurple.cli.fit import ProgressBars, summary
from deeppurple.cli.preprocess import describe, filter_options
from deeppurple.places import RUNS

if TYPE_CHECKING:
    from deeppurple.training.pipeline import TrainResult

_USUAL_RATING = 1500


@click.command("train")
@click.argument("files", nargs=-1)
@click.option("--out", type=FOLDER, help="[default: runs; for the sample, runs/sample]")
@click.option("--minutes", type=POSITIVE, help="For all the training.  [default: as fit]")
@click.option(
    "--games",
    type=click.IntRange(0, 10**6),
    metavar="N",
    help="Games in the closing match.  [default: 20; for the sample, 4]",
)
@filter_options
@click.option("--resume", is_flag=True, help="Go on with the run in --out.")
@click.option("--overwrite", is_flag=True, help="Replace the shards and the nets in --out.")
def command(
    files: tuple[str, ...],
    out: Path | None,
    minutes: float | None,
    games: int | None,
    resume: bool,
    overwrite: bool,
    **filters: Any,
) -> None:
    """Preprocess PGN FILES, fit the policy, the value net and the NNUE, and see how they play.

    Given enough --minutes, the NNUE goes on to learn from self-play. With no FILES it uses the
    sample archive, and replaces the last sample run. With --player it instead fine-tunes the human
    policy on that player's moves, and keeps their openings.

    \b
    Example:
      deeppurple train kingbase/*.pgn --minutes 30
      deeppurple train games.pgn --player "Polgar, Judit"
    """
    from deeppurple.corpus.pgn.filters import Filters
    from deeppurple.engine.levels import RATINGS
    from deeppurple.frontends.terminal.chess_game import show_short_game
    from deeppurple.inference.model import open_model
    from deeppurple.training.pipeline import train

    def on_stage(stage: str, result: "TrainResult") -> None:
        bars.close()
        click.echo(_outcome(stage, result))

    logging.getLogger("deeppurple.measure").setLevel(logging.WARNING)  # Its hints are for `match`.
    with ProgressBars() as bars:
        result = train(
            files,
            out,
            minutes=minutes,
            filters=Filters(**filters),
            games=games,
            resume=resume,
            overwrite=overwrite,
            progress=bars.show,
            on_stage=on_stage,
        )
    show_short_game(open_model(result.model))
    flags = "" if result.model == RUNS else f" --model {shlex.quote(str(result.model))}"
    if likeness := result.cards["policy"].get("likeness"):
        rating = min(max(likeness["rating"] or _USUAL_RATING, RATINGS[0]), RATINGS[-1])
        flags = f" --model {shlex.quote(str(result.model))} --rating {rating}"
    click.echo(f"Play it with: deeppurple play{flags}")


def _outcome(stage: str, result: "TrainResult") -> str:
    """What to say when a stage has ended."""
    from deeppurple.cli.match import standing
    from deeppurple.coach.prepare.likeness import describe_gain
    from deeppurple.training.pipeline import SECONDS_A_MOVE, SELF_PLAY

    if stage == "preprocess" and result.shards:
        return describe(result.shards)
    if stage == "match" and result.match:
        score = standing(result.match)
        return f"Against the shipped engine, at {SECONDS_A_MOVE:g} s a move: {score}"
    if stage == SELF_PLAY:
        test = result.self_play
        score = f"After self-play, against before: {standing(test)}\n" if test else ""
        if result.self_play_kept:
            return score + summary(result.cards["tactician"], result.model / "tactician")
        return f"{score}Kept the NNUE from before. The other is in {result.model / SELF_PLAY}."
    card = result.cards[stage]
    return describe_gain(card) if "likeness" in card else summary(card, result.model / stage)
