import subprocess
import sys

import numpy as np
import pytest

from deeppurple.engine.agents import Decision
from deeppurple.games.connect4.game import ConnectFour
from deeppurple.games.interface import LOSS, WIN, step
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.quoridor.planes import PLANES
from deeppurple.games.quoridor.position import PLY, POSITION_SIZE
from deeppurple.mcts.evaluator import Indifferent
from deeppurple.training.selfplay.games import GreedyGuide, SelfPlay, play_games
from deeppurple.training.selfplay.replay import Replay

GAME = Quoridor.sized(5)
FEW = SelfPlay(games=24)


@pytest.fixture(scope="module")
def examples():
    return play_games(GAME, Indifferent(), FEW, 0).examples


def test_a_seed_fixes_the_games(examples):
    again, other = (play_games(GAME, Indifferent(), FEW, seed).examples for seed in (0, 1))
    assert all(map(np.array_equal, examples, again))
    assert not np.array_equal(examples.positions, other.positions)


@pytest.mark.parametrize("root", ["puct", "gumbel"])
def test_targets_are_distributions_over_legal_moves(root):
    examples = play_games(GAME, Indifferent(), SelfPlay(games=24, root=root), 0).examples
    assert np.allclose(examples.policy.sum(1, dtype=float), 1, atol=0.01)
    assert np.allclose(examples.value.sum(1, dtype=float), 1, atol=0.01)
    assert not examples.policy[~examples.legal].any()
    assert np.mean(np.count_nonzero(examples.policy, axis=1)) > 3


@pytest.mark.parametrize("seat", [0, 1])
def test_a_won_race_is_a_win_for_whichever_seat_moves(seat, monkeypatch):
    monkeypatch.setattr("deeppurple.training.selfplay.games._PLAYED_OUT_SHARE", 1)
    examples = play_games(GAME, Indifferent(), SelfPlay(games=128, full_share=1), 0).examples
    states = np.zeros((examples.size, GAME.state_size), np.int64)
    states[:, :POSITION_SIZE] = examples.positions
    won = (step(GAME, states).outcomes == WIN) & (states[:, PLY] % 2 == seat)
    assert won.sum() > 5
    # Not all: an example forgets the repetitions that can turn such a race into a draw.
    assert np.mean(examples.value[won, WIN] == 1) > 0.6
    after = step(GAME, states[won], examples.policy[won].argmax(1))
    assert np.mean(after.outcomes == LOSS) > 0.6


class Partisan(Indifferent):
    """Sure that one seat wins at Connect Four; with no seat, that the mover does."""

    def __init__(self, seat):
        self.seat = seat

    def evaluate(self, leaves, value_rows, policy_rows):
        movers = np.bitwise_count(leaves.states[value_rows]).sum(1) % 2
        wins = (movers == self.seat) | (self.seat is None)
        wdl = np.eye(3, dtype=np.float32)[np.where(wins, WIN, LOSS)]
        return super().evaluate(leaves, value_rows, policy_rows)._replace(wdl=wdl)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_game_is_resigned_only_when_both_sides_agree_and_it_is_not_played_out(seat, monkeypatch):
    def play(evaluator, resign, played_out=0):
        monkeypatch.setattr("deeppurple.training.selfplay.games._PLAYED_OUT_SHARE", played_out)
        settings = SelfPlay(games=8, simulations=4, full_share=1, resign=resign)
        return play_games(ConnectFour(), evaluator, settings, 0)

    monkeypatch.setattr(ConnectFour, "selfplay_start", lambda game, _: game.start())
    resigned = play(Partisan(seat), 0.9)
    assert resigned.plies == 8 * 4
    movers = np.bitwise_count(resigned.examples.positions).sum(1) % 2
    assert np.array_equal(resigned.examples.value[:, WIN], movers == seat)
    for games in (play(Partisan(seat), 1), play(Partisan(seat), 0.9, 1), play(Partisan(None), 0.9)):
        assert games.plies > 8 * 6


@pytest.mark.parametrize(("share", "trace"), [(1, 0.9), (0.25, 0.225), (0, 0)])
def test_a_result_counts_for_less_after_a_move_that_the_search_liked_less(
    share, trace, monkeypatch
):
    def drawn_by_its_search(game, search, *_):
        """The first player stacks four on the left, and the second three on the right."""
        column, shares = 6 * int(np.bitwise_count(search.states[0]).sum() % 2), np.zeros(7)
        shares[[3, column]] = 1, share
        return {0: Decision(game.moves, column, shares / shares.sum(), (0, 1, 0))}

    monkeypatch.setattr("deeppurple.training.selfplay.games._by_puct", drawn_by_its_search)
    monkeypatch.setattr("deeppurple.training.selfplay.games._PLAYED_OUT_SHARE", 1)
    monkeypatch.setattr(ConnectFour, "selfplay_start", lambda game, _: game.start())
    examples = play_games(ConnectFour(), Indifferent(), SelfPlay(games=1, full_share=1), 0).examples
    plies_left = 7 - np.bitwise_count(examples.positions).sum(1).astype(int)
    leads = examples.value[:, WIN] - examples.value[:, LOSS]
    assert examples.size == 7
    assert np.allclose(leads, -((-trace) ** plies_left), atol=1e-3)


def test_the_greedy_guide_makes_the_search_play_like_greedy(examples):
    def agreement(found):
        pairs = zip(found.positions, found.policy, strict=True)
        return np.mean([policy[GAME.greedy_actions(at)].sum() for at, policy in pairs])

    assert (
        agreement(play_games(GAME, GreedyGuide(GAME), FEW, 0).examples) > agreement(examples) + 0.2
    )


def test_a_batch_keeps_moves_and_planes_together_when_mirrored(examples):
    batch = examples.batch(GAME, 200, np.random.default_rng(0))
    steps = batch["planes"][..., [plane.name for plane in PLANES].index("steps")]
    for planes, actions, legal in zip(steps, batch["actions"], batch["legal"], strict=True):
        assert sorted(actions[:81][legal[:81]]) == np.flatnonzero(planes).tolist()


def test_an_ending_holds_the_stones_of_its_position_on_the_same_sides():
    game, settings = ConnectFour(), SelfPlay(games=8, auxiliary=True)
    examples = play_games(game, Indifferent(), settings, 0).examples
    batch = examples.batch(game, 200, np.random.default_rng(0))
    now, then = batch["planes"][..., :2], batch["ending"][..., :2]
    assert (now <= then).all()
    assert then.sum() > 1.2 * now.sum()


def test_the_window_keeps_the_newest_and_all_that_is_fresh(examples):
    many = Replay.joined([examples] * 60)
    recent = many.recent(ever_made=many.size, fresh=10)
    assert recent.size < many.size
    assert np.array_equal(recent.policy, many.policy[-recent.size :])
    assert many.recent(ever_made=many.size, fresh=many.size).size == many.size


def test_workers_need_no_tensorflow():
    modules = "sys, deeppurple.training.selfplay.games, deeppurple.training.selfplay.curves"
    check = f"import {modules}; assert not {{'tensorflow', 'keras'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
