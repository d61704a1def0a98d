from itertools import islice

import pytest

from deeppurple.engine.agents import make_agent
from deeppurple.errors import DataError
from deeppurple.games.connect4.game import ConnectFour
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.record import GameRecord
from deeppurple.measure.match.lockstep import Lockstep
from deeppurple.measure.match.match import Match
from deeppurple.measure.match.statistics import Sprt


def between(game, a, b, sprt=None, **settings):
    agents = (make_agent(kind, game) for kind in (a, b))
    return Match(Lockstep(game, *agents, names=(a, b), **settings), sprt)


def rows_in(folder):
    return [line.split("\t") for line in (folder / "games.tsv").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("game", [ConnectFour(), Quoridor.sized(5)], ids=str)
def test_the_record_agrees_with_a_replay_of_each_game(tmp_path, game):
    summary, results = between(game, "greedy", "random").play(30, tmp_path), ""
    for number, (shown, first, second, result, moves) in enumerate(rows_in(tmp_path)):
        seats, winner = (first, second), GameRecord(game, moves).result.winner
        assert (int(shown), seats[number % 2]) == (number + 1, "greedy")
        assert result == {0: "1-0", 1: "0-1", None: "1/2-1/2"}[winner]
        results += "=" if winner is None else "1" if seats[winner] == "greedy" else "0"
    assert summary["results"] == results and len(results) == 30
    assert summary["elo_interval"][0] > 0


def test_games_depend_on_the_seed_but_not_on_the_workers_or_a_stop(tmp_path):
    match = between(ConnectFour(), "random", "random")
    match.play(6, tmp_path / "whole")
    match.play(2, tmp_path / "resumed")
    match.play(6, tmp_path / "resumed", workers=2)
    assert rows_in(tmp_path / "resumed") == rows_in(tmp_path / "whole")
    reseeded = between(ConnectFour(), "random", "random", seed=1)
    reseeded.play(6, tmp_path / "reseeded")
    assert rows_in(tmp_path / "reseeded") != rows_in(tmp_path / "whole")
    with pytest.raises(DataError, match="game was connect4, now quoridor"):
        between(Quoridor(), "random", "random").play(8, tmp_path / "whole")


def test_the_sprt_stops_inside_a_batch(tmp_path):
    match = between(Quoridor.sized(5), "random", "greedy", Sprt(0, 200))
    summary = match.play(1000, tmp_path)
    assert summary["sprt"]["accepted"] == "H0"
    assert summary["games"] == len(rows_in(tmp_path)) < match.referee.batch_size(1000)
    assert match.play(1000, tmp_path) == summary


def test_openings_never_repeat(tmp_path):
    game = Quoridor.sized(3)  # Its own openings are one ply long, so they soon run out.
    openings = list(islice(between(game, "random", "random").referee.openings(), 40))
    states = [GameRecord(game, [game.moves[a] for a in line]).state for line, _ in openings]
    assert len({state[: game.position_size].tobytes() for state in states}) == 40
    assert between(Quoridor(3, 0), "random", "random").play(1000, tmp_path)["games"] < 1000
