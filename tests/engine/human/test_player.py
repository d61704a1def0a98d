import collections

import chess
import numpy as np
import pytest

from benchmarks.human_signs import losses_in
from deeppurple import DeepPurpleError, Engine, Limit
from deeppurple.engine.human import timing
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.levels import FULL, LEVELS, level_at
from deeppurple.engine.player import SearchControl
from deeppurple.games.chess.facts import BLITZ, BULLET, CLASSICAL, RAPID
from deeppurple.games.chess.outcome import outcome_of
from tests.support import board_after, boards_along, random_game

OPEN_GAME = board_after("e4 e5 Nf3 Nc6 Bc4 Nf6 Ng5 d5 exd5 Nxd5 Nxf7 Kxf7 Qf3+ Ke6 Nc3")
ROOK_DOWN_TWICE = "6k1/8/8/8/8/8/5PPP/RR1Q2K1 b - - 0 40"


def test_it_opens_as_often_as_people_do(human):
    player = RatedPlayer(human, 2000, seed=0)
    decisions = [player.choose(chess.Board(), hurry=True) for _ in range(300)]
    played = collections.Counter(decision.move for decision in decisions)
    for move, share in decisions[0].probabilities.items():
        assert played[move] / 300 == pytest.approx(share, abs=0.08)


def endings(human, rating, fen, games):
    player, found = RatedPlayer(human, rating, seed=1), collections.Counter()
    for _ in range(games):
        board = chess.Board(fen)
        while not (outcome := outcome_of(board)):
            board.push(player.choose(board).move)
        found[outcome.termination.name] += 1
    return found


def test_technique_against_a_bare_king_grows_with_the_rating(human):
    queen = "8/8/8/4k3/8/8/8/1Q2K3 w - - 0 60"
    beginner = endings(human, 800, queen, 10)
    assert beginner["CHECKMATE"] >= 2 and beginner["STALEMATE"] >= 2
    assert endings(human, 2400, queen.replace("Q", "R"), 1) == {"CHECKMATE": 1}
    assert "CHECKMATE" not in endings(human, 600, queen.replace("1Q2", "1BN1"), 1)


def test_stronger_players_resign_more_and_nobody_resigns_a_sound_position(human):
    lost = board_after("e4 e5 Nf3 Nc6 Bc4 Bc5 c3 d6 d3 h6 O-O Qh4 Nxh4")

    def share(ratings):
        return np.mean([RatedPlayer(human, rating).resigns(lost) for rating in ratings])

    assert 0 < share(range(700, 800)) < share(range(2100, 2200)) < 1
    for rating in range(2100, 2120):
        player = RatedPlayer(human, rating)
        assert player.resigns(lost) == player.resigns(lost)
        assert not player.resigns(board_after("e4 e5 Nf3 Nc6 Bb5 a6 Ba4"))
        assert not player.resigns(board_after("Kg7 h3 Kf6 g3 Kg7 h4 Kf6", ROOK_DOWN_TWICE))
        assert not player.resigns(chess.Board(ROOK_DOWN_TWICE))  # It has only just sat down.
    assert RatedPlayer(human, 2000).resigns(board_after("Kg7 h3 Kf6 g3 Kg7 h4", ROOK_DOWN_TWICE))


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


def shares_of(board, count):
    return dict.fromkeys(list(board.legal_moves)[:count], 1 / count)


def think(board, count, limit, random):
    shares = shares_of(board, count)
    return timing.think_seconds(board, next(iter(shares)), shares, limit, random)


@pytest.mark.parametrize("start", [0, 0.5, 15, 600])
def test_thinking_never_loses_on_time(start):
    random, clock = np.random.default_rng(0), start
    for _ in range(500):
        clock -= think(OPEN_GAME, 10, Limit(clock=clock), random)
    assert clock >= min(start, 1) - 1e-9


def test_an_open_choice_takes_longer_than_a_forced_move_or_an_opening():
    def usual(board, count):
        return think(board, count, Limit(clock=600), np.random.default_rng(0))

    assert usual(OPEN_GAME, 5) > 1.5 * max(usual(OPEN_GAME, 1), usual(chess.Board(), 5))


@pytest.mark.parametrize(
    ("clock", "increment", "move", "speed"),
    [
        (None, 0, 1, RAPID),
        (120, 1, 1, BULLET),
        (180, 2, 1, BLITZ),
        (600, 0, 1, RAPID),
        (300, 0, 35, RAPID),
        (120, 0, 35, BLITZ),
        (1e12, 0, 1, CLASSICAL),
    ],
)
def test_the_clock_tells_the_speed(clock, increment, move, speed):
    board = chess.Board()
    board.fullmove_number = move
    assert timing.speed_at(board, Limit(clock=clock, increment=increment)) == speed


def test_it_errs_more_as_the_clock_runs_down(human):
    player, boards = RatedPlayer(human, 1700), list(boards_along(random_game(5, 60)))[10::2]
    rapid, bullet, scramble = (
        sum(losses_in(player, board, Limit(clock=clock))[1] for board in boards)
        for clock in (600, 60, 3)
    )
    assert rapid < bullet < scramble


def test_it_steps_back_less_often_than_the_model_predicts(human):
    board = board_after("Kf1 Kf8 Kg1 Kg8 Kf1 Kf8", "6k1/5ppp/8/8/8/8/5PPP/6K1 w - - 0 40")
    moves = back, _ = [board.parse_san(move) for move in ("Kg1", "Ke1")]
    player = RatedPlayer(human, 1500, seed=0)
    choices = [player.choose(board, moves) for _ in range(80)]
    predicted = choices[0].probabilities[back] / sum(choices[0].probabilities.values())
    assert predicted > 0.2
    assert np.mean([choice.move == back for choice in choices]) < predicted / 2


def test_an_engine_passes_its_clock_on():
    engine = Engine(rating=1500)
    rapid, blitz = (engine.analyse(OPEN_GAME, Limit(clock=clock)).lines[0] for clock in (600, 180))
    assert blitz.prior != rapid.prior == engine.analyse(OPEN_GAME).lines[0].prior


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
    assert (
        len({analysis.wdl for analysis in found}) == 1 < len({analysis.move for analysis in found})
    )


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
    assert [level_at(level.elo).rating for level in LEVELS] == [level.rating for level in LEVELS]
    assert (level_at(1).rating, level_at(1234).rating, level_at(9999)) == (600, 1234, FULL)


@pytest.mark.parametrize("rating", [599, 2401, -1, 1500.5, "1500"])
def test_a_rating_out_of_range_is_refused(rating):
    with pytest.raises(DeepPurpleError, match="from 600 to 2400"):
        Engine(rating=rating)


def test_a_player_who_has_been_slow_stays_slow():
    def usual(board, first_clock):
        limit = Limit(clock=300, first_clock=first_clock)
        return think(board, 5, limit, np.random.default_rng(0))

    played = random_game(5, 40)
    assert usual(played, 900) > 2 * usual(played, 330)
    set_up = chess.Board(played.fen())  # Its clock did not run for the moves before.
    assert usual(set_up, 900) == usual(set_up, None)
