"""How like people the rated player is. docs/benchmarks.md gives the commands and their results.

python -m benchmarks.human --help
"""

import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import chess
import chess.pgn
import click
import numpy as np
from matplotlib.figure import Figure
from scipy import optimize, special
from xopen import xopen

from deeppurple import predict
from deeppurple.corpus.book import selected_games
from deeppurple.corpus.dataset.records import TEACHES_MOVE, records_of, starts_game, states_of
from deeppurple.corpus.dataset.scoring import GameMean
from deeppurple.corpus.pgn.filters import Filters
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.measure.accuracy import hits_of
from deeppurple.measure.match.statistics import Sample

BANDS = range(800, 2400, 200)
# The best of Maia-1100, -1500 and -1900 in each band, on a sample of the same test games.
MAIA = (46.9, 50.6, 52.4, 53.4, 53.0, 54.5, 53.9, 53.5)


@click.group(help=__doc__)
def main() -> None:
    pass


def play(white: RatedPlayer, black: RatedPlayer) -> tuple[chess.Board, float]:
    """Play a game to its end or a resignation. Return its last position, and White's score."""
    board = chess.Board()
    while not (outcome := outcome_of(board)):
        mover = white if board.turn else black
        if mover.resigns(board):
            return board, float(not board.turn)
        board.push(mover.choose(board).move)
    return board, 0.5 if outcome.winner is None else float(outcome.winner)


def with_margin(numbers: list[float]) -> str:
    mean, margin = statistics.mean(numbers), 1.96 * statistics.stdev(numbers) / len(numbers) ** 0.5
    digits = 3 if abs(mean) < 0.2 else 2
    return f"{mean:.{digits}f} ± {margin:.{digits}f}"


@main.command()
@click.option("--games", default=200)
@click.option("--seed", default=0)
def ladder(games: int, seed: int) -> None:
    """The score of each rating against the one 200 below it, and the CPU time of a move."""
    human, plies = HumanModel(), 0
    RatedPlayer(human, BANDS[0]).warm_up()
    began = time.process_time()
    for rating in BANDS[1:]:
        higher, lower = (RatedPlayer(human, elo, seed + elo) for elo in (rating, rating - 200))
        points = []
        for game in range(games):
            board, score = play(lower, higher) if game % 2 else play(higher, lower)
            points.append(1 - score if game % 2 else score)
            plies += board.ply()
        sample = Sample.of(points, together=1)
        low, high = sample.interval()
        print(f"{rating} against {rating - 200}: {sample.mean:.1%} ({low:.0%} to {high:.0%})")
    print(f"{1000 * (time.process_time() - began) / plies:.1f} ms a move")


def game_texts(path: str) -> list[str]:
    with xopen(path, encoding="utf-8") as file:
        return ["[Event " + text for text in file.read().split("[Event ")[1:]]


def tags_of(text: str) -> chess.pgn.Headers:
    return chess.pgn.read_headers(io.StringIO(text[: text.index("\n\n")]))


def games_in(path: str, is_wanted: Callable[[chess.pgn.Headers], bool]) -> Iterator[chess.pgn.Game]:
    for text in game_texts(path):
        if is_wanted(tags_of(text)):
            yield chess.pgn.read_game(io.StringIO(text))


def logistic_fit(inputs: np.ndarray, labels: np.ndarray, ridge: float) -> np.ndarray:
    """Return the weights of a logistic regression with an L2 penalty."""

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + ridge * weights @ weights / 2
        return loss, inputs.T @ (special.expit(logits) - labels) + ridge * weights

    return optimize.minimize(loss_and_gradient, np.zeros(inputs.shape[1]), jac=True).x


@main.command()
@click.argument("file")
@click.option("--positions", default=5000)
def speed(file: str, positions: int) -> None:
    """How many FENs of FILE's games `predict` takes in a second of CPU, once it is warm."""
    records = records_of(next(read_games([file])))
    rows = np.random.default_rng(0).permutation(len(records))[:positions]
    fens = list(map(fen_of, states_of(records[rows])))
    for search, target in ((False, 2000), (True, 150)):
        predict(fens[:10], 1500, search=search)
        began = time.process_time()
        predict(fens, 1500, search=search)
        rate = len(fens) / (time.process_time() - began)
        print(f"search={search}: {rate:,.0f} a second, of {len(fens):,}; the target is {target:,}")


@main.command()
@click.argument("file")
@click.argument("name")
@click.option("--games", default=10**6, help="Learn from only so many of the earlier games.")
@click.option("--later", default=300, help="How many games to test on.")
@click.option("--minutes", default=5.0)
def player(file: str, name: str, games: int, later: int, minutes: float) -> None:
    """The gain of `train --player` on the last games of FILE, after ply 10."""
    pgns = game_texts(file)
    with tempfile.TemporaryDirectory() as folder:
        earlier, unseen, out = (Path(folder, stem) for stem in ("earlier.pgn", "later.pgn", "runs"))
        earlier.write_text("".join(pgns[:-later][-games:]), "utf-8")
        unseen.write_text("".join(pgns[-later:]), "utf-8")
        flags = ["--player", name, "--out", out, "--minutes", str(minutes)]
        command = [sys.executable, "-m", "deeppurple", "train", earlier, *flags]
        subprocess.run(command, check=True, capture_output=True)
        own = selected_games([unseen], Filters(player=name), out)
        records, person = np.concatenate(list(map(records_of, own))), HumanModel(out)
        wanted = (records["flags"] & TEACHES_MOVE != 0) & (records["ply"] > 10)
        before, after = (hits_of(model, records[wanted]) for model in (HumanModel(), person))
    gain = GameMean()
    gain.add(after - before, np.cumsum(starts_game(records))[wanted])
    seconds = person.model.policy.card["training"][-1]["cpu_seconds"]
    print(f"{name}, {len(pgns[:-later][-games:])} games, {seconds} CPU-seconds: ", end="")
    print(f"{before.mean():.1%} before, gain {100 * gain.mean:+.1f} ± {100 * gain.margin:.1f}")


@main.command()
@click.argument("picture")
@click.argument("reports", nargs=-1)
def plot(picture: str, reports: list[str]) -> None:
    """Accuracy by band, from REPORTS of `evaluate --json`, each given as LABEL=FILE."""
    figure = Figure((7.5, 4.2), layout="constrained")
    axes, middles = figure.subplots(), np.array(BANDS) + 100
    for report, colour in zip(reports, ("#5b2a86", "#009e73", "#56b4e9"), strict=False):
        label, path = report.rsplit("=", 1)
        bands = [json.loads(Path(path).read_text())["bands"][str(band)] for band in BANDS]
        hits, margins = (
            np.array([100 * band["top1_after_ply_10" + suffix] for band in bands])
            for suffix in ("", "_margin")
        )
        axes.plot(middles, hits, "o-", color=colour, label=f"{label}: {hits.mean():.1f}%")
        axes.fill_between(middles, hits - margins, hits + margins, color=colour, alpha=0.12, lw=0)
    label = f"Best of three Maia nets: {np.mean(MAIA):.1f}%"
    axes.plot(middles, MAIA, "s--", color="#e69f00", label=label)
    axes.set_xticks(middles, [f"{band}-\n{band + 199}" for band in BANDS])
    axes.set(xlabel="The mover's Lichess rating", ylabel="Moves predicted after ply 10, %")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, loc="lower right", title="Mean of the bands", alignment="left")
    figure.savefig(picture, dpi=130)


if __name__ == "__main__":
    main()
