"""The AlphaZero-style player: MCTS, guided by the policy and the value CNN."""

import dataclasses
import math
from collections.abc import Collection

import chess
import numpy as np

from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.analysis import Analysis, Line, line_of
from deeppurple.engine.clock import MoveTimer
from deeppurple.engine.mcts.evaluator import (
    BARE_KING_PROGRESS_SHARE,
    PROGRESS_SHARE,
    ChessEvaluator,
    bias_for,
)
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.games.chess.boards import action_of, state_of
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.state import same_state
from deeppurple.games.interface import LOSS, UNDECIDED, WIN, step
from deeppurple.inference.model import Model
from deeppurple.limit import Limit
from deeppurple.mcts.results import Candidate
from deeppurple.mcts.search import Search
from deeppurple.mcts.settings import Puct, SearchSettings

# The runner-up hardly ever gets more than this share of the simulations still to come.
_SAFE_LEAD = 0.6


class MctsPlayer(Player):
    """It keeps its tree from move to move. A limit in nodes counts its simulations."""

    def __init__(
        self,
        model: Model,
        parameters: Parameters | None = None,
        *,
        threads: int = 1,
        megabytes: int = 128,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        self.model, self.parameters = model, parameters or Parameters()
        self._random = np.random.default_rng(seed)
        self._evaluator = ChessEvaluator(model)
        settings = SearchSettings(
            batch_size=48, lazy_policy=True, threads=threads, megabytes=megabytes
        )
        self._tree = Search(Chess(), self._evaluator, state_of(chess.Board()), settings)
        self._root_ply: int | None = None  # It is None while the tree is not of this game.

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        timer = MoveTimer(limit, self.parameters, watch)
        self._configure(bare_king=board.occupied_co[not board.turn].bit_count() == 1)
        self._follow(board)
        search = _TreeSearch(self._tree, limit, timer, max(lines, 1))
        search.run([action_of(move) for move in only if board.is_legal(move)])
        found = search.analysis()
        if found.lines and (variety := self.parameters.variety_in(board.fullmove_number)):
            choice = search.line(self._draw_candidate(variety))
            return dataclasses.replace(found, move=choice.move, choice=choice)
        return found

    def warm_up(self) -> None:
        board = chess.Board()
        board.push_uci("e2e4")
        self._follow(board)
        self._tree.run(Limit(simulations=32))
        self._tree.compact()
        self.new_game()

    def new_game(self, seed: int | None = None) -> None:
        self._root_ply = None
        self._evaluator.clear()
        if seed is not None:
            self._random = np.random.default_rng(seed)

    def _follow(self, board: chess.Board) -> None:
        """Make `board` the root, keeping the tree if it continues the last one searched."""
        state, tree = state_of(board), self._tree
        for move in board.move_stack[self._root_ply :] if self._root_ply is not None else ():
            if action_of(move) not in tree.children()["action"]:
                break
            tree.advance(action_of(move))
        if self._root_ply is None or not same_state(tree.states[0], state):
            tree.reset(state)
        self._root_ply = len(board.move_stack)

    def _configure(self, bare_king: bool) -> None:
        now = self.parameters
        bias = bias_for(self.model, now, BARE_KING_PROGRESS_SHARE if bare_king else PROGRESS_SHARE)
        if bias != self._evaluator.bias:
            self._evaluator.bias = bias
            self._root_ply = None  # The tree's values are on another scale.
        puct = Puct(
            now.exploration, now.exploration_growth, now.first_play_reduction, focus=now.focus
        )
        self._tree.settings = dataclasses.replace(
            self._tree.settings,
            puct=puct,
            temperature=now.policy_temperature,
            root_temperature=now.root_temperature,
        )

    def _draw_candidate(self, variety: float) -> Candidate:
        """Draw a well-visited move that is within `variety` of the best expected score."""
        candidates = self._tree.candidates()
        if candidates[0].proof != UNDECIDED:
            return candidates[0]
        weights = np.array([move.prior + move.visits * (move.proof != LOSS) for move in candidates])
        scores = np.array([move.wdl[WIN] - move.wdl[LOSS] for move in candidates]) / 2
        weights *= (scores >= scores[0] - variety) & (weights >= weights[0] / 8)
        return candidates[self._random.choice(len(weights), p=weights / weights.sum())]


class _TreeSearch:
    """The search for one move: when it is over, and what it has found so far."""

    def __init__(self, tree: Search, limit: Limit, timer: MoveTimer, lines: int) -> None:
        self.tree, self.limit, self.timer, self.lines = tree, limit, timer, lines
        self._pondered = 0  # The simulations that ran while the clock was paused.

    def run(self, only: Collection[int]) -> None:
        limit = self.limit
        counts = [count for count in (limit.simulations, limit.nodes) if count is not None]
        effort = Limit(simulations=min(counts, default=None), depth=limit.depth)
        self.tree.run(effort, self._is_over, past_proof=bool(limit.mate), only=only)

    def analysis(self) -> Analysis:
        depths, forest = self.tree.depths, self.tree.forest
        simulations = int(depths.sum())
        lines = [self.line(candidate) for candidate in self.tree.candidates(self.lines)]
        if simulations and lines:
            lines[1:] = _in_order_below(lines[0], lines[1:])
        return Analysis(
            move=lines[0].move if lines else None,
            lines=tuple(lines),
            wdl=lines[0].wdl if lines else self.tree.wdl(),
            simulations=simulations,
            seconds=self.timer.elapsed(),
            depth=max(1, round(int(depths @ np.arange(len(depths))) / max(simulations, 1))),
            deepest=int(np.flatnonzero(depths).max(initial=1)),
            fullness=int(forest.used[0]) / len(forest.nodes),
            nodes=simulations,
            choice=lines[0] if lines else None,
        )

    def line(self, candidate: Candidate) -> Line:
        """A move that the search has passed over gets one evaluation, and not the root's value."""
        if candidate.visits or not self.tree.children()["visits"].any():
            return line_of(candidate)
        after = step(self.tree.game, self.tree.states, np.array([candidate.action]))
        if (outcome := after.outcomes[0]) == UNDECIDED:
            wdl = self.tree.evaluator.evaluate(after, np.arange(1), np.arange(0)).wdl[0]
        else:
            wdl = np.eye(3)[outcome]
        return line_of(candidate._replace(wdl=tuple(wdl[::-1].tolist())))

    def _is_over(self) -> bool:
        if self.timer.is_stopped(self.analysis) or self._mate_is_found():
            return True
        seconds, simulations = self.timer.on_the_clock(), int(self.tree.depths.sum())
        if seconds < 0:
            self._pondered = simulations
            return False
        return seconds >= self.timer.most or self._is_settled(seconds, simulations - self._pondered)

    def _is_settled(self, seconds: float, simulations: int) -> bool:
        """On a clock, move early if the leader cannot be caught, and late if it is in doubt."""
        if self.timer.usual == math.inf:
            return False
        if len(children := self.tree.children()) < 2:
            return True
        runner_up, leader = children[np.argsort(children["visits"])[-2:]]
        if seconds < self.timer.usual:
            to_come = simulations * (self.timer.usual - seconds) / max(seconds, 1e-6)
            return leader["visits"] - runner_up["visits"] > _SAFE_LEAD * to_come > 0
        return _value(leader) >= _value(runner_up)

    def _mate_is_found(self) -> bool:
        if not self.limit.mate:
            return False
        children = self.tree.children()
        mates = (children["proof"] == LOSS) & (children["distance"] < 2 * self.limit.mate)
        return bool(mates.any())


def _value(child: np.void) -> float:
    return (child["losses"] - child["wins"]) / child["visits"] if child["visits"] else -1.0


def _in_order_below(best: Line, others: list[Line]) -> list[Line]:
    """The most visited move is the best, so a higher value from fewer visits is not believed."""

    def edge(line: Line) -> float:
        return line.wdl[WIN] - line.wdl[LOSS]

    def score(line: Line) -> float:
        return edge(line) + 1 / (line.mate or np.inf)

    capped = [dataclasses.replace(line, wdl=min(line, best, key=edge).wdl) for line in others]
    return sorted(capped, key=score, reverse=True)
