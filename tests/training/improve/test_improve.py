import json
import shutil
from pathlib import Path

import chess
import numpy as np
import pytest

from deeppurple import DataError, Engine, Limit, TrainingError, fit
from deeppurple.corpus.dataset.records import (
    BLACK_TO_MOVE,
    TEACHES_RESULT,
    moves_of,
    records_of_states,
    wdl_of,
)
from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.mcts.evaluator import bias_for
from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.inference.model import open_model
from deeppurple.places import SHIPPED_MODELS
from deeppurple.training.core.run import Checkpoint, load_checkpoint
from deeppurple.training.improve.labels import LabelTask, label, with_draws_of
from deeppurple.training.improve.leaves import LeafLabeller
from deeppurple.training.improve.rounds import Improvement
from deeppurple.training.improve.store import LabelStore
from deeppurple.training.supervised.fit import FitTally
from deeppurple.training.supervised.spec import FitSpec


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """A run labels at least two batches, and a CNN takes at least 40 steps."""
    monkeypatch.setattr("deeppurple.training.improve.rounds._GAMES", 4)
    monkeypatch.setattr("deeppurple.training.supervised.fit.LEAST_STEPS", 4)


def labelled(games=(), positions=()):
    def records(fens):
        states = np.array([state_of(chess.Board(fen)) for fen in fens], np.int64).reshape(-1, 115)
        return records_of_states(states, np.zeros((len(fens), 3)))

    return label(LabelTask(open_model("fast").tactician, 500, records(games), records(positions)))


def test_a_game_is_legal_and_its_labels_are_from_the_movers_side():
    board = chess.Board("rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
    records = labelled(games=[board.fen()])
    black = records["flags"] & BLACK_TO_MOVE != 0
    assert wdl_of(records)[~black, 0].min() > 0.6 < wdl_of(records)[black, 2].min()
    for record, action in zip(records, moves_of(records), strict=True):
        move = move_from_action(action)
        is_noisy = board.is_check() or board.is_capture(move) or move.promotion
        assert bool(record["flags"] & TEACHES_RESULT) != bool(is_noisy)
        assert move in board.legal_moves
        board.push(move)


def test_a_label_takes_in_the_result():
    mate, draw = "6k1/5ppp/8/8/8/8/8/K3R3 w - - 0 1", "7k/8/8/8/8/8/8/KR6 w - - 98 90"
    assert wdl_of(labelled(positions=[mate])).tolist() == [[1, 0, 0]]
    wins, _, losses = wdl_of(labelled(games=[draw])).T
    assert len(wins) == 2
    assert (wins == losses).all()


def test_a_damaged_batch_is_named(tmp_path):
    store = LabelStore(tmp_path)
    store.add(labelled(positions=[chess.STARTING_FEN]))
    store.paths[0].write_bytes(store.paths[0].read_bytes()[:-9])
    with pytest.raises(DataError, match=r"0000000\.npy: is damaged"), store.gathered():
        pass


def test_an_interrupted_run_goes_on_to_a_whole_model(few_shards, tmp_path):
    stages = []

    def report(progress):
        stages.append(progress.stage)
        rounds = json.loads((tmp_path / "improve.json").read_text())["progress"]["rounds"]
        if rounds == 2 and "stopped" not in stages:
            stages.append("stopped")
            raise KeyboardInterrupt

    flags = {"model": "fast", "data": str(few_shards), "minutes": 0.001, "nodes": 50, "rate": 0.03}
    improvement = Improvement(tmp_path, threads=1, report=report)
    with pytest.raises(KeyboardInterrupt):
        improvement.run(flags)
    with pytest.raises(TrainingError, match="pass --resume, --overwrite"):
        improvement.run(flags)
    with pytest.raises(TrainingError, match="cannot take --nodes"):
        improvement.run({"nodes": 9}, resuming=True)
    with pytest.raises(TrainingError, match="cannot take --model"):
        improvement.run({"model": "accurate"}, resuming=True)
    cards = improvement.run({}, resuming=True)
    assert list(dict.fromkeys(stages[stages.index("stopped") + 1 :])) == ["tactician", "value"]
    shipped, engine = open_model("fast"), Engine(tmp_path)
    assert len(cards["tactician"]["training"]) == len(shipped.tactician.card["training"]) + 2
    for card in cards.values():
        assert card["training"][-1]["command"].startswith("deeppurple improve --model fast")
        assert card["training"][-1]["own_positions"] > 100
    assert cards["value"]["knows_leaves"] and "knows_leaves" not in cards["tactician"]
    assert [folder.parent for folder in engine.model.folders.values()] == [tmp_path] * 4
    assert (engine.model.tactician.rows != shipped.tactician.rows).any()
    assert engine.play(chess.Board(), Limit(nodes=200)) in chess.Board().legal_moves


def test_a_budget_given_on_resuming_is_kept_though_it_is_already_spent(few_shards, tmp_path):
    flags = {"model": "fast", "data": str(few_shards), "minutes": 0.001, "teach": "tactician"}
    improvement = Improvement(tmp_path, threads=1)
    cards = improvement.run(flags | {"nodes": 20})
    assert improvement.run({"minutes": 0.0001}, resuming=True) == cards
    assert json.loads((tmp_path / "improve.json").read_text())["recipe"]["minutes"] == 0.0001
    stored = (tmp_path / "improve.json").read_bytes()
    with pytest.raises(DataError, match="nowhere"):
        improvement.run({"minutes": 9, "data": str(tmp_path / "nowhere")}, True, False)
    assert (tmp_path / "improve.json").read_bytes() == stored


def test_only_a_taught_value_net_gets_less_help_with_material():
    biases = [bias_for(open_model(name), Parameters(), 0.0) for name in ("fast", "accurate")]
    assert [bias.material_weight for bias in biases] == [0.05, 0.2]


def test_overwrite_starts_anew_from_the_model(few_shards, tmp_path):
    flags = {"model": "fast", "data": str(few_shards), "minutes": 0.001, "nodes": 20}
    improvement = Improvement(tmp_path, threads=1)
    with pytest.raises(TrainingError, match="critic"):
        improvement.run(flags | {"teach": "critic"})
    # A run that was stopped while it copied its model has left nothing of its own.
    shutil.copytree(SHIPPED_MODELS / "fast/tactician", tmp_path / "tactician")
    with pytest.raises(TrainingError, match="holds a trained model"):
        improvement.run(flags | {"model": str(tmp_path)})
    first, second = (
        improvement.run(flags | {"teach": "tactician"}, overwrite=overwrite)
        for overwrite in (False, True)
    )
    assert list(second) == ["tactician"]
    assert len(first["tactician"]["training"]) == len(second["tactician"]["training"])


def test_a_few_labels_have_a_low_rate_only_in_a_net_that_has_learnt_from_more(few_shards, tmp_path):
    def taught(model):
        flags = {"model": model, "data": str(few_shards), "minutes": 0.001, "teach": "tactician"}
        out = tmp_path / f"taught-{Path(model).name}"
        cards = Improvement(out, threads=1).run(flags | {"nodes": 20}, False, False)
        stored = load_checkpoint(out / "tactician", Checkpoint[FitSpec, FitTally])
        return stored.spec.rate, [
            one.get("own_positions", 0) for one in cards["tactician"]["training"]
        ]

    rate, labels = taught("fast")
    assert rate == pytest.approx(6e-4 * labels[-1] / max(labels)) and rate < 6e-4
    fit("tactician", data=few_shards, out=tmp_path / "own/tactician", epochs=0.1)
    assert taught(str(tmp_path / "own"))[0] == 6e-4


def test_labels_keep_their_scores_and_take_the_value_nets_view_of_draws():
    drawish, sharp = "8/4kb2/6p1/8/8/6P1/4KB2/8 w - - 0 1", "r3k3/8/8/8/8/8/8/4K2Q w - - 0 1"
    states = np.array([state_of(chess.Board(fen)) for fen in (drawish, sharp, drawish, drawish)])
    labels = np.array([[0.3, 0.45, 0.25], [0.3, 0.45, 0.25], [1, 0, 0], [0, 0.2, 0.8]])
    nets = open_model("accurate")
    wdl = wdl_of(with_draws_of(nets, records_of_states(states, labels)))
    assert wdl[:, 0] - wdl[:, 2] == pytest.approx(labels[:, 0] - labels[:, 2], abs=0.01)
    assert wdl[0, 1] > 0.7
    assert wdl[2].tolist() == [1, 0, 0]
    own = nets.value.wdl(states)
    assert wdl_of(with_draws_of(nets, records_of_states(states, own))) == pytest.approx(
        own, abs=0.02
    )


def leaves_from(fens, method=LeafLabeller.values):
    nets, states = open_model("fast"), np.array([state_of(chess.Board(fen)) for fen in fens])
    records = records_of_states(states, np.zeros((len(fens), 3)))
    return method(LeafLabeller(nets, nets.tactician, 200), records, np.random.default_rng(0))


def test_leaves_are_settled_and_labelled_for_their_own_mover():
    without_black_queen = "rnb1kbnr/ppp2ppp/8/3pp3/3PP3/8/PPP2PPP/RNBQKBNR w KQkq - 0 3"
    leaves = leaves_from([without_black_queen] * 100)
    black = leaves["flags"] & BLACK_TO_MOVE != 0
    assert len(leaves) == 200
    assert len(np.unique(leaves["boards"], axis=0)) > 20
    assert (leaves["flags"] & TEACHES_RESULT).all()
    assert np.median(wdl_of(leaves)[~black, 0]) > 0.8 < np.median(wdl_of(leaves)[black, 2])
    men = np.bitwise_count(np.bitwise_or.reduce(leaves["boards"].view("u8"), axis=1))
    assert men.min() < 29  # Two moves alone take two men at most.


@pytest.mark.parametrize("fen", ["8/8/8/8/8/2k5/8/KB6 w - - 0 1", "7k/8/8/8/8/8/6q1/7K w - - 0 1"])
@pytest.mark.parametrize("method", [LeafLabeller.values, LeafLabeller.moves])
def test_a_game_that_is_over_or_must_end_gives_no_leaf(fen, method):
    assert not len(leaves_from([fen], method))


def test_a_move_label_is_varied_but_does_not_miss_a_mate():
    leaves = leaves_from(["6k1/5ppp/8/8/8/8/P7/K3R3 b - - 0 1"] * 200, LeafLabeller.moves)

    def replies(king):
        state = state_of(chess.Board(f"{king}/5ppp/8/8/8/8/P7/K3R3 w - - 1 2"))
        boards = records_of_states(state[None], np.zeros((1, 3)))["boards"]
        actions = moves_of(leaves[(leaves["boards"] == boards).all(axis=1)])
        return {move_from_action(action).uci() for action in actions}

    assert replies("7k") == {"e1e8"}
    opening = leaves_from(["4k3/pppppppp/8/8/8/8/PPPPPPPP/4K3 w - - 0 1"] * 200, LeafLabeller.moves)
    positions = np.unique(opening["boards"], axis=0, return_inverse=True)[1]
    assert len(set(moves_of(opening)[positions == np.bincount(positions).argmax()])) > 2


def test_the_playing_policy_is_taught_beside_the_human_one(few_shards, tmp_path):
    start = shutil.copytree(SHIPPED_MODELS / "fast/policy", tmp_path / "start")
    flags = {"data": str(few_shards), "minutes": 0.001, "nodes": 20, "teach": "playing"}
    improvement = Improvement(tmp_path / "out", threads=1)
    cards = improvement.run(flags | {"model": str(start)})
    nets, shipped = open_model(tmp_path / "out"), open_model("fast")
    assert cards == {"playing": nets.search_policy.card}
    assert nets.policy.card == shipped.policy.card
    assert nets.search_policy.card["training"][:-1] == shipped.policy.card["training"]
    assert "knows_leaves" not in nets.search_policy.card


def test_overwrite_leaves_no_net_that_the_new_model_lacks(few_shards, tmp_path):
    out = shutil.copytree(SHIPPED_MODELS / "fast", tmp_path / "out")
    flags = {"data": str(few_shards), "minutes": 0.001, "nodes": 20, "teach": "tactician"}
    improvement = Improvement(out, threads=1)
    with pytest.raises(TrainingError, match="has no tactician net to teach"):
        improvement.run(flags | {"model": SHIPPED_MODELS / "fast/policy"}, overwrite=True)
    assert open_model(out).identity == open_model("fast").identity
    improvement.run(flags | {"model": "human"}, overwrite=True)
    assert "playing" not in open_model(out).folders and not (out / "playing/card.json").exists()
