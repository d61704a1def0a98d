"""Strength against training time: `train` from nothing for each budget, then a match.

python -m benchmarks.strength masters/*.pgn.zst --minutes 5 15 60 240 --book BOOK

Run again, it goes on from where it stopped.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from matplotlib.figure import Figure

from deeppurple.places import usable_cores

COMMAND = [sys.executable, "-m", "deeppurple"]
RIVAL = "ethereal-chess,MoveOverhead=10"


def measure(minutes: float, options: argparse.Namespace) -> dict:
    """Return the match's summary, and the CPU time that training took."""
    out = options.out / f"{minutes:g}"
    if not (out / "match").exists():
        train = ["train", *options.files, "--minutes", minutes, "--out", out, "--games", 0]
        subprocess.run([*COMMAND, *map(str, train), "--resume"], stdout=sys.stderr, check=True)
    match = ["match", out, options.rival, "--games", options.games, "--clock", options.clock]
    match += ["--adjudicate", "--concurrency", 2, "--out", out / "match", "--json"]
    match += ["--book", options.book] if options.book else []
    summary = json.loads(subprocess.check_output([*COMMAND, *map(str, match)]))
    return summary | {"minutes": minutes, "cpu_minutes": cpu_seconds(out) / 60}


def cpu_seconds(model: Path) -> float:
    """Add up every fit, and any self-play, which keeps all the cores busy."""
    cards = [json.loads(path.read_bytes()) for path in model.glob("*/card.json")]
    seconds = sum(stage["cpu_seconds"] for card in cards for stage in card["training"])
    if (progress := model / "self-play/improve.json").exists():
        seconds += json.loads(progress.read_bytes())["progress"]["seconds"] * usable_cores()
    return seconds


def draw(points: list[dict], options: argparse.Namespace) -> Figure:
    """A match that was all wins or all losses has no Elo, and is left out."""
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    points = [point for point in points if point["elo"] is not None]
    axes.plot([point["cpu_minutes"] for point in points], [point["elo"] for point in points], "o-")
    for point in points:
        if None not in point["elo_interval"]:
            axes.vlines(point["cpu_minutes"], *point["elo_interval"])
    axes.axhline(0, color="grey", linestyle=":")
    axes.set(xscale="log", xlabel="CPU-minutes of training", ylabel="Elo, with its 95% interval")
    axes.set_title(f"Against {options.rival.split(',')[0]}, at {options.clock}")
    axes.set_xticks([point["cpu_minutes"] for point in points])
    axes.xaxis.set_major_formatter("{x:.1f}")
    axes.minorticks_off()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--minutes", nargs="+", type=float, default=[5, 15, 60, 240])
    parser.add_argument("--rival", default=RIVAL, help="any player that `match` takes")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--clock", default="10+0.1")
    parser.add_argument("--book", type=Path, help="of openings")
    parser.add_argument("--out", type=Path, default=Path("runs/strength"))
    options = parser.parse_args()
    points = [measure(minutes, options) for minutes in sorted(options.minutes)]
    row = "| {minutes:g} | {cpu_minutes:.1f} | +{wins} ={draws} -{losses} | {elo} {elo_interval} |"
    print("\n".join(row.format(**point) for point in points))
    draw(points, options).savefig(options.out / "strength.png", dpi=110)


if __name__ == "__main__":
    main()
