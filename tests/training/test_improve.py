import chess
import numpy as np
import pytest

from deeppurple import Engine, Limit, TrainingError
from deeppurple.corpus.records import states_of, wdl_of
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.position import Position
from deeppurple.inference.nets import find_net
from deeppurple.training.improve import ImproveOptions, improve
from deeppurple.training.own_play import Task, play_on


def test_labels_are_from_the_movers_side():
    queen_odds = chess.Board("rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
    starts = np.array([state_of(queen_odds)] * 8)
    records, _ = play_on(Task(find_net("fast", "policy"), find_net("fast", "value"), starts, 0))
    white = states_of(records)[:, Position._fields.index("turn")] == 0
    assert wdl_of(records)[white, 0].mean() > 0.6 < wdl_of(records)[~white, 2].mean()


def test_the_result_is_a_whole_model_that_says_what_it_learnt_from(shards, tmp_path):
    options = ImproveOptions("fast", shards, tmp_path, minutes=0.02, workers=1)
    card = improve(options, lambda share: None, lambda progress: None)
    assert card["training"][-1]["command"].startswith("deeppurple improve --model fast")
    assert card["training"][-1]["own_positions"] > 500
    engine = Engine(tmp_path)
    assert engine.nets.policy.folder == tmp_path / "policy"
    assert engine.play(chess.Board(), Limit(simulations=20)) in chess.Board().legal_moves
    with pytest.raises(TrainingError, match="holds a trained model"):
        improve(options, print, print)
