"""The chess player: MCTS, the alpha-beta search, their nets, a clock and a level."""

import dataclasses
from collections.abc import Collection
from pathlib import Path

import chess
import chess.syzygy
import numpy as np

from deeppurple.engine.alphabeta.parameters import SEARCHES, Parameters
from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.engine.alphabeta.table import new_table
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.clock import TimeBudget
from deeppurple.engine.compiling import compiling_alphabeta
from deeppurple.engine.control import SearchControl
from deeppurple.engine.human.analysis import rated_analysis
from deeppurple.engine.human.model import model_behind
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.hybrid import HybridSearch
from deeppurple.engine.levels import FULL, Level, at_rating, level_named
from deeppurple.engine.mcts.evaluator import (
    BARE_KING_PROGRESS_SHARE,
    PROGRESS_SHARE,
    ChessEvaluator,
    bias_for,
)
from deeppurple.engine.mcts.search import MctsSearch
from deeppurple.errors import DeepPurpleError, ModelError
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.squares import MAX_MOVES
from deeppurple.games.chess.state import same_state
from deeppurple.games.interface import LOSS, UNDECIDED, WIN, step
from deeppurple.inference.card import softmax
from deeppurple.inference.nets import Nets, load_nets
from deeppurple.limit import Limit
from deeppurple.mcts.results import Candidate
from deeppurple.mcts.search import Search
from deeppurple.mcts.settings import Puct, SearchSettings

_OPENING_MOVES = 8
_LOGITS_A_POINT = 4.0  # The slope of log odds against expected score, in an even game.
_LARGEST_TABLE = 1024  # Megabytes.
_ONE_SECOND = Limit(seconds=1.0)


class Engine:
    """Plays one game at a time, and keeps what it has searched from move to move.

    `model` is a shipped name, a model folder, or Nets that several engines share.
    `search` is "auto" (the hybrid, if the model has an NNUE), "mcts" or "alphabeta".
    With a `rating`, or a `level` below full, it plays as people of that rating do.
    """

    def __init__(
        self,
        model: str | Path | Nets = "fast",
        *,
        level: str | Level = FULL,
        threads: int = 1,
        megabytes: int = 128,
        seed: int | None = None,
        search: str = "auto",
        rating: int | None = None,
    ) -> None:
        self.nets = model if isinstance(model, Nets) else load_nets(model)
        self.level = level_named(level) if isinstance(level, str) else level
        if rating:
            if self.level != FULL:
                raise DeepPurpleError("give a level or a rating, not both")
            self.level = at_rating(rating)
        self.human_time = False  # Whether to pause over moves as people of that rating do.
        self.search = search
        self.parameters = Parameters()
        self.move_overhead = 0.02  # Seconds that a move takes to reach the clock.
        self.variety = 0.0  # Expected score, 0 to 1, that may be given up to vary the opening.
        self._random = np.random.default_rng(seed)
        self._threads: list[AlphaBeta] = []
        if self.nets.tactician:
            table_megabytes = min(megabytes // 4, _LARGEST_TABLE)
            table = new_table(max(table_megabytes, 1) << 20)
            self._threads = [AlphaBeta(self.nets.tactician, table=table) for _ in range(threads)]
            megabytes -= table_megabytes
        settings = SearchSettings(
            batch_size=48, lazy_policy=True, threads=threads, megabytes=megabytes
        )
        self._evaluator = ChessEvaluator(self.nets)
        self._tree = Search(Chess(), self._evaluator, state_of(chess.Board()), settings)
        self._plies: int | None = None  # Played before the tree's root, if it is of this game.
        self._configured: dict[str, int] = {}

    @property
    def search(self) -> str:
        return self._search

    @search.setter
    def search(self, name: str) -> None:
        if name not in SEARCHES:
            raise DeepPurpleError(f"no search {name!r}; choose from {', '.join(SEARCHES)}")
        if name == "alphabeta" and not self.nets.tactician:
            raise ModelError("this model has no NNUE; `deeppurple fit tactician` trains one")
        self._search = name

    def warm_up(self) -> None:
        """Compile or load every kernel now, rather than on the clock."""
        board = chess.Board()
        board.push_uci("e2e4")
        with compiling_alphabeta(self.nets.tactician):
            self._follow(board)
            self._tree.run(Limit(simulations=32))
            self._tree.compact()
        for thread in self._threads[:1]:
            thread.analyse(self._tree.states[0], Limit(depth=2))
        if person := self._person():
            person.warm_up()
        self.new_game()

    def new_game(self) -> None:
        """Forget every earlier search."""
        self._plies = None
        self._evaluator.clear()
        for thread in self._threads[:1]:
            thread.clear()
        for helper in self._threads[1:]:
            helper.clear_histories()

    def use_tables(self, tables: chess.syzygy.Tablebase | None) -> None:
        """Have the alpha-beta search probe these Syzygy tables, or none."""
        for thread in self._threads:
            thread.use_tables(tables)

    def play(self, board: chess.Board, limit: Limit = _ONE_SECOND) -> chess.Move | None:
        """The engine's move, or None if there is no legal one."""
        return self.analyse(board, limit).move

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = _ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        """Search `board`, among `only` these moves if any is legal; report the best `lines`.

        It ends early once the result is proven, even with no limit. A limit in simulations is
        spent by MCTS alone. At a rating, the lines are people's likeliest moves.
        """
        budget = TimeBudget(limit, self.move_overhead, self.parameters)
        control, lines = watch or SearchControl(), max(lines, 1)
        if person := self._person():
            pause = control.stop.wait if self.human_time else None
            return rated_analysis(person, board, limit, budget, lines, only, pause)
        by_tree = self.search == "mcts" or not self._threads or limit.simulations is not None
        if by_tree:
            counts = [one for one in (limit.simulations, limit.nodes) if one is not None]
            limit = dataclasses.replace(limit, simulations=min(counts, default=None))
        allowed = [action_of(move) for move in only if board.is_legal(move)]
        terms = self._tree, limit, budget, allowed, lines, control
        varied = self.variety > 0 and board.fullmove_number <= _OPENING_MOVES
        if by_tree:
            search = MctsSearch(*terms)
        else:
            noise = self._random.uniform(0, _LOGITS_A_POINT * self.variety * varied, MAX_MOVES)
            advised = self.search == "auto"
            search = HybridSearch(*terms, self._threads, self.parameters, noise, advised)
        self._follow(board)
        search.run()
        found = search.analysis()
        if by_tree and found.lines and varied:
            choice = search.line(self._drawn_candidate())
            return dataclasses.replace(found, move=choice.move, choice=choice)
        return found

    def probabilities(self, board: chess.Board) -> dict[chess.Move, float]:
        """How likely the players that the policy learnt from are to make each move; no search."""
        return move_probabilities(self.nets, board)

    def _person(self) -> RatedPlayer | None:
        rating = self.level.rating
        return RatedPlayer(model_behind(self.nets), rating, self._random) if rating else None

    def _follow(self, board: chess.Board) -> None:
        """Make `board` the root, keeping the tree if it continues the last one searched."""
        state, tree = state_of(board), self._tree
        self._configure(bare_king=board.occupied_co[not board.turn].bit_count() == 1)
        for move in board.move_stack[self._plies :] if self._plies is not None else ():
            if action_of(move) not in tree.children()["action"]:
                break
            tree.advance(action_of(move))
        if self._plies is None or not same_state(tree.states[0], state):
            tree.reset(state)
        self._plies = len(board.move_stack)

    def _configure(self, bare_king: bool) -> None:
        now = self.parameters
        bias = bias_for(self.nets, now, BARE_KING_PROGRESS_SHARE if bare_king else PROGRESS_SHARE)
        if bias != self._evaluator.bias:
            self._evaluator.bias = bias
            self._plies = None  # The tree's values are on another scale.
        if now != self._configured:
            self._configured = dict(now)
            for thread in self._threads:
                thread.configure(now)
            self._tree.settings = dataclasses.replace(
                self._tree.settings,
                puct=Puct(
                    now.exploration,
                    now.exploration_growth,
                    now.first_play_reduction,
                    focus=now.focus,
                ),
                temperature=now.policy_temperature,
                root_temperature=now.root_temperature,
            )

    def _drawn_candidate(self) -> Candidate:
        """Among the moves that variety allows."""
        candidates = self._tree.candidates()
        if candidates[0].proof != UNDECIDED:
            return candidates[0]
        weights = np.array([one.prior + one.visits * (one.proof != LOSS) for one in candidates])
        scores = np.array([one.wdl[WIN] - one.wdl[LOSS] for one in candidates]) / 2
        weights *= (scores >= scores[0] - self.variety) & (weights >= weights[0] / 8)
        return candidates[self._random.choice(len(weights), p=weights / weights.sum())]


def move_probabilities(nets: Nets, board: chess.Board) -> dict[chess.Move, float]:
    """The policy's opinion of every legal move, likeliest first."""
    leaves = step(Chess(), state_of(board)[None])
    actions = leaves.actions[:, : leaves.counts[0]]
    if not actions.size:
        return {}
    chances = softmax(nets.logits(leaves.states, actions))[0]
    return {move_from_action(actions[0, n]): float(chances[n]) for n in np.argsort(-chances)}
