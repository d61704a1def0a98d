"""Which way of self-play gives the most strength for the CPU time?

    python benchmarks/selfplay.py runs/compare [--game connect4] [--cpu-minutes 1.5] [VARIANT...]

Trains each variant on one core, and keeps its net at a quarter, a half and all of the time. These
checkpoints then play a round robin. Prints their ratings as JSON lines, and draws Elo against CPU
time in elo.png. Finished variants are not trained again.
"""

import argparse
import itertools
import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from deeppurple.engine.agents import Mcts
from deeppurple.games.registry import find_game
from deeppurple.games.rules import Rules
from deeppurple.inference.card import CARD, copy_model
from deeppurple.inference.metrics import read_metrics
from deeppurple.inference.selfplay import load_net
from deeppurple.limit import Limit
from deeppurple.measure.match.lockstep import Lockstep
from deeppurple.measure.match.runner import play_match

# `reuse` falls with the simulations that an example costs, so that all split their time between
# playing and learning much alike.
_CAPPED = {"games": 96, "root": "puct", "simulations": 128, "full_share": 1 / 3, "reuse": 8}
VARIANTS = {
    "puct": _CAPPED | {"simulations": 58, "full_share": 1, "reuse": 2.7},
    "puct-capped": _CAPPED,
    "puct-capped-auxiliary": _CAPPED | {"auxiliary": True},
    "gumbel": _CAPPED | {"root": "gumbel", "simulations": 32, "full_share": 1, "reuse": 2},
    "gumbel-capped": _CAPPED | {"root": "gumbel"},
}
SHARES = (0.25, 0.5, 1.0)
LIMIT = Limit(simulations=32)
GAMES, FINAL_GAMES = 16, 120  # For each pair of checkpoints, and each pair of last ones.
_ELO = 400 / math.log(10)


class Checkpoint(NamedTuple):
    variant: str
    share: float
    folder: Path

    @property
    def cpu_minutes(self) -> float:
        return read_metrics(self.folder)[-1]["cpu_seconds"] / 60


def checkpoints(
    game: Rules, variant: str, out: Path, minutes: float, seed: int
) -> list[Checkpoint]:
    run = out / variant
    kept = [Checkpoint(variant, share, run / f"at-{share:.2f}") for share in SHARES]

    def keep(row: dict[str, float]) -> None:
        for checkpoint in kept:
            if row["cpu_seconds"] >= 60 * minutes * checkpoint.share:
                copy_model(run, checkpoint.folder)

    if not (kept[-1].folder / CARD).exists():
        from deeppurple.training.selfplay.train import train

        flags = {"resume": True, "workers": 1, "curve_games": 1}
        train(game, run, report=keep, cpu_minutes=minutes, seed=seed, **flags | VARIANTS[variant])
    return kept


def round_robin(game: Rules, field: list[Checkpoint]) -> np.ndarray:
    """Return the points of each checkpoint against each other."""
    agents = [Mcts(load_net(checkpoint.folder, game), LIMIT) for checkpoint in field]
    points = np.zeros((len(field), len(field)))
    for seed, (a, b) in enumerate(itertools.combinations(range(len(field)), 2)):
        games = FINAL_GAMES if field[a].share == field[b].share == 1 else GAMES
        results = play_match(Lockstep(game, agents[a], agents[b], seed, games), games)
        points[a, b] = sum(played.points for played in results)
        points[b, a] = games - points[a, b]
    return points


def ratings(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bradley-Terry by Newton's method: Elo with a mean of 0, and its 95% margin."""
    points = points + 0.1 * (1 - np.eye(len(points)))  # So that a perfect score stays finite.
    games, strength = points + points.T, np.zeros(len(points))
    for _ in range(50):
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        weights = games * expected * (1 - expected)
        covariance = np.linalg.pinv(np.diag(weights.sum(1)) - weights, rcond=1e-9)
        strength += covariance @ (points - games * expected).sum(1)
    return _ELO * strength, 1.96 * _ELO * np.sqrt(np.diag(covariance))


def draw(field: list[Checkpoint], elo: np.ndarray, margins: np.ndarray, title: str) -> Figure:
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    colours = ("#5b2a86", "#e69f00", "#009e73", "#56b4e9", "#d55e00")
    for variant, colour in zip(VARIANTS, colours, strict=False):
        if own := [at for at, checkpoint in enumerate(field) if checkpoint.variant == variant]:
            minutes = [field[at].cpu_minutes for at in own]
            axes.errorbar(minutes, elo[own], margins[own], marker=".", label=variant, color=colour)
    axes.set(xlabel="CPU minutes of training", ylabel="Elo, with 95% margins", title=title)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("variants", nargs="*", metavar="VARIANT", help=", ".join(VARIANTS))
    parser.add_argument("--game", default="connect4")
    parser.add_argument("--cpu-minutes", type=float, default=1.5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    if unknown := set(options.variants) - set(VARIANTS):
        parser.error(f"no variant {unknown.pop()!r}")
    game, field = find_game(options.game), []
    for variant in options.variants or VARIANTS:
        field += checkpoints(game, variant, options.out, options.cpu_minutes, options.seed)
    elo, margins = ratings(round_robin(game, field))
    for checkpoint, rating, margin in zip(field, elo, margins, strict=True):
        row = {"variant": checkpoint.variant, "cpu_minutes": round(checkpoint.cpu_minutes, 2)}
        print(json.dumps(row | {"elo": round(rating), "margin": round(margin)}))
    title = f"{game}: checkpoints in a round robin, at {LIMIT.simulations} simulations"
    draw(field, elo, margins, title).savefig(options.out / "elo.png", dpi=120)


if __name__ == "__main__":
    main()
