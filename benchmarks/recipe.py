"""Trains `accurate` and `human` further on a GPU, one slice of a few minutes at a time.

KERAS_BACKEND=torch python -m benchmarks.recipe OUT --masters "masters/*" --online "online/*"

Run the same command until it says that every net is finished. OUT/accurate and OUT/human are then
models. Only those two folders need to be kept between slices, since the shards are made again from
the same games. Each slice adds its speed and the GPU's utilisation to OUT/slices.jsonl.
"""

import contextlib
import glob
import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from deeppurple import Filters, fit, preprocess
from deeppurple.inference.card import CARD
from deeppurple.training.core import backend
from deeppurple.training.core.run import RunProgress

# Each net starts from the shipped one.
NETS: dict[str, dict[str, Any]] = {
    "accurate/policy": {"planes": "rich", "epochs": 2},
    "human/policy": {"epochs": 1.5},
    "accurate/value": {"teacher": "accurate", "planes": "rich", "epochs": 0.5},
    "human/value": {"epochs": 0.25},
}
# `accurate` has never learnt from these three, so they can test a player's likeness.
LEFT_OUT = Filters(exclude_players=("Shirov, Alexei", "Polgar, Judit", "Andersson, Ulf"))
WARM_UP_STEPS = 5  # They compile and tune kernels, so the speed leaves them out.


class Slice:
    """Watches a fit, and interrupts it at the deadline, which makes it save a checkpoint."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.steps: list[tuple[float, RunProgress]] = []

    def __call__(self, progress: RunProgress) -> None:
        self.steps.append((time.monotonic(), progress))
        if time.monotonic() > self.deadline:
            raise KeyboardInterrupt

    def figures(self) -> dict[str, float | None]:
        if not self.steps:
            return {}
        first = min(WARM_UP_STEPS, len(self.steps) - 1)
        (began, early), (ended, last) = self.steps[first], self.steps[-1]
        speed = (
            round((last.positions - early.positions) / (ended - began)) if ended > began else None
        )
        return {
            "share_done": round(last.share, 4),
            "positions": last.positions,
            "positions_per_second": speed,
            "valid_loss": last.metrics.get("valid_loss"),
        }


@contextlib.contextmanager
def gpu_utilisation() -> Iterator[list[int]]:
    """After the block, the list has a percentage for each second, if there is an NVIDIA GPU."""
    readings: list[int] = []
    if not shutil.which("nvidia-smi"):
        yield readings
        return
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--id=0", "--loop=1"]
    with subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True) as monitor:
        try:
            yield readings
        finally:
            monitor.terminate()
            readings += [int(word) for word in monitor.communicate()[0].split() if word.isdigit()]


def shards_for(model: str, masters: list[str], online: list[str], out: Path) -> Path:
    """`human` learns from the online games, with some masters in the mix."""
    files, filters = (online + masters[:2], Filters()) if model == "human" else (masters, LEFT_OUT)
    preprocess(files, out / "shards" / model, filters=filters)
    return out / "shards" / model


@click.command(help=__doc__)
@click.argument("out", type=Path)
@click.option("--masters", required=True, help="A pattern for the archives of masters' games.")
@click.option("--online", default="", help="A pattern for those of online games.")
@click.option("--net", "nets", type=click.Choice(list(NETS)), multiple=True, default=list(NETS))
@click.option("--minutes", default=8.0, help="When to stop learning. An export may follow.")
@click.option("--scale", default=1.0, help="Multiplies every net's epochs, for a rehearsal.")
def main(
    out: Path, masters: str, online: str, nets: list[str], minutes: float, scale: float
) -> None:
    deadline = time.monotonic() + 60 * minutes
    archives = [sorted(glob.glob(pattern)) for pattern in (masters, online)]  # noqa: PTH207
    for net in [net for net in nets if not (out / net / CARD).exists()]:
        model, kind = net.split("/")
        flags = NETS[net] | {"epochs": NETS[net]["epochs"] * scale, "start_from": model}
        shards, watcher = shards_for(model, *archives, out), Slice(deadline)
        with gpu_utilisation() as readings, contextlib.suppress(KeyboardInterrupt):
            fit(kind, data=shards, out=out / net, resume=True, progress=watcher, **flags)
        row = {
            "net": net,
            "backend": backend.NAME,
            "gpu": backend.framework.has_gpu(),
            **watcher.figures(),
            "median_gpu_utilisation": statistics.median(readings) if readings else None,
        }
        with (out / "slices.jsonl").open("a") as log:
            print(json.dumps(row), file=log)
        print(json.dumps(row), flush=True)
        if not (out / net / CARD).exists():
            print("Unfinished: run the same command again.")
            return
    print("Every net is finished.")


if __name__ == "__main__":
    main()
