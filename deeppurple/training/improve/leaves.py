"""Labelled positions like the leaves that MCTS asks the value net about.

Self-play alone misleads that net. Its last move was always sound, and its labels leave out every
position that has a tactic, so the net learns to expect too little for the side to move.
"""

import numpy as np

from deeppurple.corpus.dataset.records import states_of
from deeppurple.engine.alphabeta.quick import Played, QuickSearch
from deeppurple.engine.mcts.leaves import quieten
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.state import whole_states
from deeppurple.games.interface import UNDECIDED, Leaves, step
from deeppurple.inference.nets import Nets
from deeppurple.inference.nnue import Nnue
from deeppurple.training.improve.labels import records_of_games

PLIES = 2  # Walked from each position.
_TEMPERATURE = 1.75  # A leaf is a move's first visit, and unlikely moves get one too.


class LeafLabeller:
    def __init__(self, nets: Nets, nnue: Nnue, nodes: int) -> None:
        self.nets, self._search = nets, QuickSearch(nnue, nodes)

    def __call__(self, records: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Up to PLIES labels a record: after each move drawn, where the forcing play ends."""
        now, games = step(Chess(), whole_states(states_of(records))), list[Played]()
        for _ in range(PLIES):
            if (now.outcomes == UNDECIDED).any():
                now = self._drawn(now, random)
                ends = quieten(now.states, np.arange(len(now.states))).states
                games += [self._search.play(state, 1) for state in whole_states(ends)]
        return records_of_games(games) if games else records[:0]

    def _drawn(self, now: Leaves, random: np.random.Generator) -> Leaves:
        """After a move drawn from the policy, in each game that goes on."""
        going = now.outcomes == UNDECIDED
        states, moves = now.states[going], now.actions[going, : now.counts.max()]
        logits = self.nets.logits(states, moves) / _TEMPERATURE + random.gumbel(size=moves.shape)
        logits[np.arange(moves.shape[1]) >= now.counts[going, None]] = -np.inf
        return step(Chess(), states, moves[np.arange(len(moves)), logits.argmax(axis=1)])
