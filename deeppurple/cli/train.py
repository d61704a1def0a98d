"""deeppurple train"""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from deeppurple.cli.common import FOLDER, POSITIVE, training_bar
from deeppurple.cli.fit import fit_with_bar, summary
from deeppurple.cli.improve import improve_with_bars
from deeppurple.cli.preprocess import describe, filter_options, progress_bar
from deeppurple.places import IMPROVE_PROGRESS, RUNS, SAMPLE_ARCHIVE, SAMPLE_RUN

_SHARES = {"policy": 0.2, "value": 0.1, "tactician": 0.7}  # Of --minutes: strength is the NNUE's.
# Past either of these, the NNUE gains more from self-play than from the games.
_GAMES_MINUTES, _GAMES_EPOCHS = 15.0, 4.0
_LEAST_SELF_PLAY = 1.0  # Minutes. It adds threat inputs, which slow the search until they repay it.
_SAMPLE_MINUTES = 0.8
_USUAL_RATING = 1500
_GAMES, _SAMPLE_GAMES = 20, 4
_RIVAL, _SECONDS_A_MOVE = "fast", 0.02


@click.command("train")
@click.argument("files", nargs=-1)
@click.option("--out", type=FOLDER, help="[default: runs; for the sample, runs/sample]")
@click.option("--minutes", type=POSITIVE, help="For all the training.  [default: as fit]")
@click.option(
    "--games",
    type=click.IntRange(0, 10**6),
    metavar="N",
    help=f"Of the closing match.  [default: {_GAMES}; for the sample, {_SAMPLE_GAMES}]",
)
@filter_options
@click.option("--resume", is_flag=True, help="Go on with the run in --out.")
@click.option("--overwrite", is_flag=True, help="Replace the nets in --out.")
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
    flags = {"resume": resume, "overwrite": overwrite or not (files or out)}
    out = out or (RUNS if files else SAMPLE_RUN)
    fits = {"policy": {"minutes": minutes}} if filters["player"] else _fits(minutes, bool(files))
    if resume and _self_play_has_begun(out):
        fits.pop("tactician", None)
    with _starting(out, fits, flags):
        from deeppurple.training.core import backend  # noqa: F401 (says now if it is missing)

        _preprocess(list(files) or [str(SAMPLE_ARCHIVE)], out / "shards", filters)
    if "tactician" in fits:
        (out / IMPROVE_PROGRESS).unlink(missing_ok=True)  # It was of an earlier NNUE.
    if filters["player"]:
        strength = f" --rating {_fine_tune(out, minutes=minutes, **flags)}"
    else:
        strength = ""
        for kind, own in fits.items():
            card = fit_with_bar(kind, data=out / "shards", out=out / kind, **own, **flags)
            click.echo(summary(card, out / kind))
        _self_play(out, minutes)

    from deeppurple.frontends.terminal.chess_game import show_short_game
    from deeppurple.inference.nets import load_nets

    show_short_game(load_nets(out))
    if games is None:
        games = 0 if filters["player"] else _GAMES if files else _SAMPLE_GAMES
    if games:
        _show_strength(out, games)
    model = "" if out == RUNS and not strength else f" --model {out}"
    click.echo(f"Play it with: deeppurple play{model}{strength}")


def _fits(minutes: float | None, has_files: bool) -> dict[str, dict[str, Any]]:
    """The flags of each kind's fit."""
    minutes = minutes if has_files else minutes or _SAMPLE_MINUTES
    preset = None if has_files else "small"
    fits = {
        kind: {"minutes": minutes and minutes * share, "preset": preset}
        for kind, share in _SHARES.items()
    }
    for_nnue = (minutes or 0) * _SHARES["tactician"]
    if for_nnue >= 2 * _LEAST_SELF_PLAY:
        fits["tactician"]["epochs"] = _GAMES_EPOCHS
    if for_nnue >= 2 * _GAMES_MINUTES:
        fits["tactician"]["minutes"] = _GAMES_MINUTES
    return fits


def _self_play_has_begun(out: Path) -> bool:
    """Not if a later run was stopped before it could replace the first net."""
    from deeppurple.training.core.run import STARTED

    is_current = (out / "tactician").exists() and not (out / "policy" / STARTED).exists()
    return is_current and (out / IMPROVE_PROGRESS).exists()


def _self_play(out: Path, minutes: float | None) -> None:
    """Give `improve` what the games left of the NNUE's time, if that is worth starting it for."""
    from deeppurple.files import read_json
    from deeppurple.inference.card import CARD, MODEL_FORMAT

    spent = read_json(out / "tactician" / CARD, MODEL_FORMAT)["training"][0]["seconds"] / 60
    left = (minutes or 0) * _SHARES["tactician"] - spent
    flags: dict[str, Any] = {"data": str(out / "shards")}
    if left >= _LEAST_SELF_PLAY:
        flags["minutes"] = left
    if _self_play_has_begun(out):
        improve_with_bars(out, flags, resume=True)
    elif "minutes" in flags:
        improve_with_bars(out, flags | {"model": str(out), "teach": "tactician"}, overwrite=True)


@contextmanager
def _starting(out: Path, fits: dict[str, Any], flags: dict[str, Any]) -> Iterator[None]:
    """Refuse before the shards are replaced. Begin every fit now, so that --resume takes none of
    the nets that --overwrite had yet to reach for finished."""
    from deeppurple.files import locked
    from deeppurple.training.core.resume import starting_fit
    from deeppurple.training.core.run import must_resume
    from deeppurple.training.supervised.spec import FitOptions

    with ExitStack() as stack:
        for kind in [kind for kind in fits if not must_resume(out / kind, **flags)]:
            stack.enter_context(locked(out / kind))
            options = FitOptions(data=out / "shards", **fits[kind], **flags)
            stack.enter_context(starting_fit(out / kind, options))
        yield


def _preprocess(files: list[str], shards: Path, filters: dict[str, Any]) -> None:
    from deeppurple.corpus.preprocess import Filters, preprocess

    split: dict[str, Any] = {}
    if filters["player"]:
        # One player's games are few, so more of them are needed to measure anything.
        split["valid_share"], filters["no_duplicates"] = 0.15, True
    with progress_bar() as progress:
        done = preprocess(files, shards, filters=Filters(**filters), progress=progress, **split)
    click.echo(describe(done))


def _show_strength(out: Path, games: int) -> None:
    from tqdm import tqdm

    from deeppurple.cli.match import standing
    from deeppurple.limit import Limit
    from deeppurple.measure.match.chess_referee import ChessReferee
    from deeppurple.measure.match.config import EngineConfig
    from deeppurple.measure.match.match import Match

    logging.getLogger("deeppurple.measure").setLevel(logging.WARNING)  # Its hints are for `match`.
    limit = Limit(seconds=_SECONDS_A_MOVE)
    ours = EngineConfig(str(out), str(out.resolve()), (), limit)
    match = Match(ChessReferee(ours, EngineConfig.parse(_RIVAL, limit), adjudicate=True))
    folder = out / "matches" / time.strftime("%Y%m%d-%H%M%S")
    with tqdm(desc="match", total=games, unit="game", disable=None, leave=False) as bar:
        result = match.play(games, folder, report=lambda _: bar.update())
    click.echo(f"Against the shipped engine, at {_SECONDS_A_MOVE:g} s a move: {standing(result)}")


def _fine_tune(out: Path, **flags: Any) -> int:
    """Returns the rating to play it at."""
    from deeppurple.engine.levels import RATINGS
    from deeppurple.training.supervised.personal import fit_player
    from deeppurple.training.supervised.spec import FitOptions

    with training_bar("policy") as report:
        card = fit_player(out / "shards", out / "policy", FitOptions(**flags), report)
    click.echo(
        "Top-1 on {games:,} unseen games ({positions:,} moves): {top1_before:.1%} before, "
        "{top1:.1%} after; gain {top1_gain:+.1%} +/- {top1_gain_margin:.1%} (95%)".format(
            **card["figures"]
        )
    )
    return min(max(card["likeness"]["rating"] or _USUAL_RATING, RATINGS[0]), RATINGS[-1])
