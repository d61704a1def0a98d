"""Labelled positions like the leaves that MCTS asks the CNNs about.

Human games alone mislead both nets. The last move in a game was nearly always sound, so the policy
does not learn to punish a blunder, and the value net expects too little for the side to move.
"""

from collections.abc import Iterator

import numpy as np

from deeppurple.corpus.dataset.records import states_of
from deeppurple.engine.alphabeta.quick import QuickSearch
from deeppurple.engine.mcts.leaves import quieten
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.state import whole_states
from deeppurple.games.interface import UNDECIDED, Leaves, step
from deeppurple.inference.model import Model
from deeppurple.inference.nnue import Nnue
from deeppurple.training.improve.labels import records_of_games

PLIES = 2  # Walked from each position.
_TEMPERATURE = 1.75  # A leaf is a move's first visit, and unlikely moves get one too.
_SCORE_A_LOGIT = 20  # In the NNUE's units: a move so much better becomes e times as likely.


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
        logits = self.model.policy.logits(now.states, moves) / temperature
        logits = logits + random.gumbel(size=moves.shape)
        return np.where(np.arange(moves.shape[1]) < now.counts[:, None], logits, -np.inf)


def _going(now: Leaves) -> Leaves:
    return Leaves._make(field[now.outcomes == UNDECIDED] for field in now)
