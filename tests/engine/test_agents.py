import numpy as np
import pytest

from deeppurple.engine.agents import Mcts, choose, make_agent
from deeppurple.engine.quoridor import LEVELS, level_agent
from deeppurple.errors import DeepPurpleError, RulesError
from deeppurple.games.quoridor.board import Board
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.inference.selfplay import find_net, load_net
from deeppurple.limit import Limit
from deeppurple.mcts.evaluator import Indifferent
from deeppurple.measure.match.lockstep import Lockstep
from deeppurple.measure.match.runner import play_match
from tests.quoridor_support import boards_along

GAME = Quoridor()
GREEDY, RANDOM = make_agent("greedy", GAME), make_agent("random", GAME)


@pytest.fixture(scope="module")
def net():
    return load_net(find_net(GAME, "quoridor"), GAME)


@pytest.mark.parametrize("kind", ["random", "greedy", "alphabeta", "net", "mcts"])
def test_every_player_spreads_its_favour_over_legal_moves(kind, net):
    player = make_agent(kind, GAME, net, Limit(simulations=8))
    for board in boards_along(0):
        if board.result:
            with pytest.raises(RulesError, match="over"):
                choose(player, board)
        elif len(board.moves) % 5 == 0:
            decision = choose(player, board)
            assert decision.move in decision.probabilities.keys() <= set(board.legal_moves)
            assert sum(decision.probabilities.values()) == pytest.approx(1, abs=1e-4)


def test_search_wins_by_the_quickest_way_and_sees_a_threat():
    player = Mcts(Indifferent(), Limit(simulations=2000))
    racing = choose(player, Board(Quoridor(5, 0), "c2 c4 c3 c2 c4 b2"))
    assert (racing.probabilities, racing.wdl) == ({"c5": 1}, (1, 0, 0))
    threatened = Board(Quoridor(5, 1), "c2 b5 c3 a5 c4")
    assert choose(player, threatened).move in ("b4h", "c4h")


@pytest.mark.parametrize(("kind", "games", "least"), [("net", 100, 0.7), ("mcts", 20, 0.8)])
def test_the_shipped_net_beats_greedy_from_both_seats(net, kind, games, least):
    match = Lockstep(
        net.game, make_agent(kind, GAME, net, Limit(simulations=48)), GREEDY, batch=games
    )
    points = [game.points for game in play_match(match, games)]
    for seat in (0, 1):
        assert points[seat::2].count(1) >= least * games / 2


def test_players_that_cannot_be_made_or_used_are_refused(net):
    for kind, cause in (("perfect", "no player"), ("mcts", "needs a net")):
        with pytest.raises(DeepPurpleError, match=cause):
            make_agent(kind, GAME)
    with pytest.raises(DeepPurpleError, match="plays 9x9 with 10 walls each, and not this"):
        choose(make_agent("net", GAME, net), Board(Quoridor.sized(5)), np.random.default_rng(0))


def test_the_lowest_level_loses_to_greedy_and_the_next_levels_rise(net):
    def score(a, b, games):
        return np.mean([game.points for game in play_match(Lockstep(GAME, a, b, 0, games), games)])

    first, third, fifth = (level_agent(number, net) for number in (1, 3, 5))
    assert score(first, GREEDY, 20) < 0.2
    assert score(third, first, 20) > 0.7 < score(fifth, third, 20)
    for number in (0, len(LEVELS) + 1):
        with pytest.raises(DeepPurpleError, match="levels go from 1"):
            level_agent(number, net)
