"""The search loop: select a batch, follow it in the game, evaluate it, expand and back up."""

import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from deeppurple.games.interface import UNDECIDED, Game, Paths, step
from deeppurple.limit import Limit
from deeppurple.mcts.backup import expand_and_backup
from deeppurple.mcts.evaluator import Evaluator
from deeppurple.mcts.results import Candidate, Wdl, candidate, line_from, ranking, wdl_at
from deeppurple.mcts.selection import Batch, Run, new_batch, select
from deeppurple.mcts.settings import MAX_DEPTH, SearchSettings
from deeppurple.mcts.tree import EXCLUDED, NODE, children_of, compact, move_root, new_forest

_NO_ACTION = -1
_LONGEST_WAIT = 0.1  # In seconds. It is bounded because the other thread may have failed.
_MOST_VISITS = 2_000_000_000  # Counts and node indices are 32 bits.
_BYTES_PER_NODE = NODE.itemsize + 4  # Compacting needs one more index a node.
_NOISE_CONCENTRATION = 10.0


class Search:
    """Searches from each of `states`, (trees, state_size), with all trees sharing each batch."""

    def __init__(
        self,
        game: Game,
        evaluator: Evaluator,
        states: np.ndarray,
        settings: SearchSettings = SearchSettings(),  # noqa: B008
        seed: int | None = None,
    ) -> None:
        self.game, self.evaluator, self.settings = game, evaluator, settings
        self.states = np.array(states, np.int64, ndmin=2)
        self.depths = np.zeros(MAX_DEPTH + 1, np.int64)  # The latest run's, counted by depth.
        trees = len(self.states)
        self._reserve = settings.threads * trees * settings.batch_size * game.max_actions
        capacity = min((settings.megabytes << 20) // _BYTES_PER_NODE, _MOST_VISITS)
        self.forest = new_forest(max(capacity, 8 * self._reserve), trees, game.max_actions)
        self._batches = [new_batch(trees, settings.batch_size) for _ in range(settings.threads)]
        self._random = np.random.default_rng(seed)
        self._lock = threading.Condition()
        for tree in range(trees):
            move_root(self.forest, tree, _NO_ACTION)

    def reset(self, state: np.ndarray, tree: int = 0) -> None:
        self.states[tree] = state
        self._move_root(tree, _NO_ACTION)

    def advance(self, action: int, tree: int = 0) -> None:
        """Play a legal action at the root, keeping what is known below it."""
        self.advance_trees({tree: action})

    def advance_trees(self, actions: Mapping[int, int]) -> None:
        """Play an action at the root of each of several trees."""
        trees, played = list(actions), np.array(list(actions.values()))
        self.states[trees] = step(self.game, self.states[trees], played).states
        for tree, action in actions.items():
            self._move_root(tree, int(action))

    def run(
        self,
        limit: Limit,
        should_stop: Callable[[], bool] | None = None,
        *,
        quotas: np.ndarray | None = None,
        past_proof: bool = False,
        noise: bool | np.ndarray = False,
        only: Collection[int] = (),
        root_priors: np.ndarray | None = None,
    ) -> None:
        """Search on until the limit's seconds, new simulations or depth, or a proof at the root.

        should_stop  is asked between batches, and may read the tree
        quotas       (trees,): each tree's own most simulations
        past_proof   after a proven win, go on with the other actions
        noise        one flag or (trees,): mix Dirichlet noise into the root's priors
        only         exclude all other actions at the root
        root_priors  (trees, max_actions): by child, in place of the root's own, noise and `only`
        """
        deadline = time.monotonic() + (np.inf if limit.seconds is None else limit.seconds)
        self.depths[:] = 0
        self._expand_roots()
        if root_priors is None:
            self._set_root_priors(np.broadcast_to(noise, len(self.states)), only)
        else:
            self.forest.root_priors[:] = root_priors
        left = _MOST_VISITS - self.forest.nodes["visits"][self.forest.roots].astype(np.int64)
        for most in (limit.simulations, quotas):
            if most is not None:
                left = np.minimum(left, np.clip(most, 0, _MOST_VISITS))
        max_depth = MAX_DEPTH if limit.depth is None else min(max(limit.depth, 1), MAX_DEPTH)
        run = Run(left, self.depths, max_depth, past_proof)

        def finished() -> bool:
            deep_enough = limit.depth is not None and self._best_line_is_complete(max_depth)
            return (
                deep_enough or time.monotonic() >= deadline or bool(should_stop and should_stop())
            )

        while left.any():
            self._make_room()
            self._work_on_threads(run, finished)

    def compact(self, least_visits: int = 0) -> None:
        """Free the nodes that no root reaches, and those below a node with too few visits."""
        compact(self.forest, least_visits, np.empty(self.forest.used[0], np.int32))

    def children(self, tree: int = 0) -> np.ndarray:
        """Return the root's children as NODE records, in the game's order; valid until the next
        change."""
        return self.forest.nodes[children_of(self.forest.nodes[self.forest.roots[tree]])]

    def wdl(self, tree: int = 0) -> Wdl:
        return wdl_at(self.forest.nodes[self.forest.roots[tree]])

    def candidates(self, count: int | None = None, tree: int = 0) -> list[Candidate]:
        """Return the best `count` actions after a run; the first is the one to play."""
        return self._candidates_at(self.ranked(tree)[:count], tree)

    def candidate(self, action: int, tree: int = 0) -> Candidate:
        return self._candidates_at(np.flatnonzero(self.children(tree)["action"] == action), tree)[0]

    def ranked(self, tree: int = 0) -> np.ndarray:
        """Return the indices of the root's children, best first, leaving out any that are
        excluded."""
        order = ranking(self.children(tree))
        return order[self.forest.root_priors[tree, order] != EXCLUDED]

    def _candidates_at(self, places: np.ndarray, tree: int) -> list[Candidate]:
        children, root = self.children(tree), self.forest.nodes[self.forest.roots[tree]]
        priors = children["prior"].astype(float) ** self.settings.temperature
        priors /= priors.sum() or 1
        return [candidate(self.forest.nodes, root, children[n], priors[n]) for n in places]

    def _work_on_threads(self, run: Run, finished: Callable[[], bool]) -> None:
        first, *rest = self._batches
        if not rest:
            self._work(first, run, finished)
            return
        with ThreadPoolExecutor(len(rest)) as pool:
            others = [pool.submit(self._work, batch, run, None) for batch in rest]
            self._work(first, run, finished)
        for other in others:
            other.result()

    def _work(self, batch: Batch, run: Run, finished: Callable[[], bool] | None) -> None:
        try:
            while run.quotas.any() and self._has_room():
                found = self._step(batch, run)
                with self._lock:
                    if not found and self.forest.nodes["pending"][self.forest.roots].any():
                        self._lock.wait(_LONGEST_WAIT)  # Another thread has the useful leaves.
                    if finished and finished():
                        run.quotas[:] = 0
        except BaseException:
            run.quotas[:] = 0
            raise

    def _step(self, batch: Batch, run: Run, roots_only: bool = False) -> int:
        with self._lock:
            size = select(self.forest, run, self.settings.puct, batch)
        if not size:
            return 0
        paths = Paths._make(array[:size] for array in batch.paths)
        leaves = self.game.follow(self.states, paths)
        if roots_only:
            leaves.outcomes[leaves.counts > 0] = UNDECIDED
        open_rows, first_visit = leaves.outcomes == UNDECIDED, batch.first_visit[:size]
        value_rows = policy_rows = (open_rows & first_visit).nonzero()[0]
        if self.settings.lazy_policy and not roots_only:
            policy_rows = (open_rows & ~first_visit).nonzero()[0]
        elif not first_visit.all():
            policy_rows = open_rows.nonzero()[0]
        evaluation = self.evaluator.evaluate(leaves, value_rows, policy_rows)
        with self._lock:
            found = (batch.reached[:size], leaves, value_rows, policy_rows, evaluation)
            expand_and_backup(self.forest, *found, self.settings.temperature)
            self._lock.notify_all()
        return size

    def _expand_roots(self) -> None:
        self._make_room()
        unexpanded = self.forest.nodes["child_count"][self.forest.roots] == 0
        if unexpanded.any():
            run = Run(unexpanded.astype(np.int64), np.zeros_like(self.depths), 1, False)
            self._step(self._batches[0], run, roots_only=True)

    def _set_root_priors(self, noise: np.ndarray, only: Collection[int]) -> None:
        for tree, noisy in enumerate(noise):
            if not len(children := self.children(tree)):
                continue
            priors = children["prior"] ** (1 / self.settings.root_temperature)
            priors /= priors.sum()
            if noisy:
                # Dirichlet noise: P = (1 - e) P + e Dir(alpha), with alpha = 10 / K [KataGo].
                alphas = np.full(len(priors), _NOISE_CONCENTRATION / len(priors))
                priors += self.settings.noise_share * (self._random.dirichlet(alphas) - priors)
            if only:
                priors[~np.isin(children["action"], list(only))] = EXCLUDED
            self.forest.root_priors[tree, : len(priors)] = priors

    def _best_line_is_complete(self, depth: int) -> bool:
        line = line_from(self.forest.nodes, self.forest.nodes[self.forest.roots[0]])
        # A line that ends in a proven result cannot grow, so judge by the other lines then.
        ended = line[-1]["proof"] != UNDECIDED
        return len(line) > depth or (ended and self.depths[depth] > 0)

    def _move_root(self, tree: int, action: int) -> None:
        self._make_room()
        move_root(self.forest, tree, action)
        if len(self.states) == 1 and not len(self.children()):
            self.forest.nodes[0] = self.forest.nodes[self.forest.roots[0]]
            self.forest.roots[0], self.forest.used[0] = 0, 1

    def _has_room(self) -> bool:
        return self.forest.used[0] + self._reserve <= len(self.forest.nodes)

    def _make_room(self) -> None:
        least_visits = 0
        while not self._has_room() or (least_visits and self._is_half_full()):
            self.compact(least_visits)
            least_visits = 4 * max(least_visits, 1)

    def _is_half_full(self) -> bool:
        return self.forest.used[0] > len(self.forest.nodes) // 2
