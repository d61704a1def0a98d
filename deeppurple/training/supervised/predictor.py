"""`deeppurple fit predictor`: train a small net to correct a policy by what a search finds.

Searching is nearly all the cost of this fit, and hardly depends on the policy. So the scores are
kept on disk, and fitting the predictor again, to a better policy, takes only a few minutes.
"""

import hashlib
import itertools
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from deeppurple.corpus.dataset.batches import drawn_games
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.examples import Examples, conditions_of, with_unknowns
from deeppurple.corpus.dataset.records import (
    RECORD,
    TEACHES_MOVE,
    earlier_turns,
    moves_of,
    states_of,
)
from deeppurple.corpus.dataset.scoring import in_batches, means, move_scores
from deeppurple.engine.human.habits import HABITS, RECALLED_TURNS, Choices, habits_of
from deeppurple.engine.human.lookahead import DEPTHS, UNSEARCHED
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.predictor import (
    FEATURE_COUNT,
    FEATURES_VERSION,
    LOG_PRIOR,
    LOG_PRIOR_SCALE,
    PRIOR,
    features_of,
)
from deeppurple.files import atomic
from deeppurple.games.chess.squares import NO_MOVE
from deeppurple.inference.card import Card, Graph
from deeppurple.training import migrations
from deeppurple.training.core.backend import keras
from deeppurple.training.core.export import float_graph, save_model
from deeppurple.training.core.learner import policy_objective
from deeppurple.training.core.nets import each_move
from deeppurple.training.core.presets import Preset, Trunk
from deeppurple.training.supervised.keras_run import KerasRun

_FORGET_HABITS = 0.1  # The share of examples that have none, so that a bare FEN is understood.
_REPLAYS = 3  # How often a position is learnt from, on average: searching it costs far more.
_MOST_VALIDATED = 4096
_FORMAT = 1
_WIDEST = 64  # Hardly one position in a thousand has more moves, and it is left out.
SEARCHED = np.dtype(
    [
        ("record", RECORD),
        ("moves", "<i2", _WIDEST),
        ("priors", "<f4", _WIDEST),
        ("scores", "<i2", (_WIDEST, len(DEPTHS))),
        ("habits", "<f2", (_WIDEST, HABITS)),
    ]
)


def predictor_net(trunk: Trunk) -> keras.Model:
    """An MLP over each legal move's features, whose output is added to the move's log prior.

    Each block also shows a move the others, as their mean weighted by the prior (Deep Sets).
    """
    layers, moves = keras.layers, keras.Input((None, FEATURE_COUNT), name="planes")
    hidden = each_move(trunk.width, "block_stem", activation="relu")(moves)
    for index in range(trunk.depth):
        others = keras.ops.sum(hidden * moves[..., PRIOR : PRIOR + 1], axis=1, keepdims=True)
        shift = layers.Dense(trunk.width, use_bias=False, name=f"block{index}_rivals")(others)
        hidden += layers.ReLU()(each_move(trunk.width, f"block{index}")(hidden) + shift)
    correction = each_move(1, "correction", kernel_initializer="zeros")(hidden)
    logits = correction[..., 0] + LOG_PRIOR_SCALE * moves[..., LOG_PRIOR]
    return keras.Model(moves, {"policy": logits})


class PredictorTask:
    flag, later = TEACHES_MOVE, ()
    objective = staticmethod(policy_objective)

    def __init__(self, preset: Preset) -> None:
        self.trunk = preset.trunk

    def build(self) -> keras.Model:
        return predictor_net(self.trunk)

    def examples(self, rows: np.ndarray, random: np.random.Generator | None = None) -> Examples:
        forget = random.random(len(rows)) < _FORGET_HABITS if random else False
        return predictor_examples(rows, forget)


class PredictorRun(KerasRun):
    """The spec's `teacher` is the policy to correct."""

    def new_task(self) -> PredictorTask:  # type: ignore[override]
        self._human = HumanModel(Path(str(self.spec.teacher)))
        return PredictorTask(self.spec.preset)

    def restore_variables(self, variables: list[np.ndarray]) -> None:
        self.learner.restore(migrations.with_gained_inputs(variables, self.learner.variables()))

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


def searched(human: HumanModel, game: np.ndarray, folder: Path) -> np.ndarray:
    """Return a SEARCHED row for each record of `game` in which the player had a choice."""
    every = human.choices(states_of(game), conditions_of(game))
    counts = (every.moves != NO_MOVE).sum(1)
    (usable,) = np.nonzero((game["flags"] & TEACHES_MOVE != 0) & (counts > 1) & (counts <= _WIDEST))
    rows = np.zeros(len(usable), SEARCHED)
    if not len(rows):
        return rows
    moves, priors = (np.ascontiguousarray(field[usable, :_WIDEST]) for field in every[1:])
    now = Choices(every.states[usable], moves, priors)
    conditions = conditions_of(game[usable])
    asked = human.lookahead.identity.encode() + now.states.tobytes() + conditions.tobytes()
    path = folder / f"v{_FORMAT}-{hashlib.sha256(asked).hexdigest()[:24]}.npz"
    scores = _kept(path, lambda: human.lookahead.scores(*now, conditions))
    habits = habits_of(now, every, moves_of(game), earlier_turns(game, usable, RECALLED_TURNS))
    rows["record"], rows["scores"] = game[usable], UNSEARCHED
    found = {"moves": moves, "priors": priors, "scores": scores, "habits": habits}
    for field, values in found.items():
        rows[field][:, : values.shape[1]] = values
    return rows


def _kept(path: Path, search: Callable[[], np.ndarray]) -> np.ndarray:
    try:
        with np.load(path, allow_pickle=False) as stored:
            return stored["scores"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        scores = search()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch:
        np.savez_compressed(scratch, scores=scores)
    return scores


def predictor_examples(rows: np.ndarray, forget: np.ndarray | bool = False) -> Examples:
    """The features are stored under `planes`, which is the name of every net's input.

    Rows where `forget` is true lose their habits, as a bare FEN does.
    """
    records, width = np.ascontiguousarray(rows["record"]), (rows["moves"] != NO_MOVE).sum(1).max()
    moves, priors, scores = (rows[field][:, :width] for field in ("moves", "priors", "scores"))
    moves, habits = moves.astype(np.int64), rows["habits"][:, :width].astype(np.float32)
    habits[forget] = 0
    states, conditions = states_of(records), conditions_of(records)
    return {
        "planes": features_of(states, moves, priors, scores, conditions, habits),
        "actions": np.indices(moves.shape, np.int32)[1],
        "legal": moves != NO_MOVE,
        "policy": (moves == moves_of(records)[:, None]).astype(np.float32),
    }
