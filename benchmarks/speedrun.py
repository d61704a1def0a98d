"""What a fit learns in a fixed CPU time, beside what the last release learns in twice as much.

python -m benchmarks.speedrun SHARDS TEST.pgn RELEASE OUT [--kind value] [--minutes M]...

RELEASE is a checkout of the release. Every fit starts from nothing with its own version's
defaults, on one thread, and its budget counts CPU time, so a busy machine does not shorten it.
Finished fits in OUT are kept. To choose between ideas, give validation games as TEST.pgn.
"""

import os
import subprocess
import sys
from pathlib import Path

import click
import numpy as np

from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT, records_of
from deeppurple.corpus.dataset.scoring import GameMean, Scores, policy_scores, value_scores
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.inference.card import CARD
from deeppurple.inference.nets import Net

THIS_VERSION = Path(__file__).parents[1]
KINDS = {
    "policy": (TEACHES_MOVE, policy_scores, "top1"),
    "value": (TEACHES_RESULT, value_scores, "accuracy"),
}
STRIDE = 3  # Every third ply is scored. It is odd, so that both colours are.
FIT = """
import sys, time
time.perf_counter = time.process_time
from deeppurple import fit
kind, data, out, minutes = sys.argv[1:]
fit(kind, data=data, out=out, minutes=float(minutes), threads=1, resume=True)
"""


def fitted(version: Path, kind: str, shards: Path, out: Path, minutes: float) -> Net:
    if not (out / CARD).exists():
        command = [sys.executable, "-P", "-c", FIT, kind, shards, out, str(minutes)]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(version)}, check=True)
    return Net(out, kind)


def positions_to_score(path: Path, flag: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the records, and the number of each one's game."""
    blocks = list(read_games([path]))
    records = np.concatenate([records_of(games) for games in blocks])
    lengths = np.concatenate([np.diff(games.offsets) for games in blocks])
    games = np.repeat(np.arange(len(lengths)), lengths)
    kept = (np.arange(len(records)) % STRIDE == 0) & (records["flags"] & flag != 0)
    return records[kept], games[kept]


def gain(ours: Scores, theirs: Scores, name: str, games: np.ndarray) -> str:
    """The margin covers the choice of test games, and not the luck of a single fit."""
    mean = GameMean()
    mean.add(ours[name].astype(float) - theirs[name], games)
    return f"{mean.mean:+.4f} ± {mean.margin:.4f}"


@click.command(help=__doc__)
@click.argument("shards", type=Path)
@click.argument("test", type=Path)
@click.argument("release", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=Path)
@click.option("--kind", type=click.Choice(list(KINDS)), default="policy")
@click.option("--minutes", type=float, multiple=True, default=[2, 10], help="The release's.")
@click.option("--share", default=0.5, help="Of the release's time, for this version.")
def main(
    shards: Path,
    test: Path,
    release: Path,
    out: Path,
    kind: str,
    minutes: list[float],
    share: float,
) -> None:
    flag, score, hits = KINDS[kind]
    records, games = positions_to_score(test, flag)
    print(f"{len(records):,} positions of {len(np.unique(games)):,} games")
    print(f"| Version | CPU-minutes | Positions seen | Loss | {hits} |")
    has_lost = False
    for budget in minutes:
        scores = []
        for name, tree, spent in (
            ("release", release, budget),
            ("this", THIS_VERSION, budget * share),
        ):
            net = fitted(tree, kind, shards, out / f"{name}-{kind}-{spent:g}", spent)
            scores.append(score(net.graph, net.encoder, records))
            seen, loss = net.card["training"][-1]["positions"], scores[-1]["loss"].mean()
            print(f"| {name} | {spent:g} | {seen:,} | {loss:.4f} | {scores[-1][hits].mean():.4f} |")
        theirs, ours = scores
        gains = (gain(ours, theirs, name, games) for name in ("loss", hits))
        print("| difference | | | {} | {} |".format(*gains), flush=True)
        has_lost |= ours["loss"].mean() > theirs["loss"].mean()
    if has_lost:
        sys.exit("missed a target")


if __name__ == "__main__":
    main()
