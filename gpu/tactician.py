"""One round of self-play for the NNUE: play, learn from the latest labels, and play the parent."""

import argparse
import dataclasses
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax.numpy as jnp
import numpy as np

from deeppurple.inference.model import Card, save_files
from deeppurple.inference.nnue import WEIGHTS_FILE, Nnue, load_nnue, packed, unpacked
from deeppurple.inference.stages import inherit_logs
from deeppurple.training.core.presets import Optimiser, Preset, Trunk
from gpu import games, labels, nnue, people

_VALIDATED = 200_000
_MATCH_PLY = 15  # Where the validation games are taken over.


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="shards", help="human games, to start from")
    parser.add_argument("--labels", type=Path, default="labels", help="where the games are kept")
    parser.add_argument("--from", dest="parent", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--games", type=int, default=0, help="to play first")
    parser.add_argument("--nodes", type=int, default=1500, help="after which no iteration starts")
    parser.add_argument("--latest", type=int, default=99, help="rounds of games to learn from")
    parser.add_argument("--width", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=10, help="of learning")
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--result-share", type=float, default=labels.RESULT_SHARE)
    parser.add_argument("--pairs", type=int, default=1800, help="of games against the parent")
    return parser.parse_args()


def self_play(options: argparse.Namespace, rows: np.ndarray) -> Card:
    random = np.random.default_rng(len(labels.batches_in(options.labels)))
    starts = people.starts_from(people.read_records(options.data, "train"), options.games, random)
    began = time.monotonic()
    plies, nodes = games.play([rows], starts, options.nodes)
    played = {"games": len(starts), "positions": len(plies), "nodes": nodes}
    played["seconds"] = round(time.monotonic() - began)
    print("Played:", played, flush=True)
    labels.save_games(options.labels, plies)
    return played


def match(options: argparse.Namespace, new: Nnue, old: Nnue) -> None:
    records = people.read_records(options.data, "valid")
    records = records[(records["ply"] == _MATCH_PLY) & (records["rating"] >= 2000)]
    starts = records[: options.pairs].repeat(2)
    scores = games.match_scores(games.play([new.rows, old.rows], starts, options.nodes).plies)
    margin = 1.96 * scores.std() / len(scores) ** 0.5
    print(f"Against its parent: {scores.mean():.1%} ± {margin:.1%} in {len(scores)} games")


def main(options: argparse.Namespace) -> None:
    parent = load_nnue(options.parent)
    played = {"self_play": self_play(options, parent.rows)} if options.games else {}

    def examples_of(plies: np.ndarray) -> np.ndarray:
        return nnue.examples_of(plies, labels.targets_of(plies, options.result_share))

    batches = labels.batches_in(options.labels)[-options.latest :]
    with ThreadPoolExecutor() as pool:
        *earlier, latest = pool.map(examples_of, batches)
    latest, valid = np.split(latest, [-min(_VALIDATED, len(latest) // 10)])
    train = jnp.concatenate([*earlier, latest])
    weights = nnue.widened(unpacked(parent.rows), options.width, np.random.default_rng(0))
    weights, stage = nnue.fit(weights, train, valid, options.seconds, options.rate)

    count = sum(int((plies["end"] != games.GOES_ON).sum()) for plies in batches)
    entry = stage.finish(options.out, {"games": count, "positions": len(train)})
    preset = Preset(
        Trunk(options.width, 0), "placements", Optimiser(options.rate, muon=False), 2048
    )
    card = {
        **{name: parent.card[name] for name in ("game", "kind", "encoder")},
        "net": dataclasses.asdict(preset),
        "parameters": weights.size,
        "precision": "int16",
        "training": [*parent.card["training"], {**entry, "teacher": "self-play", **played}],
        "figures": {
            "split": "valid",
            "positions": len(valid),
            "squared_error": stage.rows[-1]["valid_loss"],
        },
    }
    inherit_logs(options.parent, len(parent.card["training"]), options.out)
    save_files(options.out, {WEIGHTS_FILE: packed(weights)}, card)
    if options.pairs:
        match(options, load_nnue(options.out), parent)


if __name__ == "__main__":
    main(arguments())
