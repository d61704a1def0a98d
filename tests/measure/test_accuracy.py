import json
import math
import shutil

import chess.pgn
import numpy as np
import pytest

from deeppurple import Engine, evaluate
from deeppurple.cli import deeppurple
from deeppurple.engine.human.model import HumanModel
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.features.conditions import Conditions, between
from deeppurple.places import SHIPPED_MODELS
from tests.support import assert_refused, boards_along, run

GAME = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6 8. c3 O-O 9. h3 Na5 10. Bc2 c5 11. d4 Qc7"  # noqa: E501


def test_figures_are_those_of_asking_the_nets_move_by_move(tmp_path):
    (tmp_path / "games.pgn").write_text(f"{GAME} 1-0\n\n{GAME} *\n")
    with (tmp_path / "games.pgn").open() as file:
        game = chess.pgn.read_game(file).end().board()
    engine, boards = Engine("accurate"), list(boards_along(game))[:-1]
    chances = [engine.probabilities(board) for board in boards]
    played = np.array([one[move] for one, move in zip(chances, game.move_stack, strict=True)])
    hits = played == [max(one.values()) for one in chances]
    wdl = engine.model.value.wdl(np.array([state_of(board) for board in boards]))
    report = json.loads(run("evaluate", tmp_path / "games.pgn", "--json").stdout)
    assert report["positions"] == 44
    assert report["policy"]["top1"] == pytest.approx(hits.mean(), abs=1e-4)
    assert report["policy"]["top1_after_move_10"] == pytest.approx(hits[20:].mean(), abs=1e-4)
    assert report["policy"]["loss"] == pytest.approx(-np.log(played).mean(), abs=1e-4)
    for_the_result = np.concatenate([wdl[::2, 0], wdl[1::2, 2]])
    assert report["value"]["loss"] == pytest.approx(-np.log(for_the_result).mean(), abs=1e-4)
    assert report["value"]["base_rate_loss"] == pytest.approx(math.log(2), abs=1e-4)


def rated_game(white, black):
    tags = {"Site": "https://lichess.org", "Date": "2022.05.01", "TimeControl": "600+0"}
    tags |= {"White": "Ann", "Black": "Bob", "WhiteElo": white, "BlackElo": black}
    return "".join(f'[{name} "{one}"]\n' for name, one in tags.items()) + f"\n{GAME} 1-0\n\n"


@pytest.mark.parametrize("search", [False, True])
def test_bands_are_by_the_movers_rating_which_the_nets_are_told(tmp_path, search):
    (tmp_path / "games.pgn").write_text(rated_game(1199, 2000) + f"{GAME} 1-0\n")
    report = evaluate(tmp_path / "games.pgn", "human", search=search)
    with (tmp_path / "games.pgn").open() as file:
        game = chess.pgn.read_game(file).end().board()
    boards, told = list(boards_along(game))[:-1], [between(1199, 2000), between(2000, 1199)] * 11
    chances = HumanModel().probabilities(boards * 2, told + [Conditions()] * 22, search)
    played = np.array([one[move] for one, move in zip(chances, game.move_stack * 2, strict=True)])
    hits = played == [max(one.values()) for one in chances]
    assert report["policy"]["loss"] == pytest.approx(-np.log(played).mean(), abs=1e-3)
    assert list(report["bands"]) == ["1000", "2000"]
    for band, own in zip(report["bands"].values(), (hits[0:22:2], hits[1:22:2]), strict=True):
        found = band["positions"], band["top1"], band["top1_after_ply_10"]
        assert found == pytest.approx((11, own.mean(), own[5:].mean()), abs=1e-4)


def test_one_players_moves_and_a_sample(tmp_path):
    (tmp_path / "games.pgn").write_text(rated_game(1199, 2000) * 10)
    assert list(evaluate(tmp_path / "games.pgn", "fast", player="bob")["bands"]) == ["2000"]
    assert 30 < evaluate(tmp_path / "games.pgn", "fast", sample=0.25)["positions"] < 80


def test_it_says_whose_nets_it_shows(tmp_path, capsys):
    (tmp_path / "games.pgn").write_text(rated_game(1199, 2000))
    mine = shutil.copytree(SHIPPED_MODELS / "fast/policy", tmp_path / "mine/policy")
    words = ["evaluate", str(tmp_path / "games.pgn"), "--model", str(mine)]
    deeppurple.main(words, standalone_mode=False)
    policy, value, *rest = capsys.readouterr().out.splitlines()
    assert policy == f"Policy: {mine}"
    assert value.endswith("fast/value (borrowed from fast)")
    assert rest[-1].split()[:2] == ["2000-2199", "11"]


@pytest.mark.parametrize("games", [[GAME], [GAME, "1. a4 h5 2. Ra3 Rh6"]])
def test_a_margin_takes_two_games(tmp_path, capsys, games):
    (tmp_path / "games.pgn").write_text("".join(f"{game} 1-0\n\n" for game in games))
    deeppurple.main(["evaluate", str(tmp_path / "games.pgn")], standalone_mode=False)
    assert ("+/-" in capsys.readouterr().out) == (len(games) == 2)


def test_unfinished_games_score_the_policy_alone(tmp_path):
    (tmp_path / "games.pgn").write_text("1. e4 e5 *\n")
    assert evaluate(tmp_path / "games.pgn")["value"] == {"accuracy": None, "loss": None}


def test_a_missing_file_is_named(tmp_path):
    assert_refused(run("evaluate", tmp_path / "absent.pgn"), "absent.pgn")
