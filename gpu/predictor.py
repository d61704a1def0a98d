"""Train the predictor for a policy of gpu.cnn, on the games that the policy never saw."""

import argparse
import functools
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from gpu.backend import keras  # isort: split

from deeppurple.corpus.dataset.examples import conditions_of, with_unknowns
from deeppurple.corpus.dataset.records import TEACHES_MOVE, states_of
from deeppurple.engine.human.lookahead import UNSEARCHED
from deeppurple.engine.human.model import HumanModel, legal_moves_of
from deeppurple.games.chess.features.board2array import Board2Array, policy_indices
from deeppurple.games.chess.features.conditions import condition_bytes
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.inference.model import softmax
from deeppurple.training.core.presets import Optimiser, Preset, Trunk
from deeppurple.training.supervised.searched import SEARCHED, predictor_examples
from gpu import learner, nets, people
from gpu.learner import Tensors
from gpu.planes import packed_planes, unpacked_planes

_BLOCK, _BATCH = 1024, 512
_WIDEST = SEARCHED["moves"].shape[0]
_VALID_SHARE = 0.04


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="shards")
    parser.add_argument("--policy", type=Path, required=True)
    parser.add_argument("--searched", type=Path, default="searched", help="where scores are kept")
    parser.add_argument("--positions", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=12, help="that search, on the CPU")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rate", type=float, default=2e-3)
    parser.add_argument("--weight-decay", type=float, default=0.3)
    return parser.parse_args()


def chosen(records: np.ndarray, count: int) -> list[np.ndarray]:
    """Blocks of at most `count` records in all, drawn by weight without replacement."""
    random = np.random.default_rng(0)
    records = records[records["flags"] & TEACHES_MOVE != 0]
    order = np.argsort(random.exponential(size=len(records)) / people.weights_of(records))[:count]
    order = random.permutation(order)[: len(order) // _BLOCK * _BLOCK]
    return list(with_unknowns(records[order], random).reshape(-1, _BLOCK))


def with_priors(policy: Callable[[Tensors], Any], records: np.ndarray) -> np.ndarray:
    """SEARCHED rows, still without scores, for the records in which there is a choice."""
    states, conditions = states_of(records), condition_bytes(conditions_of(records))
    logits = np.asarray(policy({"planes": packed_planes(records, False), "conditions": conditions}))
    moves = np.pad(legal_moves_of(states), ((0, 0), (0, _WIDEST)))[:, : _WIDEST + 1]
    usable, moves = (moves[:, 1] != NO_MOVE) & (moves[:, -1] == NO_MOVE), moves[:, :-1]
    logits = np.take_along_axis(logits, policy_indices(Board2Array(), states, moves), axis=1)
    rows = np.zeros(len(records), SEARCHED)
    rows["record"], rows["moves"], rows["scores"] = records, moves, UNSEARCHED
    rows["priors"] = softmax(np.where(moves != NO_MOVE, logits.astype(np.float32), -1e9))
    return rows[usable]


@functools.cache
def _lookahead() -> Any:
    return HumanModel().lookahead


def search(rows: np.ndarray, path: Path) -> None:
    states, moves = states_of(rows["record"].copy()), rows["moves"].astype(np.int64)
    rows["scores"] = _lookahead().scores(states, moves, rows["priors"])
    np.save(path, rows)


def searched(options: argparse.Namespace) -> tuple[list[Path], list[Path]]:
    """The files of the training rows, and of the validation rows."""
    net, _ = nets.load_trained(options.policy)
    policy = jax.jit(lambda batch: net(unpacked_planes(batch))["policy"])
    train, valid = (people.read_records(options.data, split) for split in ("train", "valid"))
    blocks = {
        "valid": chosen(valid, max(_BLOCK, int(_VALID_SHARE * options.positions))),
        "train": chosen(train[people.set_aside(train)], options.positions),
    }
    options.searched.mkdir(exist_ok=True)
    paths: dict[str, list[Path]] = {split: [] for split in blocks}
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        jobs = []
        for split, parts in blocks.items():
            for number, records in enumerate(parts):
                paths[split].append(path := options.searched / f"v1-{split}-{number}.npy")
                if not path.exists():
                    jobs.append(pool.submit(search, with_priors(policy, records), path))
        for job in jobs:
            job.result()
    return paths["train"], paths["valid"]


def examples_in(path: Path) -> Tensors:
    examples = predictor_examples(np.load(path))
    padding = ((0, 0), (0, _WIDEST - examples["legal"].shape[1]))
    return {
        "planes": np.pad(examples["planes"].astype(np.float16), (*padding, (0, 0))),
        **{name: np.pad(examples[name], padding) for name in ("legal", "policy")},
    }


def objective(net: Callable[[Any], Tensors], batch: Tensors) -> Tensors:
    logits = net(batch["planes"].astype(jnp.float32))["policy"]
    return learner.cross_entropy(jnp.where(batch["legal"], logits, -1e9), batch["policy"])


def main(options: argparse.Namespace) -> None:
    train, valid = (
        jax.tree.map(
            lambda *parts: jnp.asarray(np.concatenate(parts)), *learner.made(examples_in, paths)
        )
        for paths in searched(options)
    )
    take = jax.jit(lambda examples, rows: jax.tree.map(lambda one: one[rows], examples))
    count, held = len(train["legal"]), len(valid["legal"]) // _BATCH * _BATCH
    batches = (take(train, rows) for rows in learner.shuffled(np.ones(count), _BATCH))
    validated = [take(valid, rows) for rows in np.arange(held).reshape(-1, _BATCH)]
    optimiser = Optimiser(options.rate, options.weight_decay, muon=False)
    preset = Preset(Trunk(options.width, options.depth), "moves", optimiser, _BATCH)
    keras.config.set_dtype_policy("float32")  # It adds small corrections to large log priors.
    net = nets.build("predictor", preset.planes, preset.trunk)
    stage = learner.fit(net, objective, optimiser, batches, validated, options.seconds)
    entry = stage.finish(options.out, people.described(options.data))
    entry |= {"compute": "float32", "searched": count}
    nets.save_trained(options.out, net, "predictor", preset, [entry])


if __name__ == "__main__":
    main(arguments())
