import collections

import chess
import numpy as np
import pytest

from deeppurple import DeepPurpleError, Engine, Limit
from deeppurple.engine.human import manners
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.levels import FULL, LEVELS, level_at
from deeppurple.engine.player import SearchControl
from deeppurple.games.chess.outcome import outcome_of
from tests.support import board_after

ROOK_DOWN_TWICE = "6k1/8/8/8/8/8/5PPP/RR1Q2K1 b - - 0 40"


def test_it_opens_as_often_as_people_do(human):
    player = RatedPlayer(human, 2000, seed=0)
    decisions = [player.choose(chess.Board(), hurry=True) for _ in range(300)]
    played = collections.Counter(one.move for one in decisions)
    for move, share in decisions[0].probabilities.items():
        assert played[move] / 300 == pytest.approx(share, abs=0.08)


@pytest.mark.parametrize("piece", "QR")
def test_the_weakest_player_mates_a_bare_king(human, piece):
    board = chess.Board(f"8/8/8/4k3/8/8/8/{piece}3K3 w - - 0 60".replace("Q3K3", "1Q2K3"))
    players = {True: RatedPlayer(human, 600, seed=1), False: RatedPlayer(human, 2400, seed=1)}
    while not outcome_of(board):
        board.push(players[board.turn].choose(board).move)
    assert board.is_checkmate()


def test_it_resigns_only_what_has_been_lost_for_a_while(human):
    player = RatedPlayer(human, 2000)
    assert not player.resigns(chess.Board(ROOK_DOWN_TWICE))
    assert player.resigns(board_after("Kg7 h3 Kf6 g3 Kg7 h4", ROOK_DOWN_TWICE))
    assert not player.resigns(board_after("Kg7 h3 Kf6 g3 Kg7 h4 Kf6", ROOK_DOWN_TWICE))
    assert not player.resigns(board_after("e4 e5 Nf3 Nc6 Bb5 a6 Ba4"))


@pytest.mark.parametrize(
    ("fen", "white", "black"),
    [
        (chess.STARTING_FEN, False, False),
        (ROOK_DOWN_TWICE, False, True),
        ("8/3r1k2/8/8/8/8/2R2K2/8 w - - 0 70", True, True),
    ],
)
def test_who_takes_a_draw(human, fen, white, black):
    player, board = RatedPlayer(human, 2000), chess.Board(fen)
    assert [player.accepts_draw(board, side) for side in chess.COLORS] == [white, black]


@pytest.mark.parametrize("start", [0.5, 15, 600])
def test_thinking_never_loses_on_time(start):
    random, clock = np.random.default_rng(0), start
    for ply in range(0, 1000, 2):
        clock -= manners.think_seconds(ply, [0.1] * 10, Limit(clock=clock), random)
    assert clock >= min(start, 1) - 1e-9


def test_an_open_choice_takes_longer_than_a_forced_move_or_an_opening():
    def usual(ply, chances):
        random = np.random.default_rng(0)
        return manners.think_seconds(ply, chances, Limit(clock=600), random)

    assert usual(40, [0.2] * 5) > 1.5 * max(usual(40, [1.0]), usual(0, [0.2] * 5))


def test_an_engine_at_a_rating_is_that_player(human):
    engine, player, board = Engine(rating=1300, seed=4), RatedPlayer(human, 1300, 4), chess.Board()
    for _ in range(16):
        analysis = engine.analyse(board, lines=3)
        assert analysis.move == analysis.choice.move == player.choose(board).move
        assert sum(analysis.wdl) == pytest.approx(1, abs=1e-4)
        board.push(analysis.move)
    only = [next(iter(board.legal_moves))]
    assert [line.move for line in engine.analyse(board, lines=3, only=only).lines] == only
    assert engine.play(chess.Board("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1")) is None


def test_the_probabilities_and_chances_are_those_of_the_rating_and_the_position():
    board = board_after("e4 e5 Nf3 Nc6 Bc4 Nf6 Ng5 d5 exd5 Nxd5")
    weak, strong = (Engine(rating=rating).probabilities(board) for rating in (700, 2300))
    assert max(abs(weak[move] - strong[move]) for move in weak) > 0.1
    found = [Engine(rating=700, seed=seed).analyse(board, lines=2) for seed in range(12)]
    assert [line.prior for line in found[0].lines] == pytest.approx(list(weak.values())[:2])
    assert len({analysis.wdl for analysis in found}) == 1 < len({one.move for one in found})


def test_human_time_waits_on_the_stop_flag_within_the_limit():
    class Stop(list):
        wait = list.append

    engine, control = Engine(rating=1500, seed=0), SearchControl(stop=Stop())
    engine.analyse(chess.Board(), Limit(clock=3600), watch=control)
    assert not control.stop
    engine.human_time = True
    for limit in (Limit(clock=36_000), Limit(clock=36_000, seconds=0.5)):
        engine.analyse(chess.Board(), limit, watch=control)
    assert control.stop[0] > 0.5 >= control.stop[1]


def test_levels_and_elos_are_ratings():
    assert [level_at(level.elo).rating for level in LEVELS] == [one.rating for one in LEVELS]
    assert (level_at(1).rating, level_at(1234).rating, level_at(9999)) == (600, 1234, FULL)


@pytest.mark.parametrize("rating", [599, 2401, -1, 1500.5, "1500"])
def test_a_rating_out_of_range_is_refused(rating):
    with pytest.raises(DeepPurpleError, match="from 600 to 2400"):
        Engine(rating=rating)
