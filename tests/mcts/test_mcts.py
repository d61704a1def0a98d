import dataclasses

import chess
import numpy as np
import pytest

from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.games.chess.game import Chess
from deeppurple.games.chess.position import load
from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, step
from deeppurple.jit import kernel
from deeppurple.limit import Limit
from deeppurple.mcts.backup import backup
from deeppurple.mcts.evaluator import Evaluation, Indifferent
from deeppurple.mcts.gumbel import gumbel_search
from deeppurple.mcts.search import Search
from deeppurple.mcts.selection import Run, new_batch, select
from deeppurple.mcts.settings import MAX_DEPTH, SearchSettings
from deeppurple.mcts.tree import NO_NODE, children_of
from tests.mcts.tictactoe import START, TicTacToe, after, minimax, open_states

EAGER = SearchSettings(batch_size=8, megabytes=4)
LAZY = dataclasses.replace(EAGER, lazy_policy=True)
THREADED = dataclasses.replace(LAZY, threads=2)
every_mode = pytest.mark.parametrize("settings", [EAGER, LAZY, THREADED])


class Fake:
    """Seeded nonsense, unless given a fixed opinion; counts what it is asked."""

    def __init__(self, wdl=None, favourite=None):
        self.wdl, self.favourite = wdl, favourite
        self.random = np.random.default_rng(0)
        self.values, self.policies = [], []

    def evaluate(self, leaves, value_rows, policy_rows):
        self.values.append(len(value_rows))
        self.policies.append(len(policy_rows))
        wdl = self.random.dirichlet([4, 4, 4], len(value_rows))
        logits = self.random.normal(size=leaves.actions[policy_rows].shape)
        if self.wdl:
            wdl[:] = self.wdl
        if self.favourite is not None:
            logits = 3.0 * (leaves.actions[policy_rows] == self.favourite)
        return Evaluation(wdl.astype(np.float32), logits.astype(np.float32))


@kernel
def backup_late(nodes, index):
    backup(nodes, index, 0.0, 1.0, 1)


def chess_search(evaluator, settings=EAGER, fen=chess.STARTING_FEN):
    return Search(Chess(), evaluator, state_of(chess.Board(fen)), settings, seed=0)


def assert_sound(search):
    nodes = search.forest.nodes
    waiting = list(search.forest.roots)
    assert (nodes["parent"][waiting] == NO_NODE).all()
    for index in waiting:
        node, children = nodes[index], nodes[children_of(nodes[index])]
        assert node["pending"] == 0
        assert node["wins"] + node["losses"] <= node["visits"] + 1e-3
        if len(children):
            assert index < node["first_child"] <= search.forest.used[0] - len(children)
            assert (children["parent"] == index).all()
            assert children["visits"].sum() < node["visits"]
            assert children["prior"].sum() == pytest.approx(1, abs=1e-4)
            waiting += list(node["first_child"] + np.flatnonzero(children["visits"]))


def test_proven_draws_do_not_use_up_the_search_while_another_thread_holds_leaves():
    def selected():
        return select(search.forest, run, LAZY.puct, new_batch(trees, 8))

    states = np.array(open_states()[::23])
    search, trees = Search(TicTacToe(), Indifferent(), states, LAZY), len(states)
    search.run(Limit(simulations=200))
    run = Run(np.full(trees, 1000), search.depths, MAX_DEPTH, False)
    assert selected()  # These leaves never come back.
    roots = search.forest.nodes[search.forest.roots]
    held = roots["pending"] > 0
    for _ in range(20):
        selected()
    assert (search.forest.nodes["visits"][search.forest.roots] == roots["visits"])[held].all()


@every_mode
def test_plays_tic_tac_toe_perfectly_from_every_position(settings):
    states = open_states()[:: 1 if settings is EAGER else 23]
    search = Search(TicTacToe(), Indifferent(), np.array(states), settings)
    # Threads vary the order of the leaves, and in a few orders 1,500 are too few.
    search.run(Limit(simulations=1500 if settings.threads == 1 else 10_000))
    for tree, state in enumerate(states):
        best = search.candidates(1, tree)[0]
        assert -minimax(after(state, best.action)) == minimax(state)
        assert best.proof in (UNDECIDED, {1: WIN, 0: DRAW, -1: LOSS}[minimax(state)])


@every_mode
def test_does_exactly_the_simulations_asked(settings):
    search = chess_search(Fake(), settings)
    search.run(Limit(simulations=777))
    assert search.children()["visits"].sum() == search.depths.sum() == 777
    assert search.candidates()[0].visits == search.children()["visits"].max()
    assert_sound(search)


def test_values_change_sides_at_each_ply():
    search = chess_search(Fake(wdl=(0.7, 0.2, 0.1)))
    search.run(Limit(simulations=1))
    assert search.candidates(1)[0].wdl == pytest.approx((0.1, 0.2, 0.7))
    assert search.wdl() == pytest.approx((0.4, 0.2, 0.4))


def test_priors_decide_among_equals():
    search = chess_search(Fake(wdl=(0, 1, 0), favourite=796))
    search.run(Limit(simulations=200))
    assert move_from_action(search.candidates()[0].action).uci() == "e2e4"


def test_leaves_come_in_batches_and_a_lazy_policy_is_asked_less():
    eager, lazy = Fake(), Fake()
    chess_search(eager).run(Limit(simulations=1000))
    chess_search(lazy, LAZY).run(Limit(simulations=1000))
    assert max(eager.values) == 8
    assert np.mean(eager.values) > 6
    assert sum(lazy.policies) < 0.7 * sum(eager.policies)


def test_a_leaf_that_returns_after_a_proof_leaves_the_proof_exact():
    search = chess_search(Indifferent(), EAGER, "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")
    search.run(Limit(simulations=100_000))
    backup_late(search.forest.nodes, search.forest.roots[0])
    assert search.wdl() == pytest.approx((1, 0, 0))


@every_mode
def test_proves_a_mate_and_its_distance(settings):
    search = chess_search(Indifferent(), settings, "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")
    search.run(Limit(simulations=100_000))
    best = search.candidates(1)[0]
    assert (move_from_action(best.action).uci(), best.proof, best.distance) == ("a1a6", WIN, 3)
    assert best.wdl == pytest.approx((1, 0, 0))
    assert search.depths.sum() < 100_000
    search.advance(best.action)
    search.run(Limit(simulations=100))
    assert (search.candidates(1)[0].proof, search.candidates(1)[0].distance) == (LOSS, 2)


def test_reuses_the_subtree_of_the_move_played():
    search = chess_search(Fake())
    search.run(Limit(simulations=500))
    best = search.candidates(1)[0]
    search.advance(best.action)
    search.run(Limit(simulations=100))
    assert search.children()["visits"].sum() == best.visits - 1 + 100
    assert_sound(search)


@every_mode
def test_stays_inside_its_memory(settings):
    search = chess_search(Fake(), dataclasses.replace(settings, megabytes=2))
    search.run(Limit(simulations=20_000))
    assert search.forest.nodes.nbytes <= 2 << 20
    assert search.children()["visits"].sum() == 20_000
    assert_sound(search)


def test_depth_time_and_the_caller_each_end_a_run():
    search = chess_search(Fake())
    search.run(Limit(depth=3))
    assert len(search.candidates(1)[0].line) == np.flatnonzero(search.depths)[-1] == 3
    search.run(Limit(seconds=0))
    assert 0 < search.depths.sum() <= 16
    search.run(Limit(), lambda: search.depths.sum() > 50)
    assert 50 < search.depths.sum() <= 66


def test_only_the_actions_allowed_are_searched():
    search = chess_search(Indifferent(), fen="6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    search.run(Limit(simulations=500))
    search.run(Limit(simulations=50), only=[1, 2])
    assert {one.action for one in search.candidates()} == {1, 2}
    assert search.depths.sum() == 50


def test_trees_in_one_batch_keep_their_own_quota_and_noise():
    search = Search(TicTacToe(), Indifferent(), np.array([START] * 3), EAGER, seed=1)
    search.run(Limit(), quotas=np.array([10, 40, 0]), noise=np.array([False, True, False]))
    assert [search.children(tree)["visits"].sum() for tree in range(3)] == [10, 40, 0]
    assert np.ptp(search.forest.root_priors[0]) == 0 < np.ptp(search.forest.root_priors[1])


def test_a_finished_game_has_no_candidates_but_a_claimable_draw_has():
    mated = chess_search(Indifferent(), fen="R5k1/5ppp/8/8/8/8/8/4K3 b - - 0 1")
    mated.run(Limit())
    assert (mated.candidates(), mated.wdl()) == ([], (0, 0, 1))
    claimable = chess_search(Indifferent(), fen="6k1/5ppp/8/8/8/8/8/R3K3 w - - 120 99")
    claimable.run(Limit(simulations=500))
    assert move_from_action(claimable.candidates()[0].action).uci() == "a1a8"


class DislikesPawnMoves:
    """And finds the side to move on `board` winning."""

    def __init__(self, board):
        state = state_of(board)
        self.winner, now = load(state).turn, step(Chess(), state[None])
        legal = now.actions[0, : now.counts[0]]
        self.pawn_moves = [one for one in legal if board.is_zeroing(move_from_action(one))]

    def evaluate(self, leaves, value_rows, policy_rows):
        wins = np.array([load(state).turn for state in leaves.states[value_rows]]) == self.winner
        wdl = np.where(wins[:, None], [0.9, 0.1, 0], [0, 0.1, 0.9])
        disliked = np.isin(leaves.actions[policy_rows], self.pawn_moves)
        return Evaluation(wdl.astype(np.float32), -8 * disliked.astype(np.float32))


def test_proven_draws_do_not_hide_the_one_winning_move():
    board = chess.Board("7k/8/8/8/8/8/P7/KR6 w - - 99 90")
    search = chess_search(DislikesPawnMoves(board), fen=board.fen())
    search.run(Limit(simulations=100))
    best = search.candidates(1)[0]
    assert board.is_zeroing(move_from_action(best.action))
    assert best.wdl[WIN] > 0.7


def test_gumbel_search_halves_its_candidates_and_spends_each_trees_simulations():
    states = np.array([state_of(chess.Board())] * 3)
    search, simulations = Search(Chess(), Fake(), states, EAGER), np.array([128, 30, 0])
    choices, policy = gumbel_search(search, simulations, np.random.default_rng(0))
    visits = [search.children(tree)["visits"] for tree in range(3)]
    assert [one.sum() for one in visits] == simulations.tolist()
    assert sorted(visits[0])[::-1] == [30] * 2 + [14] * 2 + [6] * 4 + [2] * 8 + [0] * 4
    assert visits[0][choices[0]] == 30
    assert policy[2, :20] == pytest.approx(search.children(2)["prior"], abs=1e-5)
    assert_sound(search)


def test_gumbel_search_improves_a_blind_policy():
    states = [state for state in open_states()[::11] if minimax(state) >= 0]
    search = Search(TicTacToe(), Indifferent(), np.array(states), EAGER)
    choices, policy = gumbel_search(search, np.full(len(states), 48), np.random.default_rng(0))
    blind, improved, chosen = np.mean(
        [
            (keeps.mean(), keeps @ policy[tree, : len(keeps)], keeps[choices[tree]])
            for tree, state in enumerate(states)
            for actions in [search.children(tree)["action"].tolist()]
            for keeps in [np.array([-minimax(after(state, a)) == minimax(state) for a in actions])]
        ],
        axis=0,
    )
    assert blind < 0.6 < 0.9 < min(improved, chosen)
