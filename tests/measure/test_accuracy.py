import json
import math

import chess.pgn
import numpy as np
import pytest

from deeppurple import Engine, evaluate
from deeppurple.games.chess.boards import state_of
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
    wdl = engine.nets.wdl(np.array([state_of(board) for board in boards]))
    report = json.loads(run("evaluate", tmp_path / "games.pgn", "--json").stdout)
    assert report["positions"] == 44
    assert report["policy"]["top1"] == pytest.approx(hits.mean(), abs=1e-4)
    assert report["policy"]["top1_after_move_10"] == pytest.approx(hits[20:].mean(), abs=1e-4)
    assert report["policy"]["loss"] == pytest.approx(-np.log(played).mean(), abs=1e-4)
    for_the_result = np.concatenate([wdl[::2, 0], wdl[1::2, 2]])
    assert report["value"]["loss"] == pytest.approx(-np.log(for_the_result).mean(), abs=1e-4)
    assert report["value"]["base_rate_loss"] == pytest.approx(math.log(2), abs=1e-4)


def test_unfinished_games_score_the_policy_alone(tmp_path):
    (tmp_path / "games.pgn").write_text("1. e4 e5 *\n")
    assert evaluate(tmp_path / "games.pgn")["value"] == {"accuracy": None, "loss": None}


def test_a_missing_file_is_named(tmp_path):
    assert_refused(run("evaluate", tmp_path / "absent.pgn"), "absent.pgn")
