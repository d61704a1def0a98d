"""`deeppurple fit predictor`: teach a small net to correct a policy by what a search finds."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.examples import Examples, with_unknowns
from deeppurple.corpus.dataset.records import TEACHES_MOVE
from deeppurple.corpus.dataset.scoring import in_batches, means, move_scores
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.predictor import (
    FEATURES_VERSION,
    LOG_PRIOR,
    LOG_PRIOR_SCALE,
)
from deeppurple.inference.model import Card, Graph
from deeppurple.training.core import objectives
from deeppurple.training.core.backend import keras
from deeppurple.training.core.export import float_graph, save_model
from deeppurple.training.core.presets import Preset
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.predictor_net import predictor_net
from deeppurple.training.supervised.searched import SEARCHED, predictor_examples, searched

_BLOCK = 256  # Positions searched at a time.
_REPLAYS = 3  # How often a position is learnt from, on average: searching it is far dearer.
_MOST_VALIDATED = 4096


class PredictorTask:
    flag = TEACHES_MOVE
    objective = staticmethod(objectives.policy)

    def __init__(self, preset: Preset) -> None:
        self.trunk = preset.trunk

    def build(self) -> keras.Model:
        return predictor_net(self.trunk)

    def examples(self, rows: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        return predictor_examples(rows)


class PredictorRun(KerasRun):
    """The plan's teacher is the policy to correct."""

    def new_task(self) -> PredictorTask:
        self._people = HumanModel(Path(str(self.plan.teacher)))
        return PredictorTask(self.plan.preset)

    def hold_out(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        size = min(_MOST_VALIDATED, split.counts[TEACHES_MOVE] // 8)
        rows = np.concatenate(list(itertools.islice(self._blocks(split), 1 + size // _BLOCK)))
        return rows, rows

    def records(self) -> Iterator[np.ndarray]:
        """Batches from a replay buffer of all the positions searched so far."""
        blocks, size = self._blocks(self.train_split), self.plan.preset.batch_size
        random = np.random.default_rng([self.plan.seed, self.tally.step])
        buffer, filled = np.empty(0, SEARCHED), 0
        for step in itertools.count(self.tally.step + 1):
            while filled * _REPLAYS < step * size:
                block = next(blocks)
                if filled + len(block) > len(buffer):
                    buffer = np.resize(buffer, 2 * (filled + len(block)))
                buffer[filled : filled + len(block)] = block
                filled += len(block)
            # Later positions are drawn more often, to make up for the steps that they missed.
            yield buffer[(filled * random.power(3, size)).astype(int)]

    def _blocks(self, split: Split) -> Iterator[np.ndarray]:
        # Another seed than the policy's, which has just seen the start of its own stream.
        seed = self.plan.seed + 1
        random = np.random.default_rng(seed)
        for records in shuffled(split, TEACHES_MOVE, _BLOCK, seed, balanced=True):
            yield searched(self._people, with_unknowns(records, random), self.out / "searched")

    def metrics(self, graph: Graph) -> Card:
        scores: dict[str, list[np.ndarray]] = {}
        for examples in map(predictor_examples, in_batches(self.scored)):
            features, legal, played = (examples[one] for one in ("planes", "legal", "policy"))
            before = LOG_PRIOR_SCALE * features[..., LOG_PRIOR]
            for suffix, logits in (("", graph(features)["policy"]), ("_before", before)):
                found = move_scores(np.where(legal, logits, -np.inf), played.argmax(1))
                for name, one in found.items():
                    scores.setdefault(name + suffix, []).append(one)
        return means({name: np.concatenate(parts) for name, parts in scores.items()})

    def export(self) -> Card:
        net = self.learner.finished_net()
        graph = float_graph(net, predictor_examples(self.scored[:64])["planes"])
        encoder = {"version": FEATURES_VERSION, "search": self._people.lookahead.identity}
        card = self.card(encoder, net.count_params(), "float32", self.metrics(Graph(graph)))
        return save_model(self.out, net, graph, card)
