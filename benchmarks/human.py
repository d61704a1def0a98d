"""How like people the rated player is. docs/benchmarks.md gives the commands and their results.

python -m benchmarks.human --help
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import click
import numpy as np
from matplotlib.figure import Figure
from xopen import xopen

from deeppurple.corpus.book import selected_games
from deeppurple.corpus.dataset.examples import conditions_of
from deeppurple.corpus.dataset.records import TEACHES_MOVE, records_of, starts_game, states_of
from deeppurple.corpus.dataset.scoring import GameMean, in_batches
from deeppurple.corpus.pgn.filters import Filters
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.engine.human.manners import time_terms
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.measure.accuracy import hits_of
from deeppurple.measure.match.statistics import Sample

BANDS = range(800, 2400, 200)
# The best of Maia-1100, -1500 and -1900 in each band, on a sample of the same test games.
MAIA = (46.9, 50.6, 52.4, 53.4, 53.0, 54.5, 53.9, 53.5)
JUDGE = chess.engine.Limit(depth=8)
BLUNDER = 0.10  # Of win chance.
LOGITS_A_CENTIPAWN = 0.00368208  # Lichess's curve of win chance.


@click.group(help=__doc__)
def main() -> None:
    pass


def play(white: RatedPlayer, black: RatedPlayer) -> tuple[chess.Board, float]:
    """A game to its end or a resignation, and White's score."""
    board = chess.Board()
    while not (outcome := outcome_of(board)):
        mover = white if board.turn else black
        if mover.resigns(board):
            return board, float(not board.turn)
        board.push(mover.choose(board).move)
    return board, 0.5 if outcome.winner is None else float(outcome.winner)


def with_margin(numbers: list[float]) -> str:
    margin = 1.96 * statistics.stdev(numbers) / math.sqrt(len(numbers))
    return f"{statistics.mean(numbers):.2f} ± {margin:.2f}"


@main.command()
@click.option("--games", default=200)
@click.option("--seed", default=0)
def ladder(games: int, seed: int) -> None:
    """The score of each rating against the one 200 below it, and the CPU time of a move."""
    people, plies = HumanModel(), 0
    RatedPlayer(people, BANDS[0]).warm_up()
    began = time.process_time()
    for rating in BANDS[1:]:
        higher, lower = (RatedPlayer(people, one, seed + one) for one in (rating, rating - 200))
        points = []
        for game in range(games):
            board, score = play(lower, higher) if game % 2 else play(higher, lower)
            points.append(1 - score if game % 2 else score)
            plies += board.ply()
        sample = Sample.of(points, together=1)
        low, high = sample.interval()
        print(f"{rating} against {rating - 200}: {sample.mean:.1%} ({low:.0%} to {high:.0%})")
    print(f"{1000 * (time.process_time() - began) / plies:.1f} ms a move")


def games_in(path: str) -> Iterator[chess.pgn.Game]:
    with xopen(path, encoding="utf-8") as file:
        while game := chess.pgn.read_game(file):
            yield game


def games_near(path: str, rating: int) -> Iterator[chess.Board]:
    """Those whose players' mean rating is within 100 of `rating`."""
    for game in games_in(path):
        if abs(int(game.headers["WhiteElo"]) + int(game.headers["BlackElo"]) - 2 * rating) < 200:
            yield game.end().board()


def blunders_in(game: chess.Board, judge: chess.engine.SimpleEngine) -> int:
    """Of both sides. Each position is searched once, and a move is judged by the next one."""
    board, chances = game.root(), []
    for move in [*game.move_stack, None]:
        score = judge.analyse(board, JUDGE, game=game)["score"].relative.score(mate_score=3000)
        chances.append(1 / (1 + math.exp(-LOGITS_A_CENTIPAWN * score)))
        board.push(move or chess.Move.null())
    return int((np.add(chances[:-1], chances[1:]) - 1 >= BLUNDER).sum())


@main.command()
@click.argument("file")
@click.option("--games", default=200)
@click.option("--seed", default=0)
def blunders(file: str, games: int, seed: int) -> None:
    """Blunders by Stockfish's lights: in FILE's games, and in the player's against itself."""
    people = HumanModel()
    with chess.engine.SimpleEngine.popen_uci("stockfish") as judge:
        judge.configure({"Hash": 1})
        for rating in (1100, 1500, 1900):
            player = RatedPlayer(people, rating, seed + rating)
            theirs = [one for _, one in zip(range(games), games_near(file, rating), strict=False)]
            ours = [play(player, player)[0] for _ in range(games)]
            for name, boards in (("people", theirs), ("player", ours)):
                counts = [blunders_in(board, judge) for board in boards]
                plies = statistics.mean(board.ply() for board in boards)
                print(f"{rating} {name}: {with_margin(counts)} a game of {plies:.0f} plies")


@main.command()
@click.argument("files", nargs=-1)
def times(files: list[str]) -> None:
    """Fit the weights of `manners.time_terms` to the clocks of FILES, by least squares."""
    records = np.concatenate(list(map(records_of, read_games(files))))
    now, before = records[2:], records[:-2]
    spent = (before["clock"].astype(float) - now["clock"]) / 10 + now["increment"]
    usable = (now["ply"] == before["ply"] + 2) & (now["clock"] > 0) & (before["clock"] > 100)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(usable & (spent >= 0)))[:20_000]
    people, terms, logs = HumanModel(), [], []
    for batch in in_batches(rows):
        forecast = people.forecast(states_of(now[batch]), conditions_of(now[batch]), search=False)
        for row, chances in zip(batch, forecast.probabilities, strict=True):
            terms.append(time_terms(int(now["ply"][row]) - 1, chances.tolist()))
            share = before["clock"][row] / 10 / 30 + now["increment"][row]
            logs.append(math.log(max(spent[row], 0.4) / share))  # Clocks show whole seconds.
    weights, (squares,), *_ = np.linalg.lstsq(np.array(terms), np.array(logs))
    print(f"weights {weights.round(2)}, spread {math.sqrt(squares / len(logs)):.2f}", end="")
    print(f", explaining {1 - squares / len(logs) / np.var(logs):.0%} of the variance")


@main.command()
@click.argument("file")
@click.argument("name")
@click.option("--games", default=10**6, help="Learn from only so many of the earlier games.")
@click.option("--later", default=300, help="How many games to test on.")
@click.option("--minutes", default=5.0)
def player(file: str, name: str, games: int, later: int, minutes: float) -> None:
    """The gain of `train --player` on the last games of FILE, after ply 10."""
    with xopen(file, encoding="utf-8") as text:
        pgns = ["[Event " + one for one in text.read().split("[Event ")[1:]]
    with tempfile.TemporaryDirectory() as folder:
        earlier, unseen, out = (Path(folder, one) for one in ("earlier.pgn", "later.pgn", "runs"))
        earlier.write_text("".join(pgns[:-later][-games:]), "utf-8")
        unseen.write_text("".join(pgns[-later:]), "utf-8")
        flags = ["--player", name, "--out", out, "--minutes", str(minutes)]
        command = [sys.executable, "-m", "deeppurple", "train", earlier, *flags]
        subprocess.run(command, check=True, capture_output=True)
        own = selected_games([unseen], Filters(player=name), out)
        records, person = np.concatenate(list(map(records_of, own))), HumanModel(out)
        wanted = (records["flags"] & TEACHES_MOVE != 0) & (records["ply"] > 10)
        before, after = (hits_of(one, records[wanted]) for one in (HumanModel(), person))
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
