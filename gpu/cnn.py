"""Train a policy or value CNN: a rated one on human games, or a playing one on self-play labels."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gpu.backend import keras  # isort: split

from deeppurple.corpus.dataset.examples import conditions_of, with_unknowns
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT, wdl_of
from deeppurple.games.chess.features.board2array import RATED
from deeppurple.games.chess.features.conditions import condition_bytes
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.model import KERAS_FILE, Card, read_card
from deeppurple.inference.stages import inherit_logs
from deeppurple.training.core.presets import Optimiser, Preset, Trunk
from gpu import labels, learner, nets, people
from gpu.games import GOES_ON
from gpu.learner import Tensors
from gpu.planes import actions_of, packed_planes, unpacked_planes

_FORGET_HISTORY, _MATERIAL_WEIGHT, _LARGEST_SWING = 0.1, 0.1, 5  # As `fit` has them.
_DRAWS_WHEN_EVEN = 0.45  # As `improve` has it.
_VALIDATED = 65_536


class Source(NamedTuple):
    records: np.ndarray
    weights: np.ndarray  # How often each is learnt from.
    valid: np.ndarray  # The rows to validate on.
    wdl: Callable[[np.ndarray], np.ndarray]  # Of some rows.
    described: Card


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("policy", "value"))
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="shards of human games")
    source.add_argument("--labels", type=Path, help="the games of gpu.tactician")
    parser.add_argument("--latest", type=int, default=99, help="rounds of those to learn from")
    parser.add_argument("--from", dest="parent", type=Path, help="a model of the same shape")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--width", type=int, required=True)
    parser.add_argument("--depth", type=int, required=True)
    parser.add_argument("--board-wide", action="store_true")
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--weight-decay", type=float, default=0.03)
    parser.add_argument("--batch-size", type=int, default=8192)
    return parser.parse_args()


def human_games(shards: Path, kind: str) -> Source:
    train, valid = (people.read_records(shards, split) for split in ("train", "valid"))
    records = np.concatenate([train, valid])
    flag = TEACHES_MOVE if kind == "policy" else TEACHES_RESULT
    weights = people.weights_of(records) * (records["flags"] & flag != 0)
    held = weights[len(train) :].astype(float)
    rows = len(train) + np.random.default_rng(0).choice(len(held), _VALIDATED, p=held / held.sum())
    weights[len(train) :] = 0
    if kind == "policy":
        weights[: len(train)][people.set_aside(train)] = 0
    return Source(records, weights, rows, lambda at: wdl_of(records[at]), people.described(shards))


def self_play_games(folder: Path, latest: int) -> Source:
    plies = np.concatenate(labels.batches_in(folder)[-latest:])
    targets, weights = labels.targets_of(plies), np.ones(len(plies), np.float32)
    weights[-4 * _VALIDATED :] = 0

    def wdl(rows: np.ndarray) -> np.ndarray:
        expected = targets[rows]
        draw = 2 * _DRAWS_WHEN_EVEN * np.minimum(expected, 1 - expected)
        return np.stack([expected - draw / 2, draw, 1 - expected - draw / 2], axis=1)

    described = {"games": int((plies["end"] != GOES_ON).sum()), "positions": len(plies)}
    return Source(plies, weights, len(plies) - 1 - 4 * np.arange(_VALIDATED), wdl, described)


def batch_of(source: Source, kind: str, rows: np.ndarray, training: bool) -> Tensors:
    records, random, batch = source.records.take(rows), np.random.default_rng(rows[:4]), {}
    is_human = "rating" in records.dtype.fields
    if is_human:
        told = with_unknowns(records, random) if training else records
        batch["conditions"] = condition_bytes(conditions_of(told))
    if kind == "policy":
        forget = random.random(len(rows)) < _FORGET_HISTORY * training
        return batch | {"planes": packed_planes(records, forget), "actions": actions_of(records)}
    if is_human:
        batch["swings"] = records["swings"].clip(-_LARGEST_SWING, _LARGEST_SWING)
    return batch | {"planes": packed_planes(records, True), "value": source.wdl(rows)}


def policy_objective(net: Callable[[Any], Tensors], batch: Tensors) -> Tensors:
    actions = batch["actions"].astype(jnp.int32)
    logits = jnp.take_along_axis(net(unpacked_planes(batch))["policy"], actions, axis=1)
    played = jnp.zeros(actions.shape).at[:, -1].set(1)
    return learner.cross_entropy(jnp.where(actions > 0, logits, -1e9), played)


def value_objective(net: Callable[[Any], Tensors], batch: Tensors) -> Tensors:
    outputs = net(unpacked_planes(batch))
    metrics = learner.cross_entropy(outputs["value"], batch["value"])
    if "swings" in batch:
        errors = outputs["swings"].astype(jnp.float32) - batch["swings"]
        metrics["objective"] += _MATERIAL_WEIGHT * (jnp.sqrt(1 + jnp.square(errors)) - 1).mean()
    return metrics


def main(options: argparse.Namespace) -> None:
    kind, size, shards = options.kind, options.batch_size, options.data
    source = (
        human_games(shards, kind) if shards else self_play_games(options.labels, options.latest)
    )
    trunk = Trunk(options.width, options.depth, options.board_wide)
    optimiser = Optimiser(options.rate, options.weight_decay)
    preset = Preset(trunk, RATED if shards else "rich", optimiser, size)
    keras.utils.set_random_seed(0)
    net, earlier = nets.build(kind, preset.planes, trunk), []
    if options.parent:
        parent = keras.saving.load_model(options.parent / KERAS_FILE, compile=False)
        for layer in filter(lambda one: one.weights, net.layers):
            layer.set_weights(parent.get_layer(layer.name).get_weights())
        earlier = read_card(options.parent, "chess", ENCODER_VERSION)["training"]
        inherit_logs(options.parent, len(earlier), options.out)
    orders = learner.shuffled(source.weights, size)
    batches = learner.made(lambda rows: jax.device_put(batch_of(source, kind, rows, True)), orders)
    parts = source.valid.reshape(-1, size)
    valid = list(
        learner.made(lambda rows: jax.device_put(batch_of(source, kind, rows, False)), parts)
    )
    objective = policy_objective if kind == "policy" else value_objective
    stage = learner.fit(net, objective, optimiser, batches, valid, options.seconds)
    entry = stage.finish(options.out, source.described) | (
        {} if shards else {"teacher": "self-play"}
    )
    nets.save_trained(options.out, net, kind, preset, [*earlier, entry])


if __name__ == "__main__":
    main(arguments())
