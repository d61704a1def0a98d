"""Labelled positions like the leaves that MCTS asks the CNNs about.

Games alone mislead both. Their last move was nearly always sound, so the policy does not learn to
punish a blunder, and the value net learns to expect too little for the side to move.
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

    def __init__(self, nets: Model, nnue: Nnue, nodes: int) -> None:
        self.nets, self._search = nets, QuickSearch(nnue, nodes)

    def values(self, records: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The search's scores, where the forcing play ends."""
        games = [
            self._search.play(state, 1)
            for now in self._walk(records, random)
            for state in whole_states(quieten(now.states, np.arange(len(now.states))).states)
        ]
        return records_of_games(games) if games else records[:0]

    def moves(self, records: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Draws from the policy tilted by the search's scores (as in Gumbel AlphaZero). So small
        a search knows tactics, but the policy is the better judge of all else."""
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
        """With Gumbel noise, which makes the highest of a row a draw from the policy."""
        moves = now.actions[:, : now.counts.max()]
        logits = self.nets.policy.logits(now.states, moves) / temperature + random.gumbel(
            size=moves.shape
        )
        return np.where(np.arange(moves.shape[1]) < now.counts[:, None], logits, -np.inf)


def _going(now: Leaves) -> Leaves:
    return Leaves._make(field[now.outcomes == UNDECIDED] for field in now)
