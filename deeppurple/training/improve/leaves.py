"""The CNNs' fit in `improve`, on labelled positions like the leaves that MCTS asks them about.

Human games alone mislead both nets. The last move in a game was nearly always sound, so the policy
does not learn to punish a blunder, and the value net expects too little for the side to move.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import shuffled, with_no_later
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.records import TEACHES_MOVE, states_of
from deeppurple.engine.alphabeta.quick import QuickSearch
from deeppurple.engine.mcts.leaves import quieten
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.state import whole_states
from deeppurple.games.interface import UNDECIDED, Leaves, step
from deeppurple.inference.card import Card
from deeppurple.inference.model import Model
from deeppurple.inference.nnue import Nnue
from deeppurple.training import migrations
from deeppurple.training.improve.labels import records_of_games, with_draws_of
from deeppurple.training.improve.store import LabelRun
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.spec import FitSpec

PLIES = 2  # Walked from each position.
_TEMPERATURE = 1.75  # A leaf is a move's first visit, and unlikely moves get one too.
_SCORE_A_LOGIT = 20  # In the NNUE's units: a move so much better becomes e times as likely.
_BATCHES = {"value": (32, 480), "policy": (64, 192)}  # Human positions, and labels.
_LEAF_SHARE = 0.8  # Of the labels in a batch, this share are MCTS leaves that are labelled afresh.


class LeafLabeller:
    """Its methods give up to PLIES labels a record: one after each move drawn from the policy."""

    def __init__(self, model: Model, nnue: Nnue, nodes: int) -> None:
        self.model, self._search = model, QuickSearch(nnue, nodes)

    def values(self, records: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Label each leaf with the search's score, once its captures have been played out."""
        games = [
            self._search.play(state, 1)
            for now in self._walk(records, random)
            for state in whole_states(quieten(now.states, np.arange(len(now.states))).states)
        ]
        return records_of_games(games) if games else records[:0]

    def moves(self, records: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Label each leaf with a move drawn from the policy, tilted by the search's scores (as in
        Gumbel AlphaZero). A small search sees tactics, but the policy judges the rest better."""
        games = []
        for now in map(_going, self._walk(records, random)):
            if len(now.states):
                logits = self._noisy_logits(now, 1.0, random)
                biases = _SCORE_A_LOGIT * (logits.max(axis=1, keepdims=True) - logits)
                games += [
                    self._search.choose(state, actions[:count], bias[:count])
                    for state, actions, count, bias in zip(
                        now.states, now.actions, now.counts, biases, strict=True
                    )
                ]
        return records_of_games(games) if games else records[:0]

    def _walk(self, records: np.ndarray, random: np.random.Generator) -> Iterator[Leaves]:
        now = step(Chess(), whole_states(states_of(records)))
        for _ in range(PLIES):
            if len((now := _going(now)).states):
                drawn = self._noisy_logits(now, _TEMPERATURE, random).argmax(axis=1)
                now = step(Chess(), now.states, now.actions[np.arange(len(drawn)), drawn])
                yield now

    def _noisy_logits(
        self, now: Leaves, temperature: float, random: np.random.Generator
    ) -> np.ndarray:
        """Add Gumbel noise, so that the highest logit of a row is a sample from the policy."""
        moves = now.actions[:, : now.counts.max()]
        logits = self.model.search_policy.logits(now.states, moves) / temperature
        logits = logits + random.gumbel(size=moves.shape)
        return np.where(np.arange(moves.shape[1]) < now.counts[:, None], logits, -np.inf)


def _going(now: Leaves) -> Leaves:
    return Leaves._make(field[now.outcomes == UNDECIDED] for field in now)


class CnnLabelRun(LabelRun, KerasRun):
    """Most of each batch is labelled as the net learns, and some of it is from human games."""

    def __init__(
        self,
        labeller: LeafLabeller,
        labels: Split,
        spec: FitSpec,
        splits: dict[str, Split],
        out: Path,
    ) -> None:
        super().__init__(labels, spec, splits, out)
        self.labeller = labeller

    def records(self) -> Iterator[np.ndarray]:
        task, seed, step = self.task, self.spec.seed, self.tally.step
        begun_with = migrations.batch_begun_with(step, self.tally.positions)
        human, own = begun_with or _BATCHES[self.spec.kind]
        games = shuffled(self.train_split, task.flag, human, seed, self.seen(), task.later)
        stored = shuffled(self.labels, task.flag, own, seed, step * own)
        labelled = self._with_leaves(stored, int(own * _LEAF_SHARE))
        for played, searched in zip(games, labelled, strict=True):
            # A label has looked ahead already, so it gets no later record.
            yield np.concatenate([played, with_no_later(searched) if task.later else searched])

    def _with_leaves(self, labelled: Iterator[np.ndarray], count: int) -> Iterator[np.ndarray]:
        """Half of the leaves come from human games, and half from self-play, for its endings."""
        seed, half = self.spec.seed + 2, count // PLIES // 2
        games = shuffled(self.train_split, TEACHES_MOVE, half, seed, self.tally.step * half)
        random = np.random.default_rng([seed, self.tally.step])
        is_value = self.spec.kind == "value"
        label = self.labeller.values if is_value else self.labeller.moves
        for played, stored in zip(games, labelled, strict=True):
            leaves = label(np.concatenate([played, stored[-half:]]), random)
            records = np.concatenate([leaves, stored])[: len(stored)]
            yield with_draws_of(self.labeller.model, records) if is_value else records

    def card(self, *facts: Any) -> Card:
        card = super().card(*facts)
        if self.spec.kind == "value":
            card["knows_leaves"] = True
        return card
