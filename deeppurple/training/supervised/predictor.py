"""`deeppurple fit predictor`: teach a small net to correct a policy by what a search finds."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.batches import drawn_games
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.examples import Examples, with_unknowns
from deeppurple.corpus.dataset.records import TEACHES_MOVE
from deeppurple.corpus.dataset.scoring import in_batches, means, move_scores
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.predictor import (
    FEATURE_COUNT,
    FEATURES_VERSION,
    LOG_PRIOR,
    LOG_PRIOR_SCALE,
    PRIOR,
)
from deeppurple.inference.card import Card, Graph
from deeppurple.training.core.backend import keras
from deeppurple.training.core.export import float_graph, save_model
from deeppurple.training.core.learner import policy_objective
from deeppurple.training.core.presets import Preset, Trunk
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.searched import SEARCHED, predictor_examples, searched

_FORGET_HABITS = 0.1  # The share of examples that have none, so that a bare FEN is understood.
_REPLAYS = 3  # How often a position is learnt from, on average: searching it costs far more.
_MOST_VALIDATED = 4096


def predictor_net(trunk: Trunk) -> keras.Model:
    """An MLP over each legal move's features, whose output is added to the move's log prior.

    Each block also shows a move the others, as their mean weighted by the prior (Deep Sets).
    """
    layers, moves = keras.layers, keras.Input((None, FEATURE_COUNT), name="planes")
    hidden = layers.Dense(trunk.width, activation="relu", name="block_stem")(moves)
    for index in range(trunk.depth):
        others = keras.ops.sum(hidden * moves[..., PRIOR : PRIOR + 1], axis=1, keepdims=True)
        shift = layers.Dense(trunk.width, use_bias=False, name=f"block{index}_rivals")(others)
        hidden += layers.ReLU()(layers.Dense(trunk.width, name=f"block{index}")(hidden) + shift)
    correction = layers.Dense(1, kernel_initializer="zeros", name="correction")(hidden)
    logits = correction[..., 0] + LOG_PRIOR_SCALE * moves[..., LOG_PRIOR]
    return keras.Model(moves, {"policy": logits})


class PredictorTask:
    flag, n_step_td = TEACHES_MOVE, False
    objective = staticmethod(policy_objective)

    def __init__(self, preset: Preset) -> None:
        self.trunk = preset.trunk

    def build(self) -> keras.Model:
        return predictor_net(self.trunk)

    def examples(self, rows: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        forget = random.random(len(rows)) < _FORGET_HABITS if random else False
        return predictor_examples(rows, forget)


class PredictorRun(KerasRun):
    """The plan's teacher is the policy to correct."""

    def new_task(self) -> PredictorTask:  # type: ignore[override]
        self._human = HumanModel(Path(str(self.spec.teacher)))
        return PredictorTask(self.spec.preset)

    def hold_out(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        size = min(_MOST_VALIDATED, split.counts[TEACHES_MOVE] // 8)
        games, rows = self._games(split), np.empty(0, SEARCHED)
        while len(rows) <= size:
            rows = np.append(rows, next(games))
        return rows, rows

    def records(self) -> Iterator[np.ndarray]:
        """Batches from a replay buffer of all the positions searched so far."""
        games, size = self._games(self.train_split), self.spec.preset.batch_size
        random = np.random.default_rng([self.spec.seed, self.tally.step])
        buffer, filled = np.empty(0, SEARCHED), 0
        for step in itertools.count(self.tally.step + 1):
            while filled * _REPLAYS < step * size:
                game = next(games)
                if filled + len(game) > len(buffer):
                    buffer = np.resize(buffer, 2 * (filled + len(game)))
                buffer[filled : filled + len(game)] = game
                filled += len(game)
            # Later positions are drawn more often, to make up for the steps that they missed.
            yield buffer[(filled * random.power(3, size)).astype(int)]

    def _games(self, split: Split) -> Iterator[np.ndarray]:
        """Whole games, since a move's habits come from the turns before it."""
        seed = self.spec.seed + 1
        random = np.random.default_rng(seed)
        for game in drawn_games(split, TEACHES_MOVE, seed):
            yield searched(self._human, with_unknowns(game, random), self.out / "searched")

    def metrics(self, graph: Graph) -> dict[str, float]:
        scores: dict[str, list[np.ndarray]] = {}
        for examples in map(predictor_examples, in_batches(self.scored)):
            features, legal, played = (examples[key] for key in ("planes", "legal", "policy"))
            before = LOG_PRIOR_SCALE * features[..., LOG_PRIOR]
            for suffix, logits in (("", graph(features)["policy"]), ("_before", before)):
                found = move_scores(np.where(legal, logits, -np.inf), played.argmax(1))
                for name, values in found.items():
                    scores.setdefault(name + suffix, []).append(values)
        return means({name: np.concatenate(parts) for name, parts in scores.items()})

    def export(self) -> Card:
        net = self.learner.finished_net()
        graph = float_graph(net, predictor_examples(self.scored[:64])["planes"])
        encoder = {"version": FEATURES_VERSION, "search": self._human.lookahead.identity}
        card = self.card(encoder, net.count_params(), "float32", self.metrics(Graph(graph)))
        return save_model(self.out, net, graph, card)
