"""The tactician as a player: iterative deepening on a clock, on one thread or several."""

import math
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait

import chess
import chess.syzygy
import numpy as np

from deeppurple.engine.alphabeta.compiling import compiling_alphabeta
from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.alphabeta.root import AlphaBeta, RootLine
from deeppurple.engine.alphabeta.table import fullness, new_table
from deeppurple.engine.alphabeta.thread_data import MAX_PLY
from deeppurple.engine.analysis import Analysis, Line, centipawns_of, game_over, wdl_of_score
from deeppurple.engine.clock import MoveTimer
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl
from deeppurple.games.chess.boards import action_of, move_from_action, state_of
from deeppurple.inference.nets import Net
from deeppurple.inference.nnue import LOGIT, Nnue
from deeppurple.limit import Limit

_SCORE_A_POINT = 4 * LOGIT  # The slope of the score against the expected score, in an even game.
_HELPED_DEPTH = 6  # Shallower iterations are over before a helper thread could help.
_POLL_SECONDS = 0.002  # The time between two looks at the clock.
_BRIEF_NODES = 500_000  # A search that is limited to this many needs no thread to watch it.
# No new iteration starts after this share of the usual time. The index is the number of
# iterations for which the best move has stayed the same.
_STABILITY = (1.25, 1.0, 0.85, 0.72, 0.64, 0.58)


class AlphaBetaPlayer(Player):
    """A `policy` orders the moves at the root, and gives each line its prior."""

    def __init__(
        self,
        nnue: Nnue,
        parameters: Parameters | None = None,
        *,
        policy: Net | None = None,
        threads: int = 1,
        megabytes: int = 4,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        self.nnue, self.policy, self.parameters = nnue, policy, parameters or Parameters()
        self._random = np.random.default_rng(seed)
        table = new_table(megabytes << 20)
        self._threads = [AlphaBeta(nnue, table=table) for _ in range(threads)]
        self._configured = dict(Parameters())

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        timer, state = MoveTimer(limit, self.parameters, watch), state_of(board)
        priors = (
            self.policy.probabilities(board)
            if self.policy
            else dict.fromkeys(board.legal_moves, 0.0)
        )
        if not (moves := [move for move in priors if move in only] or list(priors)):
            return game_over(board)
        self._configure()
        leader = self._threads[0]
        leader.begin(state, list(map(action_of, moves)), max(lines, 1))
        if variety := self.parameters.variety_in(board.fullmove_number):
            leader.moves["bias"] = self._random.uniform(0, _SCORE_A_POINT * variety, len(moves))
        search = _Deepening(self._threads, board, priors, limit, timer, self.parameters)
        search.run()
        return search.analysis()

    def use_tables(self, tables: chess.syzygy.Tablebase | None) -> None:
        for thread in self._threads:
            thread.use_tables(tables)

    def warm_up(self) -> None:
        board = chess.Board()
        board.push_uci("e2e4")
        with compiling_alphabeta(self.nnue):
            if self.policy:
                self.policy.probabilities(board)
        self._threads[0].analyse(state_of(board), Limit(depth=2))
        self.new_game()

    def new_game(self, seed: int | None = None) -> None:
        self._threads[0].clear()
        for helper in self._threads[1:]:
            helper.clear_histories()
        if seed is not None:
            self._random = np.random.default_rng(seed)

    def _configure(self) -> None:
        if self.parameters != self._configured:
            self._configured = dict(self.parameters)
            for thread in self._threads:
                thread.configure(self.parameters)


class _Deepening:
    """The search for one move. The first thread leads, and the rest only fill the shared table."""

    def __init__(
        self,
        threads: list[AlphaBeta],
        board: chess.Board,
        priors: dict[chess.Move, float],
        limit: Limit,
        timer: MoveTimer,
        parameters: Parameters,
    ) -> None:
        self.leader, *self.helpers = threads
        self.board, self.priors, self.limit = board, priors, limit
        self.timer, self.parameters = timer, parameters

    def run(self) -> None:
        self.leader.limit_nodes(self.limit.nodes)
        for helper in self.helpers:
            helper.begin(self.leader.state, [])
        with ThreadPoolExecutor(1 + len(self.helpers)) as pool:
            for depth in range(1, min(self.limit.depth or MAX_PLY, MAX_PLY) + 1):
                may_go_on = self._iterate(depth, pool)
                if depth == 1 and not any(self.priors.values()):
                    self.leader.sort_by_score()
                # Reports read these, because the leader's own change while it searches.
                self._lines, self._choice = self.leader.lines(), int(self.leader.choice["move"])
                if not may_go_on or self._has_enough():
                    return

    def analysis(self) -> Analysis:
        lines = tuple(map(self._line, self._lines))
        choice = next(line for line in lines if line.move == move_from_action(self._choice))
        return Analysis(
            move=choice.move,
            lines=lines,
            wdl=lines[0].wdl,
            seconds=self.timer.elapsed(),
            depth=lines[0].depth,
            deepest=max(max(line.depth, len(line.moves)) for line in lines),
            fullness=fullness(self.leader.table),
            nodes=sum(thread.nodes for thread in (self.leader, *self.helpers)),
            choice=choice,
        )

    def _line(self, found: RootLine) -> Line:
        moves = tuple(map(move_from_action, found.moves))
        wdl = wdl_of_score(found.score, self.board)
        return Line(
            moves,
            self.priors[moves[0]],
            0,
            wdl,
            found.mate,
            found.depth,
            centipawns_of(found.score),
        )

    def _iterate(self, depth: int, pool: ThreadPoolExecutor) -> bool:
        """Run one iteration, and return whether the limit allows another."""
        helpers = self.helpers if depth >= _HELPED_DEPTH else []
        is_brief = self.timer.most == math.inf and (self.limit.nodes or math.inf) <= _BRIEF_NODES
        # The first iteration takes microseconds, and always finishes, to give every move a score.
        if depth == 1 or (is_brief and not helpers):
            return self.leader.deepen(depth)
        for helper in helpers:
            helper.follow(self.leader)
        jobs: list[Future] = [pool.submit(self.leader.deepen, depth)]
        try:
            for rank, helper in enumerate(helpers):
                jobs.append(pool.submit(_help, helper, depth + rank % 2))
            while wait(jobs[:1], self._until_next_poll()).not_done:
                if self._is_over():
                    return False
            return jobs[0].result()
        finally:
            for thread in helpers if jobs[0].done() else [self.leader, *helpers]:
                thread.halt()
            for job in jobs:
                job.result()

    def _has_enough(self) -> bool:
        """Return whether to move now, rather than start another iteration.

        It moves sooner the longer the best move has stood, and the more nodes that move has had.
        """
        mate = self._lines[0].mate
        if self.leader.is_proven or (mate and 0 < mate <= (self.limit.mate or 0)):
            return True
        choice, usual = self.leader.choice, self.timer.usual
        enough = usual * _STABILITY[min(choice["depth"] - choice["since"], len(_STABILITY) - 1)]
        enough *= self.parameters.time_close_call - choice["nodes"] / max(self.leader.nodes, 1)
        is_forced = len(self.leader.moves) == 1 and usual < math.inf
        return self._is_over() or self.timer.on_the_clock() >= (0 if is_forced else enough)

    def _until_next_poll(self) -> float:
        return min(_POLL_SECONDS, max(self.timer.most - self.timer.on_the_clock(), 0.0))

    def _is_over(self) -> bool:
        """Return whether to break off. A best move that has just failed low earns more time."""
        cutoff = self.parameters.time_cutoff * self.timer.usual
        most = self.timer.most if self.leader.has_failed_low else min(cutoff, self.timer.most)
        return self.timer.is_stopped(self.analysis) or self.timer.on_the_clock() >= most


def _help(helper: AlphaBeta, depth: int) -> None:
    """Search ever deeper until halted, for the sake of the shared table. This is Lazy SMP."""
    while depth <= MAX_PLY and helper.deepen(depth):
        depth += 1
